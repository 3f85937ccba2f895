#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <array>
#include <climits>
#include <memory>
#include <new>

#include "pictures/bytes.hpp"
#include "pictures/exif.hpp"
#include "pictures/picture.hpp"

namespace gaso::pictures {
namespace {

constexpr std::array<std::string_view, 1> webp_extensions{".webp"};
constexpr int lossless_quality = 100;

// One of libwebp's plain structs, and the function that frees what it points to.
template <class State, auto release>
struct Owned : State {
  Owned() : State{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { release(this); }
};

[[noreturn]] void fail_damaged_webp() { fail("the WebP data is damaged"); }

WebPData data_of(std::string_view bytes) { return {as_bytes(bytes), bytes.size()}; }

bool is_webp(std::string_view start) {
  return has_signature(start, "RIFF") &&
         (start.size() <= 8 || has_signature(start.substr(8), "WEBP"));
}

std::string chunk_of(const WebPDemuxer& file, const char* name) {
  Owned<WebPChunkIterator, WebPDemuxReleaseChunkIterator> found;
  if (WebPDemuxGetChunk(&file, name, 1, &found) == 0) return "";
  return std::string(as_text(found.chunk.bytes, found.chunk.size));
}

void note_other_chunks(std::string_view file, Decoded& decoded) {
  const auto size_at = [&](std::size_t at) {
    return 8 + number_at(file, at + 4, 4, std::endian::little);
  };
  constexpr std::string_view known = "VP8 VP8LVP8XALPHANIMANMFICCPEXIFXMP ";
  for (std::size_t at = 12; at + 8 <= size_at(0); at += size_at(at) + size_at(at) % 2) {
    if (known.find(file.substr(at, 4)) % 4 == 0) continue;
    decoded.left_out.push_back(
        fmt::format("has a chunk that is not read ({})", file.substr(at, 4)));
    break;
  }
  note_trailing_data(file.substr(size_at(0)), decoded);
}

Decoded decode_webp(std::string_view bytes, const LoadOptions& /*options*/) {
  if (number_at(bytes, 4, 4, std::endian::little) + 8 > bytes.size()) fail_cut_off();
  const WebPData data = data_of(bytes);
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> file(WebPDemux(&data),
                                                                      WebPDemuxDelete);
  Owned<WebPIterator, WebPDemuxReleaseIterator> frame;
  if (!file || WebPDemuxGetFrame(file.get(), 1, &frame) == 0) fail_damaged_webp();
  if (frame.width != static_cast<int>(WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_WIDTH)) ||
      frame.height != static_cast<int>(WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_HEIGHT))) {
    fail("it is an animation that starts with part of a picture; convert it to a video");
  }

  const bool alpha = frame.has_alpha != 0;
  Decoded decoded{Image(picture_layout(frame.width, frame.height, alpha ? 4 : 3, SampleType::u8))};
  const View view = decoded.image.view();
  const auto decode_into = alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (decode_into(frame.fragment.bytes, frame.fragment.size,
                  reinterpret_cast<std::uint8_t*>(view.planes[0].data), packed_size(view.layout),
                  static_cast<int>(view.planes[0].row_stride)) == nullptr) {
    fail_damaged_webp();
  }
  decoded.metadata.icc = chunk_of(*file, "ICCP");
  decoded.metadata.exif = exif_in(chunk_of(*file, "EXIF"));
  decoded.metadata.xmp = chunk_of(*file, "XMP ");
  if (frame.num_frames > 1) decoded.left_out.emplace_back(animation_note);
  constexpr int lossless_format = 2;
  WebPBitstreamFeatures features{};
  WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features);
  decoded.metadata.source.is_lossless = features.format == lossless_format;
  note_other_chunks(bytes, decoded);
  return decoded;
}

Storage webp_storage(const Layout& layout) {
  return picture_storage(layout, {.name = webp_codec.name,
                                  .gray = false,
                                  .alpha = true,
                                  .extent = WEBP_MAX_DIMENSION,
                                  .room = {INT_MAX / 2, INT_MAX / 2, INT_MAX / 2}});
}

void compress(const ConstView& image, int quality, WebPMemoryWriter& writer) {
  WebPConfig config;
  Owned<WebPPicture, WebPPictureFree> picture;
  ensure(WebPConfigInit(&config) != 0 && WebPPictureInit(&picture) != 0, "libwebp is too old");
  // More effort takes two or three times as long to save a few percent.
  if (quality == lossless_quality) {
    WebPConfigLosslessPreset(&config, 1);
    config.exact = 1;
  } else {
    config.quality = quality;
    config.method = 2;
  }
  picture.use_argb = config.lossless;
  picture.width = image.layout.width;
  picture.height = image.layout.height;
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &writer;
  // Not every version of libwebp takes every stride.
  const Image packed = convert_picture(image, image.layout.format);
  const auto plane = packed.view().planes[0];
  const auto take = image.layout.format.has_alpha() ? WebPPictureImportRGBA : WebPPictureImportRGB;
  if (take(&picture, reinterpret_cast<const std::uint8_t*>(plane.data),
           static_cast<int>(plane.row_stride)) == 0) {
    throw std::bad_alloc();
  }
  if (WebPEncode(&config, &picture) == 0) {
    fail("the WebP encoder failed with code {}; use a smaller picture or another format",
         static_cast<int>(picture.error_code));
  }
}

void write_webp(const ConstView& image, OutputFile& file, const Encoding& encoding) {
  Owned<WebPMemoryWriter, WebPMemoryWriterClear> writer;
  compress(image, encoding.quality, writer);
  const WebPData bare{writer.mem, writer.size};
  const std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)> mux(WebPMuxCreate(&bare, 0),
                                                               WebPMuxDelete);
  if (!mux) throw std::bad_alloc();
  const auto add = [&](const char* name, std::string_view bytes) {
    const WebPData data = data_of(bytes);
    if (!bytes.empty() && WebPMuxSetChunk(mux.get(), name, &data, 0) != WEBP_MUX_OK) {
      throw std::bad_alloc();
    }
  };
  add("ICCP", encoding.metadata.icc);
  add("EXIF", encoding.metadata.exif);
  add("XMP ", encoding.metadata.xmp);
  Owned<WebPData, WebPDataClear> whole;
  if (WebPMuxAssemble(mux.get(), &whole) != WEBP_MUX_OK) throw std::bad_alloc();
  file.write(as_text(whole.bytes, whole.size));
}

}  // namespace

constinit const Codec webp_codec{.name = "WebP",
                                 .extensions = webp_extensions,
                                 .lossy = true,
                                 .can_be_lossless = true,
                                 .recognises = is_webp,
                                 .decode = decode_webp,
                                 .storage_for = webp_storage,
                                 .encode = write_webp};

}  // namespace gaso::pictures
