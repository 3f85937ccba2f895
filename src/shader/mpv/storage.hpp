// A TEXTURE with STORAGE, which keeps what passes write to it from one frame to the next.
#pragma once

#include "graph/history.hpp"
#include "shader/mpv/data.hpp"

namespace gaso::shader::mpv {

class Storage {
 public:
  // `frames` is the number in each batch. Throws UsageError.
  Storage(graph::Graph& graph, const Source& source, const TextureBlock& block, int frames);

  // As the passes so far have left it.
  Texture texture() const;
  // Each pixel of a pass of that size writes `rgba` to its own place, if `happens` is not 0.
  void store(Size size, ir::Value happens, const ir::Values& rgba);
  // Comes after the last pass.
  void keep() const { history_.keep(stage_); }

 private:
  graph::Graph& graph_;
  TexelFormat format_;
  graph::History history_;
  graph::StageId stage_ = 0;
};

// Whether a column and row are those of the builder's own pixel, in a stage of that size.
bool is_own_pixel(const ir::Values& place, Size size);

}  // namespace gaso::shader::mpv
