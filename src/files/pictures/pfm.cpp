// Portable float maps. Their rows run from the bottom up.
#include <array>
#include <cmath>
#include <cstring>

#include "base/read_number.hpp"
#include "pictures/bytes.hpp"
#include "pictures/picture.hpp"
#include "pictures/text_header.hpp"

namespace gaso::pictures {
namespace {

constexpr std::array<std::string_view, 1> pfm_extensions{".pfm"};

// It is negative if the samples are little-endian.
double read_scale(TextHeader& text) {
  const std::string_view word = text.word();
  if (text.bytes_left() == 0) fail_cut_off();
  const double scale = read_number(word).value_or(0);
  if (scale == 0 || !std::isfinite(scale)) {
    fail("the file is damaged: its scale is not a number other than 0");
  }
  return scale;
}

Decoded decode_pfm(std::string_view bytes, const LoadOptions& /*options*/) {
  TextHeader text(bytes);
  const int channels = text.word() == "PF" ? 3 : 1;
  const int width = text.number("width", 1, max_extent);
  const int height = text.number("height", 1, max_extent);
  const double scale = read_scale(text);
  const Layout layout = picture_layout(width, height, channels, SampleType::f32);
  const std::int64_t row_bytes = plane_row_bytes(layout, 0);
  const std::string_view stored = text.take_samples(layout, row_bytes);

  Decoded decoded{Image(layout)};
  const auto plane = decoded.image.view().planes[0];
  for (int y = 0; y < height; ++y) {
    std::memcpy(plane.row(height - 1 - y), &stored[y * row_bytes], row_bytes);
  }
  if (scale > 0) swap_bytes(plane.data, stored.size(), sizeof(float));
  if (std::abs(scale) != 1) {
    decoded.left_out.push_back(
        fmt::format("has a scale of {}, which is neither applied nor kept", std::abs(scale)));
  }
  text.finish(decoded);
  return decoded;
}

Storage pfm_storage(const Layout& layout) {
  return picture_storage(
      layout, {.name = pfm_codec.name, .shallowest = SampleType::f32, .deepest = SampleType::f32});
}

void write_pfm(const ConstView& image, OutputFile& file, const Encoding& /*encoding*/) {
  const Layout& layout = image.layout;
  file.write(fmt::format("P{}\n{} {}\n-1.0\n", layout.format.channel_count() == 1 ? 'f' : 'F',
                         layout.width, layout.height));
  for (int y = layout.height - 1; y >= 0; --y) {
    file.write(as_text(image.planes[0].row(y), plane_row_bytes(layout, 0)));
  }
}

}  // namespace

constinit const Codec pfm_codec{
    .name = "PFM",
    .extensions = pfm_extensions,
    .recognises = [](std::string_view start) { return has_text_header(start, "Ff"); },
    .decode = decode_pfm,
    .storage_for = pfm_storage,
    .encode = write_pfm};

}  // namespace gaso::pictures
