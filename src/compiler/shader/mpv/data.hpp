// What the bytes of TEXTURE and BUFFER blocks mean. These functions throw UsageError.
#pragma once

#include "shader/mpv/file.hpp"

namespace gaso::shader::mpv {

struct TexelFormat {
  int channels = 0;
  int bytes = 0;  // Of each channel in the file.
  SampleType held_as = SampleType::f32;
  int steps = 0;  // Up to level 1, if levels are held as integers.
  bool is_signed = false;
  bool is_integer = false;  // The shader sees integers, and not levels.

  ir::Type value_type() const { return is_integer ? ir::Type::i32 : ir::Type::f32; }
  // What comes before `sampler` or `image` in GLSL.
  std::string_view prefix() const { return !is_integer ? "" : is_signed ? "i" : "u"; }
};

TexelFormat format_of(const Source& source, const TextureBlock& block);
// With its slices one below another.
Size flat_size_of(const Source& source, const TextureBlock& block);
// Adds the texture to the graph, as a constant.
Texture texture_from(graph::Graph& graph, const Source& source, const TextureBlock& block);

// The words at the builder's pixel, from a stage in `word_format` that has them side by side.
ir::Values words_at(graph::StageBuilder& stage, graph::StageId from, int channels);

struct Numbers {
  ir::Type type = ir::Type::f32;
  std::vector<std::uint32_t> bits;
};

// For each member, with matrices column after column.
std::vector<Numbers> numbers_from(const Source& source, const BufferBlock& block);

}  // namespace gaso::shader::mpv
