// What the threads that make training batches share.
#pragma once

#include <optional>

#include "engine/program_cache.hpp"
#include "engine/program_state.hpp"
#include "jobs/shrinking.hpp"
#include "jpeg/kernels.hpp"

namespace gaso::jobs {

using Values = engine::Variants::Values;

using engine::variables_of;

class BatchPrograms {
 public:
  // Every picture is brought to `format` first. A batch has at most `capacity`.
  BatchPrograms(const Pipeline& pipeline, const Format& format, Device device, int capacity);

  const Pipeline& pipeline() const { return pipeline_; }
  const Format& format() const { return images_.input_layout().format; }
  // On the CPU they take one image at a time, which then stays in one core's cache.
  const Program& images() const { return images_; }
  Program masks(const Format& format);
  // The graph that states the chain's moves.
  std::shared_ptr<const graph::Graph> moves();
  const std::optional<jpeg::Kernels>& decoder() const { return decoder_; }
  ThumbnailLoader& thumbnails() const { return thumbnails_; }
  // The picture in that format, on the device that holds it.
  Image converted(const ConstView& picture) const { return conversion_(picture); }

 private:
  graph::Graph graph_of_masks(const Format& format) const;

  Pipeline pipeline_;
  Pipeline conversion_;
  mutable ThumbnailLoader thumbnails_{pipeline_};
  std::optional<jpeg::Kernels> decoder_;
  Program images_;
  Recent<Format, Program> masks_{4};
  Recent<int, std::shared_ptr<const graph::Graph>> moves_{1};
};

}  // namespace gaso::jobs
