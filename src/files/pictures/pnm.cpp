// Netpbm's formats: PBM, PGM and PPM, as text or binary, and PAM.
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>

#include "pictures/bytes.hpp"
#include "pictures/picture.hpp"
#include "pictures/text_header.hpp"

namespace gaso::pictures {
namespace {

constexpr std::array<std::string_view, 5> pnm_extensions{".pnm", ".ppm", ".pgm", ".pbm", ".pam"};
// By the number of channels, less one.
constexpr std::array tuple_types{"GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"};

struct Header {
  char kind = 0;  // What follows the P.
  int width = 0;
  int height = 0;
  int channels = 0;
  int white = 0;

  bool is_text() const { return kind <= '3'; }
  bool is_bitmap() const { return kind == '1' || kind == '4'; }
};

void read_pam_fields(TextHeader& text, Header& header) {
  for (std::string_view key; (key = text.word()) != "ENDHDR";) {
    if (key == "WIDTH") header.width = text.number("width", 1, max_extent);
    if (key == "HEIGHT") header.height = text.number("height", 1, max_extent);
    if (key == "DEPTH") header.channels = text.number("depth", 1, 4);
    if (key == "MAXVAL") header.white = text.number("largest sample", 1, 65535);
    if (key == "CMYK") fail("it is a PAM file of CMYK; convert it to RGB, or to TIFF");
  }
  if (header.width == 0 || header.height == 0 || header.channels == 0 || header.white == 0) {
    fail("the file is damaged: its header lacks WIDTH, HEIGHT, DEPTH or MAXVAL");
  }
}

Header read_header(TextHeader& text) {
  text.letter();
  Header header{.kind = text.letter()};
  if (header.kind == '7') {
    read_pam_fields(text, header);
    return header;
  }
  header.width = text.number("width", 1, max_extent);
  header.height = text.number("height", 1, max_extent);
  header.channels = header.kind == '3' || header.kind == '6' ? 3 : 1;
  header.white = header.is_bitmap() ? 1 : text.number("largest sample", 1, 65535);
  return header;
}

// In a bitmap, 1 is ink.
int next_text_sample(TextHeader& text, const Header& header) {
  if (!header.is_bitmap()) return text.number("next sample", 0, header.white);
  const char bit = text.letter();
  if (bit != '0' && bit != '1') fail("the file is damaged: a pixel is neither 0 nor 1");
  return '1' - bit;
}

template <class Sample>
Image read_samples(TextHeader& text, const Header& header, const Layout& layout) {
  const std::size_t width = layout.width;
  const std::size_t count = width * layout.height * header.channels;
  const std::size_t row_bytes = header.is_bitmap() ? (width + 7) / 8 : plane_row_bytes(layout, 0);
  if (header.is_text() && count > text.bytes_left()) fail_too_short_for(width, layout.height);
  const std::string_view stored = header.is_text() ? "" : text.take_samples(layout, row_bytes);

  Image image(layout);
  const std::span samples(reinterpret_cast<Sample*>(image.view().planes[0].data), count);
  if (header.is_text()) {
    for (Sample& sample : samples) sample = next_text_sample(text, header);
  } else if (header.is_bitmap()) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t x = i % width;
      samples[i] = ~as_bytes(stored)[i / width * row_bytes + x / 8] >> (7 - x % 8) & 1;
    }
  } else {
    std::memcpy(samples.data(), stored.data(), stored.size());
    if (sizeof(Sample) == 2) swap_bytes(samples.data(), stored.size(), 2);
  }

  constexpr std::uint32_t full = std::numeric_limits<Sample>::max();
  const std::uint32_t white = header.white;
  if (white == full) return image;
  for (Sample& sample : samples) {
    if (sample > white) fail("the file is damaged: a sample exceeds {}, its stated largest", white);
    sample = (sample * full + white / 2) / white;
  }
  return image;
}

Decoded decode_pnm(std::string_view bytes, const LoadOptions& /*options*/) {
  TextHeader text(bytes);
  const Header header = read_header(text);
  const bool deep = header.white > 255;
  const Layout layout = picture_layout(header.width, header.height, header.channels,
                                       deep ? SampleType::u16 : SampleType::u8);
  Decoded decoded{deep ? read_samples<std::uint16_t>(text, header, layout)
                       : read_samples<std::uint8_t>(text, header, layout)};
  text.finish(decoded);
  return decoded;
}

void write_rows(const ConstView& image, OutputFile& file) {
  std::string row;
  for (int y = 0; y < image.layout.height; ++y) {
    row = as_text(image.planes[0].row(y), plane_row_bytes(image.layout, 0));
    if (image.layout.format.type == SampleType::u16) swap_bytes(row.data(), row.size(), 2);
    file.write(row);
  }
}

void encode_pnm(const ConstView& image, OutputFile& file, const Encoding& encoding) {
  const Layout& layout = image.layout;
  file.write(fmt::format("P{}\n{}{} {}\n{}\n", layout.format.channel_count() == 1 ? 5 : 6,
                         comment_lines(encoding.metadata), layout.width, layout.height,
                         full_scale(layout.format.type)));
  write_rows(image, file);
}

void encode_pam(const ConstView& image, OutputFile& file, const Encoding& encoding) {
  const Layout& layout = image.layout;
  const int channels = layout.format.channel_count();
  file.write(fmt::format("P7\n{}WIDTH {}\nHEIGHT {}\nDEPTH {}\nMAXVAL {}\nTUPLTYPE {}\nENDHDR\n",
                         comment_lines(encoding.metadata), layout.width, layout.height, channels,
                         full_scale(layout.format.type), tuple_types.at(channels - 1)));
  write_rows(image, file);
}

void encode_pbm(const ConstView& image, OutputFile& file, const Encoding& encoding) {
  const Layout& layout = image.layout;
  file.write(
      fmt::format("P4\n{}{} {}\n", comment_lines(encoding.metadata), layout.width, layout.height));
  for (int y = 0; y < layout.height; ++y) {
    std::string bits((layout.width + 7) / 8, '\0');
    for (int x = 0; x < layout.width; ++x) {
      if (image.planes[0].row(y)[x] < std::byte{128}) bits[x / 8] |= 0x80 >> x % 8;
    }
    file.write(bits);
  }
}

Storage pnm_storage(const Layout& layout) {
  return picture_storage(layout,
                         {.name = "PNM", .deepest = SampleType::u16, .room = {.texts = true}});
}

Storage ppm_storage(const Layout& layout) {
  return picture_storage(
      layout, {.name = "PPM", .deepest = SampleType::u16, .gray = false, .room = {.texts = true}});
}

Storage pgm_storage(const Layout& layout) {
  return picture_storage(
      layout,
      {.name = "PGM", .deepest = SampleType::u16, .colour = false, .room = {.texts = true}});
}

Storage pbm_storage(const Layout& layout) {
  Storage storage =
      picture_storage(layout, {.name = "PBM", .colour = false, .room = {.texts = true}});
  storage.notes.emplace_back("PBM holds only black and white, so any gray becomes the nearer");
  return storage;
}

Storage pam_storage(const Layout& layout) {
  return picture_storage(
      layout, {.name = "PAM", .deepest = SampleType::u16, .alpha = true, .room = {.texts = true}});
}

constexpr auto extension(std::size_t index) { return std::span(pnm_extensions).subspan(index, 1); }

}  // namespace

constinit const std::array<Codec, 5> pnm_codecs{{
    {.name = "PNM",
     .extensions = extension(0),
     .recognises = [](std::string_view start) { return has_text_header(start, "123456"); },
     .decode = decode_pnm,
     .storage_for = pnm_storage,
     .encode = encode_pnm},
    {.name = "PPM", .extensions = extension(1), .storage_for = ppm_storage, .encode = encode_pnm},
    {.name = "PGM", .extensions = extension(2), .storage_for = pgm_storage, .encode = encode_pnm},
    {.name = "PBM", .extensions = extension(3), .storage_for = pbm_storage, .encode = encode_pbm},
    {.name = "PAM",
     .extensions = extension(4),
     .recognises = [](std::string_view start) { return has_text_header(start, "7"); },
     .decode = decode_pnm,
     .storage_for = pam_storage,
     .encode = encode_pam},
}};

}  // namespace gaso::pictures
