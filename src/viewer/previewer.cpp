#include "viewer/previewer.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "chain/call.hpp"
#include "engine/devices.hpp"
#include "engine/fit.hpp"
#include "graph/frame_variables.hpp"
#include "graph/timeline.hpp"
#include "image/layout.hpp"
#include "jobs/frames/stopwatch.hpp"

namespace gaso::viewer {
namespace {

using video::frame_of;

Program compile_on(std::optional<Device> device, const Pipeline& pipeline, const Layout& input,
                   const CompileOptions& options = {}) {
  // While a slider moves, a chain is run about this often.
  constexpr engine::Workload tuning{.runs = 100};
  return device ? pipeline.compile(input, *device, options)
                : engine::compile_for_chosen_device(pipeline, input, options, tuning);
}

Pipeline for_display(const Layout& layout) {
  constexpr Medium screen{.format = {Channels::rgba}, .holds_pixel_aspect = true};
  return engine::fit_to(screen, layout).steps |
         Pipeline::parse(layout.format == screen.format ? "" : "convert(rgba8)");
}

double ratio_of(Rational aspect) { return aspect.num > 0 ? aspect.value() : 1; }

}  // namespace

video::Frame Previewer::Converter::convert(const video::Frame& frame,
                                           const std::function<Pipeline()>& make,
                                           std::optional<Device> device) {
  if (!program_ || layout_ != frame.view.layout) {
    const Pipeline pipeline = make();
    if (pipeline.calls().list.empty()) return frame;
    program_ = compile_on(device, pipeline, frame.view.layout);
    layout_ = frame.view.layout;
  }
  return frame_of((*program_)(frame.view));
}

Picture Previewer::picture_of(video::Frame frame, Converter& converter) const {
  frame.view.layout.frames = 1;
  const auto make = [&] { return for_display(frame.view.layout); };
  return {frame, converter.convert(frame, make, recipe_.device),
          ratio_of(frame.view.layout.tags.pixel_aspect)};
}

bool Previewer::move(const Order& order) {
  if (!clip_ || clip_->is_still()) {
    timing_.time =
        std::max(0.0, order.seek.value_or(timing_.time + (order.next ? timing_.frame_seconds : 0)));
    return order.next && !order.seek;
  }
  bool follows = false;
  if (order.seek) {
    clip_->seek(*order.seek);
  } else if (order.next) {
    follows = clip_->next();
  }
  timing_ = {clip_->time(), clip_->frame_seconds(),
             std::max(clip_->length(), clip_->time() + clip_->frame_seconds()), clip_->caption()};
  return follows;
}

void Previewer::take_input(const Order& order) {
  if (order.frame) before_ = picture_of(*order.frame, before_shown_);
  if (!clip_ || (before_ && (clip_->is_still() || (!order.next && !order.seek)))) return;
  video::Frame frame = clip_->frame();
  const video::Stream& stream = clip_->stream();
  if (!turn_) turn_.emplace(Pipeline(), stream);
  if (!before_ || stream.mirrored || stream.rotation != 0) {
    frame =
        upright_.convert(frame, [&] { return turn_->pipeline_for(frame.view); }, recipe_.device);
  }
  frame.view.layout = with_guessed_tags(frame.view.layout);
  before_ = picture_of(frame, before_shown_);
}

void Previewer::reload(Result& result) {
  compiled_.reset();
  Watch& watch = result.watch.emplace();
  if (!recipe_.chain_file.empty()) watch.add(recipe_.chain_file);
  const Pipeline pipeline = recipe_.read_chain();
  for (const std::string& file : chain::files_of(pipeline.calls().list)) watch.add(file);

  engine::ShaderReports reports;
  const graph::Graph graph =
      engine::build_graph(pipeline, before_->samples.view.layout, DiskCache::from_environment(),
                          recipe_.options.inputs, &reports);
  if (is_measurement(graph.output().layout.format.type)) {
    fail<UsageError>(
        "the chain ends in numbers, not a picture; `gaso run` can write them to a file");
  }
  const graph::Signature signature = graph::signature_of(graph);
  std::vector<std::string> images;
  images.reserve(signature.inputs.size());
  for (const auto& input : signature.inputs) images.push_back(input.name);
  chain_ = result.chain = {pipeline, find_knobs(pipeline, reports, recipe_.variables), images,
                           std::ranges::count(signature.numbers, graph::seconds_variable,
                                              &graph::Signature::Numbers::name) > 0,
                           graph::has_history(signature)};
}

void Previewer::compile(const Pipeline& pipeline) {
  const Layout& input = before_->samples.view.layout;
  if (compiled_ && compiled_->text == pipeline.text() && compiled_->input == input) return;
  const Program program = compile_on(recipe_.device, pipeline, input, recipe_.options);
  compiled_ = Compiled{pipeline.text(), input, program, program.runner()};
}

const Knob* Previewer::compile_tuned(std::optional<std::size_t> moving) {
  const Knob* knob = moving && *moving < chain_->knobs.size() ? &chain_->knobs[*moving] : nullptr;
  if (knob != nullptr && knob->may_vary && knob->kind == Knob::Kind::real) {
    try {
      compile(tuned(chain_->pipeline, chain_->knobs, knob));
      return knob;
    } catch (const UsageError&) {
      knob = nullptr;  // Some filters take a `$name` only beside certain other arguments.
    }
  }
  compile(tuned(chain_->pipeline, chain_->knobs));
  return nullptr;
}

video::Frame Previewer::run(const Knob* moving, Result& result) {
  const Program& program = compiled_->program;
  const std::map<std::string, int> used = program.variables();
  const std::array seconds{timing_.time, timing_.frame_seconds};
  std::vector<Variable> variables{
      {graph::seconds_variable, std::span<const double>(seconds)},
      {graph::film_variable, clip_ && clip_->frame().is_film ? 1.0 : 0.0}};
  if (moving != nullptr && used.contains(std::string(moving_variable)))
    variables.emplace_back(moving_variable, moving->values);
  for (const Variable& given : recipe_.variables) {
    const std::string name(given.name);
    const bool is_used =
        given.image ? std::ranges::count(chain_->images, name) != 0 : used.contains(name);
    if (!is_used && name != Chance::variable) {
      result.notes.push_back(fmt::format("the chain does not use ${}", name));
      continue;
    }
    const auto knob = std::ranges::find_if(
        chain_->knobs, [&](const Knob& other) { return other.call < 0 && other.name == name; });
    variables.push_back(knob != chain_->knobs.end() ? Variable(given.name, knob->values) : given);
  }

  engine::Staging staging(program, variables);
  const ConstView input = staging.to_read(before_->samples.view);
  Image output = allocate(program.output_layout(), program.device());
  const jobs::Stopwatch watch;
  compiled_->runner.run(input, output, staging.variables());
  compiled_->runner.wait();
  result.milliseconds = 1000 * watch.seconds();
  result.device = program.device();
  if (output.layout().frames > 1)
    result.notes.emplace_back("the chain makes several frames of each; the first is shown");
  return frame_of(output.device() == Device::cpu() ? std::move(output)
                                                   : copy_to(Device::cpu(), output));
}

Result Previewer::preview(const Order& order) {
  Result result;
  if (order.reload) chain_.reset();
  try {
    const bool follows = move(order);
    result.timing = timing_;
    if (clip_) result.notes = clip_->notes();
    take_input(order);
    result.before = before_;
    if (!chain_) reload(result);
    carry_over(order.knobs, chain_->knobs);
    const Knob* moving = compile_tuned(order.moving);
    if (!follows) compiled_->runner.reset();
    result.after = picture_of(run(moving, result), after_shown_);
  } catch (const std::bad_alloc&) {
    result.error = "out of memory";
  } catch (const std::exception& error) {
    result.error = error.what();
  }
  return result;
}

}  // namespace gaso::viewer
