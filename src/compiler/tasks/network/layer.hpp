// One layer on the host, a block of pixels at a time.
//
// A block slides down, and copies the rows that it reads into a ring, with features computed and
// borders written out. Every tap is then a fixed distance from its pixel, and the sums of four
// channels over three vectors of pixels stay in registers while all the taps go by. A 1x1 layer
// has no borders, and most often needs no copy.
#pragma once

#include <mutex>

#include "network/winograd.hpp"
#include "tasks/network/rows.hpp"

namespace gaso::tasks {

// Features that cost less than a pass of their own, and so are computed while rows are copied.
enum class SimpleFeature : std::uint8_t { none, same, magnitude };

class HostLayer {
 public:
  // It sums this many columns at once, at most.
  static constexpr int group_width = 3 * most_lanes;

  HostLayer(const network::Network& network, const network::Step& step, Vectors vectors);

  Size block() const { return block_; }
  // What `compute` needs for its own.
  std::int64_t room_bytes() const;
  // `area` is no larger than a block, and `room` starts on a cache line.
  void compute(std::span<const HostTensor> tensors, const network::Area& area,
               std::byte* room) const;

 private:
  struct Feature {
    RowFormula formula;
    SimpleFeature simple = SimpleFeature::none;
    network::TensorId tensor = 0;  // Its first operand.
    int channels = 0;
    int first_node = 0;  // In the room that the features share.
  };
  struct Channel {
    std::ptrdiff_t input = 0;
    int index = 0;
    int first_line = 0;
  };
  struct Tap {
    int row = 0;     // From the first that a result reads.
    int offset = 0;  // Within a row of the ring.
  };
  // Weights in the order in which they are used. They are arranged at the first run.
  struct Arranged {
    std::vector<Tap> taps;
    std::vector<float> weights;    // By point, group of channels, tap and channel.
    std::vector<float> biases;     // By point and channel.
    std::vector<ir::Span> ranges;  // For each group, the taps outside which all are 0.
    bool has_short_range = false;
    // If the layer can read its tensors in place, the feature of each tap as bits to keep.
    std::vector<std::uint32_t> masks;
  };
  struct Work;

  std::int64_t row_floats() const { return std::int64_t{lines_} * pitch_; }
  int line_floats() const { return pitch_ * layer_.stride[0]; }
  bool has_bands() const { return band_rows_ > 1; }
  int points() const { return network::points_for(band_rows_); }
  // Shares out the room. Without any, it only measures.
  Work work_in(std::byte* room) const;

  void arrange() const;
  const float* read_line(const Work& work, std::size_t input, int channel, int row,
                         float* line) const;
  void fill_lines(const Work& work, std::size_t input, int channel, int top, float* lines) const;
  bool fill_ring(Work work, ir::Span rows) const;
  std::span<const float* const> runs_ahead(const Work& work, int y) const;
  void find_taps(const Work& work, int first_row) const;
  void add_up(const Work& work, std::span<const float* const> ahead) const;
  void finish_band(const Work& work, int y) const;

  const network::Layer& layer_;
  network::TensorId result_;
  int channels_;
  Size input_size_;
  Vectors vectors_;
  RowFormula activation_;
  std::vector<Feature> features_;  // For each input.
  // Features of the same samples are neighbours, so the second finds them in the cache.
  std::vector<Channel> filling_order_;
  std::array<std::array<int, 2>, 2> reach_{};
  int band_rows_;
  Size block_;
  int lines_ = 0;  // In a row of the ring. A stride of n makes n of each channel.
  int pitch_ = 0;
  int ring_rows_ = 1;
  int tap_count_ = 0;
  mutable std::once_flag is_arranged_;
  mutable Arranged arranged_;
};

}  // namespace gaso::tasks
