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
using testing::ElementsAre;
using testing::HasSubstr;

using Pnm = test::Files;

TEST_F(Pnm, ReadsEveryKind) {
  const auto read = [&](const std::string& bytes) { return samples_of(load_bytes(bytes)); };
  EXPECT_THAT(read("P1 3 1 01 0"), ElementsAre(255, 0, 255));
  EXPECT_THAT(read("P2\r\n# by hand\r\n2#wide\n1\n15\n0 5"), ElementsAre(0, 85));
  EXPECT_THAT(read("P3 1 1 1023 0 1023 512\n"), ElementsAre(0, 65535, 32800));
  EXPECT_THAT(read("P4 2 2\n\x80\x7F"), ElementsAre(0, 255, 255, 0));
  EXPECT_THAT(read("P5 2 1 255\n\n#"), ElementsAre('\n', '#'));
  EXPECT_THAT(read("P5\r\n1 1\r\n255\r\nA"), ElementsAre('A'));
  EXPECT_THAT(read("P6 1 1 65535\n\1\2\0\3\4\0"s), ElementsAre(258, 3, 1024));
  EXPECT_THAT(
      read("P7\nHEIGHT 1\nWIDTH 1\nDEPTH 2\nMAXVAL 1\nTUPLTYPE BLACKANDWHITE_ALPHA\nENDHDR\n\0\1"s),
      ElementsAre(0, 255));
}

TEST_F(Pnm, WritesTheKindThatTheNameSays) {
  const Image gray = image_of(layout_of(2, 1, "gray8"), {'A', 200});
  EXPECT_EQ(saved(gray, "a.pnm"), "P5\n2 1\n255\nA\xC8");
  EXPECT_EQ(saved(gray, "a.ppm"), "P6\n2 1\n255\nAAA\xC8\xC8\xC8");
  EXPECT_EQ(saved(gray, "a.pbm"), "P4\n2 1\n\x80");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("only black and white")));
  EXPECT_THAT([&] { saved(noise(2, 2, "rgb8"), "a.pgm"); },
              fails_with<UsageError>("convert(gray8)"));
  for (const char* format : {"gray16", "graya8", "rgb8", "rgba16"}) {
    EXPECT_TRUE(identical(through("a.pam", noise(5, 3, format)), noise(5, 3, format)));
  }
}

TEST_F(Pnm, RefusesWhatIsDamaged) {
  EXPECT_THAT(loading("P5 0 1 255\n"), fails_with("its width"));
  EXPECT_THAT(loading("P5 1 99999999999 255\nA"), fails_with("its height"));
  EXPECT_THAT(loading("P5 1 1 0\nA"), fails_with("largest sample"));
  EXPECT_THAT(loading("P5 1 1 64\nA"), fails_with("exceeds 64"));
  EXPECT_THAT(loading("P2 2 1 255\n7   "), fails_with("cut off"));
  EXPECT_THAT(loading("P7\nWIDTH 1\nENDHDR\nA"), fails_with("lacks"));
  for (const std::string kind : {"P1", "P3", "P4", "P6", "PF"}) {
    EXPECT_THAT(loading(kind + " 9999999 9999999 1\n0"), fails_with("too short"));
  }
  EXPECT_THAT(losses("P5 1 1 255\nA\n"), testing::IsEmpty());
  EXPECT_THAT(losses("P5 1 1 255\nAP5 1 1 255\nB"), ElementsAre(HasSubstr("after its first")));
}

using Pfm = test::Files;

TEST_F(Pfm, RunsFromTheBottomUpInEitherByteOrder) {
  const Image image = image_of(layout_of(1, 2, "gray32f"), {-2, 1.5});
  EXPECT_EQ(saved(image, "a.pfm"), "Pf\n1 2\n-1.0\n\0\0\xC0\x3F\0\0\0\xC0"s);
  EXPECT_TRUE(identical(load_bytes("Pf\n1 2\n1\n\x3F\xC0\0\0\xC0\0\0\0"s), image));
  EXPECT_THAT(samples_of(through("a.pfm", image_of(layout_of(1, 1, "bgr8"), {0, 51, 255}))),
              ElementsAre(1, 0.2F, 0));
}

using Webp = test::Files;

TEST_F(Webp, LosesNothingAtTheBestQuality) {
  for (const char* format : {"rgb8", "rgba8"}) {
    const Image image = noise(40, 30, format);
    const std::string best = saved(image, "a.webp", 100);
    EXPECT_TRUE(identical(load_bytes(best), image));
    EXPECT_LT(saved(image, "a.webp", 30).size(), best.size() * 2 / 3);
  }
}

TEST_F(Webp, KeepsAlphaWhenLossy) {
  const Image image = through("a.webp", image_of(layout_of(1, 1, "graya16"), {25700, 257 * 77}));
  EXPECT_THAT(samples_of(image), testing::Pointwise(testing::DoubleNear(2), {100, 100, 100, 77}));
  EXPECT_EQ(image.layout().tags.alpha, Alpha::straight);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("rounded to 8 bits")));
}

}  // namespace
}  // namespace gaso
