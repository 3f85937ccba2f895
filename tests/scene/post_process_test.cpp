#include "drawing.hpp"
#include "engine/devices.hpp"
#include "gaso/cuda.hpp"
#include "gl/api.hpp"

namespace gaso::scene {
namespace {

using test::identical;

class PostProcessing : public Drawing, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    const std::string problem = engine::problem_with(options.device.value());
    if (!problem.empty()) GTEST_SKIP() << problem;
    add_box(world, {}, glm::vec3(2), {.color = red}).rotation = glm::quat(glm::vec3(0.4F, 0.6F, 0));
    canvas.draw(world, {});
  }

  PostProcessOptions options{Device::parse(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(, PostProcessing, testing::Values("cpu", "cuda", "gl"),
                         [](const auto& instance) { return instance.param; });

TEST_P(PostProcessing, EqualsTheChainOnThePictureThatIsReadBack) {
  const Pipeline chain = Pipeline::parse("resize(50, 30) | gamma($g)");
  const Image frame = canvas.read();
  const Image expected = chain.compile(frame.layout(), *options.device)(frame, {{"g", 2}});
  for (const bool through_host : {false, true}) {
    options.through_host = through_host;
    PostProcess post(graphics, chain, options);
    const std::int64_t read = graphics.counters().pixels_read;
    const Texture result = post(canvas.texture(), {{"g", 2}});
    EXPECT_EQ(graphics.counters().pixels_read == read, post.shares_memory());
    EXPECT_TRUE(identical(result.read(), expected));
  }
}

TEST_P(PostProcessing, ReplacesColourKeepsDepthAndFollowsTheSize) {
  PostProcess post(graphics, Pipeline::parse("invert | convert(gray8)"), options);
  const Image depth = canvas.read_depth();
  post.apply(canvas);
  EXPECT_EQ(at({0, 0}), Pixel(255));
  EXPECT_TRUE(identical(canvas.read_depth(), depth));
  canvas = Canvas(graphics, {33, 7});
  canvas.clear(Color(1));
  post.apply(canvas);
  EXPECT_EQ(at({32, 6}), pixel_of(black));
}

TEST_P(PostProcessing, TakesItsOwnResult) {
  PostProcess post(graphics, Pipeline::parse("invert"), options);
  EXPECT_TRUE(identical(post(post(canvas.texture())).read(), canvas.read()));
}

TEST(Sharing, CudaWritesATextureAndABuffer) {
  const Graphics graphics;
  if (!PostProcess(graphics, {}).shares_memory())
    GTEST_SKIP() << "no CUDA device draws with OpenGL";
  const cuda::Stream stream(
      cuda::Context::primary(cuda::Device(PostProcess(graphics, {}).device().index)));
  using Texel = std::array<std::uint8_t, 4>;
  const std::vector<Texel> texels{{1, 2, 3, 4}, {5, 6, 7, 8}};
  const Texture texture(graphics, glm::ivec2(1, 2));
  GLuint buffer = 0;
  gl::api().GenBuffers(1, &buffer);
  gl::api().BindBuffer(GL_ARRAY_BUFFER, buffer);
  gl::api().BufferData(GL_ARRAY_BUFFER, 8, texels.data(), GL_DYNAMIC_DRAW);
  {
    const auto from = cuda::GlBuffer(stream.context(), buffer).map<Texel>(stream);
    const auto to = cuda::GlTexture(stream.context(), texture.native()).map<Texel>(stream);
    cuda::copy_async(*from, *to, stream);
  }
  EXPECT_EQ(pixel_at(texture.read(), {0, 1}), Pixel(5, 6, 7, 8));
}

}  // namespace
}  // namespace gaso::scene
