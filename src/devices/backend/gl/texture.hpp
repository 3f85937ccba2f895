// Images on the GPU, and the ways there and back.
#pragma once

#include <array>
#include <optional>

#include "backend/gl/context.hpp"
#include "backend/gl/plan.hpp"
#include "lower/backend.hpp"

namespace gaso::gl {

struct Rectangle {
  int x = 0;
  int y = 0;
  Size size;
};

class Texture {
 public:
  // Its tiles are as even as they can be, with sides of at most `largest_side`.
  Texture(const TextureShape& shape, int largest_side);

  GLuint name() const { return object_.name(); }
  const TextureShape& shape() const { return shape_; }
  GLenum internal_format() const;

  Size tile_size() const { return tile_size_; }
  Size grid() const { return grid_; }
  int tile_count() const { return grid_.width * grid_.height; }
  // The pixels of the image that a tile holds.
  Rectangle tile(int index) const;
  int layer(int plane, int tile) const { return plane * tile_count() + tile; }

  // The pixels of `from` have as many samples as the texture has components.
  void upload(int plane, const lower::Plane& from) const;

 private:
  TextureShape shape_;
  Size grid_;
  Size tile_size_;
  Object object_;
};

// Copies textures to host memory through a ring of buffers, so that the GPU need not wait.
class ReadBack {
 public:
  ReadBack();

  // The pixels of `to` have the first `samples` components. They are there after `finish`.
  void start(const Texture& from, int plane, const lower::Plane& to, int samples);
  void finish();
  // Forgets what is under way, without writing it.
  void abandon();

 private:
  // Some rows of a tile.
  struct Band {
    Size size;
    lower::Plane to;
    int samples = 0;
    int sample_bytes = 0;
    int components = 0;  // As the driver delivers them.
    int component_bytes = 0;

    std::ptrdiff_t row_bytes() const {
      return std::ptrdiff_t{size.width} * components * component_bytes;
    }
  };
  struct Slot {
    Object buffer{api().GenBuffers, api().DeleteBuffers};
    std::ptrdiff_t capacity = 0;
    std::optional<Band> pending;
  };

  void start_band(int top, const Band& band);
  static void finish(Slot& slot);

  Object framebuffer_;
  std::array<Slot, 4> slots_;
  std::size_t next_ = 0;
};

}  // namespace gaso::gl
