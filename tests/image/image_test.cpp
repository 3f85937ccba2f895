#include "image/overlap.hpp"
#include "support/images.hpp"

namespace gaso {
namespace {

using test::fails_with;
using test::layout_of;

TEST(Format, NamesReadBack) {
  for (const char* name : {"gray8", "graya16", "rgb16f", "bgra32f", "rgbp32f", "nv12", "nv24",
                           "p010", "p216", "yuv420p", "yuv422p10", "yuv444p16", "yuv420p32f"}) {
    EXPECT_EQ(Format::parse(name).name(), name);
  }
  EXPECT_EQ(Format::parse("yuv420p10le"), Format::parse("yuv420p10"));
  EXPECT_THAT([] { Format::parse("rgb24"); }, fails_with<UsageError>("unknown format 'rgb24'"));
}

TEST(Device, NamesReadBack) {
  for (const char* name : {"cpu", "cuda", "cuda:3"}) EXPECT_EQ(Device::parse(name).name(), name);
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:1x"}) {
    EXPECT_THAT([&] { Device::parse(name); }, fails_with<UsageError>("unknown device"));
  }
}

TEST(Layout, RoundsSubsampledChromaUp) {
  EXPECT_EQ(packed_size(layout_of(5, 5, "nv12")), 25 + 2 * 9);
  EXPECT_EQ(packed_size(layout_of(5, 5, "yuv422p10", 2)), 2 * 2 * (25 + 2 * 15));
}

TEST(Layout, RefusesEmptyAndOverflowingSizes) {
  EXPECT_THAT([] { Image(layout_of(0, 4, "gray8")); }, fails_with<UsageError>("is 0x4"));
  EXPECT_THAT([] { Image(layout_of(4, -1, "gray8")); }, fails_with<UsageError>("is 4x-1"));
  EXPECT_THAT([] { Image(layout_of(4, 4, "gray8", 0)); }, fails_with<UsageError>("0 frames"));
  EXPECT_THAT([] { Image(layout_of(1 << 16, 1 << 16, "rgba32f", 1 << 30)); },
              fails_with("too large"));
}

TEST(Layout, GuessesTheTagsOfYuvFromItsSize) {
  EXPECT_EQ(with_guessed_tags(layout_of(720, 576, "nv12")).tags.matrix, Matrix::bt601);
  EXPECT_EQ(with_guessed_tags(layout_of(1280, 2, "nv12")).tags.matrix, Matrix::bt709);
  EXPECT_EQ(with_guessed_tags(layout_of(2, 578, "nv12")).tags.matrix, Matrix::bt709);
  EXPECT_EQ(with_guessed_tags(layout_of(2, 2, "nv12")).tags.range, Range::limited);
}

TEST(View, RefusesWhatCannotBeRead) {
  Image image(layout_of(4, 4, "gray16"));
  const auto checked = [&](auto change) {
    return [&image, change] {
      View view = image;
      change(view.planes[0]);
      check_view(view, "it");
    };
  };
  EXPECT_THAT(checked([](auto& plane) { plane.data = nullptr; }),
              fails_with<UsageError>("no data"));
  EXPECT_THAT(checked([](auto& plane) { ++plane.data; }), fails_with<UsageError>("multiples of 2"));
  EXPECT_THAT(checked([](auto& plane) { plane.row_stride = 6; }),
              fails_with<UsageError>("row stride of 6"));
}

TEST(View, OverlapsOnlyWhereBytesAreShared) {
  Image image(layout_of(16, 16, "gray8"));
  const auto part = [&](int x, int y) {
    View view = image;
    view.layout.width = view.layout.height = 8;
    view.planes[0].data = view.planes[0].row(y) + x;
    return ConstView(view);
  };
  EXPECT_NO_THROW(check_writable(part(0, 0), "it", part(8, 0)));
  EXPECT_NO_THROW(check_writable(part(8, 3), "it", part(0, 0)));
  EXPECT_NO_THROW(check_writable(part(0, 0), "it", part(0, 8)));
  EXPECT_THROW(check_writable(part(0, 0), "it", part(0, 0)), UsageError);
  EXPECT_THROW(check_writable(part(0, 0), "it", part(7, 7)), UsageError);
  EXPECT_THROW(check_writable(part(7, 0), "it", part(0, 7)), UsageError);
}

TEST(View, MustNotOverlapItselfToBeWritten) {
  Image image(layout_of(4, 4, "rgbp8", 2));
  const Image source(image.layout());
  View view = image;
  const auto written = [&] {
    check_view(view, "it");
    check_writable(view, "it", source);
  };
  EXPECT_NO_THROW(written());
  view.planes[2].frame_stride = 0;
  EXPECT_THAT(written, fails_with<UsageError>("2 frames, but a frame stride of only 0"));
  view.planes[2].frame_stride = 8;
  EXPECT_THAT(written, fails_with<UsageError>("overlap each other"));
  view.planes[2] = view.planes[0];
  EXPECT_THAT(written, fails_with<UsageError>("overlap each other"));
}

TEST(Noise, FollowsItsSeedAndStaysWithinTheFormat) {
  const Layout layout = layout_of(33, 9, "yuv420p10");
  EXPECT_TRUE(test::identical(noise_image(layout, 1), noise_image(layout, 1)));
  EXPECT_FALSE(test::identical(noise_image(layout, 1), noise_image(layout, 2)));
  EXPECT_THAT(std::ranges::max(test::samples_of(noise_image(layout))),
              testing::AllOf(testing::Gt(1000), testing::Lt(1024)));
}

}  // namespace
}  // namespace gaso
