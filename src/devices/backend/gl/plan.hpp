// A graph as passes over textures. A shader computes one pixel, and keeps no tiles of stages.
#pragma once

#include <map>

#include "backend/gl/features.hpp"
#include "lower/plan.hpp"

namespace gaso::gl {

lower::Target target();

// Each kernel is a task for the host, or has one phase with only a `pixel` routine. The plan's
// temporaries are those that tasks use, for one frame; the others are only ever textures.
lower::Plan make_plan(const graph::Graph& graph, bool fuse);

// An image as an array of textures: a layer for each tile of each plane.
struct TextureShape {
  Size size;
  lower::Storage storage = lower::Storage::u8;
  int components = 1;
  int planes = 1;

  std::int64_t bytes() const;
  bool operator==(const TextureShape&) const = default;
};

TextureShape source_shape(const lower::Buffer& buffer);
// With as many components as a shader can write.
TextureShape target_shape(const lower::Buffer& buffer, const Features& features);

// Stages that shaders write share a texture once no later one reads them.
struct TexturePlan {
  TexturePlan(const lower::Plan& plan, const Features& features);
  std::int64_t bytes() const;

  std::vector<TextureShape> shapes;
  std::map<graph::StageId, std::size_t> index_of;
};

}  // namespace gaso::gl
