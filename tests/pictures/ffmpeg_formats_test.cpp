#include "files.hpp"
#include "video/video.hpp"

namespace gaso {
namespace {

using test::identical;
using test::noise;
using testing::ElementsAre;
using testing::HasSubstr;

class ThroughFfmpeg : public test::Files {
 protected:
  void SetUp() override {
    if (const auto why = video::why_no_ffmpeg()) GTEST_SKIP() << *why;
  }
};

TEST_F(ThroughFfmpeg, LosslessFormatsKeepEverySample) {
  for (const auto& [name, format] :
       {std::pair{"a.bmp", "rgb8"}, {"a.BMP", "rgba8"}, {"a.qoi", "rgba8"}, {"a.dpx", "rgb16"}}) {
    const Image image = noise(13, 7, format);
    EXPECT_TRUE(identical(through(name, image), image)) << name;
    EXPECT_THAT(notes, testing::IsEmpty());
  }
}

using Exr = test::Files;

TEST_F(Exr, KeepsTheNumbersOfAnArray) {
  for (const char* format : {"gray32f", "graya32f", "rgb16f", "rgb32f", "rgbap32f"}) {
    const Image image = noise(13, 7, format);
    EXPECT_EQ(test::samples_of(through("a.exr", image)), test::samples_of(image)) << format;
    EXPECT_THAT(notes, testing::IsEmpty());
  }
}

TEST_F(ThroughFfmpeg, SayWhatTheyLose) {
  saved(noise(8, 8, "rgb16"), "a.bmp");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("rounded to 8 bits")));
  saved(noise(8, 8, "rgb8"), "a.gif");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("256 colours")));
  EXPECT_THAT([&] { saved(noise(8, 8, "rgb8"), "a.psd"); },
              test::fails_with<UsageError>("does not write .psd"));
}

TEST_F(ThroughFfmpeg, AvifAndJpegXlKeepTheColourSpace) {
  Image image = noise(32, 16, "rgb8");
  image.tags().transfer = Transfer::pq;
  image.tags().primaries = Primaries::bt2020;
  for (const char* name : {"a.avif", "a.jxl"}) {
    const Tags found = through(name, image).layout().tags;
    EXPECT_EQ(found.transfer, Transfer::pq) << name;
    EXPECT_EQ(found.primaries, Primaries::bt2020) << name;
    EXPECT_THAT(notes, testing::IsEmpty()) << name;
  }
}

TEST_F(ThroughFfmpeg, JpegXlLosesNothingAtFullQuality) {
  for (const char* format : {"rgb8", "rgba8", "rgb16"}) {
    const Image image = noise(32, 16, format);
    EXPECT_EQ(test::samples_of(load_bytes(saved(image, "a.jxl", 100))), test::samples_of(image))
        << format;
  }
}

TEST_F(ThroughFfmpeg, AJpegXlContainerMayEndAnywhere) {
  using namespace std::string_literals;
  const auto box = [](const std::string& type, const std::string& content) {
    return "\0\0\0"s + static_cast<char>(8 + content.size()) + type + content;
  };
  const Image image = noise(4, 4, "rgb8");
  const std::string stream = saved(image, "a.jxl", 100);
  ASSERT_LT(stream.size(), 240);
  const std::string whole = box("JXL ", "\r\n\x87\n") + box("ftyp", "jxl \0\0\0\0jxl "s) +
                            box("jxlp", "\0\0\0\0"s + stream.substr(0, 20)) +
                            box("jxlp", "\x80\0\0\1"s + stream.substr(20));
  for (std::size_t size = 8; size < whole.size(); ++size)
    EXPECT_THROW(load_bytes(whole.substr(0, size)), Error) << size;
  for (const std::string& file : {whole, whole + "\0\0\0"s})
    EXPECT_EQ(test::samples_of(load_bytes(file)), test::samples_of(image));
}

TEST_F(ThroughFfmpeg, DoNotBelieveAHugeSize) {
  const auto claims = [&](const char* name, std::size_t at, std::string_view size) {
    return loading(saved(noise(8, 8, "rgb8"), name).replace(at, size.size(), size));
  };
  const auto refused = test::fails_with("too short for the 16000x16000 pixels");
  EXPECT_THAT(claims("a.gif", 6, "\x80\x3E\x80\x3E"), refused);
  EXPECT_THAT(claims("a.bmp", 18, {"\x80\x3E\0\0\x80\xC1\xFF\xFF", 8}), refused);
  EXPECT_THAT(claims("a.qoi", 4, {"\0\0\x3E\x80\0\0\x3E\x80", 8}), refused);
}

TEST_F(ThroughFfmpeg, AFileThatIsCutOffIsAnError) {
  for (const char* name : {"a.bmp", "a.qoi", "a.dpx", "a.exr", "a.gif"}) {
    const std::string whole = saved(noise(40, 40, "rgb8"), name);
    for (const std::size_t tenths : {3, 5, 8, 9}) {
      EXPECT_THAT(loading(whole.substr(0, whole.size() * tenths / 10)), test::fails_with("cut off"))
          << name << " " << tenths;
    }
  }
}

}  // namespace
}  // namespace gaso
