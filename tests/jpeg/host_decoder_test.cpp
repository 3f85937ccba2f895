#include "canvas.hpp"
#include "pictures/jpeg_decode.hpp"
#include "pictures/load.hpp"
#include "support/images.hpp"
#include "support/jpeg_files.hpp"

namespace gaso::test {
namespace {

using pictures::decode_jpeg_into;

// Also the kinds that only the host decodes.
JpegRecipe any_recipe(Random& random) {
  using enum JpegRecipe::Coding;
  using enum JpegRecipe::Colours;
  JpegRecipe recipe = random_recipe(random, 100);
  if (random.one_in(2)) return recipe;
  recipe.codes = JpegRecipe::Codes::standard;
  recipe.coding = random.pick({sequential, progressive, arithmetic});
  recipe.colours = random.pick({gray, ycbcr, ycbcr, rgb, cmyk});
  recipe.chroma = {1, 1};
  if (random.one_in(3)) recipe.luma = random.pick<Size>({{4, 1}, {1, 4}, {3, 2}});
  if (recipe.luma.width == 4 && random.one_in(2)) recipe.chroma.width = 2;
  return recipe;
}

TEST(JpegOnHost, APartIsAsItIsInTheWhole) {
  Random random(1);
  for (int round = 0; round < 600; ++round) {
    const std::string file = jpeg_of(any_recipe(random));
    const Image whole = pictures::load_bytes(file, "file", {});
    for (int part = 0; part < 6; ++part) {
      Canvas canvas(jpeg::read_header(file), part > 0, random);
      decode_jpeg_into(file, canvas.target());
      ASSERT_TRUE(canvas.shows(whole)) << "in round " << round;
      ASSERT_TRUE(canvas.is_blank_outside_view()) << "in round " << round;
    }
  }
}

TEST(JpegOnHost, APartOfAFileThatLacksScansIsToo) {
  std::string file = jpeg_of({.size = {90, 70}, .coding = JpegRecipe::Coding::progressive});
  file = file.substr(0, file.find("\xFF\xC4", file.find("\xFF\xDA"))) + "\xFF\xD9";
  const Image whole = pictures::load_bytes(file, "file", {});
  Random random(2);
  for (int round = 0; round < 20; ++round) {
    Canvas canvas(jpeg::read_header(file), true, random);
    decode_jpeg_into(file, canvas.target());
    ASSERT_TRUE(canvas.shows(whole));
  }
}

TEST(JpegOnHost, LeavesRowsThatAreNotWantedAlone) {
  Image image = noise_image(layout_of(64, 200, "rgb8"));
  const double above = read_sample(image, 9, 49, 0);
  const double below = read_sample(image, 9, 60, 0);
  decode_jpeg_into(jpeg_of({.size = {64, 200}}), {image, {{8, 50, 10, 10}}});
  EXPECT_EQ(read_sample(image, 9, 49, 0), above);
  EXPECT_EQ(read_sample(image, 9, 60, 0), below);
}

TEST(JpegOnHost, AFileThatIsCutOffBelowThePartIsAnError) {
  const std::string file = jpeg_of({.size = {64, 200}});
  Image image(layout_of(64, 200, "rgb8"));
  const auto decoding = [&](std::size_t missing) {
    return [&, missing] {
      decode_jpeg_into(file.substr(0, file.size() - missing), {image, {{0, 0, 8, 8}}});
    };
  };
  EXPECT_THAT(decoding(100), fails_with("cut off"));
  EXPECT_NO_THROW(decoding(2)());  // Only the end marker.
}

TEST(JpegOnHost, OrientationMayBeIgnored) {
  const std::string turned = jpeg_of({.orientation = 6});
  EXPECT_EQ(jpeg::read_header(turned).size, (Size{24, 40}));
  Image image(jpeg::read_header(turned, false).layout());
  decode_jpeg_into(turned, {image}, false);
  EXPECT_TRUE(identical(image, pictures::load_bytes(jpeg_of({}), "file", {})));
}

TEST(JpegOnHost, RefusesTargetsThatDoNotSuit) {
  const auto decoding = [](const Layout& layout, std::optional<jpeg::Rectangle> wanted = {}) {
    return [=] {
      Image image(layout);
      decode_jpeg_into(jpeg_of({}), {image, wanted});
    };
  };
  EXPECT_THAT(decoding(layout_of(24, 40, "rgb8")), fails_with<UsageError>("must be 40x24 rgb8"));
  EXPECT_THAT(decoding(layout_of(40, 24, "gray8")), fails_with<UsageError>("must be 40x24 rgb8"));
  EXPECT_THAT(decoding(layout_of(40, 24, "rgb8"), {{33, 0, 8, 8}}),
              fails_with<UsageError>("do not lie within"));
}

}  // namespace
}  // namespace gaso::test
