#include "video/webp_reader.hpp"

#include <webp/demux.h>

#include <cmath>
#include <cstring>

#include <climits>
#include "base/error.hpp"
#include "image/layout.hpp"
#include "image/memory.hpp"

namespace gaso::video {
namespace {

std::string all_of(ByteSource& source) {
  std::string bytes;
  std::string part(1 << 16, '\0');
  while (const std::size_t count = source.read(std::ssize(bytes), part)) {
    check_host_memory(std::max<std::size_t>(source.size().value_or(0), bytes.size() + count));
    bytes.append(part, 0, count);
  }
  return bytes;
}

class WebpReader final : public Reader {
 public:
  WebpReader(ByteSource& source, const ReadOptions& options)
      : bytes_(all_of(source)), wanted_(options.frames.value_or(INT64_MAX)) {
    const WebPData data{reinterpret_cast<const std::uint8_t*>(bytes_.data()), bytes_.size()};
    WebPBitstreamFeatures features{};
    WebPGetFeatures(data.bytes, data.size, &features);
    stream_.layout = {
        features.width, features.height, {Channels::rgba}, 1, {.alpha = Alpha::straight}};
    if (features.width > 0) check_layout(stream_.layout, "a frame");
    // The library keeps two canvases.
    if (features.width > 0) check_host_memory(2 * packed_size(stream_.layout));
    decoder_.reset(WebPAnimDecoderNew(&data, nullptr));
    if (!decoder_) fail("the WebP data is cut off or damaged");
    describe(*WebPAnimDecoderGetDemuxer(decoder_.get()), std::llround(options.start * 1000),
             options.end ? std::llround(*options.end * 1000) : INT64_MAX);
    wanted_ = stream_.frames;
  }

  std::optional<Frame> read() override {
    for (; wanted_ > 0 && next_ + 1 < times_.size(); ++next_) {
      std::uint8_t* canvas = nullptr;
      int end = 0;
      if (WebPAnimDecoderGetNext(decoder_.get(), &canvas, &end) == 0) {
        problems_.add_damage(fmt::format("at frame {}", next_ + 1));
        break;
      }
      const std::int64_t time = times_[next_];
      if (time < stream_.start_time) continue;
      const std::shared_ptr<void> samples = memory_.take(packed_size(stream_.layout));
      std::memcpy(samples.get(), canvas, packed_size(stream_.layout));
      --wanted_;
      return Frame{packed_view(samples.get(), stream_.layout), samples, time,
                   times_[++next_] - time};
    }
    wanted_ = 0;
    return std::nullopt;
  }

 private:
  void describe(const WebPDemuxer& file, std::int64_t start, std::int64_t end) {
    std::int64_t shortest = INT_MAX;
    WebPIterator frame{};
    for (int more = WebPDemuxGetFrame(&file, 1, &frame); more != 0;
         more = WebPDemuxNextFrame(&frame)) {
      // Browsers show a frame that has no time for a tenth of a second.
      const std::int64_t duration = frame.duration > 0 ? frame.duration : 100;
      if (times_.back() < start) stream_.start_time += duration;
      stream_.frames +=
          times_.back() >= start && times_.back() < end && stream_.frames < wanted_ ? 1 : 0;
      times_.push_back(times_.back() + duration);
      shortest = std::min(shortest, duration);
      WebPBitstreamFeatures features{};
      WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features);
      constexpr int lossless_format = 2;
      if (features.format == lossless_format) stream_.is_lossless_webp = true;
    }
    stream_.time_base = {1, 1000};
    stream_.frame_rate = Rational::of(1000, shortest);
    stream_.plays = static_cast<int>(WebPDemuxGetI(&file, WEBP_FF_LOOP_COUNT));
    if (WebPChunkIterator icc{}; WebPDemuxGetChunk(&file, "ICCP", 1, &icc) != 0) {
      stream_.layout.tags.profile =
          IccProfile({reinterpret_cast<const char*>(icc.chunk.bytes), icc.chunk.size});
    }
    if ((WebPDemuxGetI(&file, WEBP_FF_FORMAT_FLAGS) & (EXIF_FLAG | XMP_FLAG)) != 0) {
      notes_ = losses_ = {"the animation's EXIF and XMP data are left out"};
    }
  }

  std::string bytes_;
  std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder_{
      nullptr, WebPAnimDecoderDelete};
  std::vector<std::int64_t> times_{0};  // Of each frame, and of the end.
  std::size_t next_ = 0;
  std::int64_t wanted_;
};

}  // namespace

bool is_animated_webp(std::string_view start) {
  constexpr std::size_t flags_at = 20;
  return start.size() > flags_at && start.starts_with("RIFF") &&
         start.substr(8).starts_with("WEBPVP8X") && (start[flags_at] & ANIMATION_FLAG) != 0;
}

std::unique_ptr<Reader> open_webp_reader(ByteSource& bytes, const ReadOptions& options) {
  return std::make_unique<WebpReader>(bytes, options);
}

}  // namespace gaso::video
