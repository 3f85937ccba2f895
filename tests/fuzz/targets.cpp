#include "fuzz/targets.hpp"

#include <array>
#include <filesystem>

#include "base/error.hpp"
#include "engine/build_graph.hpp"
#include "filters/cube.hpp"
#include "filters/registry.hpp"
#include "image/samples.hpp"
#include "onnx/import.hpp"
#include "pictures/carry.hpp"
#include "pictures/exif.hpp"
#include "pictures/formats.hpp"
#include "shader/mpv/file.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/jpeg_files.hpp"
#include "support/jpeg_on_host.hpp"
#include "support/models.hpp"
#include "support/random.hpp"
#include "video/byte_source.hpp"
#include "video/y4m.hpp"

namespace gaso::test {
namespace {

namespace fs = std::filesystem;
using namespace std::literals;
using Examples = std::vector<std::string>;

void read_chain(std::string_view bytes) {
  const Pipeline pipeline = Pipeline::parse(bytes);
  const std::string text = pipeline.text();
  ensure(Pipeline::parse(text).text() == text, "a chain's text does not parse to itself");
  // Strings may name any file, or be GLSL, which is glslang's to parse.
  if (text.find('"') == std::string::npos)
    engine::build_graph(pipeline, layout_of(24, 18, "rgb8"), {});
}

Examples chains() {
  Examples examples{
      "#gaso 1\nkeep(a) # a comment\n| convolve([[1, 2e0, -.5]],) | blend(a, opacity=$o)",
      R"(expr('c * \'x\\'))"};
  for (unsigned seed = 0; seed < 200; ++seed) {
    if (const RandomCase one = random_case(seed); one.chain.find('"') != std::string::npos) {
      examples.push_back(one.chain);
    }
  }
  for (const filters::Filter& filter : filters::all_filters()) {
    try {
      read_chain(filter.example);
      examples.emplace_back(filter.example);
    } catch (const UsageError&) {
      continue;  // It is for another input.
    }
  }
  return examples;
}

void read_mpv(std::string_view bytes) {
  const shader::mpv::File file = shader::mpv::read_file({"a.glsl", std::string(bytes)});
  for (const shader::mpv::Parameter& parameter : file.parameters) parameter.accepted_values();
  for (const shader::mpv::Pass& pass : file.passes) {
    for (const auto& expression : {pass.size[0], pass.size[1], pass.when}) {
      shader::mpv::evaluate(expression, [](const std::string& word) { return word.size(); });
    }
  }
}

Examples mpv_files() {
  return {
      "//!HOOK LUMA\n//!BIND HOOKED\n//!SAVE X\n//!DESC d\n//!WIDTH HOOKED.w 2 *\n//!HEIGHT LUMA.h "
      "3 / 1 +\n"
      "//!WHEN OUTPUT.w LUMA.w > ! 1 2 % =\n//!OFFSET -0.5 0.5\n//!COMPONENTS 1\n//!COMPUTE 8 8 4 "
      "4\nvoid hook() {}\n",
      "//!PARAM p\n//!TYPE DYNAMIC float\n//!MINIMUM 0\n//!MAXIMUM 2\n1\n\n//!PARAM e\n//!TYPE "
      "ENUM int\nA\nB\n\n"
      "//!HOOK MAIN\n//!OFFSET ALIGN\nvec4 hook() { return vec4(p); }\n",
      "//!TEXTURE t\n//!SIZE 2 1\n//!FORMAT rgba8\n//!FILTER LINEAR\n//!BORDER "
      "REPEAT\n0011223344556677\n\n"
      "//!TEXTURE s\n//!SIZE 2 2\n//!FORMAT r32f\n//!STORAGE\n\n"
      "//!BUFFER b\n//!VAR float "
      "x[2]\n0000803f00000000000000000000000000000000000000000000000000000000\n\n"
      "//!HOOK MAIN\n//!BIND t\nvec4 hook() { return vec4(0); }\n"};
}

std::string encoded(const char* name, const char* format) {
  const TemporaryFolder folder;
  save(noise_image(layout_of(3, 2, format)), folder / name);
  return read_file(folder / name);
}

void read_npy(std::string_view bytes) {
  for (const Axes axes : {Axes::chw, Axes::nhw, Axes::nhwc, Axes::nchw}) {
    try {
      pictures::npy_codec.decode(bytes, {.axes = axes});
    } catch (const InternalError&) {
      throw;
    } catch (const Error&) {
      continue;
    }
  }
  pictures::npy_codec.decode(bytes, {});
}

Examples npy_files() {
  return {encoded("a.npy", "gray8"), encoded("a.npy", "rgb16"), encoded("a.npy", "rgba32f")};
}

void read_pnm(std::string_view bytes) {
  if (!bytes.starts_with('P')) fail("that is another format's");
  pictures::codec_for_content(bytes.substr(0, pictures::signature_bytes)).decode(bytes, {});
}

Examples pnm_files() {
  return {encoded("a.pgm", "gray16"),    encoded("a.ppm", "rgb8"),
          encoded("a.pam", "graya8"),    encoded("a.pfm", "rgb32f"),
          "P1 # a comment\n2 2\n0 1 10", "P2 2 1 9 3 4\n",
          "P3 1 1 300 1 2 3\n",          "P4 9 1\n\xff\x80"};
}

void read_y4m(std::string_view bytes) {
  if (!bytes.starts_with(video::y4m_signature)) fail("that is another format's");
  for (const double start : {0.0, 0.05}) {
    const auto reader =
        video::open_y4m_reader(std::make_shared<video::ByteSource>(bytes), {.start = start});
    video::y4m_header(reader->stream());
    while (reader->read()) {
    }
  }
}

Examples y4m_files() {
  const std::string frames = "FRAME\n012345678901FRAME Ip\n012345678901FRAME\n012345678901";
  return {"YUV4MPEG2 W4 H2 F25:1 It A1:1 C420jpeg XYSCSS=420JPEG XCOLORRANGE=FULL\n" + frames,
          "YUV4MPEG2 W2 H1 F30000:1001 C444p10\n" + frames,
          "YUV4MPEG2 W3 H2 F25:1 Cmono16\n" + frames};
}

void read_cube(std::string_view bytes) {
  const auto [curves, cube] = filters::parse_cube(bytes, "a.cube");
  ensure(std::ssize(cube.colours) == std::int64_t{3} * cube.size * cube.size * cube.size &&
             std::ssize(curves.colours) == std::int64_t{3} * curves.size,
         "a table is not full");
}

Examples cube_files() {
  const std::string rows = "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n";
  return {"TITLE \"a\"\n# b\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 2 1e0\n" + rows,
          "LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 4\n" + rows,
          "LUT_1D_SIZE 8\nLUT_3D_SIZE 2\nLUT_IN_VIDEO_RANGE\n" + rows + rows};
}

void read_exif(std::string_view bytes) {
  std::string exif = pictures::exif_in(bytes);
  const std::string of_tiff = pictures::exif_of_tiff(bytes);
  if (exif.empty()) fail("there is no EXIF");
  pictures::exif_orientation(exif);
  pictures::set_exif_upright(exif);
  pictures::set_exif_size(exif, 70000, 3);
  pictures::remove_exif_previews(exif);
  std::string safe = exif;
  pictures::remove_private_exif(safe);
  static const std::string tiff = encoded("a.tif", "gray8");
  for (const std::string& one : {exif, of_tiff}) {
    std::string file = tiff;
    pictures::add_to_tiff(file, one, "");
  }
}

// An orientation, a directory with a size, and a second directory with a thumbnail.
Examples exif_blocks() {
  const std::string little =
      "II*"
      "\0\x08\0\0\0\x02\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\x69\x87\x04\0\x01\0\0\0\x26\0\0\0\x38\0"
      "\0\0"
      "\x01\0\x02\xa0\x03\0\x01\0\0\0\x09\0\0\0\0\0\0\0"
      "\x02\0\x01\x02\x04\0\x01\0\0\0\x56\0\0\0\x02\x02\x04\0\x01\0\0\0\x04\0\0\0\0\0\0\0\xff\xd8\xff\xd9"s;
  return {little, "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x08\0\0\0\0\0\0"s,
          encoded("a.tif", "rgb8")};
}

// Reads a picture, and takes its metadata through each policy.
void read_and_carry(std::string_view bytes) {
  const pictures::Decoded decoded = pictures::codec_for_content(bytes).decode(bytes, {});
  for (const MetadataPolicy policy : {MetadataPolicy::safe, MetadataPolicy::all}) {
    pictures::carry(decoded.metadata, policy, decoded.image.layout(), "WebP",
                    {.icc = 1000, .xmp = 1000});
  }
}

Examples annotated_pictures() {
  const Metadata metadata(std::make_shared<Metadata::Content>(Metadata::Content{
      .exif = exif_blocks()[0],
      .xmp = "<a xmlns:e='b' e:GPSLatitude='1'><e:ImageWidth>4</e:ImageWidth></a>",
      .iptc = "\x1C\2\x19\0\3cat\x1C\2\x5A\0\4Oslo"s,
      .texts = {{"Title", "a cat"}}}));
  const TemporaryFolder folder;
  Examples files;
  for (const char* name : {"a.jpg", "a.png", "a.tif", "a.webp", "a.exr"}) {
    save(noise_image({5, 3}), folder / name, {.metadata = metadata, .policy = MetadataPolicy::all});
    files.push_back(read_file(folder / name));
  }
  return files;
}

fs::path cache_entry_in(const TemporaryFolder& folder) {
  DiskCache(folder.path()).get_or_make("key", [] { return "content"; });
  for (const fs::path& file : fs::directory_iterator(folder.path())) {
    if (file.extension() == ".gaso-cache") return file;
  }
  broken_invariant("the cache kept nothing");
}

void read_cache_entry(std::string_view bytes) {
  static const TemporaryFolder folder;
  static const fs::path entry = cache_entry_in(folder);
  write_file(entry, bytes, {.owner_only = true, .durable = false});
  const std::string found =
      DiskCache(folder.path()).get_or_make("key", [] { return "made again"; });
  if (found == "made again") fail("the entry is damaged");
  ensure(found == "content", "a damaged entry was believed");
}

Examples cache_entries() { return {read_file(cache_entry_in(TemporaryFolder()))}; }

void read_onnx(std::string_view bytes) {
  static const TemporaryFolder folder;
  const onnx::DataFolder home{folder.path()};
  onnx::data_files_of(bytes, home);
  onnx::network_of(onnx::read_model(bytes, home), {12, 8}, bytes.size() % 2 == 0);
}

Examples jpeg_files() {
  Random random(1);
  Examples examples(40);
  for (std::string& example : examples) example = jpeg_of(random_recipe(random, 40));
  return examples;
}

}  // namespace

bool FuzzTarget::accepts(std::string_view bytes) const {
  try {
    read(bytes);
    return true;
  } catch (const InternalError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr std::array<FuzzTarget, 11> all{{{"chain", read_chain, chains},
                                                   {"mpv", read_mpv, mpv_files},
                                                   {"npy", read_npy, npy_files},
                                                   {"pnm", read_pnm, pnm_files},
                                                   {"y4m", read_y4m, y4m_files},
                                                   {"cube", read_cube, cube_files},
                                                   {"exif", read_exif, exif_blocks},
                                                   {"picture", read_and_carry, annotated_pictures},
                                                   {"jpeg", check_jpeg_kernels, jpeg_files},
                                                   {"cache", read_cache_entry, cache_entries},
                                                   {"onnx", read_onnx, varied_onnx_files}}};
  return all;
}

}  // namespace gaso::test
