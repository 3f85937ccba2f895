#include <libheif/heif.h>

#include <cstring>

#include "pictures/bytes.hpp"
#include "pictures/colour_codes.hpp"
#include "pictures/exif.hpp"
#include "pictures/heif_family.hpp"

namespace gaso::pictures {
namespace {

constexpr std::array<std::string_view, 3> heic_extensions{".heic", ".heif", ".hif"};
constexpr int deep_heic_bits = 10;

struct Libheif {
  CodecLibrary library{"libheif.so.1", "HEIC", "libheif1"};
  // It loads the plug-ins, which must be done before threads share the library.
  heif_error started = library.find<decltype(heif_init)>("heif_init")(nullptr);
  GASO_FROM_LIBRARY(heif_context_add_exif_metadata);
  GASO_FROM_LIBRARY(heif_context_add_XMP_metadata);
  GASO_FROM_LIBRARY(heif_context_alloc);
  GASO_FROM_LIBRARY(heif_context_encode_image);
  GASO_FROM_LIBRARY(heif_context_free);
  GASO_FROM_LIBRARY(heif_context_get_encoder_for_format);
  GASO_FROM_LIBRARY(heif_context_get_number_of_top_level_images);
  GASO_FROM_LIBRARY(heif_context_get_primary_image_handle);
  GASO_FROM_LIBRARY(heif_context_read_from_memory_without_copy);
  GASO_FROM_LIBRARY(heif_context_write);
  GASO_FROM_LIBRARY(heif_decode_image);
  GASO_FROM_LIBRARY(heif_encoder_release);
  GASO_FROM_LIBRARY(heif_encoder_set_lossy_quality);
  GASO_FROM_LIBRARY(heif_encoding_options_alloc);
  GASO_FROM_LIBRARY(heif_encoding_options_free);
  GASO_FROM_LIBRARY(heif_image_add_plane);
  GASO_FROM_LIBRARY(heif_image_create);
  GASO_FROM_LIBRARY(heif_image_get_bits_per_pixel_range);
  GASO_FROM_LIBRARY(heif_image_get_height);
  GASO_FROM_LIBRARY(heif_image_get_plane);
  GASO_FROM_LIBRARY(heif_image_get_width);
  GASO_FROM_LIBRARY(heif_image_handle_get_height);
  GASO_FROM_LIBRARY(heif_image_handle_get_list_of_metadata_block_IDs);
  GASO_FROM_LIBRARY(heif_image_handle_get_luma_bits_per_pixel);
  GASO_FROM_LIBRARY(heif_image_handle_get_metadata);
  GASO_FROM_LIBRARY(heif_image_handle_get_metadata_content_type);
  GASO_FROM_LIBRARY(heif_image_handle_get_metadata_size);
  GASO_FROM_LIBRARY(heif_image_handle_get_metadata_type);
  GASO_FROM_LIBRARY(heif_image_handle_get_nclx_color_profile);
  GASO_FROM_LIBRARY(heif_image_handle_get_number_of_auxiliary_images);
  GASO_FROM_LIBRARY(heif_image_handle_get_raw_color_profile);
  GASO_FROM_LIBRARY(heif_image_handle_get_raw_color_profile_size);
  GASO_FROM_LIBRARY(heif_image_handle_get_width);
  GASO_FROM_LIBRARY(heif_image_handle_has_alpha_channel);
  GASO_FROM_LIBRARY(heif_image_handle_is_premultiplied_alpha);
  GASO_FROM_LIBRARY(heif_image_handle_release);
  GASO_FROM_LIBRARY(heif_image_release);
  GASO_FROM_LIBRARY(heif_image_set_nclx_color_profile);
  GASO_FROM_LIBRARY(heif_image_set_raw_color_profile);
  GASO_FROM_LIBRARY(heif_nclx_color_profile_alloc);
  GASO_FROM_LIBRARY(heif_nclx_color_profile_free);
};

const Libheif& libheif() {
  static const Libheif functions;
  return functions;
}

// Owns one of libheif's objects.
template <class Object>
struct HeifObject {
  template <class Release>
  explicit HeifObject(Release* function, Object* given = nullptr)
      : object(given), release(function) {}
  HeifObject(const HeifObject&) = delete;
  HeifObject& operator=(const HeifObject&) = delete;
  ~HeifObject() {
    if (object != nullptr) release(object);
  }

  Object* object;
  std::function<void(Object*)> release;
};

void check_heic_reading(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  if (error.subcode == heif_suberror_End_of_data) fail_cut_off();
  if (error.subcode == heif_suberror_Unsupported_codec ||
      error.code == heif_error_Plugin_loading_error)
    fail("libheif has no decoder for it ({}); install libheif-plugin-libde265", error.message);
  fail("the HEIC data is cut off, damaged or of an unsupported kind ({})", error.message);
}

void check_heic_writing(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  if (error.code == heif_error_Unsupported_filetype)
    fail("libheif has no encoder for it; install libheif-plugin-x265, or write an .avif file");
  fail("libheif cannot encode it ({}); write a .jpg or an .avif file, as with --ext",
       error.message);
}

heif_chroma heic_chroma(bool is_deep, bool has_alpha) {
  if (is_deep)
    return has_alpha ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RRGGBB_BE;
  return has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
}

template <class Sample>
void divide_by_alpha_in(const View& image) {
  constexpr std::uint32_t full = static_cast<Sample>(~0U);
  const std::span samples(reinterpret_cast<Sample*>(image.planes[0].data),
                          packed_size(image.layout) / sizeof(Sample));
  for (std::size_t at = 0; at < samples.size(); at += 4) {
    const std::uint32_t alpha = samples[at + 3];
    for (Sample& colour : samples.subspan(at, alpha == 0 ? 0 : 3))
      colour = std::min((colour * full + alpha / 2) / alpha, full);
  }
}

// libheif has turned, mirrored and cropped it.
Image heic_pixels(const heif_image_handle* handle) {
  const Libheif& heif = libheif();
  check_layout(
      {heif.heif_image_handle_get_width(handle), heif.heif_image_handle_get_height(handle)});
  const bool is_deep = heif.heif_image_handle_get_luma_bits_per_pixel(handle) > 8;
  const bool has_alpha = heif.heif_image_handle_has_alpha_channel(handle) != 0;
  HeifObject<heif_image> found(heif.heif_image_release);
  check_heic_reading(heif.heif_decode_image(handle, &found.object, heif_colorspace_RGB,
                                            heic_chroma(is_deep, has_alpha), nullptr));
  Image image = room_for_picture(heif.heif_image_get_width(found.object, heif_channel_interleaved),
                                 heif.heif_image_get_height(found.object, heif_channel_interleaved),
                                 has_alpha ? 4 : 3, is_deep);
  const int bits = heif.heif_image_get_bits_per_pixel_range(found.object, heif_channel_interleaved);
  int stride = 0;
  const std::uint8_t* row =
      heif.heif_image_get_plane(found.object, heif_channel_interleaved, &stride);
  const std::int64_t row_bytes = plane_row_bytes(image.layout(), 0);
  if (row == nullptr || stride < row_bytes || is_deep != (bits > 8) || bits > 16)
    fail("the parts of the HEIC picture differ in their depths");
  for (int y = 0; y < image.layout().height; ++y, row += stride) {
    std::byte* to = image.view().planes[0].row(y);
    if (!is_deep) std::memcpy(to, row, row_bytes);
    for (std::int64_t at = 0; is_deep && at < row_bytes; at += 2) {
      const unsigned sample = row[at] << 8 | row[at + 1];
      // The top bits are repeated at the bottom, so that white stays white.
      *reinterpret_cast<std::uint16_t*>(to + at) =
          sample << (16 - bits) | sample >> (2 * bits - 16);
    }
  }
  if (has_alpha && heif.heif_image_handle_is_premultiplied_alpha(handle) != 0)
    is_deep ? divide_by_alpha_in<std::uint16_t>(image) : divide_by_alpha_in<std::uint8_t>(image);
  return image;
}

void read_heic_metadata(const heif_image_handle* handle, Decoded& decoded) {
  const Libheif& heif = libheif();
  Metadata::Content& metadata = decoded.metadata;
  metadata.icc.resize(heif.heif_image_handle_get_raw_color_profile_size(handle));
  if (!metadata.icc.empty())
    check_heic_reading(heif.heif_image_handle_get_raw_color_profile(handle, metadata.icc.data()));
  HeifObject<heif_color_profile_nclx> codes(heif.heif_nclx_color_profile_free);
  if (heif.heif_image_handle_get_nclx_color_profile(handle, &codes.object).code == heif_error_Ok)
    tag_with_video_codes({codes.object->color_primaries, codes.object->transfer_characteristics},
                         decoded);

  std::array<heif_item_id, 32> blocks{};
  const int count = heif.heif_image_handle_get_list_of_metadata_block_IDs(
      handle, nullptr, blocks.data(), blocks.size());
  for (const heif_item_id block :
       std::span(blocks).first(std::clamp<int>(count, 0, blocks.size()))) {
    std::string bytes(heif.heif_image_handle_get_metadata_size(handle, block), '\0');
    check_heic_reading(heif.heif_image_handle_get_metadata(handle, block, bytes.data()));
    if (heif.heif_image_handle_get_metadata_type(handle, block) == std::string_view("Exif")) {
      // It starts with the length of a label.
      metadata.exif = exif_in(std::string_view(bytes).substr(
          std::min<std::size_t>(4 + number_at(bytes, 0, 4), bytes.size())));
      set_exif_upright(metadata.exif);
    } else if (has_part(heif.heif_image_handle_get_metadata_content_type(handle, block),
                        "rdf+xml")) {
      metadata.xmp = std::move(bytes);
    } else {
      metadata.source.losses.emplace_back("it has metadata of a kind that is not read");
    }
  }
}

Decoded decode_heic(std::string_view bytes, const LoadOptions& /*options*/) {
  check_heif_parts(bytes);
  const Libheif& heif = libheif();
  const HeifObject file(heif.heif_context_free, heif.heif_context_alloc());
  check_heic_reading(heif.heif_context_read_from_memory_without_copy(file.object, bytes.data(),
                                                                     bytes.size(), nullptr));
  HeifObject<heif_image_handle> handle(heif.heif_image_handle_release);
  check_heic_reading(heif.heif_context_get_primary_image_handle(file.object, &handle.object));
  Decoded decoded{.image = heic_pixels(handle.object), .orientation = 1};
  read_heic_metadata(handle.object, decoded);
  if (heif.heif_context_get_number_of_top_level_images(file.object) > 1)
    decoded.left_out.emplace_back("holds further pictures, which are not read");
  if (heif.heif_image_handle_get_number_of_auxiliary_images(
          handle.object, LIBHEIF_AUX_IMAGE_FILTER_OMIT_ALPHA) > 0)
    decoded.left_out.emplace_back("has a gain map or a depth map, which is not read");
  if (has_brand(bytes, {"msf1"})) decoded.left_out.emplace_back(animation_note);
  for (std::size_t at = 0, size = 0;
       at + 8 <= bytes.size() && (size = number_at(bytes, at, 4)) >= 8; at += size) {
    if (bytes.substr(at + 4, 4) == "mpvd")
      decoded.left_out.emplace_back("has a video after its picture, which is not read");
  }
  return decoded;
}

void fill_heic_image(const ConstView& view, heif_image* image) {
  const Libheif& heif = libheif();
  const bool is_deep = view.layout.format.type != SampleType::u8;
  check_heic_writing(heif.heif_image_add_plane(image, heif_channel_interleaved, view.layout.width,
                                               view.layout.height, is_deep ? deep_heic_bits : 8));
  int stride = 0;
  std::uint8_t* to = heif.heif_image_get_plane(image, heif_channel_interleaved, &stride);
  const std::int64_t row_bytes = plane_row_bytes(view.layout, 0);
  for (int y = 0; y < view.layout.height; ++y, to += stride) {
    const std::byte* row = view.planes[0].row(y);
    if (!is_deep) std::memcpy(to, row, row_bytes);
    for (std::int64_t at = 0; is_deep && at < row_bytes; at += 2) {
      const unsigned sample =
          (stored_at<std::uint16_t>(row + at) * ((1U << deep_heic_bits) - 1) + 32767) / 65535;
      to[at] = sample >> 8;
      to[at + 1] = sample;
    }
  }
}

void encode_heic(const ConstView& view, OutputFile& output, const Encoding& encoding) {
  const Libheif& heif = libheif();
  const Layout& layout = view.layout;
  const Metadata::Content& metadata = encoding.metadata;
  const HeifObject file(heif.heif_context_free, heif.heif_context_alloc());
  HeifObject<heif_encoder> encoder(heif.heif_encoder_release);
  check_heic_writing(heif.heif_context_get_encoder_for_format(file.object, heif_compression_HEVC,
                                                              &encoder.object));
  // Its own scale is lossless to the eye from about 60 on.
  check_heic_writing(heif.heif_encoder_set_lossy_quality(
      encoder.object, encoding.quality == 100 ? 100 : encoding.quality * 2 / 3));
  HeifObject<heif_image> image(heif.heif_image_release);
  check_heic_writing(heif.heif_image_create(
      layout.width, layout.height, heif_colorspace_RGB,
      heic_chroma(layout.format.type != SampleType::u8, layout.format.has_alpha()), &image.object));
  fill_heic_image(view, image.object);
  const HeifObject options(heif.heif_encoding_options_free, heif.heif_encoding_options_alloc());
  const HeifObject codes(heif.heif_nclx_color_profile_free, heif.heif_nclx_color_profile_alloc());
  if (layout.tags.profile) {
    check_heic_writing(heif.heif_image_set_raw_color_profile(
        image.object, "prof", metadata.icc.data(), metadata.icc.size()));
  } else {
    codes.object->color_primaries =
        static_cast<heif_color_primaries>(colour_codes_of(layout.tags).primaries);
    codes.object->transfer_characteristics =
        static_cast<heif_transfer_characteristics>(colour_codes_of(layout.tags).transfer);
    check_heic_writing(heif.heif_image_set_nclx_color_profile(image.object, codes.object));
    options.object->output_nclx_profile = codes.object;
    options.object->macOS_compatibility_workaround_no_nclx_profile = 0;
  }
  HeifObject<heif_image_handle> handle(heif.heif_image_handle_release);
  check_heic_writing(heif.heif_context_encode_image(file.object, image.object, encoder.object,
                                                    options.object, &handle.object));
  const auto add = [&](auto function, const std::string& bytes) {
    if (!bytes.empty())
      check_heic_writing(
          function(file.object, handle.object, bytes.data(), static_cast<int>(bytes.size())));
  };
  add(heif.heif_context_add_exif_metadata, metadata.exif);
  add(heif.heif_context_add_XMP_metadata, metadata.xmp);
  std::string bytes;
  heif_writer writer{1, [](heif_context*, const void* data, std::size_t size, void* to) {
                       *static_cast<std::string*>(to) += as_text(data, size);
                       return heif_error{heif_error_Ok, heif_suberror_Unspecified, ""};
                     }};
  check_heic_writing(heif.heif_context_write(file.object, &writer, &bytes));
  output.write(bytes);
}

}  // namespace

constinit const Codec heic_codec{
    .name = "HEIC",
    .extensions = heic_extensions,
    .lossy = true,
    .recognises =
        [](std::string_view start) {
          return has_brand(start, {"heic", "heix", "heim", "heis", "mif1"});
        },
    .decode = decode_heic,
    .storage_for =
        [](const Layout& layout) { return heif_storage(layout, "HEIC", deep_heic_bits); },
    .encode = encode_heic};

}  // namespace gaso::pictures
