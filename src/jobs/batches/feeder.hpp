// From files to a training batch: reading, decoding and the chain, on the CPU or a GPU.
#pragma once

#include "gaso/cuda/stream.hpp"
#include "jobs/batches/item.hpp"

namespace gaso::jobs {

struct BatchRequest {
  std::vector<Item> items;
  std::uint64_t seed = 0;
  std::uint32_t epoch = 0;
  Values values;  // For all items, or for each.
  // With a frame for each item, on the programs' device or the host. Those that are skipped leave
  // no gap.
  View images;
  std::optional<View> masks;
  std::vector<double> mask_fill;     // A level for each channel.
  double least_visible = 0;          // See Follower.
  bool skips_damaged = false;        // If not, such a file is an error.
  bool uses_all_threads = true;      // For reading files. The CPU always does.
  std::optional<cuda::Event> after;  // On a GPU, nothing of the caller's is touched before it.
};

// Makes one batch at a time, and keeps its memory for the next. Use several to overlap batches.
class Feeder {
 public:
  virtual ~Feeder() = default;
  static std::unique_ptr<Feeder> make(const std::shared_ptr<BatchPrograms>& programs);

  // Waits until the batch is complete, and returns how many items it has.
  int run(BatchRequest& request);

 protected:
  // What one thread needs to send images through the programs.
  class Lane {
   public:
    Lane(BatchPrograms& programs, CUstream_st* stream);

    // The part of the item that the chain reads. Throws if the chain refuses its size.
    jpeg::Rectangle part_read(const BatchRequest& request, int item, Size size);
    // Writes the frames from `first` on. `pixels` has those of `items`. It may return before a GPU
    // is done.
    void start(BatchRequest& request, std::span<const int> items, std::span<const ConstView> pixels,
               int first);

   private:
    Values values_for(const BatchRequest& request, std::span<const int> items) const;
    void move_masks(const BatchRequest& request, std::span<const int> items, Values values,
                    int first);

    BatchPrograms& programs_;
    CUstream_st* stream_;
    Runner runner_;
    graph::CallNumbers numbers_;
    std::optional<std::pair<Program, Runner>> masks_;
    std::optional<Follower> follower_;
  };

  explicit Feeder(std::shared_ptr<BatchPrograms> programs) : programs_(std::move(programs)) {}
  virtual int fill(BatchRequest& request) = 0;
  // Returns false if `step` finds the item damaged, and the request lets it be skipped.
  static bool survives(const BatchRequest& request, Item& item, const std::function<void()>& step);

  std::shared_ptr<BatchPrograms> programs_;
};

std::unique_ptr<Feeder> make_cpu_feeder(const std::shared_ptr<BatchPrograms>& programs);
std::unique_ptr<Feeder> make_cuda_feeder(const std::shared_ptr<BatchPrograms>& programs);

}  // namespace gaso::jobs
