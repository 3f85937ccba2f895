#include "graph/graph.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/external.hpp"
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

}  // namespace

Graph::Graph(const Layout& input) {
  check_layout(input, "the input");
  output_ = input_ = add_source(with_guessed_tags(input), nullptr);
}

const Stage* Graph::external_stage() const {
  const auto found =
      std::ranges::find_if(stages_, [](const Stage& stage) { return stage.external != nullptr; });
  return found == stages_.end() ? nullptr : &*found;
}

Picture Graph::add_constant(std::shared_ptr<const Image> image) {  // NOLINT(*-value-param)
  ensure(image->layout().frames == 1 && image->device() == Device::cpu(),
         "a constant is not one frame on the host");
  return add_source(with_guessed_tags(image->layout()), image);
}

Picture Graph::add_source(const Layout& layout, const std::shared_ptr<const Image>& image) {
  Picture picture{layout, {}};
  int first_channel = 0;
  for (const int count : channel_groups(layout.format)) {
    Stage stage{.kind = image ? Stage::Kind::constant : Stage::Kind::input,
                .name = image ? "constant" : "input",
                .size = channel_size(layout, first_channel),
                .image = image,
                .first_channel = first_channel,
                .holds_halves = layout.format.type == SampleType::f16};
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

StageId Graph::add_stage(std::string name, Size size, ir::Function body) {
  check_layout({size.width, size.height}, fmt::format("the result of {}", name));
  const auto extents_of = [this](int image) {
    return std::array{stages_.at(image).size.width, stages_.at(image).size.height};
  };
  Stage stage{.name = std::move(name),
              .size = size,
              .body = opt::optimize(std::move(body), {{size.width, size.height}, extents_of})};
  for (const ir::Id result : stage.body.results) {
    const ir::Type type = stage.body[result].type;
    ensure(type != ir::Type::boolean, "a stage holds booleans");
    stage.channels.push_back(
        {this->size(), static_cast<int>(stage.channels.size()), type, stage.body.bounds[result]});
  }
  stages_.push_back(std::move(stage));
  return this->size() - 1;
}

Picture Graph::add_external(std::shared_ptr<const External> external, const Picture& input,
                            const Layout& output) {
  check_layout(output, fmt::format("the result of {}", external->kernel));
  // Filters that only relabel a picture leave its stage as it was, perhaps in another format.
  const StageId source =
      can_be_stored_as(input.stage(), external->input) ? input.stage() : add_copy(input.stage());
  stages_[source].stored_as = external->input;
  Stage stage{.name = external->kernel, .size = {output.width, output.height}};
  for (int index = 0; index < output.format.channel_count(); ++index) {
    stage.channels.push_back(sample_channel(size(), index, output.format.type));
  }
  for (const External::Value& value : external->values) {
    std::ranges::copy(value.numbers, std::back_inserter(stage.body.uniforms));
  }
  stage.external = std::move(external);
  stage.external_input = source;
  stage.stored_as = output.format;
  stages_.push_back(std::move(stage));
  return {output, {size() - 1}};
}

bool Graph::can_be_stored_as(StageId id, const Format& format) const {
  const Stage& stage = stages_[id];
  const Format stored = stage.kind == Stage::Kind::computed ? stage.stored_as.value_or(format)
                        : stage.image                       ? stage.image->layout().format
                                                            : input_.layout.format;
  return stored.type == format.type && stored.packing == format.packing;
}

StageId Graph::add_copy(StageId from) {
  return map_pixels(*this, "copy", from, [](const ir::Values& pixel) { return pixel; });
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

void Graph::set_output(Picture output) {
  // Something has to write the output, even if no filter changed a sample.
  for (StageId& stage : output.stages) {
    if (stages_[stage].kind != Stage::Kind::computed ||
        !can_be_stored_as(stage, output.layout.format)) {
      stage = add_copy(stage);
    }
  }
  end_filter(output);
  output_ = std::move(output);
}

StageBuilder::StageBuilder(Graph& graph, std::string name, Size size)
    : graph_(graph), name_(std::move(name)), size_(size) {}

ir::Value StageBuilder::load(StageId from, int channel, ir::Value x, ir::Value y,
                             ir::Border border) {
  return Builder::load(graph_[from].channels.at(channel), x, y, border);
}

ir::Values StageBuilder::pixel(StageId from, ir::Value x, ir::Value y, ir::Border border) {
  ir::Values values;
  for (const ir::Channel& channel : graph_[from].channels) {
    values.push_back(Builder::load(channel, x, y, border));
  }
  return values;
}

ir::Values StageBuilder::pixel(StageId from) {
  const ir::Value column = x();
  return pixel(from, column, y(), ir::Border::inside);
}

StageId StageBuilder::finish(std::span<const ir::Value> channels) {
  return graph_.add_stage(name_, size_, Builder::finish(channels));
}

StageId map_pixels(Graph& graph, std::string name, StageId from,
                   const std::function<ir::Values(const ir::Values&)>& function) {
  StageBuilder stage(graph, std::move(name), graph[from].size);
  return stage.finish(function(stage.pixel(from)));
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
