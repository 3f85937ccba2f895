// Pictures and their metadata. What is read in part must be what is read whole.
#include <tiffio.h>

#include <cstring>
#include <numeric>

#include "base/error.hpp"
#include "colour/profiles.hpp"
#include "fuzz/targets.hpp"
#include "pictures/bytes.hpp"
#include "pictures/carry.hpp"
#include "pictures/deflate.hpp"
#include "pictures/exif.hpp"
#include "pictures/formats.hpp"
#include "pictures/iptc.hpp"
#include "pictures/jpeg_decode.hpp"
#include "pictures/jpeg_session.hpp"
#include "pictures/load.hpp"
#include "pictures/png_chunks.hpp"
#include "pictures/write.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/jpeg_files.hpp"
#include "support/jpeg_on_host.hpp"
#include "video/video.hpp"

namespace gaso::test {
namespace {

using namespace std::literals;
using pictures::Rectangle;

// An orientation, a directory with a size, and a second directory with a thumbnail.
std::string exif_block() {
  return "II*"
         "\0\x08\0\0\0\x02\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\x69\x87\x04\0\x01\0\0\0\x26\0\0\0"
         "\x38\0"
         "\0\0"
         "\x01\0\x02\xa0\x03\0\x01\0\0\0\x09\0\0\0\0\0\0\0"
         "\x02\0\x01\x02\x04\0\x01\0\0\0\x56\0\0\0\x02\x02\x04\0\x01\0\0\0\x04\0\0\0\0\0\0\0\xff\xd8\xff\xd9"s;
}

constexpr std::string_view xmp_packet =
    "<?xpacket begin=''?><x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF><rdf:Description xmlns:e='b' "
    "e:GPSLatitude='1' e:Orientation='6'><e:ImageWidth>4</e:ImageWidth><e:Regions/>"
    "</rdf:Description></rdf:RDF></x:xmpmeta>";
constexpr std::string_view iptc_record = "\x1C\2\x19\0\3cat\x1C\2\x5A\x80\2\0\4Oslo"sv;

IccProfile wide_profile() {
  return colour::make_profile(colour::chromaticities_of(Primaries::bt2020), 1.8);
}

std::string written(const ConstView& image, std::string_view name,
                    const Metadata::Content& metadata = {},
                    MetadataPolicy policy = MetadataPolicy::all) {
  const SaveOptions options{.metadata = Metadata(std::make_shared<Metadata::Content>(metadata)),
                            .policy = policy};
  return pictures::encode(image, pictures::plan_write(image.layout, name, options, {}));
}

std::string written(const char* name, const char* format, int frames = 1) {
  return written(noise_image(layout_of(5, 3, format, frames)), name);
}

std::string annotated(const char* name) {
  Image image = noise_image({5, 3});
  image.tags().profile = wide_profile();
  return written(image, name,
                 {.exif = exif_block(),
                  .xmp = std::string(xmp_packet),
                  .iptc = std::string(iptc_record),
                  .texts = {{"Title", "a cat"}},
                  .dots_across = 72,
                  .dots_down = 96});
}

// `choice` picks the format and the policy. Whatever gaso writes, it must read.
void write_again(const Metadata::Content& metadata, std::size_t choice) {
  constexpr std::array names{"a.png", "a.jpg", "a.tif", "a.webp", "a.exr"};
  static const Image image = noise_image({3, 2});
  const std::string file =
      written(image, metadata.exr_header.has_value() ? "a.exr" : names[choice % names.size()],
              metadata, choice % 2 == 0 ? MetadataPolicy::safe : MetadataPolicy::all);
  ensure(succeeds([&] { decode(file); }), "a file that was written cannot be read");
}

void load_and_write(std::string_view bytes) {
  Image image = decode(bytes);
  colour::space_of(image.layout().tags);
  write_again(*image.metadata().content(), bytes.size());
}

// The length of the file chooses it.
Rectangle some_part(const Layout& layout, std::size_t seed) {
  Random random(seed);
  const int x = random.between(0, layout.width - 1), y = random.between(0, layout.height - 1);
  return {x, y, random.between(1, layout.width - x), random.between(1, layout.height - y)};
}

void check_same_part(const ConstView& found, const ConstView& whole, const Rectangle& part) {
  ensure(same_shape(found.layout, whole.layout), "a part has another layout than the whole");
  for (int plane = 0; plane < whole.layout.format.plane_count(); ++plane) {
    const std::int64_t pixel = plane_row_bytes(whole.layout, plane) / whole.layout.width;
    for (int y = part.y; y < part.y + part.height; ++y) {
      ensure(std::memcmp(found.planes[plane].row(y) + part.x * pixel,
                         whole.planes[plane].row(y) + part.x * pixel, part.width * pixel) == 0,
             "a part has other pixels than the whole");
    }
  }
}

void read_in_rows(const pictures::Opened& opened, const std::function<Image()>& whole,
                  std::size_t seed) {
  if (!opened.rows) return;
  Image image(opened.decoded.image.layout());
  const Rectangle part = some_part(image.layout(), seed);
  for (int y = part.y, rows = 0; y < part.y + part.height; y += rows) {
    rows = std::min(part.height / 2 + 1, part.y + part.height - y);
    opened.rows->read({part.x, y, part.width, rows}, rows_of(image.view(), y, rows));
  }
  opened.rows->finish();
  check_same_part(image, whole(), part);
}

void read_jpeg(std::string_view bytes) {
  if (!bytes.starts_with("\xFF\xD8")) fail("that is another format's");
  succeeds([&] { check_jpeg_kernels(bytes); });
  const int shrink = 1 << bytes.size() % 4;
  succeeds([&] {
    read_in_rows(
        pictures::open_jpeg(FileBytes(bytes), shrink),
        [&] { return pictures::decode_jpeg(bytes, shrink).image; }, bytes.size());
  });
  Image image(pictures::JpegReading(bytes).shape(true).layout());
  const Rectangle part = some_part(image.layout(), bytes.size());
  pictures::decode_jpeg_into(bytes, {image.view(), part});
  check_same_part(image, decode(bytes), part);
  if (shrink == 1) load_and_write(bytes);
}

Examples jpeg_files() {
  using Coding = JpegRecipe::Coding;
  Random random(1);
  Examples examples(24);
  for (std::string& example : examples) example = jpeg_of(random_recipe(random, 40));
  examples.insert(examples.end(),
                  {annotated("a.jpg"), jpeg_of({.coding = Coding::progressive}),
                   jpeg_of({.coding = Coding::arithmetic}),
                   jpeg_of({.colours = JpegRecipe::Colours::cmyk, .orientation = 6})});
  const std::string index = "MPF\0II*\0\x08\0\0\0\1\0\2\xB0\7\0\x20\0\0\0\x1A\0\0\0"s +
                            std::string(20, '\0') + "\1\0\1\0\2\0\0\0"s + std::string(8, '\0');
  examples.push_back(jpeg_of({}).insert(2, "\xFF\xE2" + bytes_of(index.size() + 2, 2) + index) +
                     "\xFF\xD8");
  return examples;
}

// Otherwise hardly any change would get past them.
std::string with_mended_checksums(std::string_view png) {
  std::string mended(png);
  for (std::size_t at = 8, size = 0; at + 12 + (size = number_at(png, at, 4)) <= png.size();
       at += 12 + size) {
    mended.replace(at, 12 + size,
                   pictures::png_chunk(png.substr(at + 4, 4), png.substr(at + 8, size)));
  }
  return mended;
}

// Those of which gaso reads more than the metadata by itself.
bool is_read_by_gaso(const pictures::Codec& codec) {
  return codec.open != nullptr || &codec == &pictures::pfm_codec ||
         std::ranges::count(pictures::pnm_codecs, codec.name, &pictures::Codec::name) > 0;
}

void read_picture(std::string_view given) {
  const pictures::Codec& codec = pictures::codec_for_content(given);
  if (!is_read_by_gaso(codec)) fail("that is another target's");
  const std::string bytes =
      &codec == &pictures::png_codec ? with_mended_checksums(given) : std::string(given);
  const LoadOptions options{.axes = static_cast<Axes>(bytes.size() % 5),
                            .palette_indices = bytes.size() % 3 == 0};
  if (codec.open != nullptr) {
    succeeds([&] {
      read_in_rows(
          codec.open(FileBytes(std::string_view(bytes)), options, pictures::in_turn),
          [&] { return codec.decode(bytes, options).image; }, bytes.size());
    });
  }
  if (&codec == &pictures::npy_codec) succeeds([&] { codec.decode(bytes, options); });
  load_and_write(bytes);
}

// Kinds that gaso does not write.
std::string tiff_with(const char* mode, std::initializer_list<std::pair<int, int>> fields) {
  const TemporaryFolder folder;
  TIFF* tiff = TIFFOpen((folder / "a").c_str(), mode);
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 20);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 6);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
  std::vector<std::uint16_t> values(4096);
  std::iota(values.begin(), values.end(), 1);
  for (const auto& [tag, value] : fields) {
    tag == TIFFTAG_EXTRASAMPLES ? TIFFSetField(tiff, tag, 1, values.data())
    : tag == TIFFTAG_COLORMAP   ? TIFFSetField(tiff, tag, &values[0], &values[16], &values[32])
                                : TIFFSetField(tiff, tag, value);
  }
  const bool tiled = TIFFIsTiled(tiff) != 0;
  for (std::uint32_t at = 0; at < (tiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff); ++at) {
    (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
        tiff, at, values.data(), (tiled ? TIFFTileSize : TIFFStripSize)(tiff));
  }
  TIFFClose(tiff);
  return read_file(folder / "a");
}

Examples tiff_files() {
  constexpr int kind = TIFFTAG_PHOTOMETRIC, samples = TIFFTAG_SAMPLESPERPIXEL,
                bits = TIFFTAG_BITSPERSAMPLE, coding = TIFFTAG_COMPRESSION;
  constexpr std::pair wide{TIFFTAG_TILEWIDTH, 16}, high{TIFFTAG_TILELENGTH, 16},
      strips{TIFFTAG_ROWSPERSTRIP, 2}, planar{TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE},
      mixed{TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG};
  return {
      annotated("a.tif"),
      written("a.tif", "graya16", 2),
      tiff_with(
          "wb",
          {{kind, PHOTOMETRIC_MINISWHITE}, {bits, 1}, mixed, {coding, COMPRESSION_CCITTFAX4}}),
      tiff_with("wl",
                {{kind, PHOTOMETRIC_PALETTE}, {bits, 4}, mixed, {TIFFTAG_COLORMAP, 0}, wide, high}),
      tiff_with("wl8",
                {{kind, PHOTOMETRIC_RGB}, {samples, 4}, {TIFFTAG_EXTRASAMPLES, 0}, planar, strips}),
      tiff_with("wl",
                {{kind, PHOTOMETRIC_SEPARATED}, {samples, 4}, mixed, {coding, COMPRESSION_LZW}}),
      tiff_with("wl",
                {{kind, PHOTOMETRIC_YCBCR}, {samples, 3}, mixed, strips, {TIFFTAG_ORIENTATION, 6}}),
      tiff_with(
          "wl",
          {{kind, PHOTOMETRIC_CIELAB}, {samples, 3}, mixed, {coding, COMPRESSION_LZW}, wide, high}),
      tiff_with(
          "wl",
          {{kind, PHOTOMETRIC_RGB}, {samples, 3}, mixed, {coding, COMPRESSION_JPEG}, wide, high}),
      tiff_with("wb8",
                {{kind, 1}, {bits, 12}, mixed, {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT}, strips}),
      tiff_with("wl", {{kind, 1},
                       {bits, 64},
                       mixed,
                       {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
                       {coding, COMPRESSION_PACKBITS}})};
}

Examples picture_files() {
  using pictures::deflated, pictures::png_chunk;
  const auto png_with = [](const std::string& chunks) {
    constexpr std::size_t after_header = 33;
    return written("a.png", "rgb8").insert(after_header, chunks);
  };
  const std::string palette = std::string(pictures::png_signature) +
                              png_chunk("IHDR", "\0\0\0\2\0\0\0\2\4\3\0\0\0"s) +
                              png_chunk("PLTE", "abcdef") + png_chunk("tRNS", "a") +
                              png_chunk("IDAT", deflated("\0\x01\0\x10"s)) + png_chunk("IEND", "");
  Examples examples = tiff_files();
  examples.insert(
      examples.end(),
      {annotated("a.png"), written("a.png", "graya16"), palette,
       png_with(png_chunk("cICP", "\x09\x10\0\1"s) + png_chunk("zTXt", "a\0\0"s + deflated("b"))),
       png_with(png_chunk("gAMA", bytes_of(55555, 4)) + png_chunk("cHRM", std::string(32, '\0'))),
       written("a.npy", "gray8"), written("a.npy", "rgb16"), written("a.npy", "rgba32f"),
       written("a.pgm", "gray16"), written("a.ppm", "rgb8"), written("a.pam", "graya8"),
       written("a.pfm", "rgb32f"), "P1 # a comment\n2 2\n0 1 10", "P2 2 1 9 3 4\n",
       "P3 1 1 300 1 2 3\n", "P4 9 1\n\xff\x80"});
  return examples;
}

void read_through_library(std::string_view bytes) {
  if (is_read_by_gaso(pictures::codec_for_content(bytes))) fail("that is another target's");
  load_and_write(bytes);
}

Examples library_files() {
  Examples examples{annotated("a.webp"), annotated("a.exr"), written("a.exr", "rgba32f"),
                    written("a.exr", "gray16f")};
  // Each needs a library that may be missing.
  for (const char* name : {"a.avif", "a.heic"}) {
    succeeds([&] { examples.insert(examples.end(), {annotated(name), written(name, "rgba16")}); });
  }
  for (const char* name : {"a.gif", "a.bmp", "a.qoi", "a.dpx"})
    succeeds([&] { examples.push_back(written(name, "rgb8")); });
  for (const std::string& file :
       {made_by_ffmpeg("a.exr", "-frames:v 1 -pix_fmt gbrapf32le -format half"),
        made_by_ffmpeg("a.sgi", "-frames:v 1")}) {
    if (!file.empty()) examples.push_back(file);
  }
  return examples;
}

void read_profile(std::string_view icc) {
  const Tags tags{.profile = IccProfile(std::string(icc))};
  colour::look_alike(tags, colour::srgb_tags());
  colour::chromaticities_of(tags);
  for (const bool gray : {false, true}) colour::profile_for(tags, gray);
  Image rgb({2, 1});
  colour::convert_inks(icc, noise_image(layout_of(2, 1, "rgba8")), rgb);
  colour::sample_conversion(tags, colour::srgb_tags(), 2);
  colour::Space space;
  if (colour::read_profile(tags.profile, space) == colour::ProfileKind::unusable)
    fail("the profile is damaged");
}

// One block of any kind.
void read_metadata(std::string_view bytes) {
  if (number_at(bytes, 36, 4) == number_at("acsp", 0, 4)) return read_profile(bytes);
  pictures::Decoded decoded;
  Metadata::Content& metadata = decoded.metadata;
  metadata.source.layout = {7, 7};
  metadata.exif = bytes.size() % 7 == 0 ? pictures::exif_of_tiff(bytes) : "";
  if (metadata.exif.empty()) metadata.exif = pictures::exif_in(bytes);
  pictures::read_photoshop_blocks(bytes, decoded);
  if (bytes.starts_with('\x1C')) metadata.iptc = bytes;
  if (bytes.starts_with('<')) {
    metadata.xmp = bytes;
    metadata.iptc = iptc_record;
    metadata.texts = {{"Title", "a"}, {"Comment", "b"}};
  }
  if (!metadata.has_annotations()) fail("it is no kind of metadata");
  pictures::exif_orientation(metadata.exif);
  pictures::exif_says_adobe_rgb(metadata.exif);
  pictures::set_exif_upright(metadata.exif);
  pictures::set_exif_size(metadata.exif, 70000, 3);
  pictures::set_exif_colour_space(metadata.exif, false);
  write_again(metadata, bytes.size());
}

Examples metadata_blocks() {
  return {exif_block(),
          "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x08\0\0\0\0\0\0"s,
          annotated("a.tif"),
          std::string(xmp_packet),
          std::string(iptc_record),
          pictures::photoshop_block_of(iptc_record),
          std::string(wide_profile().bytes()),
          std::string(colour::profile_for({.transfer = Transfer::linear}, true).bytes())};
}

}  // namespace

constinit const FuzzTarget jpeg_target{"jpeg", read_jpeg, jpeg_files};
constinit const FuzzTarget picture_target{"picture", read_picture, picture_files};
constinit const FuzzTarget library_target{"library", read_through_library, library_files};
constinit const FuzzTarget metadata_target{"metadata", read_metadata, metadata_blocks};

}  // namespace gaso::test
