// Decoding many JPEG files at once on a GPU, to the very pixels that `load` gives:
//
//   headers[i] = read_header(files[i]);   // On any threads.
//   batch.begin(headers);
//   batch.stage(i, files[i]);             // On any threads.
//   batch.launch(targets, stream);
//   batch.statuses();                     // Those that are not `decoded` go to decode_jpeg_into.
#pragma once

#include "gaso/cuda/memory.hpp"
#include "jpeg/kernels.hpp"
#include "jpeg/plan.hpp"

namespace gaso::jpeg {

// Its memory only grows, and serves the next batch. Use several to overlap staging with decoding.
class Batch {
 public:
  // Growing makes the whole device wait, so memory grows to `slack` times what is needed.
  explicit Batch(Kernels kernels, double slack = 1.25);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  // Waits for the last launch, and makes room. Headers that do not suit the GPU take none.
  void begin(std::span<const Header> headers);
  // Copies a file's scan, after which its bytes are needed only if it is handed back. Returns false
  // if it is so already. Threads may stage different files at once.
  bool stage(std::size_t index, std::string_view file);
  // Queues the upload and the kernels, which write only the wanted pixels. There is a target for
  // each file; it is ignored, and may be empty, unless `stage` returned true.
  void launch(std::span<const Target> targets, const cuda::StreamRef& stream);

  // Whether `statuses` would return at once.
  bool done() const { return finished_.done(); }
  // Waits, asleep, until the stream has done the launch. The wanted pixels of a file that is not
  // `decoded` may hold anything.
  std::vector<Status> statuses() const;

 private:
  // An array that loses its contents when it grows.
  template <class Buffer>
  class Room {
   public:
    auto* reserve(const cuda::Context& context, std::size_t size, double slack) {
      if (!buffer_ || buffer_->size() < size) {
        buffer_.reset();
        buffer_.emplace(context, static_cast<std::size_t>(slack * size) + 1);
      }
      return buffer_->data();
    }

   private:
    std::optional<Buffer> buffer_;
  };

  Work reserve_work(std::byte* parcel, const ScratchSizes& sizes);

  Kernels kernels_;
  double slack_;
  Plan plan_;
  std::span<std::byte> parcel_;
  Faults* faults_ = nullptr;  // Null until the batch is launched.
  cuda::Event finished_;
  Room<cuda::PinnedBuffer<std::byte>> host_parcel_;
  Room<cuda::PinnedBuffer<Faults>> host_faults_;
  Room<cuda::Buffer<std::byte>> device_parcel_;
  Room<cuda::Buffer<Lookup>> lookups_;
  Room<cuda::Buffer<Progress>> progress_;
  Room<cuda::Buffer<BlockStart>> starts_;
  Room<cuda::Buffer<BlockRow>> samples_;
};

}  // namespace gaso::jpeg
