#include <bit>

#include "base/files.hpp"
#include "base/naming_file.hpp"
#include "pictures/formats.hpp"
#include "pictures/picture.hpp"
#include "scene/texture_state.hpp"

namespace gaso::scene {
namespace {

using gl::api;

constexpr Format rgba8{Channels::rgba};

void check_is_picture(const ConstView& image) {
  check_view(image, "a texture's image");
  const Layout& layout = image.layout;
  if (image.device != Device::cpu() || layout.frames != 1 || layout.format.is_yuv() ||
      is_measurement(layout.format.type)) {
    fail<UsageError>("a texture takes one gray or RGB image in host memory, not {} on {}",
                     describe(layout), image.device.name());
  }
}

}  // namespace

Texture::Texture(const Graphics& graphics, glm::ivec2 size) {
  graphics.state().check_size(size, "a texture");
  // NOLINTNEXTLINE(modernize-make-shared): an Object cannot be moved into place.
  state_.reset(new State{{graphics, api().GenTextures, api().DeleteTextures}, size});
  api().BindTexture(GL_TEXTURE_2D, native());
  const int levels = std::bit_width(static_cast<unsigned>(std::max(size.x, size.y)));
  api().TexStorage2D(GL_TEXTURE_2D, levels, GL_RGBA8, size.x, size.y);
  gl::check("make a texture");
}

Texture::Texture(const Graphics& graphics, const ConstView& image)
    : Texture(graphics, size_of(image.layout)) {
  write(image);
}

Texture Texture::load(const Graphics& graphics, const std::filesystem::path& file) {
  if (extension_of(file) != ".tga") return {graphics, gaso::load(file)};
  const std::string bytes = read_file(file);
  return naming_file("read", file, [&] { return Texture(graphics, decode_picture(bytes, file)); });
}

Texture::State& Texture::state() const {
  if (!state_) fail<UsageError>("the texture is empty; make it from a size, an image or a file");
  return *state_;
}

glm::ivec2 Texture::size() const { return state_ ? state_->size : glm::ivec2(1); }
unsigned Texture::native() const { return state().object.name(); }
void Texture::mark_changed() { state().has_mipmaps = false; }

void Texture::write(const ConstView& image, glm::ivec2 corner) {
  check_is_picture(image);
  const glm::ivec2 part = size_of(image.layout);
  const glm::ivec2 room = state().size - part;
  if (corner.x < 0 || corner.y < 0 || corner.x > room.x || corner.y > room.y) {
    fail<UsageError>("an image of {}x{} at ({}, {}) is not within a texture of {}x{}", part.x,
                     part.y, corner.x, corner.y, size().x, size().y);
  }
  const std::ptrdiff_t stride = image.planes[0].row_stride;
  if (image.layout.format != rgba8 || stride < std::ptrdiff_t{4} * part.x || stride % 4 != 0) {
    return write(pictures::convert_picture(image, rgba8), corner);
  }
  const Graphics& graphics = state_->object.graphics();
  graphics.make_current();
  api().BindTexture(GL_TEXTURE_2D, native());
  api().PixelStorei(GL_UNPACK_ROW_LENGTH, stride / 4);
  api().TexSubImage2D(GL_TEXTURE_2D, 0, corner.x, corner.y, part.x, part.y, GL_RGBA,
                      GL_UNSIGNED_BYTE, image.planes[0].data);
  api().PixelStorei(GL_UNPACK_ROW_LENGTH, 0);
  gl::check("write to a texture");
  graphics.state().counters.pixels_uploaded += std::int64_t{part.x} * part.y;
  mark_changed();
}

Image Texture::read() const {
  const Graphics& graphics = state().object.graphics();
  Image image(pictures::picture_layout(size().x, size().y, 4, SampleType::u8));
  const Object framebuffer(graphics, api().GenFramebuffers, api().DeleteFramebuffers);
  attach(framebuffer, *this);
  api().ReadPixels(0, 0, size().x, size().y, GL_RGBA, GL_UNSIGNED_BYTE,
                   image.view().planes[0].data);
  gl::check("read a texture");
  graphics.state().counters.pixels_read += std::int64_t{size().x} * size().y;
  return image;
}

void bind_texture(const Graphics& graphics, int unit, const Texture& texture,
                  const SamplerKind& kind) {
  if (texture) texture.state().object.check_belongs(graphics, "a texture");
  api().ActiveTexture(GL_TEXTURE0 + unit);
  api().BindTexture(GL_TEXTURE_2D, texture ? texture.native() : graphics.state().white);
  api().BindSampler(unit, graphics.state().sampler(kind));
  const bool needs_mipmaps = kind.minify != GL_NEAREST && kind.minify != GL_LINEAR;
  if (texture && needs_mipmaps && !std::exchange(texture.state().has_mipmaps, true)) {
    api().GenerateMipmap(GL_TEXTURE_2D);
  }
}

void attach(const Object& framebuffer, const Texture& texture) {
  api().BindFramebuffer(GL_FRAMEBUFFER, framebuffer.name());
  api().FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture.native(),
                             0);
}

}  // namespace gaso::scene
