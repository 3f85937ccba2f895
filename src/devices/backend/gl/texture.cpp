#include "backend/gl/texture.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/arithmetic.hpp"

namespace gaso::gl {
namespace {

struct PixelFormat {
  GLenum format;
  GLenum type;
};

// Samples of 1, 2 or 4 bytes.
int rank_of(int bytes) { return std::countr_zero(static_cast<unsigned>(bytes)); }

PixelFormat pixel_format(int components, int bytes) {
  constexpr std::array<GLenum, 4> normalised{GL_RED, GL_RG, GL_RGB, GL_RGBA};
  constexpr std::array<GLenum, 4> integer{GL_RED_INTEGER, GL_RG_INTEGER, GL_RGB_INTEGER,
                                          GL_RGBA_INTEGER};
  constexpr std::array<GLenum, 3> types{GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_UNSIGNED_INT};
  return {(bytes == 1 ? normalised : integer).at(components - 1), types.at(rank_of(bytes))};
}

// Whether the attached texture can be read as it is. Otherwise it comes as four wide components.
bool reads_natively(PixelFormat own) {
  return static_cast<GLenum>(integer_of(GL_IMPLEMENTATION_COLOR_READ_FORMAT)) == own.format &&
         static_cast<GLenum>(integer_of(GL_IMPLEMENTATION_COLOR_READ_TYPE)) == own.type;
}

template <class From, class To>
void narrow_row(const std::byte* from, int components, std::byte* to, int samples, int width) {
  const auto* source = reinterpret_cast<const From*>(from);
  auto* target = reinterpret_cast<To*>(to);
  for (int x = 0; x < width; ++x, source += components) {
    for (int sample = 0; sample < samples; ++sample) *target++ = static_cast<To>(source[sample]);
  }
}

auto narrowing(int from_bytes, int to_bytes) {
  if (from_bytes == 1) return narrow_row<std::uint8_t, std::uint8_t>;
  if (from_bytes == 2) return narrow_row<std::uint16_t, std::uint16_t>;
  return to_bytes == 2 ? narrow_row<std::uint32_t, std::uint16_t>
                       : narrow_row<std::uint32_t, std::uint32_t>;
}

}  // namespace

Texture::Texture(const TextureShape& shape, int largest_side)
    : shape_(shape),
      grid_{ceil_div(shape.size.width, largest_side), ceil_div(shape.size.height, largest_side)},
      tile_size_{ceil_div(shape.size.width, grid_.width),
                 ceil_div(shape.size.height, grid_.height)},
      object_(api().GenTextures, api().DeleteTextures) {
  const std::int64_t layers = std::int64_t{grid_.width} * grid_.height * shape.planes;
  if (const int most = integer_of(GL_MAX_ARRAY_TEXTURE_LAYERS); layers > most) {
    fail("an image of {}x{} takes {} textures, and this OpenGL driver allows {}", shape.size.width,
         shape.size.height, layers, most);
  }
  api().BindTexture(GL_TEXTURE_2D_ARRAY, name());
  api().TexStorage3D(GL_TEXTURE_2D_ARRAY, 1, internal_format(), tile_size_.width, tile_size_.height,
                     static_cast<GLsizei>(layers));
  // A texture of integers reads as zero under any other filter.
  api().TexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  api().TexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  check(fmt::format("make a texture of {}x{}", shape.size.width, shape.size.height));
}

GLenum Texture::internal_format() const {
  constexpr std::array<std::array<GLenum, 4>, 3> formats{{
      {GL_R8, GL_RG8, GL_RGB8, GL_RGBA8},
      {GL_R16UI, GL_RG16UI, GL_RGB16UI, GL_RGBA16UI},
      {GL_R32UI, GL_RG32UI, GL_RGB32UI, GL_RGBA32UI},
  }};
  return formats.at(rank_of(lower::bytes_of(shape_.storage))).at(shape_.components - 1);
}

Rectangle Texture::tile(int index) const {
  const int x = index % grid_.width * tile_size_.width;
  const int y = index / grid_.width * tile_size_.height;
  return {x,
          y,
          {std::min(tile_size_.width, shape_.size.width - x),
           std::min(tile_size_.height, shape_.size.height - y)}};
}

void Texture::upload(int plane, const lower::Plane& from) const {
  const int bytes = lower::bytes_of(shape_.storage);
  const auto [format, type] = pixel_format(shape_.components, bytes);
  const std::ptrdiff_t pixel_bytes = std::ptrdiff_t{bytes} * shape_.components;
  // OpenGL counts a stride in pixels, and only forwards.
  const bool at_once = from.row_stride % pixel_bytes == 0 && from.row_stride <= INT32_MAX &&
                       from.row_stride >= pixel_bytes * shape_.size.width;
  api().BindTexture(GL_TEXTURE_2D_ARRAY, name());
  api().PixelStorei(GL_UNPACK_ALIGNMENT, 1);
  api().PixelStorei(GL_UNPACK_ROW_LENGTH, at_once ? from.row_stride / pixel_bytes : 0);
  for (int index = 0; index < tile_count(); ++index) {
    const auto [x, y, size] = tile(index);
    const int rows = at_once ? size.height : 1;
    for (int row = 0; row < size.height; row += rows) {
      api().TexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, row, layer(plane, index), size.width, rows, 1,
                          format, type, from.row(y + row) + x * pixel_bytes);
    }
  }
}

ReadBack::ReadBack() : framebuffer_(api().GenFramebuffers, api().DeleteFramebuffers) {}

void ReadBack::start(const Texture& from, int plane, const lower::Plane& to, int samples) {
  constexpr std::ptrdiff_t band_bytes = 16 << 20;
  const int components = from.shape().components;
  const int bytes = lower::bytes_of(from.shape().storage);
  api().BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer_.name());
  api().PixelStorei(GL_PACK_ALIGNMENT, 1);
  for (int index = 0; index < from.tile_count(); ++index) {
    api().FramebufferTextureLayer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, from.name(), 0,
                                  from.layer(plane, index));
    const auto [x, y, size] = from.tile(index);
    const bool native = reads_natively(pixel_format(components, bytes));
    Band band{size, to, samples, bytes, native ? components : 4, native || bytes == 1 ? bytes : 4};
    const int rows = static_cast<int>(band_bytes / band.row_bytes());
    for (int top = 0; top < size.height; top += rows) {
      band.size.height = std::min(rows, size.height - top);
      band.to.data = to.row(y + top) + std::ptrdiff_t{x} * samples * bytes;
      start_band(top, band);
    }
  }
  api().Flush();
}

void ReadBack::start_band(int top, const Band& band) {
  Slot& slot = slots_[next_++ % slots_.size()];
  finish(slot);
  api().BindBuffer(GL_PIXEL_PACK_BUFFER, slot.buffer.name());
  if (const std::ptrdiff_t bytes = band.row_bytes() * band.size.height; bytes > slot.capacity) {
    slot.capacity = 0;
    api().BufferData(GL_PIXEL_PACK_BUFFER, bytes, nullptr, GL_STREAM_READ);
    check("make room for a result");
    slot.capacity = bytes;
  }
  const auto [format, type] = pixel_format(band.components, band.component_bytes);
  api().ReadPixels(0, top, band.size.width, band.size.height, format, type, nullptr);
  slot.pending = band;
}

void ReadBack::finish(Slot& slot) {
  if (!slot.pending) return;
  const Band band = *std::exchange(slot.pending, std::nullopt);
  api().BindBuffer(GL_PIXEL_PACK_BUFFER, slot.buffer.name());
  const auto* row = static_cast<const std::byte*>(api().MapBufferRange(
      GL_PIXEL_PACK_BUFFER, 0, band.row_bytes() * band.size.height, GL_MAP_READ_BIT));
  if (row == nullptr) fail("OpenGL could not read a result back: error {:#x}", api().GetError());
  const bool alike = band.components == band.samples && band.component_bytes == band.sample_bytes;
  const auto narrow = narrowing(band.component_bytes, band.sample_bytes);
  for (int y = 0; y < band.size.height; ++y, row += band.row_bytes()) {
    if (alike) {
      std::memcpy(band.to.row(y), row, band.row_bytes());
    } else {
      narrow(row, band.components, band.to.row(y), band.samples, band.size.width);
    }
  }
  if (api().UnmapBuffer(GL_PIXEL_PACK_BUFFER) == GL_FALSE) fail("OpenGL lost a result");
}

void ReadBack::finish() {
  for (std::size_t age = 0; age < slots_.size(); ++age) {
    finish(slots_[(next_ + age) % slots_.size()]);
  }
  next_ = 0;  // Runs with little to read then use few of the buffers.
}

void ReadBack::abandon() {
  for (Slot& slot : slots_) slot.pending.reset();
}

}  // namespace gaso::gl
