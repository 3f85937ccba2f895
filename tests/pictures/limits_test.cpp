// Files that ask for much more than their size suggests.
#include <fmt/format.h>

#include "files.hpp"
#include "pictures/bytes.hpp"
#include "pictures/deflate.hpp"
#include "pictures/png_chunks.hpp"
#include "pictures/xmp.hpp"

namespace gaso {
namespace {

class PictureLimits : public test::Files {
 protected:
  static std::string times(int count, std::string_view part) {
    std::string all;
    while (count-- > 0) all += part;
    return all;
  }
  static std::string word(std::size_t value) { return bytes_of(value, 4, std::endian::little); }
  static std::string box(std::string_view type, std::string_view content) {
    return bytes_of(8 + content.size(), 4).append(type).append(content);
  }
  static std::string attribute(std::string_view name, std::string_view type,
                               std::string_view value) {
    return fmt::format("{0}{1}{2}{1}{3}{4}", name, '\0', type, word(value.size()), value);
  }

  std::string small(std::string_view name) { return saved(test::noise(8, 8, "rgb8"), name); }
  std::string png_with(const std::string& chunks) { return small("a.png").insert(33, chunks); }
  std::string exr_with(const std::string& attributes) {
    return small("a.exr").insert(8, attributes);
  }

  void expect_refused(const std::string& file, const std::string& part) const {
    EXPECT_THAT(loading(file), test::fails_with(part));
  }
};

TEST_F(PictureLimits, OnTheMarkersOfAJpeg) {
  for (const char* marker : {"\xFF\xFE", "\xFF\xE0", "\xFF\xE5", "\xFF\xEE"}) {
    const std::string one = marker + bytes_of(2, 2);
    EXPECT_NO_THROW(load_bytes(small("a.jpg").insert(2, times(9'999, one))));
    expect_refused(small("a.jpg").insert(2, times(10'000, one)), "GASO_MAX_PARTS");
    std::string file = small("a.jpg");
    expect_refused(file.insert(file.size() - 2, times(10'000, one)), "GASO_MAX_PARTS");
  }
}

TEST_F(PictureLimits, OnTheScansOfAJpeg) {
  using namespace std::string_literals;
  // One gray block, whose DC is 0. Each scan then says that all of its other coefficients are too.
  const std::string code = "\1"s + std::string(16, '\0');
  const std::string start = "\xFF\xD8\xFF\xDB\0\x43\0"s + std::string(64, '\1') +
                            "\xFF\xC2\0\x0B\x08\0\x08\0\x08\1\1\x11\0"s + "\xFF\xC4\0\x26\0"s +
                            code + "\x10" + code + "\xFF\xDA\0\x08\1\1\0\0\0\0\x7F"s;
  const std::string scan = "\xFF\xDA\0\x08\1\1\0\1\x3F\0\x7F"s;
  EXPECT_NO_THROW(load_bytes(start + times(499, scan) + "\xFF\xD9"));
  expect_refused(start + times(500, scan) + "\xFF\xD9", "GASO_MAX_SCANS");
}

TEST_F(PictureLimits, OnTheTextOfAPng) {
  using namespace std::string_literals;
  const std::string text = pictures::png_chunk("tEXt", "a\0b"s);
  EXPECT_NO_THROW(load_bytes(png_with(times(10'000, text))));
  expect_refused(png_with(times(10'001, text)), "GASO_MAX_PARTS");
  const std::string vast((64 << 20) + 1, 'b');
  expect_refused(png_with(pictures::png_chunk("tEXt", "a\0"s + vast)), "GASO_MAX_METADATA_BYTES");
  EXPECT_THAT(losses(png_with(pictures::png_chunk("zTXt", "a\0\0"s + pictures::deflated(vast)))),
              testing::ElementsAre(testing::HasSubstr("too large")));
}

TEST_F(PictureLimits, OnXmp) {
  const auto nested = [](int depth) { return times(depth, "<a>") + times(depth, "</a>"); };
  const auto wide = [](int count) { return "<a" + times(count, " b='1'") + "/>"; };
  EXPECT_FALSE(pictures::Xmp(nested(64)).is_damaged());
  EXPECT_TRUE(pictures::Xmp(nested(65)).is_damaged());
  EXPECT_TRUE(pictures::Xmp(nested(200'000)).is_damaged());
  EXPECT_FALSE(pictures::Xmp(wide(2000)).is_damaged());
  EXPECT_TRUE(pictures::Xmp(wide(2001)).is_damaged());
}

TEST_F(PictureLimits, OnTheHeaderOfAnExr) {
  expect_refused(exr_with(times(10'000, attribute("a", "int", word(1)))), "GASO_MAX_PARTS");
  const std::string channel = "c" + std::string(1, '\0') + word(1) + word(0) + word(1) + word(1);
  expect_refused(exr_with(attribute("channels", "chlist", times(10'000, channel) + '\0')),
                 "GASO_MAX_PARTS");
  std::string claim = attribute("a", "string", "");
  expect_refused(exr_with(claim.replace(claim.size() - 4, 4, word(0x7FFFFFFF))), "cut off");
}

TEST_F(PictureLimits, OnTheTilesOfAGrid) {
  const std::string tiles = bytes_of(1, 2) + bytes_of(10'001, 2) + times(10'001, bytes_of(2, 2));
  for (const std::string brand : {"heic", "avif"}) {
    const auto file_with = [&](const std::string& content) {
      return box("ftyp", brand + word(0)) + box("meta", word(0) + content);
    };
    expect_refused(file_with(box("iref", word(0) + box("dimg", tiles))), "GASO_MAX_PARTS");
    expect_refused(file_with(box("iinf", word(0) + bytes_of(10'001, 2))), "GASO_MAX_PARTS");
  }
}

TEST_F(PictureLimits, OnTheSizeOfAFile) {
  std::filesystem::resize_file(folder.write("a.png", small("a.png")), std::uintmax_t{1} << 43);
  EXPECT_THAT([&] { load(folder / "a.png"); }, test::fails_with("GASO_MAX_MEMORY"));
}

}  // namespace
}  // namespace gaso
