// What the bytes of TEXTURE and BUFFER blocks mean. These functions throw UsageError.
#pragma once

#include "shader/mpv/file.hpp"

namespace gaso::shader::mpv {

struct TexelFormat {
  int channels = 0;
  int bytes = 0;  // Of each channel in the file.
  SampleType held_as = SampleType::f32;
  int steps = 0;  // Up to level 1, if the channels are integers.
  bool is_signed = false;
};

TexelFormat format_of(const Source& source, const TextureBlock& block);
// Adds the texture to the graph, as a constant.
Texture texture_from(graph::Graph& graph, const Source& source, const TextureBlock& block);

struct Numbers {
  ir::Type type = ir::Type::f32;
  std::vector<std::uint32_t> bits;
};

// For each member, with matrices column after column.
std::vector<Numbers> numbers_from(const Source& source, const BufferBlock& block);

}  // namespace gaso::shader::mpv
