#include <lcms2.h>
#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "files.hpp"

namespace gaso {
namespace {

using namespace std::string_literals;
using test::fails_with;
using test::identical;
using test::image_of;
using test::layout_of;
using test::noise;
using test::samples_of;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

struct Page {
  int width = 1;
  int height = 1;
  int samples = 1;
  int bits = 8;
  int photometric = PHOTOMETRIC_MINISBLACK;
  int format = SAMPLEFORMAT_UINT;
  int compression = COMPRESSION_NONE;
  bool planar = false;
  bool tiled = false;
  std::vector<std::uint16_t> extra;
  std::vector<double> values;  // By row, column and sample.
  std::function<void(TIFF*)> more = [](TIFF*) {};
};

void put(std::vector<std::uint8_t>& bytes, std::size_t bit, double value, const Page& page) {
  const auto whole = static_cast<std::int64_t>(value);
  const auto single = static_cast<float>(value);
  if (page.format == SAMPLEFORMAT_IEEEFP) {
    page.bits == 64 ? std::memcpy(&bytes[bit / 8], &value, 8)
                    : std::memcpy(&bytes[bit / 8], &single, 4);
  } else if (page.bits % 8 == 0) {
    std::memcpy(&bytes[bit / 8], &whole, page.bits / 8);
  } else {
    for (int i = page.bits - 1; i >= 0; --i, ++bit)
      bytes[bit / 8] |= (whole >> i & 1) << (7 - bit % 8);
  }
}

// In tiles of 16x16, or strips of 16 rows.
void write_samples(TIFF* tiff, const Page& page) {
  const int across = page.tiled ? 16 : page.width;
  const int together = page.planar ? 1 : page.samples;
  const int row_bytes = (across * together * page.bits + 7) / 8;
  for (int index = 0, plane = 0; plane < page.samples / together; ++plane) {
    for (int top = 0; top < page.height; top += 16) {
      for (int left = 0; left < page.width; left += across) {
        const int rows = std::min(16, page.height - top);
        const int size = row_bytes * (page.tiled ? 16 : rows);
        std::vector<std::uint8_t> block(size);
        for (int y = 0; y < rows; ++y) {
          for (int i = 0; i < std::min(across, page.width - left) * together; ++i) {
            const int at = ((top + y) * page.width + left + i / together) * page.samples + plane +
                           i % together;
            put(block, 8 * y * row_bytes + i * page.bits, page.values.at(at), page);
          }
        }
        const auto write = page.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
        ASSERT_EQ(write(tiff, index++, block.data(), size), size);
      }
    }
  }
}

class Tiff : public test::Files {
 protected:
  std::string make(const std::vector<Page>& pages, const char* mode = "wl") const {
    TIFF* tiff = TIFFOpen((folder / "made").c_str(), mode);
    for (const Page& page : pages) {
      TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, page.width);
      TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, page.height);
      TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, page.samples);
      TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, page.bits);
      TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, page.photometric);
      TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, page.format);
      TIFFSetField(tiff, TIFFTAG_COMPRESSION, page.compression);
      TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, page.planar ? 2 : 1);
      TIFFSetField(tiff, page.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 16);
      if (page.tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
      if (!page.extra.empty()) {
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, int(page.extra.size()), page.extra.data());
      }
      page.more(tiff);
      write_samples(tiff, page);
      TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
    return read_file(folder / "made");
  }
  std::vector<double> decoded(const Page& page) const {
    return samples_of(load_bytes(make({page})));
  }
};

auto setting(int tag, int value) {
  return [=](TIFF* tiff) { TIFFSetField(tiff, tag, value); };
}

TEST_F(Tiff, KeepsEveryTypeAndEveryFrame) {
  for (const std::string channels : {"gray", "graya", "rgb", "rgba"}) {
    for (const char* type : {"8", "16", "16f", "32f"}) {
      const Image image = noise(13, 7, channels + type, 3);
      EXPECT_TRUE(identical(through("a.tif", image), image));
      EXPECT_THAT(notes, testing::IsEmpty());
    }
  }
  const Image tall = noise(1000, 700, "gray8");
  EXPECT_TRUE(identical(through("a.TIFF", tall), tall));
}

TEST_F(Tiff, ReadsEveryDepthHoweverItIsArranged) {
  for (int bits = 1; bits <= 16; ++bits) {
    Page page{
        .width = 19, .height = 18, .samples = 3, .bits = bits, .photometric = PHOTOMETRIC_RGB};
    page.compression = bits % 2 == 0 ? COMPRESSION_LZW : COMPRESSION_NONE;
    std::vector<double> expected;
    for (const double sample : samples_of(noise(19, 18, "rgb16"))) {
      page.values.push_back(static_cast<int>(sample) >> (16 - bits));
      expected.push_back(
          std::round(page.values.back() * (bits > 8 ? 65535 : 255) / ((1 << bits) - 1)));
    }
    for (int way = 0; way < 4; ++way) {
      page.planar = way % 2 == 1;
      page.tiled = way / 2 == 1;
      for (const char* mode : {"wl", "wb8"}) {
        ASSERT_EQ(samples_of(load_bytes(make({page}, mode))), expected) << bits << mode << way;
      }
    }
  }
}

TEST_F(Tiff, TurnsOtherNumbersIntoFloats) {
  for (const auto& [format, bits, value] : {std::tuple{SAMPLEFORMAT_INT, 8, -128.0},
                                            {SAMPLEFORMAT_INT, 16, -430},
                                            {SAMPLEFORMAT_INT, 32, -70000},
                                            {SAMPLEFORMAT_UINT, 24, 0x123456},
                                            {SAMPLEFORMAT_UINT, 32, 4e9},
                                            {SAMPLEFORMAT_IEEEFP, 64, -0.25}}) {
    const std::string file =
        make({{.width = 2, .bits = bits, .format = format, .values = {7, value}}}, "wb");
    EXPECT_TRUE(identical(load_bytes(file), image_of(layout_of(2, 1, "gray32f"), {7, value})));
    EXPECT_THAT(losses(file), ElementsAre(HasSubstr("become 32-bit floats")));
  }
}

TEST_F(Tiff, ReadsFaxesPalettesAndInks) {
  EXPECT_THAT(decoded({.width = 3,
                       .bits = 1,
                       .photometric = PHOTOMETRIC_MINISWHITE,
                       .compression = COMPRESSION_CCITTFAX4,
                       .values = {0, 1, 0}}),
              ElementsAre(255, 0, 255));
  const auto indexed = [&](std::uint16_t a, std::uint16_t b) {
    const std::array<std::uint16_t, 6> map{0, a, 0, b, b, 0};
    const auto set = [&](TIFF* tiff) {
      TIFFSetField(tiff, TIFFTAG_COLORMAP, &map[0], &map[2], &map[4]);
    };
    return decoded(
        {.width = 2, .bits = 1, .photometric = PHOTOMETRIC_PALETTE, .values = {1, 0}, .more = set});
  };
  EXPECT_THAT(indexed(65535, 2570), ElementsAre(255, 10, 0, 0, 0, 10));
  EXPECT_THAT(indexed(65280, 2560), ElementsAre(255, 10, 0, 0, 0, 10));
  EXPECT_THAT(indexed(60001, 2570), ElementsAre(60001, 2570, 0, 0, 0, 2570));
  EXPECT_THAT(
      decoded({.samples = 4, .photometric = PHOTOMETRIC_SEPARATED, .values = {0, 155, 255, 51}}),
      ElementsAre(204, 80, 0));
}

TEST_F(Tiff, ReadsYCbCrAndAppliesOrientationOnce) {
  const auto jpeg = [](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    TIFFSetField(tiff, TIFFTAG_JPEGQUALITY, 100);
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, 6);
  };
  Page page{.width = 2,
            .height = 2,
            .samples = 3,
            .photometric = PHOTOMETRIC_YCBCR,
            .compression = COMPRESSION_JPEG,
            .more = jpeg};
  page.values = {40, 40, 40, 80, 80, 80, 120, 120, 120, 160, 160, 160};
  EXPECT_THAT(decoded(page),
              Pointwise(DoubleNear(3), {120, 120, 120, 40, 40, 40, 160, 160, 160, 80, 80, 80}));

  const Image turned = load_bytes(make({{.width = 3,
                                         .height = 2,
                                         .values = {1, 2, 3, 4, 5, 6},
                                         .more = setting(TIFFTAG_ORIENTATION, 6)}}));
  EXPECT_TRUE(identical(turned, image_of(layout_of(2, 3, "gray8"), {4, 1, 5, 2, 6, 3})));
}

TEST_F(Tiff, TellsTheKindsOfAlphaApart) {
  const auto with = [&](std::uint16_t kind) {
    return load_bytes(make({{.samples = 4,
                             .photometric = PHOTOMETRIC_RGB,
                             .extra = {kind},
                             .values = {51, 20, 0, 51}}}));
  };
  EXPECT_THAT(samples_of(with(EXTRASAMPLE_ASSOCALPHA)), ElementsAre(255, 100, 0, 51));
  EXPECT_THAT(samples_of(with(EXTRASAMPLE_UNASSALPHA)), ElementsAre(51, 20, 0, 51));
  EXPECT_EQ(with(EXTRASAMPLE_ASSOCALPHA).layout().tags.alpha, Alpha::straight);
  EXPECT_EQ(with(EXTRASAMPLE_UNSPECIFIED).layout().tags.alpha, Alpha::independent);
  const Page bands{.samples = 6, .extra = {0, 0, 0, 0, 0}, .values = {1, 2, 3, 4, 5, 6}};
  EXPECT_THAT(decoded(bands), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(losses(make({bands})), ElementsAre(HasSubstr("only the first 4")));
}

TEST_F(Tiff, NeverDropsAPageInSilence) {
  const Page wide{.width = 2, .values = {1, 2}};
  const Page preview{.values = {3}, .more = setting(TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE)};
  const std::string file = make({wide, preview, wide});
  EXPECT_EQ(load_bytes(file).layout(), layout_of(2, 1, "gray8", 2));
  EXPECT_THAT(losses(file), ElementsAre(HasSubstr("smaller copies")));
  EXPECT_THAT(loading(make({wide, {.values = {3}}})), fails_with("page 2 is 1x1 gray8"));
  for (std::size_t size = 1; size < file.size(); ++size) {
    ASSERT_THAT(loading(file.substr(0, size)), fails_with("cut off")) << size;
  }
}

TEST_F(Tiff, NeitherIgnoresNorRepeatsWhatImageJSays) {
  const auto two = [](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1\nimages=2\n");
  };
  const Page page{.values = {1}, .more = two};
  EXPECT_THAT(loading(make({page})), fails_with("stack of 2 pictures"));
  Metadata metadata;
  load(folder.write("stack", make({page, page})), {.notes = &notes, .metadata = &metadata});
  EXPECT_EQ(metadata.exif(), "");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("description of its axes")));
}

// For a press on which cyan is as dark as black, and the other inks are invisible.
std::string odd_press_profile() {
  cmsHPROFILE profile = cmsCreateProfilePlaceholder(nullptr);
  cmsSetProfileVersion(profile, 2.1);
  cmsSetDeviceClass(profile, cmsSigOutputClass);
  cmsSetColorSpace(profile, cmsSigCmykData);
  cmsSetPCS(profile, cmsSigLabData);
  std::vector<cmsUInt16Number> lab;
  for (int corner = 0; corner < 16; ++corner) {
    lab.insert(lab.end(), {cmsUInt16Number((corner & 9) != 0 ? 0 : 0xFF00), 0x8000, 0x8000});
  }
  cmsPipeline* table = cmsPipelineAlloc(nullptr, 4, 3);
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(nullptr, 4, nullptr));
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocCLut16bit(nullptr, 2, 4, 3, lab.data()));
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(nullptr, 3, nullptr));
  cmsWriteTag(profile, cmsSigAToB0Tag, table);
  std::string bytes(1 << 14, '\0');
  cmsUInt32Number size = bytes.size();
  EXPECT_TRUE(cmsSaveProfileToMem(profile, bytes.data(), &size));
  cmsPipelineFree(table);
  cmsCloseProfile(profile);
  return bytes.substr(0, size);
}

TEST_F(Tiff, ConvertsInksByTheirProfile) {
  const std::string icc = odd_press_profile();
  const auto embed = [&](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_ICCPROFILE, int(icc.size()), icc.data());
  };
  const Page page{.width = 2,
                  .samples = 4,
                  .photometric = PHOTOMETRIC_SEPARATED,
                  .values = {255, 0, 0, 0, 0, 255, 0, 0},
                  .more = embed};
  EXPECT_THAT(decoded(page), Pointwise(DoubleNear(2), {0, 0, 0, 255, 255, 255}));
  EXPECT_THAT(losses(make({page})), ElementsAre(HasSubstr("by its profile")));
}

TEST_F(Tiff, RefusesARawFileAndDamagedSamples) {
  const auto dng = [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_DNGVERSION, "\1\4\0\0"); };
  EXPECT_THAT(loading(make({{.values = {1}, .more = dng}})), fails_with("raw file"));
  for (const int compression : {COMPRESSION_CCITTFAX4, COMPRESSION_ADOBE_DEFLATE}) {
    Page page{.width = 64, .height = 16, .bits = 1, .compression = compression};
    page.values = samples_of(noise(64, 16, "gray8"));
    EXPECT_THAT(loading(make({page}).replace(40, 60, 60, '\0')), fails_with("damaged"))
        << compression;
  }
}

TEST_F(Tiff, RefusesAStripThatEndsEarly) {
  for (const int compression : {COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4, COMPRESSION_LZW,
                                COMPRESSION_PACKBITS, COMPRESSION_ADOBE_DEFLATE}) {
    std::string file =
        make({{.height = 2, .bits = 1, .compression = compression, .values = {1, 0}}});
    file[file.find("\1\1\3\0\1\0\0\0"s) + 8] = 9;
    EXPECT_THAT(loading(file), fails_with("damaged")) << compression;
  }
}

TEST_F(Tiff, DoesNotBelieveAHugeSize) {
  for (const int compression : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_CCITTFAX4}) {
    std::string file = make({{.bits = 1, .compression = compression, .values = {1}}});
    for (const std::string& tag : {"\0\1"s, "\1\1"s, "\x16\1"s}) {
      file.replace(file.find(tag + "\3\0\1\0\0\0"s) + 2, 10, "\4\0\1\0\0\0\0\0\x10\0"s);
    }
    EXPECT_THAT(loading(file), fails_with("too short for the 1048576x1048576 pixels"));
  }
}

}  // namespace
}  // namespace gaso
