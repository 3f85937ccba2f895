#include <numbers>

#include "drawing.hpp"
#include "support/files.hpp"

namespace gaso::scene {
namespace {

using test::fails_with;
using test::identical;
using test::image_of;
using test::layout_of;
using Sprites = Drawing;
using Text = Drawing;

TEST_F(Sprites, ATextureTakesAnyGrayOrRgbImage) {
  const auto first_pixel = [&](const char* format, const std::vector<double>& samples) {
    return pixel_at(Texture(graphics, image_of(layout_of(1, 1, format), samples)).read(), {0, 0});
  };
  EXPECT_EQ(first_pixel("gray8", {7}), Pixel(7, 7, 7, 255));
  EXPECT_EQ(first_pixel("graya16", {257 * 7, 257 * 9}), Pixel(7, 7, 7, 9));
  EXPECT_EQ(first_pixel("bgr8", {1, 2, 3}), Pixel(3, 2, 1, 255));
  EXPECT_EQ(first_pixel("rgbp32f", {0, 0.2, 4}), Pixel(0, 51, 255, 255));
  EXPECT_THAT([&] { Texture(graphics, noise_image(layout_of(2, 2, "nv12"))); },
              fails_with<UsageError>("gray or RGB"));

  const Image noise = noise_image(layout_of(5, 3, "rgba8"));
  ConstView upside_down = noise;
  upside_down.planes[0] = {noise.view().planes[0].row(2), -20};
  EXPECT_TRUE(identical(Texture(graphics, upside_down).read(), upside_down));
  EXPECT_THAT([&] { Texture(graphics, noise).write(noise, {1, 0}); },
              fails_with<UsageError>("not within"));
}

TEST_F(Sprites, ASourceRectangleIsCopiedExactlyAndNeverBleeds) {
  const Image noise = noise_image(layout_of(16, 16, "rgb8"));
  const Texture atlas(graphics, noise);
  canvas.draw(Sprite{.texture = atlas, .position = {20, 10}, .source = Rect{4, 6, 5, 3}});
  EXPECT_EQ(marked_area(canvas.read()), (Rect{20, 10, 5, 3}));
  EXPECT_EQ(at({24, 12}), pixel_at(noise, {8, 8}));
  canvas.draw(Sprite{.texture = atlas, .source = Rect{4, 6, 1, 1}, .scale = {9, 9}});
  for (const int i : {0, 4, 8}) EXPECT_EQ(at({i, i}), pixel_at(noise, {4, 6}));
  EXPECT_THAT([&] { canvas.draw(Sprite{.texture = atlas, .source = Rect{12, 0, 5, 1}}); },
              fails_with<UsageError>("not within"));
}

TEST_F(Sprites, TurnClockwiseAboutTheirOrigin) {
  const Texture bar(graphics, image_of(layout_of(2, 1, "rgb8"), {255, 0, 0, 0, 255, 0}));
  canvas.draw(Sprite{.texture = bar,
                     .position = {50, 20},
                     .origin = {0.5F, 0},
                     .scale = {10, 4},
                     .rotation = std::numbers::pi_v<float> / 2,
                     .sampling = Sampling::nearest},
              {.viewport = Rect{10, 10, 100, 60}});
  EXPECT_EQ(marked_area(canvas.read()), (Rect{56, 25, 4, 20}));
  EXPECT_EQ(at({57, 26}), pixel_of(red));
  EXPECT_EQ(at({57, 44}), pixel_of(green));
}

TEST_F(Sprites, BlendByTheirTintedAlpha) {
  for (const auto& [blend, expected] : {std::pair{Blend::over, Pixel(153, 51, 51, 255)},
                                        {Blend::add, Pixel(204, 102, 102, 255)},
                                        {Blend::multiply, Pixel(92, 51, 51, 255)},
                                        {Blend::replace, Pixel(204, 0, 0, 128)}}) {
    canvas.clear({0.4F, 0.4F, 0.4F, 1});
    canvas.draw(Sprite{.tint = {0.8F, 0, 0, 0.5F}, .blend = blend});
    EXPECT_THAT(at({0, 0}), IsNear(expected, 1));
  }
}

TEST_F(Sprites, MayMakeAnOpaqueCanvasClearAgain) {
  canvas.clear(red);
  canvas.draw(Sprite{.scale = {2, 2}, .tint = Color(0, 1, 0, 0.2F), .blend = Blend::replace});
  EXPECT_EQ(at({0, 0}), Pixel(0, 255, 0, 51));
  canvas.clear(red, Rect{1, 1, 1, 1});
  EXPECT_EQ(at({0, 0}), Pixel(0, 255, 0, 51));
}

TEST_F(Sprites, AreSortedAndBatched) {
  const Texture white(graphics, image_of(layout_of(1, 1, "gray8"), {255}));
  const std::vector<Sprite> sprites{{.tint = red, .depth = 2},
                                    {.texture = white, .tint = green, .depth = 1},
                                    {.tint = blue, .depth = 1.5F}};
  const auto draw = [&](std::span<const Sprite> list, SpriteOrder order) {
    const std::int64_t before = graphics.counters().draw_calls;
    canvas.draw(list, {.order = order});
    return std::pair(at({0, 0}), static_cast<int>(graphics.counters().draw_calls - before));
  };
  EXPECT_EQ(draw(sprites, SpriteOrder::given), std::pair(pixel_of(blue), 3));
  EXPECT_EQ(draw(sprites, SpriteOrder::texture), std::pair(pixel_of(green), 2));
  EXPECT_EQ(draw(sprites, SpriteOrder::back_to_front), std::pair(pixel_of(green), 2));
  EXPECT_EQ(draw(sprites, SpriteOrder::front_to_back), std::pair(pixel_of(red), 2));
  EXPECT_EQ(draw(std::vector(10'000, sprites[1]), SpriteOrder::given).second, 1);
}

TEST_F(Text, LiesWithinItsMeasureAndIsOneDrawCall) {
  const Font font = Font::installed(graphics, "DejaVu Sans", 16);
  const glm::vec2 size = font.measure("Hello,\nwide world");
  EXPECT_EQ(size.y, 2 * font.line_height());
  EXPECT_LT(font.measure("AV").x, font.measure("A").x + font.measure("V").x);  // Kerning.
  canvas.draw(font.sprites("Hello,\nwide world", {10, 10}, {.color = green}));
  EXPECT_EQ(graphics.counters().draw_calls, 1);
  const Rect ink = marked_area(canvas.read());
  EXPECT_THAT(glm::vec4(ink.x, ink.y, ink.x + ink.width, ink.y + ink.height),
              IsNear(glm::vec4(10, 10, 10.0F + size), 5));
}

TEST_F(Text, JapaneseComesFromAnotherFontIfItMust) {
  const Font font = Font::installed(graphics, "DejaVu Sans", 20);
  const std::vector<Sprite> glyphs = font.sprites("画素", {});
  ASSERT_EQ(glyphs.size(), 2U);
  EXPECT_NE(glyphs[0].source, glyphs[1].source)
      << "both show as a box; is a Japanese font installed?";
  EXPECT_NEAR(font.measure("画素").x, 40, 0.1);
  EXPECT_EQ(font.measure("画素画素画", {.width = 45}),
            glm::vec2(font.measure("画素").x, 3 * font.line_height()));
}

TEST_F(Text, BreaksAtSpacesAndSurvivesAnyBytes) {
  const Font font = Font::installed(graphics, "monospace", 10);
  const float letter = font.measure("m").x;
  EXPECT_THAT(font.measure("one three two", {.width = 7 * letter}),
              IsNear(glm::vec2(5 * letter, 3 * font.line_height()), 0.01));
  EXPECT_NEAR(font.measure("a\tb\r\n").x, 5 * letter, 0.01);
  EXPECT_EQ(font.sprites("a\xff", {}).size(), 2U);
  EXPECT_EQ(font.measure("ab", {.width = 1}).y, 2 * font.line_height());
  EXPECT_TRUE(font.sprites("", {}).empty());
}

TEST_F(Text, LargeGlyphsFillSeveralTextures) {
  const std::vector<Sprite> glyphs =
      Font::installed(graphics, "DejaVu Sans", 1500).sprites("ABCD", {});
  EXPECT_NE(glyphs.front().texture, glyphs.back().texture);
}

TEST_F(Text, AMissingOrDamagedFontIsNamed) {
  const test::TemporaryFolder folder;
  EXPECT_THAT([&] { Font(graphics, folder / "gone.ttf", 12); }, fails_with("gone.ttf"));
  EXPECT_THAT([&] { Font(graphics, folder.write("bad.ttf", "text"), 12); },
              fails_with("bad.ttf': it is damaged"));
  EXPECT_THAT([&] { Font::installed(graphics, "No Such Sans", 12); },
              fails_with("'No Such Sans' is not installed"));
  EXPECT_THAT([&] { Font::installed(graphics, "serif", 0); }, fails_with<UsageError>("size"));
}

TEST_F(Text, TheOverlayCountsOtherDrawCalls) {
  DebugOverlay overlay(graphics);
  for (int frame = 0; frame < 2; ++frame) {
    canvas.draw(Sprite{.tint = black});
    overlay.draw(canvas);
    EXPECT_THAT(overlay.text(), testing::MatchesRegex(" *[0-9]+ fps +[0-9.]+ ms\n +1 draw calls"));
  }
  EXPECT_GT(marked_area(canvas.read()).width, 80);
}

TEST(Loop, WithoutAWindowHasOneStepInEachFrame) {
  Screen screen({.size = {8, 4}, .window = false});
  std::string calls;
  Loop loop{[&](const Input&, float seconds) { calls += seconds == 0.5F ? "u" : "?"; },
            [&](Canvas& canvas) { calls += canvas.size() == glm::ivec2(8, 4) ? "d" : "?"; }, 0.5F,
            3};
  screen.run(loop);
  EXPECT_EQ(calls, "ududud");
  screen.run({.update = [&](const Input&, float) { screen.stop(); }, .draw = loop.draw});
  EXPECT_EQ(calls, "ududud");
}

}  // namespace
}  // namespace gaso::scene
