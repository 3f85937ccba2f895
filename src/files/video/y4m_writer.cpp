#include <cmath>

#include "base/error.hpp"
#include "image/layout.hpp"
#include "video/y4m.hpp"

namespace gaso::video {
namespace {

// Whether a reader of the file would take its colours for other than they are.
bool loses_colour_tags(const Stream& stream) {
  const Tags real = with_guessed_tags(stream.layout).tags;
  const Tags seen = with_guessed_tags(parse_y4m_header(y4m_header(stream)).layout).tags;
  return (stream.layout.format.is_yuv() && real.matrix != seen.matrix) ||
         real.transfer >= Transfer::pq || real.primaries >= Primaries::bt2020;
}

class Y4mWriter final : public Writer {
 public:
  Y4mWriter(const std::filesystem::path& path, const Stream& stream, const WriteOptions& options)
      : stream_(stream), file_(path, {.replace = options.replace, .partial = true}) {
    if (const auto note = companions_note(stream, options, "Y4M")) lose(*note);
    if (loses_colour_tags(stream)) {
      notes_.emplace_back(
          "Y4M does not record the matrix, transfer and primaries, and this video's are not the "
          "usual ones for its size; give them to whatever reads it");
    }
    file_.write(y4m_header(stream) + '\n');
  }

  void write(const Frame& frame) override {
    const Layout& layout = stream_.layout;
    if (!same_shape(frame.view.layout, layout) || frame.view.device != Device::cpu()) {
      fail<UsageError>("a frame is {} on {}, but the video is {} on the host",
                       describe(frame.view.layout), frame.view.device.name(), describe(layout));
    }
    file_.write("FRAME\n");
    for (int index = 0; index < layout.format.plane_count(); ++index) {
      const auto& plane = frame.view.planes[index];
      const std::int64_t bytes = plane_row_bytes(layout, index);
      const int rows = plane_rows(layout, index);
      const int at_once = plane.row_stride == bytes ? rows : 1;
      for (int y = 0; y < rows; y += at_once) {
        file_.write({reinterpret_cast<const char*>(plane.row(y)), std::size_t(bytes * at_once)});
      }
    }
    file_.flush();
    ++written_;
  }

  void finish() override { file_.commit(); }

  std::filesystem::path keep_partial() override {
    return written_ > 0 ? file_.keep_partial() : std::filesystem::path();
  }

 private:
  Stream stream_;
  OutputFile file_;
  std::int64_t written_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_y4m_writer(const std::filesystem::path& path, const Stream& stream,
                                        const WriteOptions& options) {
  const Format format = stream.layout.format;
  if (y4m_format(format) != format) {
    fail<UsageError>("Y4M cannot hold {}; convert it to {}", format.name(),
                     y4m_format(format).name());
  }
  if (!options.codec.empty() || !options.options.empty()) {
    fail<UsageError>("Y4M is not compressed, so it takes no codec and no encoder's options");
  }
  return std::make_unique<Y4mWriter>(path, stream, options);
}

}  // namespace gaso::video
