#include <algorithm>
#include <glm/common.hpp>

#include "base/error.hpp"
#include "scene/canvas_state.hpp"
#include "scene/texture_state.hpp"

namespace gaso::scene {
namespace {

using gl::api;

constexpr const char* whole_target = R"(
void main() { gl_Position = vec4(4 * (gl_VertexID & 1) - 1, 2 * (gl_VertexID & 2) - 1, 0, 1); })";

constexpr ShaderText unpremultiply{whole_target, R"(
uniform sampler2D image;
out vec4 result;
void main() {
  vec4 c = texelFetch(image, ivec2(gl_FragCoord.xy), 0);
  result = c.a > 0.0 ? vec4(c.rgb / c.a, c.a) : vec4(0);
})"};

// OpenGL ES cannot read depth, so its bytes go by way of a colour.
constexpr ShaderText depth_as_bytes{whole_target, R"(
uniform sampler2D image;
out vec4 result;
void main() {
  uint bits = floatBitsToUint(texelFetch(image, ivec2(gl_FragCoord.xy), 0).r);
  result = vec4((uvec4(bits) >> uvec4(0, 8, 16, 24)) & 255u) / 255.0;
})"};

// Writes all of `to` from the texture that is bound to the first unit.
void convert(Canvas::State& canvas, const ShaderText& how, Texture& to) {
  const Object framebuffer(canvas.graphics, api().GenFramebuffers, api().DeleteFramebuffers);
  canvas.begin({});
  attach(framebuffer, to);
  canvas.graphics.state().use(how);
  api().BindVertexArray(0);
  api().DrawArrays(GL_TRIANGLES, 0, 3);
  gl::check("finish a frame");
  to.mark_changed();
}

void resolve_into(Canvas::State& canvas, const Object& framebuffer, GLbitfield what) {
  canvas.begin({});
  api().BindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer.name());
  const glm::ivec2 size = canvas.size;
  api().BlitFramebuffer(0, 0, size.x, size.y, 0, 0, size.x, size.y, what, GL_NEAREST);
}

}  // namespace

Canvas::State::State(const Graphics& owner, glm::ivec2 extent, int wanted_samples)
    : graphics(owner),
      size(extent),
      resolved(owner, extent),
      color(owner, api().GenRenderbuffers, api().DeleteRenderbuffers),
      depth(owner, api().GenRenderbuffers, api().DeleteRenderbuffers),
      target(owner, api().GenFramebuffers, api().DeleteFramebuffers),
      resolve_target(owner, api().GenFramebuffers, api().DeleteFramebuffers),
      sprite_array(owner, api().GenVertexArrays, api().DeleteVertexArrays),
      sprite_buffer(owner, api().GenBuffers, api().DeleteBuffers) {
  attach(resolve_target, resolved);
  api().BindFramebuffer(GL_FRAMEBUFFER, target.name());
  const int asked =
      wanted_samples == 1 ? 0 : std::min(wanted_samples, gl::integer_of(GL_MAX_SAMPLES));
  const auto add = [&](const Object& buffer, GLenum format, GLenum attachment) {
    api().BindRenderbuffer(GL_RENDERBUFFER, buffer.name());
    api().RenderbufferStorageMultisample(GL_RENDERBUFFER, asked, format, size.x, size.y);
    api().FramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer.name());
  };
  add(color, GL_RGBA8, GL_COLOR_ATTACHMENT0);
  add(depth, GL_DEPTH_COMPONENT32F, GL_DEPTH_ATTACHMENT);
  gl::check("make a canvas");
  if (api().CheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
    fail("OpenGL could not make a canvas of {}x{} with {} samples; ask for less", size.x, size.y,
         wanted_samples);
  }
  samples = std::max(1, gl::integer_of(GL_SAMPLES));
}

Rect Canvas::State::begin(std::optional<Rect> viewport) {
  is_presented = false;
  const Rect area = viewport.value_or(Rect{0, 0, size.x, size.y});
  if (area.width < 0 || area.height < 0) {
    fail<UsageError>("a viewport cannot be {}x{}", area.width, area.height);
  }
  graphics.make_current();
  api().BindFramebuffer(GL_FRAMEBUFFER, target.name());
  api().Viewport(area.x, area.y, area.width, area.height);
  api().Scissor(area.x, area.y, area.width, area.height);
  api().Enable(GL_SCISSOR_TEST);
  api().DepthMask(GL_TRUE);
  for (const GLenum test : {GL_BLEND, GL_DEPTH_TEST, GL_CULL_FACE}) api().Disable(test);
  return area;
}

void Canvas::State::resolve() { resolve_into(*this, resolve_target, GL_COLOR_BUFFER_BIT); }

void Canvas::State::present() {
  resolve();
  api().BindFramebuffer(GL_READ_FRAMEBUFFER, resolve_target.name());
  api().BindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
  api().BlitFramebuffer(0, 0, size.x, size.y, 0, size.y, size.x, 0, GL_COLOR_BUFFER_BIT,
                        GL_NEAREST);
  gl::check("show a frame");
  is_presented = true;
}

Canvas::Canvas(const Graphics& graphics, glm::ivec2 size, int samples) {
  graphics.state().check_size(size, "a canvas");
  if (samples < 1)
    fail<UsageError>("a canvas needs at least 1 sample for each pixel, not {}", samples);
  state_ = std::make_unique<State>(graphics, size, samples);
  clear(Color(0));
}

Canvas::Canvas(Canvas&& other) noexcept = default;
Canvas& Canvas::operator=(Canvas&& other) noexcept = default;
Canvas::~Canvas() = default;

const Graphics& Canvas::graphics() const { return state_->graphics; }
glm::ivec2 Canvas::size() const { return state_->size; }
int Canvas::samples() const { return state_->samples; }

void Canvas::clear(Color color, std::optional<Rect> viewport) {
  state_->begin(viewport);
  const Color c = glm::clamp(color, 0.0F, 1.0F);
  state_->is_opaque = c.a == 1 && (state_->is_opaque || viewport.value_or(area()) == area());
  api().ClearColor(c.r * c.a, c.g * c.a, c.b * c.a, c.a);
  api().Clear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
}

Texture Canvas::texture() {
  if (!state_->straight) state_->straight = Texture(graphics(), size());
  if (state_->is_opaque) {
    const Object framebuffer(graphics(), api().GenFramebuffers, api().DeleteFramebuffers);
    attach(framebuffer, state_->straight);
    resolve_into(*state_, framebuffer, GL_COLOR_BUFFER_BIT);
    gl::check("finish a frame");
    state_->straight.mark_changed();
  } else {
    state_->resolve();
    bind_texture(graphics(), 0, state_->resolved, {});
    convert(*state_, unpremultiply, state_->straight);
  }
  return state_->straight;
}

Image Canvas::read_depth() {
  Texture bytes(graphics(), size());
  const Object depth(graphics(), api().GenTextures, api().DeleteTextures);
  const Object framebuffer(graphics(), api().GenFramebuffers, api().DeleteFramebuffers);
  bind_texture(graphics(), 0, {}, {});
  api().BindTexture(GL_TEXTURE_2D, depth.name());
  api().TexStorage2D(GL_TEXTURE_2D, 1, GL_DEPTH_COMPONENT32F, size().x, size().y);
  api().BindFramebuffer(GL_FRAMEBUFFER, framebuffer.name());
  api().FramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, depth.name(), 0);
  resolve_into(*state_, framebuffer, GL_DEPTH_BUFFER_BIT);
  convert(*state_, depth_as_bytes, bytes);

  const auto image = std::make_shared<Image>(bytes.read());
  View floats = image->view();
  floats.layout = {size().x, size().y, {Channels::gray, SampleType::f32}};
  return {floats, image};
}

}  // namespace gaso::scene
