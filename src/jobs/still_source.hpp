// One picture on its way from its file, by whichever way of decoding suits it and the job.
#pragma once

#include "jobs/gpu_lanes.hpp"
#include "jobs/input.hpp"
#include "jobs/shrinking.hpp"

namespace gaso::jobs {

class StillSource {
 public:
  struct Ways {
    const Shrinking& shrinking;
    GpuLanes* gpu = nullptr;   // If it is ready to decode.
    bool is_in_place = false;  // All that the file holds must then be known before it is read.
  };

  StillSource(const std::string& name, Axes axes, const Ways& ways);
  explicit StillSource(Input input) : input_(std::move(input)) {}

  const Layout& layout() const { return input_.layout(); }
  Metadata metadata() const { return input_.metadata(); }
  // If the decoder has shrunk it, the numbers for filters::shrunk_variable; otherwise none.
  const std::vector<double>& shrunk() const { return shrunk_; }
  bool is_on_gpu() const { return is_on_gpu_; }
  // Whether it is a JPEG file that a GPU could have decoded.
  bool suits_gpu() const { return suits_gpu_; }

  // Null unless the picture is large, and its samples are still in the file.
  const pictures::RowReader* rows() const { return rows_.get(); }
  // See RowReader.
  void read(const pictures::Rectangle& part, const View& to);
  // In place of that.
  ConstView samples();
  // After either. Each names the file.
  std::vector<std::string> finish();

 private:
  std::optional<pictures::Decoded> decode(const LoadOptions& options, const Ways& ways);

  std::string name_;
  std::optional<FileBytes> file_;
  std::unique_ptr<pictures::RowReader> rows_;
  std::vector<double> shrunk_;
  bool is_on_gpu_ = false;
  bool suits_gpu_ = false;
  Image whole_;
  Input input_;  // Last, since making it fills in the rest.
};

}  // namespace gaso::jobs
