// A pipeline for one input layout: stages that each say what one of their pixels is.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/number.hpp"
#include "graph/trail.hpp"
#include "graph/window_part.hpp"
#include "image/layout.hpp"
#include "ir/builder.hpp"
#include "opt/passes.hpp"
#include "tasks/task.hpp"

namespace gaso::graph {

using StageId = int;
struct External;

// Stages hold stored numbers, not levels: i32 for u8 and u16 samples, f32 for the others.
// A stage inside a filter may hold any i32 or f32 values, in any number of channels.
struct Stage {
  struct PerPixel {};  // `body` says what a pixel is.
  struct Input {
    int port = 0;  // Its place in Graph::inputs().
    int first_channel = 0;
  };
  struct Constant {
    std::shared_ptr<const Image> image;
    int first_channel = 0;
  };
  // A task of the whole image, or a user's CUDA kernel. What it reads is in memory, as it is
  // itself.
  struct Opaque {
    std::vector<StageId> inputs;
    std::variant<std::shared_ptr<const tasks::Task>, std::shared_ptr<const External>> work;
    // If the task follows sizes that vary, this makes it for one frame's.
    std::function<tasks::Task(Slots)> remake;
  };

  // One of several stages that lie in memory alike. Nothing is copied, and a frame's other options
  // are not computed.
  struct Choice {
    Number which;
    std::vector<StageId> options;
  };

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&kind);
  }
  bool is_computed() const {
    return as<Input>() == nullptr && as<Constant>() == nullptr && as<Choice>() == nullptr;
  }
  // Of an opaque stage or a choice.
  std::span<const StageId> inputs() const;
  // Those, or the stages that any of its bodies loads.
  std::vector<StageId> sources() const;
  // These are null unless the stage is opaque.
  std::shared_ptr<const tasks::Task> task() const;
  std::shared_ptr<const External> external() const;

  std::variant<PerPixel, Input, Constant, Opaque, Choice> kind;
  std::string name;
  Extent extent;
  Size size;                          // That extent in the example.
  std::vector<ir::Channel> channels;  // What a load from this stage gives.

  ir::Function body;  // It has a result for each channel, and loads earlier stages.
  // If it has results, they are the body's in a form that suits a GPU: bit for bit, unless the
  // graph allowed estimates.
  ir::Function gpu_body;
  bool sums_bytes = false;  // That body does so in integers; see Target::has_dot_pairs.
  // If `body` only fetches what a network has made, this is how the shader itself computes it.
  std::optional<ir::Function> shader_body;
  bool ends_filter = false;   // Unfused, exactly these stages are written to memory.
  bool holds_halves = false;  // Every value is an f16.
  std::optional<WindowPart> window_part;
  std::optional<opt::Levels> levels_of;  // If it is those of integer samples, for a shader.

  Trail trail;                      // Of a filter's result, if the graph follows masks.
  std::optional<Format> stored_as;  // It must be written to memory in this format.
};

// An image between two filters. Its channels are in the format's order, in one stage; or, for
// YUV, in one stage of Y and one of U and V. The layout has the size that it has in the example.
struct Picture {
  Layout layout;
  std::vector<StageId> stages;

  StageId stage() const { return stages.front(); }
};

// An image that each call gives or takes.
struct Port {
  std::string name;  // Its `$name`; empty for the pipeline's own input and output.
  Picture picture;
};

// What a graph does with the input's size and the numbers that follow from it, such as the width
// that a flip counts from or the taps of a resize. The pixels are the same either way.
enum class Sizes : std::uint8_t {
  specialised,  // It is for one size, and has those compiled in that make it faster.
  general,      // Each call gives the size, and formulas work out the rest.
};

// A graph is built for one call, its example, and serves every other that passes its guards.
struct Example {
  Sizes sizes = Sizes::specialised;
  std::map<std::string, std::vector<double>> values;  // Of `$name`s.
  double made_up_share = 1;  // Of its typical value, for a `$name` that is not among those.
  // If set, the input is the mask of a picture of this format, and the graph only moves it.
  std::optional<Format> masks;
  bool compiles_quickly = false;  // Then a guard is worth while even if it only gains speed.
};

class Graph {
 public:
  // Checks the layout, and guesses the tags that it lacks.
  explicit Graph(const Layout& input, Example example = {});

  bool is_general() const { return example_.sizes == Sizes::general; }
  bool compiles_quickly() const { return example_.compiles_quickly; }
  const Picture& input() const { return inputs_.front().picture; }
  const Picture& output() const { return outputs_.front().picture; }
  // Those two come first.
  std::span<const Port> inputs() const { return inputs_; }
  std::span<const Port> outputs() const { return outputs_; }
  // Null unless the stage is a part of an output.
  const Port* output_with(StageId id) const;
  std::span<const Formula> formulas() const { return formulas_; }
  const Stage& operator[](StageId id) const { return stages_[id]; }
  StageId size() const { return static_cast<StageId>(stages_.size()); }

  // The layout of the image that an input or a constant is a part of, and its first channel there.
  std::pair<Layout, int> source_of(StageId id) const;
  // The first stage that only CUDA can compute, or null.
  const Stage* external_stage() const;

  const Extent& extent_of(const Picture& picture) const { return stages_[picture.stage()].extent; }
  // Whether a guard holds some stage to its size in the example, and whether a `$name` sets that.
  // Other sizes then have graphs of their own, whose code should be the same.
  bool is_pinned() const { return is_pinned_; }
  bool pins_names() const { return pins_names_; }
  // The slots that the example has.
  std::span<const double> example_slots() const { return slots_; }

  // It has one frame, which every frame of the batch sees, or as many as the batch.
  Picture add_input(std::string name, const Layout& layout);
  // Returns the results. If every operand is a constant, it is computed now and so are they.
  std::vector<Number> add_formula(std::vector<Number> operands, int results,
                                  Formula::Compute compute);
  // A number that sizes depend on: `function` of the operands' values, in the example too.
  template <class Function, class... Operands>
  Number derive(Function function, const Operands&... operands) {
    return add_derived({operands...}, 1, [function](auto given, auto found) {
      std::size_t next = 0;
      found[0] = std::apply(function, std::array{(void(sizeof(Operands)), given[next++])...});
    })[0];
  }
  // Likewise for several results.
  std::vector<Number> add_derived(std::vector<Number> operands, int results,
                                  Formula::Compute compute);
  // Returns the number in the example, and adds a guard that it is the same in each call.
  int fix(const Number& number);
  // For a choice between different code.
  template <class Function, class... Operands>
  int decide(const Function& function, const Operands&... operands) {
    return fix(derive(function, operands...));
  }
  // If `number` is a `$name` that the example does not give, it is taken to be about `typical`.
  Number with_example(Number number, double typical) const;
  // Has the graph serve only calls in which the stage is as large as in the example.
  void pin(StageId id);
  // Comes after a filter whose stages start at `first`. If it has worked with the example's sizes,
  // this pins all that it was given.
  void settle_sizes(StageId first, const Picture& input);
  // If those stages show that they treat each pixel by itself, they take the input's extent.
  void adopt_extent(StageId first, const Picture& input);
  // Lets a filter take these results of one formula as a `$name`, which it returns. One number
  // stands for every component.
  std::string define(std::span<const Number> results);
  const std::map<std::string, std::pair<int, int>>& definitions() const { return definitions_; }
  // Numbers all that draws, in the order of the chain.
  int take_place() { return places_++; }

  // States where a geometric filter's result comes from; see Move.
  void record_move(StageId from, StageId to, const WayBack& way,
                   std::optional<ir::Border> border = {});
  // Comes after a filter whose stages start at `first`. `mover` is its name if it moves pixels.
  void pass_trail_on(StageId first, const Picture& input, const Picture& result,
                     std::string_view mover);
  // In a graph of masks, the picture that the filters are given. Nothing of it is computed.
  Picture add_stand_in();
  // The moves that such a graph makes.
  std::vector<Move> moves;

  // Of pictures in one format, the one that `which` counts to in each frame.
  Picture add_choice(const Number& which, std::span<const Picture> options);
  // Comes after that, for options that were each made from `input` by whole filters.
  void join_trails(const Number& which, const Picture& input, std::span<const Picture> options,
                   const Picture& choice);
  // A host image of one frame, which every frame of the batch sees.
  Picture add_constant(std::shared_ptr<const Image> image);
  // Optimises `body` and adds it. References to stages do not survive this.
  StageId add_stage(std::string name, const Extent& extent, ir::Function body);
  // Likewise, and a part of its work may become a stage before it.
  StageId add_shader_stage(std::string name, Size size, ir::Function body);
  // While this holds, a new stage may have estimates, and differ between devices in its last bits.
  bool allows_estimates() const { return allows_estimates_; }
  void allow_estimates(bool allowed) { allows_estimates_ = allowed; }
  void set_gpu_body(StageId id, ir::Function body, bool sums_bytes = false);
  // Gives a stage a body that loads the same values from a network. That may be a later stage,
  // until `sort_stages`.
  void read_from_network(StageId id, ir::Function body);
  // Puts each stage from `first` on after those that it reads. Returns every stage's new number.
  std::vector<StageId> sort_stages(StageId first);
  // The levels of a stage of integer samples. Later stages may read the samples in their place.
  StageId add_levels(StageId samples, SampleType type);
  void set_window_part(StageId id, WindowPart part) { stages_[id].window_part = part; }
  Picture add_external(const std::shared_ptr<const External>& external, const Picture& input,
                       const Layout& output);
  // Each source is one stage. A Curve's histograms each count an image of the size `counted`, and a
  // Median's result has that size.
  Picture add_task(std::string name, const tasks::Operation& operation,
                   const std::vector<Picture>& sources, const Extent& counted = {});
  // Checks that the stages of a filter's result fit its layout.
  void end_filter(const Picture& result);
  void add_output(std::string name, Picture picture);
  // This comes last.
  void set_output(Picture output);

 private:
  opt::Geometry geometry_for(Size size) const;
  Picture add_source(const Layout& layout, const std::shared_ptr<const Image>& image);
  std::vector<Number> add_slots(std::vector<Number> operands, int results,
                                Formula::Compute compute);
  StageId add_copy(StageId from);
  // The stage or a copy of it, bound to be written to memory in that format.
  StageId stored_in(StageId id, const Format& format);
  // A stage without a body.
  Stage& add_opaque(std::string name, Stage::Opaque opaque, const Layout& layout,
                    const Extent& extent);
  bool can_be_stored_as(StageId id, const Format& format) const;

  std::deque<Stage> stages_;  // Filters hold references to stages while they add more.
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<Formula> formulas_;
  std::vector<double> slots_;
  std::map<std::string, std::pair<int, int>> definitions_;  // Each one's first slot, and count.
  int places_ = 0;
  Example example_;
  bool is_pinned_ = false;
  bool pins_names_ = false;
  bool allows_estimates_ = false;
};

// A known number that is kept out of the code. Each stage and axis has a uniform of its own, or
// numbers that happen to be equal would change the code.
ir::Uniform stage_argument(StageId stage, int axis, ir::Type type, std::uint32_t bits);

// Writes one stage.
class StageBuilder : public ir::Builder {
 public:
  StageBuilder(Graph& graph, std::string name, Extent extent);

  // The planner can fuse and widen reads whose column depends only on x and whose row only on y,
  // as `(a·p + b) / d` or as `table[p]` of a table that never decreases, plus constants or a
  // counted loop's iteration. Other coordinates work too, but more slowly.
  ir::Value load(StageId from, int channel, ir::Value x, ir::Value y, ir::Border border);
  ir::Values pixel(StageId from, ir::Value x, ir::Value y, ir::Border border);
  // The pixel at this stage's own coordinates.
  ir::Values pixel(StageId from);

  Graph& graph() const { return graph_; }
  // A number that is kept out of the code, even if it is known now. `bounds` hold at every size.
  ir::Value argument(ir::Type type, const Number& number, ir::Interval bounds, int axis = 0);
  // A column (axis 0) or row (axis 1). A column that is the same for all calls is compiled in,
  // since that tells which loads are aligned.
  ir::Value place(int axis, const Number& number);
  // The width (axis 0) or height (axis 1) of another stage.
  ir::Value extent_of(StageId id, int axis) {
    return length_of(*this, axis, graph_[id].extent[axis]);
  }

  // Adds the stage to the graph.
  StageId finish(std::span<const ir::Value> channels);
  // Makes this the Stage::gpu_body of a stage that is there already.
  void finish_for_gpu(StageId id, std::span<const ir::Value> channels, bool sums_bytes = false) {
    graph_.set_gpu_body(id, Builder::finish(channels), sums_bytes);
  }

 private:
  Graph& graph_;
  std::string name_;
  Extent extent_;
};

// A stage whose pixels each depend on the same pixel of `from` alone.
StageId map_pixels(Graph& graph, std::string name, StageId from,
                   const std::function<ir::Values(const ir::Values&)>& function);

// `port` is the name of an output.
[[noreturn]] void reject_varying_result(const std::string& port);

std::string print(const Graph& graph);

}  // namespace gaso::graph
