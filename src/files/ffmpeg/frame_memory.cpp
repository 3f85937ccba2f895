#include "frame_memory.hpp"

#include <array>

#include "base/arithmetic.hpp"
#include "pixels.hpp"

namespace gaso::ffmpeg {
namespace {

constexpr std::int64_t alignment = 64;
constexpr int most_planes = 4;

using Block = std::shared_ptr<void>;

// Frames that gaso converts are read only by the CPU.
bool can_move(const AVCodecContext& codec, const AVFrame& frame) {
  return (codec.codec->capabilities & AV_CODEC_CAP_DR1) != 0 &&
         format_of(static_cast<AVPixelFormat>(frame.format)).has_value();
}

// Keeps the strides and margins that FFmpeg chose, since decoders rely on those staying the same.
void move_to(const video::MemoryPool& pool, AVFrame& frame) {
  std::array<std::int64_t, most_planes + 1> starts{};
  int planes = 0;
  for (; planes < most_planes && frame.buf[planes] != nullptr; ++planes) {
    const auto bytes = static_cast<std::int64_t>(frame.buf[planes]->size);
    starts[planes + 1] = starts[planes] + round_up(bytes, alignment);
  }
  auto block = std::make_unique<Block>(pool.take(starts[planes]));
  auto* data = static_cast<std::uint8_t*>(block->get());
  const auto let_go = [](void* owner, std::uint8_t*) { delete static_cast<Block*>(owner); };
  AVBufferRef* whole = av_buffer_create(data, starts[planes], let_go, block.get(), 0);
  if (whole == nullptr) return;
  static_cast<void>(block.release());  // NOLINT(bugprone-unused-return-value): `whole` has it.
  for (int plane = 0; plane < planes; ++plane) {
    frame.data[plane] = data + starts[plane] + (frame.data[plane] - frame.buf[plane]->data);
    av_buffer_unref(&frame.buf[plane]);
  }
  frame.buf[0] = whole;
}

}  // namespace

void FrameMemory::use(const video::MemoryPool& pool) {
  const std::lock_guard lock(mutex_);
  pool_ = pool;
}

int FrameMemory::fill(AVCodecContext& codec, AVFrame& frame, int flags) noexcept {
  const int result = avcodec_default_get_buffer2(&codec, &frame, flags);
  try {
    const std::lock_guard lock(mutex_);
    if (result >= 0 && pool_ && can_move(codec, frame)) move_to(*pool_, frame);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): FFmpeg's memory serves too.
  }
  return result;
}

}  // namespace gaso::ffmpeg
