#include "jobs/frames/video_chain.hpp"
#include "support/images.hpp"

namespace gaso::jobs {
namespace {

using test::layout_of;
using testing::ElementsAre;
using testing::HasSubstr;

video::Stream output_of(std::string_view chain, const video::Stream& input,
                        const VideoChainOptions& options = {}) {
  return VideoChain(Pipeline::parse(chain), input, options).output();
}

VideoChainOptions stored_as(std::string_view format, bool holds_rotation = false) {
  const Medium storage{.format = Format::parse(format),
                       .holds_colour_tags = true,
                       .holds_pixel_aspect = true,
                       .holds_rotation = holds_rotation};
  return {.medium_for = [storage](const video::Stream&) { return storage; }};
}

TEST(VideoChain, KeepsTheShapeOfThePicture) {
  video::Stream dvd{.layout = layout_of(720, 480, "yuv420p")};
  dvd.layout.tags.pixel_aspect = {32, 27};
  const auto aspect_after = [&](const char* chain) {
    return output_of(chain, dvd).layout.tags.pixel_aspect;
  };
  EXPECT_EQ(aspect_after("box(3)"), (Rational{32, 27}));
  EXPECT_EQ(aspect_after("crop(0, 0, 100, 200)"), (Rational{32, 27}));
  EXPECT_EQ(aspect_after("resize(250, -2)"), (Rational{32, 27}));
  EXPECT_EQ(aspect_after("resize(1280, 720)"), (Rational{1, 1}));
  EXPECT_EQ(aspect_after("resize(854, 480)"), (Rational{1, 1}));
  EXPECT_EQ(aspect_after("resize(360, 480)"), (Rational{64, 27}));
  EXPECT_EQ(aspect_after("letterbox(640, 640)"), (Rational{1, 1}));
  EXPECT_EQ(aspect_after("transpose"), (Rational{27, 32}));
  EXPECT_EQ(aspect_after("rotate(-90) | rotate(180)"), (Rational{27, 32}));
  EXPECT_EQ(output_of("box(3)", dvd, {.pixel_aspect = {{1, 1}}}).layout.tags.pixel_aspect,
            (Rational{1, 1}));
}

TEST(VideoChain, WritesAGuessedMatrixOnlyWhereAPlayerWouldGuessOtherwise) {
  const video::Stream untagged{.layout = layout_of(720, 480, "yuv420p")};
  const auto matrix_after = [&](const char* chain) {
    return output_of(chain, untagged).layout.tags.matrix;
  };
  EXPECT_EQ(matrix_after("box(3)"), Matrix::unspecified);
  EXPECT_EQ(matrix_after("resize(1280, 720)"), Matrix::bt601);
  EXPECT_EQ(matrix_after("assume(matrix=bt601)"), Matrix::bt601);
}

TEST(VideoChain, TurnsFramesUnlessAskedNotToAndTheOutputCanRecordIt) {
  const video::Stream phone{.layout = layout_of(64, 48, "yuv420p"), .rotation = 270};
  const auto as_stored = [](bool holds_rotation) {
    VideoChainOptions options = stored_as("yuv420p", holds_rotation);
    options.upright = false;
    return options;
  };
  const video::Stream tagged = output_of("", phone, as_stored(true));
  EXPECT_EQ(tagged.rotation, 270);
  EXPECT_FALSE(tagged.filtered);
  for (const VideoChainOptions& options : {as_stored(false), stored_as("yuv420p", true)}) {
    const video::Stream turned = output_of("", phone, options);
    EXPECT_EQ(turned.rotation, 0);
    EXPECT_EQ(describe(turned.layout), "48x64 yuv420p");
  }
}

TEST(VideoChain, SaysWhatTheOutputsFormatLoses) {
  const auto notes = [](const char* from, const char* to) {
    return VideoChain({}, {.layout = layout_of(8, 8, from)}, stored_as(to)).notes();
  };
  EXPECT_THAT(notes("nv12", "yuv420p"), ElementsAre());
  EXPECT_THAT(notes("yuv420p10", "yuv420p"), ElementsAre(HasSubstr("with fewer bits")));
  EXPECT_THAT(notes("rgba8", "yuv420p"),
              ElementsAre(HasSubstr("flattened"), HasSubstr("less colour detail")));
}

}  // namespace
}  // namespace gaso::jobs
