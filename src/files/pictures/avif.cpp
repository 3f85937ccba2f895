#include <avif/avif.h>

#include <cstring>

#include "base/cores.hpp"
#include "base/limits.hpp"
#include "image/samples.hpp"
#include "pictures/bytes.hpp"
#include "pictures/colour_codes.hpp"
#include "pictures/exif.hpp"
#include "pictures/heif_family.hpp"

namespace gaso::pictures {
namespace {

constexpr std::array<std::string_view, 1> avif_extensions{".avif"};
constexpr int deep_avif_bits = 10;

// Its structures change from one major version to the next, so only that of the header will do.
struct Libavif {
  CodecLibrary library{"libavif.so." GASO_AVIF_SOVERSION, "AVIF", "libavif" GASO_AVIF_SOVERSION};
  GASO_FROM_LIBRARY(avifCropRectConvertCleanApertureBox);
  GASO_FROM_LIBRARY(avifDecoderCreate);
  GASO_FROM_LIBRARY(avifDecoderDestroy);
  GASO_FROM_LIBRARY(avifDecoderNextImage);
  GASO_FROM_LIBRARY(avifDecoderParse);
  GASO_FROM_LIBRARY(avifDecoderSetIOMemory);
  GASO_FROM_LIBRARY(avifEncoderCreate);
  GASO_FROM_LIBRARY(avifEncoderDestroy);
  GASO_FROM_LIBRARY(avifEncoderWrite);
  GASO_FROM_LIBRARY(avifImageCreate);
  GASO_FROM_LIBRARY(avifImageDestroy);
  GASO_FROM_LIBRARY(avifImageRGBToYUV);
  GASO_FROM_LIBRARY(avifImageYUVToRGB);
  GASO_FROM_LIBRARY(avifRGBImageSetDefaults);
  GASO_FROM_LIBRARY(avifRWDataFree);
  GASO_FROM_LIBRARY(avifRWDataSet);
  GASO_FROM_LIBRARY(avifResultToString);
};

const Libavif& libavif() {
  static const Libavif functions;
  return functions;
}

int avif_threads() { return std::min(core_count(), 8); }

avifRGBImage avif_pixels(const avifImage& image, const ConstView& view) {
  avifRGBImage rgb{};
  libavif().avifRGBImageSetDefaults(&rgb, &image);
  rgb.depth = 8 * sample_bytes(view.layout.format.type);
  rgb.format = view.layout.format.has_alpha() ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
  rgb.pixels = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(view.planes[0].data));
  rgb.rowBytes = view.planes[0].row_stride;
  return rgb;
}

int avif_orientation(const avifImage& image) {
  // Not mirrored, mirrored top to bottom, or left to right; after quarter turns anticlockwise.
  constexpr std::array<std::array<int, 4>, 3> orientations{
      {{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}}};
  const bool is_mirrored = (image.transformFlags & AVIF_TRANSFORM_IMIR) != 0;
  const bool is_turned = (image.transformFlags & AVIF_TRANSFORM_IROT) != 0;
  // The name of its one member differs between versions.
  const auto axis = std::bit_cast<std::uint8_t>(image.imir);
  return orientations[is_mirrored ? 1 + axis % 2 : 0][is_turned ? image.irot.angle % 4 : 0];
}

// The part that is shown, and gray if it has no chroma.
Image shown_part(const avifImage& image, Image rgb) {
  avifCropRect part{0, 0, image.width, image.height};
  avifDiagnostics unread{};
  if (avifCropRect given{};
      (image.transformFlags & AVIF_TRANSFORM_CLAP) != 0 &&
      libavif().avifCropRectConvertCleanApertureBox(&given, &image.clap, image.width, image.height,
                                                    image.yuvFormat, &unread) != 0)
    part = given;
  const int given = rgb.layout().format.channel_count();
  const int dropped = image.yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 2 : 0;
  if (dropped == 0 && part.width == image.width && part.height == image.height) return rgb;
  Image shown = room_for_picture(static_cast<int>(part.width), static_cast<int>(part.height),
                                 given - dropped, image.depth > 8);
  const std::size_t size = sample_bytes(rgb.layout().format.type);
  for (int y = 0; y < shown.layout().height; ++y) {
    const std::byte* from = rgb.view().planes[0].row(static_cast<int>(part.y) + y) +
                            (std::size_t{part.x} * given + dropped) * size;
    std::byte* to = shown.view().planes[0].row(y);
    for (std::size_t x = 0; x < part.width; ++x)
      std::memcpy(to + x * (given - dropped) * size, from + x * given * size,
                  (given - dropped) * size);
  }
  return shown;
}

Decoded decode_avif(std::string_view bytes, const LoadOptions& /*options*/) {
  check_heif_parts(bytes);
  const Libavif& avif = libavif();
  const std::unique_ptr<avifDecoder, decltype(avif.avifDecoderDestroy)> decoder(
      avif.avifDecoderCreate(), avif.avifDecoderDestroy);
  if (!decoder) throw std::bad_alloc();
  const auto check = [&](avifResult result) {
    if (result == AVIF_RESULT_TRUNCATED_DATA || has_part(decoder->diag.error, "truncated"))
      fail_cut_off();
    if (result == AVIF_RESULT_OK) return;
    fail("the AVIF data is cut off, damaged or of an unsupported kind ({})",
         decoder->diag.error[0] != 0 ? decoder->diag.error : avif.avifResultToString(result));
  };
  decoder->maxThreads = avif_threads();
  decoder->strictFlags =
      AVIF_STRICT_DISABLED;  // Early writers left out boxes that no pixel depends on.
  check(avif.avifDecoderSetIOMemory(decoder.get(), as_bytes(bytes), bytes.size()));
  check(avif.avifDecoderParse(decoder.get()));
  const avifImage& image = *decoder->image;
  check_layout({static_cast<int>(image.width), static_cast<int>(image.height)});
  // For frames that are larger than the container says. A grid's tiles may reach past its edge.
  decoder->imageSizeLimit =
      std::min<std::int64_t>(decoder->imageSizeLimit, limit_of(Limit::pixels) + (1 << 20));
  check(avif.avifDecoderNextImage(decoder.get()));
  Image rgb = room_for_picture(static_cast<int>(image.width), static_cast<int>(image.height),
                               image.alphaPlane != nullptr ? 4 : 3, image.depth > 8);
  avifRGBImage pixels = avif_pixels(image, rgb);
  check(avif.avifImageYUVToRGB(&image, &pixels));

  Decoded decoded{.image = shown_part(image, std::move(rgb)),
                  .orientation = avif_orientation(image)};
  decoded.metadata.icc = as_text(image.icc.data, image.icc.size);
  decoded.metadata.exif = exif_in(as_text(image.exif.data, image.exif.size));
  decoded.metadata.xmp = as_text(image.xmp.data, image.xmp.size);
  decoded.metadata.source.is_lossless =
      image.matrixCoefficients == AVIF_MATRIX_COEFFICIENTS_IDENTITY;
  tag_with_video_codes({image.colorPrimaries, image.transferCharacteristics}, decoded);
  if (decoder->imageCount > 1) decoded.left_out.emplace_back(animation_note);
  if (const std::size_t at = bytes.find("meta");
      at != std::string_view::npos && at >= 4 &&
      has_any_part(bytes.substr(at, number_at(bytes, at - 4, 4)), {"tmap", "auxiliary:depth"}))
    decoded.left_out.emplace_back("has a gain map or a depth map, which is not read");
  return decoded;
}

void encode_avif(const ConstView& view, OutputFile& file, const Encoding& encoding) {
  constexpr int full_chroma_quality = 90, speed = 8;
  const Libavif& avif = libavif();
  const std::unique_ptr<avifImage, decltype(avif.avifImageDestroy)> image(
      avif.avifImageCreate(view.layout.width, view.layout.height,
                           view.layout.format.type == SampleType::u8 ? 8 : deep_avif_bits,
                           encoding.quality >= full_chroma_quality ? AVIF_PIXEL_FORMAT_YUV444
                                                                   : AVIF_PIXEL_FORMAT_YUV420),
      avif.avifImageDestroy);
  const std::unique_ptr<avifEncoder, decltype(avif.avifEncoderDestroy)> encoder(
      avif.avifEncoderCreate(), avif.avifEncoderDestroy);
  if (!image || !encoder) throw std::bad_alloc();
  const auto check = [&](avifResult result) {
    if (result != AVIF_RESULT_OK)
      fail("the AVIF encoder failed ({})", avif.avifResultToString(result));
  };
  const ColourCodes codes =
      view.layout.tags.profile ? ColourCodes{} : colour_codes_of(view.layout.tags);
  image->colorPrimaries = codes.primaries;
  image->transferCharacteristics = codes.transfer;
  image->matrixCoefficients =
      encoding.quality == 100 ? AVIF_MATRIX_COEFFICIENTS_IDENTITY : AVIF_MATRIX_COEFFICIENTS_BT601;
  const auto set = [&](avifRWData& data, std::string_view bytes) {
    (void)avif.avifRWDataSet(&data, as_bytes(bytes), bytes.size());
  };
  if (view.layout.tags.profile) set(image->icc, encoding.metadata.icc);
  set(image->exif, encoding.metadata.exif);
  set(image->xmp, encoding.metadata.xmp);
  Image packed;  // libavif takes no rows that run upwards.
  if (view.planes[0].row_stride < 0) copy_on_host(view, packed = Image(view.layout));
  const avifRGBImage pixels = avif_pixels(*image, view.planes[0].row_stride < 0 ? packed : view);
  check(avif.avifImageRGBToYUV(image.get(), &pixels));

  encoder->maxThreads = avif_threads();
  encoder->speed = speed;
  encoder->minQuantizer = encoder->maxQuantizer =
      ((100 - encoding.quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
  encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
  avifRWData bytes{};
  const std::unique_ptr<avifRWData, decltype(avif.avifRWDataFree)> freeing(&bytes,
                                                                           avif.avifRWDataFree);
  check(avif.avifEncoderWrite(encoder.get(), image.get(), &bytes));
  file.write(as_text(bytes.data, bytes.size));
}

}  // namespace

constinit const Codec avif_codec{
    .name = "AVIF",
    .extensions = avif_extensions,
    .lossy = true,
    .can_be_lossless = true,
    .recognises = [](std::string_view start) { return has_brand(start, {"avif", "avis"}); },
    .decode = decode_avif,
    .storage_for =
        [](const Layout& layout) { return heif_storage(layout, "AVIF", deep_avif_bits); },
    .encode = encode_avif};

}  // namespace gaso::pictures
