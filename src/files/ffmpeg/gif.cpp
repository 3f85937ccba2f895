#include "gif.hpp"

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace gaso::ffmpeg {
namespace {

struct Rectangle {
  int left = 0;
  int top = 0;
  int right = 1;
  int bottom = 1;
};

// A frame that paints nothing still needs one pixel.
Rectangle painted_part(const Painting& painting, int width, int height) {
  Rectangle part{width, height, 0, 0};
  const auto is_paint = [&](std::uint8_t index) { return index != painting.clear(); };
  for (int y = 0; y < height; ++y) {
    const auto row = std::span(painting.indices).subspan(std::size_t(y) * width, width);
    const auto first = std::ranges::find_if(row, is_paint);
    if (first == row.end()) continue;
    const auto last = std::find_if(row.rbegin(), row.rend(), is_paint);
    part = {std::min<int>(part.left, first - row.begin()), std::min(part.top, y),
            std::max<int>(part.right, row.rend() - last), y + 1};
  }
  return part.bottom == 0 ? Rectangle{} : part;
}

void check_gif(int result) {
  if (result != GIF_OK) fail("giflib failed");
}

}  // namespace

void GifEncoder::CloseGif::operator()(GifFileType* file) const { EGifCloseFile(file, nullptr); }

GifEncoder::GifEncoder(int width, int height)
    : width_(width), height_(height), canvas_(width, height) {
  const auto append = [](GifFileType* file, const GifByteType* bytes, int count) {
    static_cast<std::string*>(file->UserData)->append(as_text(bytes, count));
    return count;
  };
  file_.reset(allocated(EGifOpen(&bytes_, append, nullptr)));
  EGifSetGifVersion(file_.get(), true);
  check_gif(EGifPutScreenDesc(file_.get(), width, height, 8, 0, nullptr));
}

Owned<AVPacket> GifEncoder::encode(const AVFrame* frame) {
  std::optional<Painting> next;
  if (frame != nullptr) next = canvas_.paint(*frame);
  Owned<AVPacket> packet = waiting_ ? packet_of_waiting(next && canvas_.was_wiped()) : nullptr;
  waiting_ = std::move(next);
  if (frame != nullptr) waiting_time_ = frame->pts;
  return packet;
}

Owned<AVPacket> GifEncoder::packet_of_waiting(bool is_wiped) {
  Painting& painting = *waiting_;
  // Only a frame's own rectangle is wiped.
  const Rectangle part =
      is_wiped ? Rectangle{0, 0, width_, height_} : painted_part(painting, width_, height_);
  const bool has_clear = painting.clear() < AVPALETTE_COUNT;
  // The muxer fills in the delay.
  const GraphicsControlBlock control{is_wiped ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT, false, 0,
                                     has_clear ? painting.clear() : NO_TRANSPARENT_COLOR};
  std::array<GifByteType, 4> extension{};
  EGifGCBToExtension(&control, extension.data());
  check_gif(
      EGifPutExtension(file_.get(), GRAPHICS_EXT_FUNC_CODE, extension.size(), extension.data()));

  std::array<GifColorType, AVPALETTE_COUNT> colours{};
  std::ranges::transform(painting.palette, colours.begin(), [](std::uint32_t colour) {
    return GifColorType{GifByteType(colour >> 16), GifByteType(colour >> 8), GifByteType(colour)};
  });
  const int bits = std::clamp<int>(std::bit_width(painting.palette.size()), 1, 8);
  const ColorMapObject map{1 << bits, bits, false, colours.data()};
  const int width = part.right - part.left;
  check_gif(EGifPutImageDesc(file_.get(), part.left, part.top, width, part.bottom - part.top, false,
                             &map));
  for (int y = part.top; y < part.bottom; ++y)
    check_gif(
        EGifPutLine(file_.get(), &painting.indices[std::size_t(y) * width_ + part.left], width));

  Owned<AVPacket> packet = owned(av_packet_alloc());
  check(av_new_packet(packet.get(), static_cast<int>(bytes_.size())));
  std::ranges::copy(std::exchange(bytes_, {}), packet->data);
  packet->pts = packet->dts = waiting_time_;
  return packet;
}

}  // namespace gaso::ffmpeg
