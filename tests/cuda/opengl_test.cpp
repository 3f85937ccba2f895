// Sharing with OpenGL, on the fake driver. tests/scene does it on a GPU.
#include "common.hpp"
#include "fake_driver.hpp"

namespace gaso::cuda {
namespace {

using GlTexel = std::array<std::uint8_t, 4>;

class Sharing : public testing::Test {
 protected:
  FakeDriver fake;
  Context context = Context::primary(fake.device());
  Stream stream{context};
};

TEST_F(Sharing, ATextureIsAnArrayWhileItIsMapped) {
  const GlTexture texture(context, 7);
  const std::vector<GlTexel> written{{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 8, 7, 6}, {5, 4, 3, 2}};
  {
    const auto mapped = texture.map<GlTexel>(stream);
    copy(written, *mapped, stream);
  }
  EXPECT_EQ(fake.alive("mapped"), 0);

  const auto mapped = texture.map<GlTexel>(stream);
  std::vector<GlTexel> read(4);
  copy(*mapped, read, stream);
  EXPECT_EQ(read, written);
  EXPECT_EQ(fake.alive("mapped"), 1);
}

TEST_F(Sharing, AMappingKeepsItsObjectAndStream) {
  std::optional mapped = GlBuffer(context, 7).map<float>(Stream(context));
  EXPECT_EQ((*mapped)->size(), 4U);
  EXPECT_EQ(fake.alive("stream"), 2);
  mapped.reset();
  EXPECT_EQ(fake.alive("stream") + fake.alive("shared") + fake.alive("mapped"), 1);
}

TEST_F(Sharing, TellsTheDriverHowItWillBeUsed) {
  const GlTexture texture(context, 7, Access::write, true);
  EXPECT_EQ(fake.share_flags, 2U | 4U);
  const GlBuffer buffer(context, 7, Access::read);
  EXPECT_EQ(fake.share_flags, 1U);
}

TEST_F(Sharing, MistakesAreRefusedAndLeaveNothingMapped) {
  const GlBuffer buffer(context, 7);
  EXPECT_TRUE(refuses("no whole number", [&] { buffer.map<std::array<char, 3>>(stream); }));
  EXPECT_THROW(GlTexture(context, 7).map<float>(stream), UsageError);
  EXPECT_EQ(fake.alive("mapped"), 0);
  const auto mapped = buffer.map<int>(stream);
  EXPECT_TRUE(refuses("already mapped", [&] { buffer.map<int>(stream); }));
}

TEST_F(Sharing, NeedsOpenGlOnTheSameDevice) {
  EXPECT_TRUE(draws_opengl(fake.device()));
  fake.opengl_device = 1;
  EXPECT_FALSE(draws_opengl(fake.device()));
  EXPECT_TRUE(refuses<Error>("no OpenGL context on cuda:0", [&] { GlTexture(context, 7); }));
  fake.opengl_device = 0;
  fake.fail_symbol = "cuGLGetDevices_v2";
  EXPECT_FALSE(draws_opengl(fake.device()));
}

}  // namespace
}  // namespace gaso::cuda
