// A TEXTURE with STORAGE, or one variable of such a BUFFER. It keeps what passes write to it from
// one frame to the next.
#pragma once

#include "graph/history.hpp"
#include "shader/compute/resources.hpp"
#include "shader/mpv/data.hpp"

namespace gaso::shader::mpv {

class Storage {
 public:
  // `frames` is the number in each batch. Throws UsageError.
  Storage(graph::Graph& graph, const Source& source, const TextureBlock& block, int frames);
  Storage(graph::Graph& graph, const Numbers& variable, int frames);

  // As the passes so far have left it.
  Resource& resource() { return resource_; }
  // Comes after the last pass.
  void keep();

 private:
  Storage(graph::Graph& graph, Resource initial, SampleType level_type, int frames);

  graph::Graph& graph_;
  Resource resource_;
  bool holds_words_;
  graph::History history_;
};

}  // namespace gaso::shader::mpv
