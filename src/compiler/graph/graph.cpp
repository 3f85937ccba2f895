#include "graph/graph.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "graph/external.hpp"
#include "graph/levels.hpp"
#include "graph/texture_unit.hpp"
#include "ir/bounds.hpp"
#include "ir/ops.hpp"
#include "opt/passes.hpp"

namespace gaso::graph {
namespace {

ir::Channel sample_channel(StageId stage, int index, SampleType type) {
  if (is_float(type)) return {stage, index, ir::Type::f32, {}};
  return {stage, index, ir::Type::i32, {0, static_cast<double>(full_scale(type))}};
}

// How many channels each stage of a picture has.
std::vector<int> channel_groups(const Format& format) {
  return format.is_yuv() ? std::vector{1, 2} : std::vector{format.channel_count()};
}

// Whether the body only chooses among samples that are halves.
bool picks_halves(const Graph& graph, const ir::Function& body) {
  return std::ranges::all_of(body.nodes,
                             [&](const ir::Node& node) {
                               if (node.op == ir::Op::load)
                                 return graph[node.immediate].holds_halves;
                               const bool chooses =
                                   node.op == ir::Op::min || node.op == ir::Op::max ||
                                   node.op == ir::Op::select || ir::is_loop_part(node.op);
                               return node.type != ir::Type::f32 || chooses;
                             }) &&
         std::ranges::all_of(body.results,
                             [&](ir::Id id) { return body[id].type == ir::Type::f32; });
}

template <class Work>
std::shared_ptr<const Work> work_of(const Stage& stage) {
  const auto* opaque = stage.as<Stage::Opaque>();
  const auto* work =
      opaque != nullptr ? std::get_if<std::shared_ptr<const Work>>(&opaque->work) : nullptr;
  return work != nullptr ? *work : nullptr;
}

}  // namespace

std::span<const StageId> Stage::inputs() const {
  if (const auto* choice = as<Choice>()) return choice->options;
  return as<Opaque>() != nullptr ? as<Opaque>()->inputs : std::span<const StageId>();
}

std::vector<StageId> Stage::sources() const {
  std::set<StageId> found(inputs().begin(), inputs().end());
  for (const ir::Function* code : {&body, shader_body ? &*shader_body : &gpu_body}) {
    for (const ir::Node& node : code->nodes) {
      if (node.op == ir::Op::load) found.insert(node.immediate);
    }
  }
  return {found.begin(), found.end()};
}

std::shared_ptr<const tasks::Task> Stage::task() const { return work_of<tasks::Task>(*this); }
std::shared_ptr<const External> Stage::external() const { return work_of<External>(*this); }

Graph::Graph(const Layout& input, Example example)
    : slots_{1.0 * input.width, 1.0 * input.height, 0}, example_(std::move(example)) {
  check_layout(input, "the input");
  inputs_.push_back({"", add_source(with_guessed_tags(input), nullptr)});
  outputs_ = inputs_;
  if (!is_general()) return;
  stages_[0].extent = {{.value = slots_[0], .slot = width_slot},
                       {.value = slots_[1], .slot = height_slot}};
  // Which samples of chroma there are, and where, depends on the size in many small ways.
  if (input.format.is_yuv()) pin(0);
}

Picture Graph::add_input(std::string name, const Layout& layout) {
  check_layout(layout, "$" + name);
  const int frames = input().layout.frames;
  if (layout.frames != 1 && layout.frames != frames) {
    fail<UsageError>("${} has {} frames and the input has {}; give it one, or one for each", name,
                     layout.frames, frames);
  }
  inputs_.push_back({std::move(name), add_source(with_guessed_tags(layout), nullptr)});
  Picture picture = inputs_.back().picture;
  picture.layout.frames = frames;
  return picture;
}

std::pair<Layout, int> Graph::source_of(StageId id) const {
  if (const auto* constant = stages_[id].as<Stage::Constant>())
    return {constant->image->layout(), constant->first_channel};
  const auto [port, first_channel] = std::get<Stage::Input>(stages_[id].kind);
  return {inputs_[port].picture.layout, first_channel};
}

const Stage* Graph::external_stage() const {
  const auto found =
      std::ranges::find_if(stages_, [](const Stage& stage) { return stage.external() != nullptr; });
  return found == stages_.end() ? nullptr : &*found;
}

Picture Graph::add_constant(std::shared_ptr<const Image> image) {  // NOLINT(*-value-param)
  ensure(image->layout().frames == 1 && image->device() == Device::cpu(),
         "a constant is not one frame on the host");
  return add_source(with_guessed_tags(image->layout()), image);
}

Picture Graph::add_source(const Layout& layout, const std::shared_ptr<const Image>& image) {
  if (is_measurement(layout.format.type)) {
    fail<UsageError>("filters read samples of u8, u16, f16 or f32, not {}",
                     name_of(layout.format.type));
  }
  Picture picture{layout, {}};
  int first_channel = 0;
  for (const int count : channel_groups(layout.format)) {
    Stage stage{.kind = Stage::Input{static_cast<int>(inputs_.size()), first_channel},
                .name = image ? "constant" : "input",
                .extent = channel_size(layout, first_channel),
                .size = channel_size(layout, first_channel),
                .holds_halves = layout.format.type == SampleType::f16};
    stage.extent.is_assumed = false;
    if (image) stage.kind = Stage::Constant{image, first_channel};
    if (layout.format.is_yuv()) stage.name += first_channel == 0 ? ".y" : ".uv";
    for (int index = 0; index < count; ++index) {
      stage.channels.push_back(sample_channel(size(), index, layout.format.type));
    }
    picture.stages.push_back(size());
    stages_.push_back(std::move(stage));
    first_channel += count;
  }
  return picture;
}

opt::Geometry Graph::geometry_for(Size size) const {
  const auto extents_of = [this](int image) {
    return std::array{stages_.at(image).size.width, stages_.at(image).size.height};
  };
  const auto levels_of = [this](int image) { return stages_.at(image).levels_of; };
  return {{size.width, size.height}, extents_of, levels_of};
}

StageId Graph::add_shader_stage(std::string name, Size size, ir::Function body) {
  check_layout({size.width, size.height}, fmt::format("the result of {}", name));
  const auto goes_to_texture_unit = [this](int image) {
    return allows_estimates_ && suits_texture_unit(*this, image);
  };
  const auto add_coarse = [&](std::array<int, 2> texels, const ir::Function& coarse) {
    return stages_[add_stage(name, Size{texels[0], texels[1]}, coarse)].channels;
  };
  body = opt::resolve_samples(std::move(body), geometry_for(size), goes_to_texture_unit);
  body = opt::hoist_coarse_work(std::move(body), geometry_for(size), add_coarse);
  return add_stage(std::move(name), size, std::move(body));
}

StageId Graph::add_stage(std::string name, const Extent& extent, ir::Function body) {
  const Size size = extent.example();
  check_layout({size.width, size.height}, fmt::format("the result of {}", name));
  Stage stage{.name = std::move(name), .extent = extent, .size = size};
  const auto optimized = [&](ir::Function code) {
    code = opt::optimize(std::move(code), geometry_for(size));
    return allows_estimates_ ? opt::contract_products(code) : code;
  };
  const bool has_samples = std::ranges::count(body.nodes, ir::Op::sample, &ir::Node::op) > 0;
  if (allows_estimates_ && has_samples) stage.gpu_body = optimized(with_texture_unit(*this, body));
  stage.body = optimized(std::move(body));
  if (allows_estimates_) {
    stage.gpu_body = opt::with_estimates(has_samples ? stage.gpu_body : stage.body);
    stage.body = opt::without_estimates(stage.body);
  }
  stage.holds_halves = picks_halves(*this, stage.body);
  for (int index = 0; const ir::Id result : stage.body.results) {
    const ir::Type type = stage.body[result].type;
    ensure(type != ir::Type::boolean, "a stage holds booleans");
    ir::Interval bounds = stage.body.bounds[result];
    if (allows_estimates_)
      bounds = hull(bounds, stage.gpu_body.bounds[stage.gpu_body.results[index]]);
    stage.channels.push_back({this->size(), index++, type, bounds});
  }
  stages_.push_back(std::move(stage));
  return this->size() - 1;
}

StageId Graph::add_levels(StageId samples, SampleType type) {
  const StageId levels = map_pixels(*this, "levels", samples, [&](ir::Values pixel) {
    for (ir::Value& sample : pixel) sample = to_level(sample, type);
    return pixel;
  });
  stages_[levels].levels_of = {samples, static_cast<int>(full_scale(type))};
  return levels;
}

void Graph::set_gpu_body(StageId id, ir::Function body, bool sums_bytes) {
  ir::verify(body);
  stages_[id].gpu_body = std::move(body);
  stages_[id].sums_bytes = sums_bytes;
}

Picture Graph::add_external(const std::shared_ptr<const External>& external, const Picture& input,
                            const Layout& output) {
  check_layout(output, fmt::format("the result of {}", external->kernel));
  Stage& stage =
      add_opaque(external->kernel, {{stored_in(input.stage(), external->input)}, external}, output,
                 {output.width, output.height});
  for (const External::Value& value : external->values) {
    std::ranges::copy(value.numbers, std::back_inserter(stage.body.uniforms));
  }
  return {output, {size() - 1}};
}

Picture Graph::add_task(std::string name, const tasks::Operation& operation,
                        const std::vector<Picture>& sources, const Extent& counted) {
  Stage::Opaque opaque;
  std::vector<std::pair<Layout, Extent>> shapes;
  bool varies = counted.varies();
  for (const Picture& source : sources) {
    opaque.inputs.push_back(stored_in(source.stage(), source.layout.format));
    varies |= shapes.emplace_back(source.layout, extent_of(source)).second.varies();
  }
  const auto make = [operation, shapes, counted](Slots slots) {
    std::vector<Layout> layouts;
    for (auto [layout, extent] : shapes) {
      layout.width = slots[extent].width;
      layout.height = slots[extent].height;
      layouts.push_back(layout);
    }
    tasks::Task task(operation, layouts);
    if (auto* curve = std::get_if<tasks::Curve>(&task.operation))
      curve->total = static_cast<std::int64_t>(slots[counted.width] * slots[counted.height]);
    return task;
  };
  const auto task = std::make_shared<const tasks::Task>(make({}));
  const Layout& result = task->result;
  check_layout(result, fmt::format("the result of {}", name));
  opaque.work = task;
  if (varies) opaque.remake = make;
  const Extent fixed{Number{1.0 * result.width}, Number{1.0 * result.height}};
  add_opaque(std::move(name), std::move(opaque), result,
             task->keeps_size() ? shapes[0].second
             : task->window()   ? counted
                                : fixed);
  return {result, {size() - 1}};
}

Picture Graph::add_choice(const Number& which, std::span<const Picture> options) {
  Picture result = options.front();
  const Format& format = result.layout.format;
  for (std::size_t plane = 0; plane < result.stages.size(); ++plane) {
    Format stored = format;
    if (format.is_yuv())
      stored = {plane == 0 ? Channels::gray : Channels::graya, format.type,
                format.packing == Packing::planar ? Packing::planar : Packing::interleaved};
    Stage::Choice choice{which};
    for (const Picture& option : options)
      choice.options.push_back(stored_in(option.stages[plane], stored));
    Extent extent;
    for (int axis = 0; axis < 2; ++axis) {
      std::vector<Number> lengths;
      lengths.reserve(options.size() + 1);
      for (const StageId id : choice.options) lengths.push_back(stages_[id].extent[axis]);
      extent[axis] = lengths.front();
      if (std::ranges::count(lengths, lengths.front()) == std::ssize(lengths)) continue;
      if (format.is_yuv()) fail<UsageError>("on YUV, the chains must all give one size");
      lengths.push_back(which);
      extent[axis] = add_derived(lengths, 1, [](auto given, auto found) {
        found[0] = given[static_cast<std::size_t>(given.back())];
      })[0];
    }
    const Size example = extent.example();
    add_opaque("choice", {}, {example.width, example.height, stored}, extent).kind =
        std::move(choice);
    result.stages[plane] = size() - 1;
  }
  result.layout.width = stages_[result.stage()].size.width;
  result.layout.height = stages_[result.stage()].size.height;
  return result;
}

Stage& Graph::add_opaque(std::string name, Stage::Opaque opaque, const Layout& layout,
                         const Extent& extent) {
  Stage stage{.kind = std::move(opaque),
              .name = std::move(name),
              .extent = extent,
              .size = extent.example()};
  for (int index = 0; index < layout.format.channel_count(); ++index) {
    stage.channels.push_back(sample_channel(size(), index, layout.format.type));
  }
  stage.stored_as = layout.format;
  return stages_.emplace_back(std::move(stage));
}

// Filters that only relabel a picture leave its stage as it was, perhaps in another format.
StageId Graph::stored_in(StageId id, const Format& format) {
  if (!can_be_stored_as(id, format)) id = add_copy(id);
  stages_[id].stored_as = format;
  return id;
}

bool Graph::can_be_stored_as(StageId id, const Format& format) const {
  const Stage& stage = stages_[id];
  const Format stored = stage.is_computed() || stage.as<Stage::Choice>() != nullptr
                            ? stage.stored_as.value_or(format)
                            : source_of(id).first.format;
  // One stage of YUV may be asked for as the whole picture, or as channels of its own.
  const auto in_one_plane = [&](const Format& of) {
    return stage.channels.size() == 1 || of.packing != Packing::planar;
  };
  return stored.type == format.type && in_one_plane(stored) == in_one_plane(format);
}

StageId Graph::add_copy(StageId from) {
  if (const Stage& stage = stages_[from]; stage.task() && is_measurement(stage.stored_as->type)) {
    fail<UsageError>("the result of {} can go to only one output", stage.name);
  }
  return map_pixels(*this, "copy", from, [](const ir::Values& pixel) { return pixel; });
}

const Port* Graph::output_with(StageId id) const {
  const auto found = std::ranges::find_if(
      outputs_, [&](const Port& port) { return std::ranges::count(port.picture.stages, id) > 0; });
  return found != outputs_.end() ? &*found : nullptr;
}

void Graph::end_filter(const Picture& result) {
  const Format& format = result.layout.format;
  const std::vector<int> groups = channel_groups(format);
  ensure(result.stages.size() == groups.size(), "a picture has the wrong number of stages");
  for (std::size_t group = 0; group < groups.size(); ++group) {
    Stage& stage = stages_[result.stages[group]];
    bool fits = stage.size == channel_size(result.layout, static_cast<int>(group)) &&
                std::ssize(stage.channels) == groups[group];
    const ir::Channel wanted = sample_channel(0, 0, format.type);
    for (const ir::Channel& channel : stage.channels) {
      fits = fits && channel.type == wanted.type &&
             channel.bounds.within(wanted.bounds.low, wanted.bounds.high);
    }
    if (!fits) {
      broken_invariant(fmt::format("{} does not hold {}", stage.name, describe(result.layout)));
    }
    stage.ends_filter = true;
    stage.holds_halves = stage.holds_halves || format.type == SampleType::f16;
  }
}

void Graph::add_output(std::string name, Picture picture) {
  outputs_.push_back({std::move(name), std::move(picture)});
}

void Graph::set_output(Picture output) {
  outputs_.front().picture = std::move(output);
  std::set<StageId> written;
  for (Port& port : outputs_) {
    if (const Extent& extent = extent_of(port.picture);
        example_.values.empty() && (extent.width.follows_names || extent.height.follows_names)) {
      reject_varying_result(port.name);
    }
    // Something has to write each output, even if no filter changed a sample.
    for (StageId& stage : port.picture.stages) {
      if (!stages_[stage].is_computed() || written.contains(stage) ||
          !can_be_stored_as(stage, port.picture.layout.format)) {
        stage = add_copy(stage);
      }
      written.insert(stage);
    }
    end_filter(port.picture);
  }
}

void reject_varying_result(const std::string& port) {
  fail<UsageError>(
      "the size of {} is not the same at every call; bring it to one size with resize, crop, "
      "center_crop, letterbox or a warp",
      port.empty() ? "the result" : "$" + port);
}

std::string print(const Graph& graph) {
  std::string text;
  for (StageId id = 0; id < graph.size(); ++id) {
    const Stage& stage = graph[id];
    text += fmt::format("stage s{} {}: {}x{}, {} channels\n", id, stage.name, stage.size.width,
                        stage.size.height, stage.channels.size());
    if (!stage.body.results.empty()) text += ir::print(stage.body);
  }
  return text;
}

}  // namespace gaso::graph
