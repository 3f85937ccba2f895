#include <zlib.h>

#include <cmath>
#include <cstdio>
#include <span>

// This needs <cstdio> before it.
#include <jpeglib.h>

#include "files.hpp"
#include "image/layout.hpp"

namespace gaso {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using test::fails_with;
using test::Files;
using test::identical;
using test::image_of;
using test::layout_of;
using test::noise;
using test::samples_of;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

constexpr std::array every_format{"a.png", "a.jpg", "a.tif", "a.webp",
                                  "a.ppm", "a.pam", "a.pfm", "a.npy"};

TEST_F(Files, ContentDecidesWhatIsReadAndTheNameWhatIsWritten) {
  const Image image = noise(5, 4, "rgb8");
  EXPECT_THAT(saved(image, "a.JPeG"), testing::StartsWith("\xFF\xD8"));
  EXPECT_TRUE(identical(load(folder.write("really-png.jpg", saved(image, "写真 1%.PNG"))), image));
}

TEST_F(Files, OtherContentIsNamed) {
  EXPECT_THAT(loading(""), fails_with("input': the file is empty"));
  EXPECT_THAT(loading("hello"), fails_with("not a picture of a kind that gaso reads"));
  EXPECT_THAT(loading("\0\0\0 ftypisom"s), fails_with("MP4 video"));
}

TEST_F(Files, AFileCutOffAnywhereIsAnError) {
  for (const char* name : every_format) {
    const std::string whole = saved(noise(9, 9, "rgb8"), name);
    // A JPEG file that lacks only its end marker has every pixel.
    const std::size_t needed = whole.size() - (whole.starts_with("\xFF\xD8") ? 2 : 0);
    for (std::size_t size = 1; size < needed; ++size) {
      ASSERT_THAT(loading(whole.substr(0, size)), fails_with("cut off")) << name << " " << size;
    }
  }
}

TEST_F(Files, ADamagedByteGivesAnImageOrAnErrorAndAPngNoticesIt) {
  for (const std::string name : every_format) {
    const std::string whole = saved(noise(9, 9, "rgb8"), name);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      std::string damaged = whole;
      damaged[at] ^= 0x5A;
      try {
        load_bytes(damaged);
        EXPECT_NE(name, "a.png") << at;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::StartsWith("cannot read"));
      }
    }
  }
}

TEST_F(Files, WhatCannotBeSavedIsRefusedWithAWayOut) {
  const auto refuses = [&](const Image& image, std::string_view name, const std::string& advice) {
    EXPECT_THAT([&] { check_save(image.layout(), folder / name); }, fails_with<UsageError>(advice));
    EXPECT_THAT([&] { save(image, folder / name); }, fails_with<UsageError>(advice));
  };
  refuses(noise(4, 4, "rgb8", 2), "a.png", "2 frames; write a .npy file");
  refuses(noise(4, 4, "nv12"), "a.jpg", "convert(rgb8)");
  refuses(noise(5, 5, "yuv420p"), "a.npy", "convert(rgb8)");
  refuses(noise(70000, 1, "gray8"), "a.jpg", "add resize or crop");
  refuses(noise(4, 4, "rgb8"), "a.mp4", "does not write .mp4 files");
  refuses(noise(4, 4, "rgb8"), "a", "no extension");
  EXPECT_THAT([&] { saved(noise(4, 4, "rgb8"), "a.jpg", 101); }, fails_with("from 1 to 100"));
  const Image image = noise(4, 4, "rgb8");
  ConstView remote = image;
  remote.device = Device::cuda();
  EXPECT_THAT([&] { save(remote, folder / "a.png"); }, fails_with<UsageError>("copy_to"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST_F(Files, StridesAreHonoured) {
  const Image image = image_of(layout_of(3, 2, "gray8"), {1, 2, 3, 4, 5, 6});
  ConstView corner = image;
  corner.layout.width = 2;
  corner.planes[0] = {corner.planes[0].row(1), -3};
  for (const char* name : {"a.png", "a.tif", "a.pgm", "a.npy"}) {
    EXPECT_THAT(samples_of(through(name, corner)), ElementsAre(4, 5, 1, 2));
  }
}

using Png = Files;

TEST_F(Png, KeepsDepthAndAlpha) {
  for (const std::string channels : {"gray", "graya", "rgb", "rgba"}) {
    for (const char* bits : {"8", "16"}) {
      const Image image = noise(13, 7, channels + bits);
      const Image loaded = through("a.png", image);
      EXPECT_TRUE(identical(loaded, image));
      EXPECT_EQ(loaded.layout().tags.alpha == Alpha::straight, channels.ends_with('a'));
      EXPECT_THAT(notes, testing::IsEmpty());
    }
  }
}

TEST_F(Png, ReordersChannelsWithoutANote) {
  const Image image = image_of(layout_of(2, 1, "bgrap16"), {1, 2, 3, 4, 5, 6, 7, 65535});
  EXPECT_THAT(samples_of(through("a.png", image)), ElementsAre(3, 2, 1, 4, 7, 6, 5, 65535));
  EXPECT_THAT(notes, testing::IsEmpty());
}

TEST_F(Png, HoldsFloatsIn16BitsAndSaysSo) {
  for (const char* format : {"gray16f", "gray32f"}) {
    const Image image = image_of(layout_of(5, 1, format), {-1, 0.5, 1, INFINITY, NAN});
    EXPECT_THAT(samples_of(through("a.png", image)), ElementsAre(0, 32768, 65535, 65535, 0));
    EXPECT_THAT(notes, ElementsAre(HasSubstr("clamped to 0..1 and rounded to 16 bits")));
  }
}

std::string big_endian(std::initializer_list<std::size_t> words) {
  std::string bytes;
  for (const std::size_t word : words) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

// Adds a chunk, given as its name and data, after the header.
std::string with_chunk(std::string png, const std::string& chunk) {
  const uLong checksum = crc32(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  return png.insert(33, big_endian({chunk.size() - 4}) + chunk + big_endian({checksum}));
}

TEST_F(Png, SaysWhatItDoesNotRead) {
  const std::string plain = saved(noise(4, 4, "rgb8"), "a.png");
  const std::string linear = with_chunk(plain, "gAMA" + big_endian({100000}));
  for (const std::string& srgb :
       {plain, with_chunk(plain, "gAMA" + big_endian({45454})), with_chunk(linear, "sRGB\0"s),
        with_chunk(plain, "cICP\1\15\0\1"s)}) {
    EXPECT_THAT(losses(srgb), testing::IsEmpty());
  }
  const std::string wide = big_endian({31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000});
  for (const std::string& other : {linear, with_chunk(plain, "cHRM" + wide)}) {
    EXPECT_THAT(losses(other), testing::IsEmpty());
    EXPECT_TRUE(load_bytes(other).tags().profile);
  }
  EXPECT_THAT(losses(with_chunk(plain, "cICP\13\21\0\1"s)),
              ElementsAre(HasSubstr("does not know")));
  EXPECT_THAT(losses(with_chunk(plain, "npTcpatch")), ElementsAre(HasSubstr("(npTc)")));
  EXPECT_THAT(losses(with_chunk(with_chunk(plain, "iCCPname\0\0junk"s), "fdATframe")),
              ElementsAre(HasSubstr("input' has an ICC profile that is damaged"),
                          HasSubstr("is animated")));
}

TEST_F(Png, AppliesOrientation) {
  const std::string png = saved(image_of(layout_of(3, 2, "gray16"), {1, 2, 3, 4, 5, 6}), "a.png");
  const Image image =
      load_bytes(with_chunk(png, "eXIfMM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0"s));
  EXPECT_TRUE(identical(image, image_of(layout_of(2, 3, "gray16"), {4, 1, 5, 2, 6, 3})));
}

TEST_F(Png, DoesNotBelieveAHugeSize) {
  std::string bytes = saved(noise(4, 4, "rgba16"), "a.png");
  bytes.replace(16, 8, "\1\0\0\0\1\0\0\0"s);
  const uLong checksum = crc32(0, reinterpret_cast<const Bytef*>(&bytes[12]), 17);
  for (int i = 0; i < 4; ++i) bytes[29 + i] = static_cast<char>(checksum >> (24 - 8 * i));
  EXPECT_THAT(loading(bytes), fails_with("too short for the 16777216x16777216 pixels"));
}

TEST_F(Png, BelievesAPictureThatCompressesWell) {
  const Image black = image_of(layout_of(1500, 1000, "gray8"), std::vector<double>(1500000));
  EXPECT_EQ(through("a.png", black).layout(), black.layout());
}

TEST_F(Png, ReadsAllOfPngSuite) {
  GASO_NEED_TEST_DATA();
  int files = 0;
  std::int64_t checksum = 0;
  for (const fs::path& file : fs::directory_iterator(test::test_data() / "pngsuite")) {
    if (file.extension() != ".png") continue;
    ++files;
    const Image image = load(file);
    EXPECT_EQ(image.layout().format.type == SampleType::u16, file.stem().string().ends_with("16"));
    for (std::int64_t position = 0; const double sample : samples_of(image)) {
      checksum += ++position * static_cast<std::int64_t>(sample);
    }
  }
  EXPECT_EQ(files, 161);
  EXPECT_EQ(checksum, 3258997786088);  // The same sum over what OpenCV decodes.
}

struct JpegKind {
  J_COLOR_SPACE given;
  J_COLOR_SPACE stored;
  bool progressive = false;
  bool adobe_marker = true;
};

// At the best quality, with every component at full size.
std::string make_jpeg(Image image, const JpegKind& kind, const std::string& exif = "") {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&jpeg);
  std::vector<unsigned char> buffer(1 << 16);
  unsigned char* data = buffer.data();
  unsigned long size = buffer.size();
  jpeg_mem_dest(&jpeg, &data, &size);
  jpeg.image_width = image.layout().width;
  jpeg.image_height = image.layout().height;
  jpeg.input_components = image.layout().format.channel_count();
  jpeg.in_color_space = kind.given;
  jpeg_set_defaults(&jpeg);
  jpeg_set_colorspace(&jpeg, kind.stored);
  jpeg_set_quality(&jpeg, 100, TRUE);
  for (jpeg_component_info& component : std::span(jpeg.comp_info, jpeg.num_components)) {
    component.h_samp_factor = component.v_samp_factor = 1;
  }
  if (kind.progressive) jpeg_simple_progression(&jpeg);
  if (!kind.adobe_marker) jpeg.write_Adobe_marker = FALSE;
  jpeg_start_compress(&jpeg, TRUE);
  jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                    exif.size());
  for (int y = 0; y < image.layout().height; ++y) {
    auto* row = reinterpret_cast<JSAMPLE*>(image.view().planes[0].row(y));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return {data, data + size};
}

using Jpeg = Files;

TEST_F(Jpeg, QualityTradesSizeForAccuracy) {
  for (const char* format : {"gray8", "rgb8"}) {
    const Image image = noise(131, 97, format);
    const std::string best = saved(image, "a.jpg", 100);
    EXPECT_THAT(samples_of(load_bytes(best)), Pointwise(DoubleNear(4), samples_of(image)));
    EXPECT_LT(saved(image, "a.jpg", 30).size(), best.size() / 2);
  }
}

TEST_F(Jpeg, SaysWhatItLoses) {
  const Image image = image_of(layout_of(1, 1, "bgra16"), {0, 257 * 100, 257 * 200, 65535});
  EXPECT_THAT(samples_of(through("a.jpg", image)), Pointwise(DoubleNear(2), {200, 100, 0}));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("alpha"), HasSubstr("rounded to 8 bits")));
}

TEST_F(Jpeg, ReadsProgressiveFilesButNotCutOffOnes) {
  const std::string baseline = make_jpeg(noise(20, 11, "rgb8"), {JCS_RGB, JCS_YCbCr});
  const std::string progressive = make_jpeg(noise(20, 11, "rgb8"), {JCS_RGB, JCS_YCbCr, true});
  EXPECT_TRUE(identical(load_bytes(progressive), load_bytes(baseline)));
  EXPECT_THAT(loading(progressive.substr(0, progressive.rfind("\xFF\xDA"))), fails_with("cut off"));
  EXPECT_THAT(loading(baseline.substr(0, baseline.size() - 200) + "\xFF\xD9"),
              fails_with("damaged"));
}

TEST_F(Jpeg, SaysThatScansAreMissing) {
  const std::string whole = make_jpeg(noise(20, 11, "rgb8"), {JCS_RGB, JCS_YCbCr, true});
  EXPECT_THAT(losses(whole), testing::IsEmpty());
  EXPECT_THAT(losses(whole.substr(0, whole.rfind("\xFF\xDA")) + "\xFF\xD9"),
              ElementsAre(HasSubstr("lacks some of its progressive scans")));
}

TEST_F(Jpeg, TakesDamageThatTouchesNoPixel) {
  const std::string whole = saved(noise(20, 11, "rgb8"), "a.jpg");
  const std::string bare = whole.substr(0, whole.size() - 2);
  for (const std::string& stray :
       {std::string(100, '\0'), std::string(100, 'x'), "some stray bytes, \xFF\x61 and more"s}) {
    EXPECT_TRUE(identical(load_bytes(bare + stray + "\xFF\xD9"), load_bytes(whole)));
    EXPECT_THAT(losses(bare + stray + "\xFF\xD9"), ElementsAre(HasSubstr("stray bytes")));
    EXPECT_TRUE(identical(load_bytes(bare + stray), load_bytes(whole)));
  }
  EXPECT_THAT(losses(bare), ElementsAre(HasSubstr("no end marker")));
}

TEST_F(Jpeg, RefusesRealBlocksThatAreLeftOver) {
  std::string bytes = saved(noise(24, 32, "rgb8"), "a.jpg");
  bytes[bytes.find("\xFF\xC0") + 6] = 24;  // The decoder now ends early, as if it had lost step.
  EXPECT_THAT(loading(bytes), fails_with("damaged"));
}

TEST_F(Jpeg, SaysWhatItDoesNotRead) {
  std::string bytes = saved(noise(4, 4, "rgb8"), "a.jpg");
  EXPECT_THAT(losses(bytes), testing::IsEmpty());
  bytes.insert(2, "\xFF\xE2\0\x11ICC_PROFILE\0\1\1?\xFF\xE2\0\6MPF\0"s);
  EXPECT_THAT(losses(bytes), ElementsAre(HasSubstr("further"), HasSubstr("neither gray nor RGB")));
  EXPECT_THAT(losses(make_jpeg(noise(4, 4, "rgba8"), {JCS_CMYK, JCS_CMYK})),
              ElementsAre(HasSubstr("is CMYK")));
}

TEST_F(Jpeg, TurnsCmykIntoRgb) {
  const auto decoded = [&](const std::vector<double>& stored, const JpegKind& kind) {
    return samples_of(load_bytes(make_jpeg(image_of(layout_of(1, 1, "rgba8"), stored), kind)));
  };
  const auto orange = Pointwise(DoubleNear(1), std::vector<double>{204, 80, 0});
  EXPECT_THAT(decoded({255, 100, 0, 204}, {JCS_CMYK, JCS_CMYK}), orange);
  EXPECT_THAT(decoded({255, 100, 0, 204}, {JCS_CMYK, JCS_YCCK}), orange);
  EXPECT_THAT(decoded({0, 155, 255, 51}, {JCS_CMYK, JCS_CMYK, false, false}), orange);
}

TEST_F(Jpeg, AppliesEachOrientationInEitherByteOrder) {
  const auto upright = [&](const std::string& tiff) {
    Image stored = image_of(layout_of(3, 2, "gray8"), {40, 80, 120, 160, 200, 240});
    const Image image = load_bytes(
        make_jpeg(std::move(stored), {JCS_GRAYSCALE, JCS_GRAYSCALE}, "Exif\0\0"s + tiff));
    std::string order = fmt::format("{} wide: ", image.layout().width);
    for (const double sample : samples_of(image)) order += std::to_string(std::lround(sample / 40));
    return order;
  };
  const std::string little = "II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0"s;
  const std::string big = "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s;
  const std::array orders{"3 wide: 123456", "3 wide: 123456", "3 wide: 321654", "3 wide: 654321",
                          "3 wide: 456123", "2 wide: 142536", "2 wide: 415263", "2 wide: 635241",
                          "2 wide: 362514", "3 wide: 123456"};
  for (char orientation = 0; const char* order : orders) {
    EXPECT_EQ(upright(little + orientation + "\0\0\0"s), order);
    EXPECT_EQ(upright(big + orientation++ + "\0\0"s), order);
  }
  EXPECT_EQ(upright(little), orders[1]);
  EXPECT_EQ(upright("II*\0\xFF\xFF\xFF\xFF"s), orders[1]);
}

TEST_F(Jpeg, PhotographsAreUprightAndAreNotTurnedAgain) {
  GASO_NEED_TEST_DATA();
  const auto portrait = [](int orientation) {
    return load(test::test_data() / fmt::format("orientation/Portrait_{}.jpg", orientation));
  };
  const Image expected = portrait(1);
  for (int orientation = 2; orientation <= 8; ++orientation) {
    const Image image = portrait(orientation);
    ASSERT_EQ(image.layout(), expected.layout());
    double error = 0;
    int count = 0;
    for (int y = 0; y < image.layout().height; y += 16) {
      for (int x = 0; x < image.layout().width; x += 16, ++count) {
        error += std::abs(read_sample(image, x, y, 1) - read_sample(expected, x, y, 1));
      }
    }
    EXPECT_LT(error / count, 5) << orientation;  // Each shows its own digit.
  }
  EXPECT_EQ(describe(through("a.jpg", portrait(6)).layout()), describe(expected.layout()));
}

TEST_F(Jpeg, DoesNotBelieveAHugeSize) {
  std::string bytes = make_jpeg(noise(8, 8, "rgb8"), {JCS_RGB, JCS_YCbCr, true});
  bytes.replace(bytes.find("\xFF\xC2") + 5, 4, "\xFD\xE8\xFD\xE8");
  EXPECT_THAT(loading(bytes), fails_with("too short for the 65000x65000 pixels"));
}

std::string npy(std::string_view type, std::string_view shape, const std::string& samples,
                std::string_view fortran = "False") {
  const std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
  return "\x93NUMPY\1\0"s + static_cast<char>(text.size()) + '\0' + text + samples;
}

using Npy = Files;

TEST_F(Npy, WritesWhatNumPyWrites) {
  const std::string header = "{'descr': '<u2', 'fortran_order': False, 'shape': (1, 2), }";
  EXPECT_EQ(saved(image_of(layout_of(2, 1, "gray16"), {1, 515}), "a.npy"),
            "\x93NUMPY\1\0v\0"s + header + std::string(117 - header.size(), ' ') + "\n\1\0\3\2"s);
}

TEST_F(Npy, EveryLayoutComesBack) {
  struct Case {
    std::string channels;
    int frames;
    Axes axes;
    std::string shape;
  };
  for (const auto& [channels, frames, axes, shape] : {Case{"gray", 1, Axes::hwc, "(6, 7)"},
                                                      {"graya", 1, Axes::hwc, "(6, 7, 2)"},
                                                      {"rgbp", 1, Axes::chw, "(3, 6, 7)"},
                                                      {"grayp", 1, Axes::chw, "(1, 6, 7)"},
                                                      {"gray", 5, Axes::nhw, "(5, 6, 7)"},
                                                      {"rgba", 5, Axes::nhwc, "(5, 6, 7, 4)"},
                                                      {"rgbp", 5, Axes::nchw, "(5, 3, 6, 7)"}}) {
    for (const char* type : {"8", "16", "16f", "32f"}) {
      const Image image = noise(7, 6, channels + type, frames);
      const std::string bytes = saved(image, "a.npy");
      EXPECT_THAT(bytes, HasSubstr(shape));
      const Image loaded = load_bytes(bytes, axes);
      EXPECT_TRUE(identical(loaded, image));
      EXPECT_EQ(loaded.layout().tags.alpha, Alpha::independent);
    }
  }
}

TEST_F(Npy, ReadsEitherByteOrderAndMemoryOrder) {
  EXPECT_THAT(samples_of(load_bytes(npy(">u2", "(1, 2)", "\1\2\0\3"s))), ElementsAre(258, 3));
  EXPECT_THAT(samples_of(load_bytes(npy(">f4", "(1, 1)", "\x3F\xC0\0\0"s))), ElementsAre(1.5));
  EXPECT_THAT(
      samples_of(load_bytes(npy("|u1", "(2, 3, 2)", "\1\7\3\11\5\13\2\10\4\12\6\14", "True"))),
      ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
}

TEST_F(Npy, ReadsOtherWritersHeaders) {
  const std::string text = R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})";
  const std::string bytes = "\x93NUMPY\2\0"s + static_cast<char>(text.size()) + "\0\0\0"s + text;
  EXPECT_THAT(samples_of(load_bytes(bytes + "\7\10")), ElementsAre(7, 8));
}

TEST_F(Npy, SaysThatASecondArrayIsNotRead) {
  const std::string one = saved(noise(4, 4, "gray8"), "a.npy");
  EXPECT_THAT(losses(one), testing::IsEmpty());
  EXPECT_THAT(losses(one + one), ElementsAre(HasSubstr("144 more bytes after its first array")));
}

TEST_F(Npy, StacksThePlanesOfNv12) {
  const Image image = noise(4, 2, "nv12");
  const Image stack = through("a.npy", image);
  ASSERT_EQ(stack.layout(), layout_of(4, 3, "gray8"));
  EXPECT_EQ(read_sample(stack, 3, 1, 0), read_sample(image, 3, 1, 0));
  EXPECT_EQ(read_sample(stack, 3, 2, 0), read_sample(image, 1, 0, 2));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("shape (3, 4)")));
}

TEST_F(Npy, ExplainsArraysThatAreNotImages) {
  const std::string plenty(1000, '\0');
  EXPECT_THAT(loading(npy("<f8", "(2, 2)", plenty)), fails_with("float64"));
  EXPECT_THAT(loading(npy("|O", "(2, 2)", plenty)), fails_with("astype"));
  EXPECT_THAT(loading(npy("|u1", "(4,)", plenty)), fails_with("shape (4,) is no image"));
  EXPECT_THAT(loading(npy("|u1", "(0, 4)", plenty)), fails_with("no pixels"));
  EXPECT_THAT(loading(npy("|u1", "(-1, 4)", plenty)), fails_with("damaged"));
  EXPECT_THAT(loading(npy("|u1", "(3, 8, 8)", plenty)), fails_with<UsageError>("chw or nhw"));
  EXPECT_THAT(loading(npy("|u1", "(2, 3, 8, 8)", plenty)), fails_with<UsageError>("nhwc or nchw"));
}

TEST_F(Npy, DoesNotBelieveAHugeSize) {
  EXPECT_THAT(loading(npy("<f4", "(9999999, 9999999)", "")), fails_with("too short"));
  EXPECT_THAT(loading(npy("<f4", "(4294967297, 1)", "1234")), fails_with("too large"));
  EXPECT_THAT(loading(npy("<f4", "(9999999, 9999999, 9999999)", ""), Axes::nhw),
              fails_with("too large"));
}

}  // namespace
}  // namespace gaso
