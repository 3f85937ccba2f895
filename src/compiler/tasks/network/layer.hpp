// One layer on the host, a block of pixels at a time.
//
// A block first copies what it reads into a patch, with features computed and borders written out.
// Every tap is then a fixed distance from its pixel, and the sums of four channels over three
// vectors of pixels stay in registers while all the taps go by.
#pragma once

#include <mutex>

#include "tasks/network/rows.hpp"

namespace gaso::tasks {

class HostLayer {
 public:
  HostLayer(const network::Network& network, const network::Step& step, Vectors vectors);

  Size block() const { return block_; }
  // The floats that `compute` needs for its own.
  std::int64_t room() const {
    return patch_floats() + sum_floats() + line_floats() + formula_room_;
  }
  // `area` is no larger than a block, and `room` starts on a cache line.
  void compute(std::span<const HostTensor> tensors, const network::Area& area, float* room) const;

 private:
  // Weights in the order in which they are used. They are arranged at the first run.
  struct Arranged {
    std::vector<std::int32_t> offsets;  // Of each tap in the patch.
    std::vector<float> weights;         // By point, group of channels, tap and channel.
    std::vector<ir::Span> ranges;       // For each group, the taps outside which all are 0.
  };
  struct Work;

  std::int64_t row_floats() const { return std::int64_t{lines_} * pitch_; }
  std::int64_t patch_floats() const { return row_floats() * patch_rows_; }
  std::int64_t sum_floats() const;
  std::int64_t line_floats() const;
  int points() const;

  void arrange() const;
  void read_line(const Work& work, std::size_t input, int channel, int row, float* line) const;
  void fill_patch(const Work& work) const;
  void add_up(const Work& work, const float* patch, int point) const;
  void finish_row(const Work& work, int channel, int y, const float* sums) const;
  void finish_points(const Work& work) const;

  const network::Layer& layer_;
  network::TensorId result_;
  int channels_;
  Size input_size_;
  Vectors vectors_;
  RowFormula activation_;
  std::vector<RowFormula> features_;
  std::vector<int> input_channels_;
  std::array<std::array<int, 2>, 2> reach_{};
  // Winograd's F(4, 3) down the columns: four rows take six sums of three taps each, not four of
  // nine. It rounds differently, so only a fast network has it.
  bool is_transformed_ = false;
  Size block_;
  int lines_ = 0;  // In a row of the patch. A stride of n makes n of each channel.
  int pitch_ = 0;
  int patch_rows_ = 0;
  std::int64_t formula_room_ = 0;
  mutable std::once_flag is_arranged_;
  mutable Arranged arranged_;
};

}  // namespace gaso::tasks
