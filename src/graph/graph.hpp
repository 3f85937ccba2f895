// A pipeline for one input layout: stages that each say what one of their pixels is.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "image/layout.hpp"
#include "ir/builder.hpp"

namespace gaso::graph {

using StageId = int;
struct External;

// Stages hold stored numbers, not levels: i32 for u8 and u16 samples, f32 for the others.
// A stage inside a filter may hold any i32 or f32 values, in any number of channels.
struct Stage {
  enum class Kind : std::uint8_t { input, constant, computed };

  Kind kind = Kind::computed;
  std::string name;
  Size size;
  std::vector<ir::Channel> channels;  // What a load from this stage gives.

  ir::Function body;  // If computed. It has a result for each channel, and loads earlier stages.
  std::shared_ptr<const Image> image;  // If constant.
  int first_channel = 0;               // Of the input or of `image`.
  bool ends_filter = false;            // Unfused, exactly these stages are written to memory.
  bool holds_halves = false;           // Every value is an f16.

  // If set, this computes the stage from `external_input`, and there is no body.
  std::shared_ptr<const External> external;
  StageId external_input = 0;
  std::optional<Format> stored_as;  // It must be written to memory in this format.
};

// An image between two filters. Its channels are in the format's order, in one stage; or, for
// YUV, in one stage of Y and one of U and V.
struct Picture {
  Layout layout;
  std::vector<StageId> stages;

  StageId stage() const { return stages.front(); }
};

class Graph {
 public:
  // Checks the layout, and guesses the tags that it lacks.
  explicit Graph(const Layout& input);

  const Picture& input() const { return input_; }
  const Picture& output() const { return output_; }
  const Stage& operator[](StageId id) const { return stages_[id]; }
  StageId size() const { return static_cast<StageId>(stages_.size()); }

  // The first stage that only CUDA can compute, or null.
  const Stage* external_stage() const;

  // A host image of one frame, which every frame of the batch sees.
  Picture add_constant(std::shared_ptr<const Image> image);
  // Optimises `body` and adds it. References to stages do not survive this.
  StageId add_stage(std::string name, Size size, ir::Function body);
  Picture add_external(std::shared_ptr<const External> external, const Picture& input,
                       const Layout& output);
  // Checks that the stages of a filter's result fit its layout.
  void end_filter(const Picture& result);
  void set_output(Picture output);

 private:
  Picture add_source(const Layout& layout, const std::shared_ptr<const Image>& image);
  StageId add_copy(StageId from);
  bool can_be_stored_as(StageId id, const Format& format) const;

  std::vector<Stage> stages_;
  Picture input_;
  Picture output_;
};

// Writes one stage.
class StageBuilder : public ir::Builder {
 public:
  StageBuilder(Graph& graph, std::string name, Size size);

  // The planner can fuse and widen reads whose column depends only on x and whose row only on y,
  // as `(a·p + b) / d` or as `table[p]` of a table that never decreases, plus constants or a
  // counted loop's iteration. Other coordinates work too, but more slowly.
  ir::Value load(StageId from, int channel, ir::Value x, ir::Value y, ir::Border border);
  ir::Values pixel(StageId from, ir::Value x, ir::Value y, ir::Border border);
  // The pixel at this stage's own coordinates.
  ir::Values pixel(StageId from);

  // Adds the stage to the graph.
  StageId finish(std::span<const ir::Value> channels);

 private:
  Graph& graph_;
  std::string name_;
  Size size_;
};

// A stage whose pixels each depend on the same pixel of `from` alone.
StageId map_pixels(Graph& graph, std::string name, StageId from,
                   const std::function<ir::Values(const ir::Values&)>& function);

std::string print(const Graph& graph);

}  // namespace gaso::graph
