#pragma once

#include <mutex>
#include <optional>

#include "library.hpp"
#include "video/memory_pool.hpp"

namespace gaso::ffmpeg {

// Where a decoder's frames go. In pinned memory, they need no copy on their way to a GPU.
class FrameMemory {
 public:
  // For the frames that are begun from now on. Until then they are in FFmpeg's own memory.
  void use(const video::MemoryPool& pool);
  // Does the work of `AVCodecContext::get_buffer2`, on any thread.
  int fill(AVCodecContext& codec, AVFrame& frame, int flags) noexcept;

 private:
  std::mutex mutex_;
  std::optional<video::MemoryPool> pool_;
};

}  // namespace gaso::ffmpeg
