#include "engine/clip_runner.hpp"

#include <algorithm>
#include <deque>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "chain/call.hpp"
#include "engine/advice.hpp"
#include "engine/build_graph.hpp"
#include "engine/chain_time.hpp"
#include "engine/host_link.hpp"
#include "engine/program_state.hpp"
#include "graph/frame_variables.hpp"
#include "graph/timeline.hpp"
#include "image/samples.hpp"

namespace gaso::engine {

using filters::EmitFrame;
using video::Frame;

namespace clips {

// Images of one layout on one device, which come back when nothing refers to them.
class ImagePool {
 public:
  ImagePool(const Layout& layout, Device device)
      : pool_([layout, device](std::size_t) {
          return std::make_shared<Image>(allocate(layout, device));
        }) {}

  std::shared_ptr<Image> take() const { return std::static_pointer_cast<Image>(pool_.take(1)); }

 private:
  video::MemoryPool pool_;
};

// The same moment with other samples.
Frame showing(Frame frame, const std::shared_ptr<Image>& image) {
  frame.view = std::as_const(*image).view();
  frame.owner = image;
  return frame;
}

struct Worker {
  Worker(Program compiled, CUstream_st* stream)
      : program(std::move(compiled)),
        runner(program.runner(stream)),
        results(program.output_layout(), program.device()) {}

  Frame run(Frame frame, const std::vector<Variable>& variables, const View* to = nullptr) {
    frame.view.layout = program.input_layout();
    const std::shared_ptr<Image> result =
        to != nullptr ? std::make_shared<Image>(*to, nullptr) : results.take();
    runner.run(frame.view, *result, {variables.data(), variables.size()});
    return showing(std::move(frame), result);
  }

  const graph::Signature& signature() const { return program.state().compiled->plan.signature; }
  bool uses(std::string_view name) const {
    return std::ranges::count(signature().numbers, name, &graph::Signature::Numbers::name) > 0 ||
           std::ranges::count(signature().inputs, name, &graph::Signature::Image::name) > 0;
  }

  Program program;
  Runner runner;
  ImagePool results;
};

// Laying a layer over a frame costs as much as the layer is large, so a sparse one is cut down to a
// band. Each height is another program, so there are few.
int band_for(int rows, int height) {
  for (const int share : {6, 3}) {
    if (const int band = round_up(height / share, 4); rows <= band && band > 0 && band < height)
      return band;
  }
  return height;
}

struct OpenFeed {
  void show(const filters::Feed::Painted& painted) {
    shown = painted.frame;
    if (!feed.is_sparse) return;
    constexpr int rim = 4;  // For chroma, which reaches beyond its own rows.
    const int top = std::max(painted.top - rim, 0) / rim * rim;
    const int height = feed.layout.height;
    shown.view.layout.height = band_for(painted.bottom + rim - top, height);
    row = std::min(top, height - shown.view.layout.height);
    shown.view.planes[0].data = shown.view.planes[0].row(row);
  }

  filters::Feed feed;
  filters::Feed::Painter paint;
  std::string row_variable;
  Frame shown;
  int row = 0;
  std::optional<Image> on_gpu;
};

struct RunningPart {
  Layout input;
  filters::Timing timing;  // Of the frames that its program gets.
  std::unique_ptr<filters::Retimer> retimer;
  std::vector<std::string> later_names;
  std::deque<Frame> waiting;  // For those that follow them.
  Pipeline pipeline;
  CompileOptions compile;
  std::map<std::vector<int>, Worker> workers;  // By the heights of the feeds.
  Worker* worker = nullptr;
  std::optional<Program> first_program;
  std::vector<OpenFeed> feeds;
  std::vector<Variable> values;
  std::int64_t count = 0;
};

}  // namespace clips

using clips::ImagePool, clips::OpenFeed, clips::RunningPart, clips::showing, clips::Worker;

filters::Timing timing_of(const video::Stream& stream) {
  return {stream.time_base, stream.frame_rate, stream.start_time, stream.is_film};
}

ClipOptions options_for_clip(const video::Stream& stream, video::Source source) {
  return {.timing = timing_of(stream),
          .source = std::move(source),
          .seconds_skipped = static_cast<double>(stream.start_time) * stream.time_base.value() -
                             stream.file_start};
}

struct ClipRunner::State {
  void add_part(const ChainPart& cut, bool is_needed);
  std::vector<OpenFeed> open_feeds(const Pipeline& pipeline, CompileOptions& compile) const;
  filters::Workshop workshop_for(const Layout& layout);
  Frame moved(const Frame& frame, Device to, std::optional<ImagePool>& pool);
  void transfer(const ConstView& from, const View& to);
  void wait();
  void enter(std::size_t place, Frame frame, const EmitFrame& emit);
  void run_waiting(std::size_t place, const EmitFrame& emit);
  void choose_worker(RunningPart& part, const RunningPart* model = nullptr) const;
  void paint(RunningPart& part, const Frame& frame);

  Device device;
  ClipOptions options;
  Layout input;
  Layout output;  // Of the parts so far, as is the next.
  filters::Timing timing;
  std::deque<RunningPart> parts;
  std::optional<ImagePool> uploads;
  const View* destination = nullptr;  // During `run`, in place of a pool.
  std::map<std::string, std::vector<double>> numbers;
  std::map<std::string, Image> images;
  Chance chance{0};  // Of the clip, unless the variables have one.
};

std::vector<OpenFeed> ClipRunner::State::open_feeds(const Pipeline& pipeline,
                                                    CompileOptions& compile) const {
  std::vector<OpenFeed> feeds;
  if (!follows_time(pipeline)) return feeds;
  ShaderReports reports;
  const graph::Graph graph =
      build_graph(pipeline, output, DiskCache::from_environment(), compile.inputs, &reports);
  for (filters::Feed& feed : reports.feeds) {
    // Another program would lack the earlier frames.
    feed.is_sparse &= !graph::has_history(graph::signature_of(graph));
    Layout& layout = compile.inputs[feed.name] = feed.layout;
    if (feed.is_sparse) layout.height = clips::band_for(0, layout.height);
    feeds.push_back({feed, feed.open(options.source), feed.row_variable()});
  }
  return feeds;
}

void ClipRunner::State::choose_worker(RunningPart& part, const RunningPart* model) const {
  std::vector<int> heights;
  heights.reserve(part.feeds.size());
  for (const OpenFeed& each : part.feeds)
    heights.push_back(part.compile.inputs.at(each.feed.name).height);
  if (!part.workers.contains(heights)) {
    const Program program = model != nullptr
                                ? *model->first_program
                                : part.pipeline.compile(part.input, device, part.compile);
    part.workers.try_emplace(heights, program, options.stream);
    if (!part.first_program) part.first_program = program;
  }
  part.worker = &part.workers.at(heights);
}

void ClipRunner::State::add_part(const ChainPart& cut, bool is_needed) {
  RunningPart& part = parts.emplace_back();
  part.input = output;
  if (cut.time.retimer) {
    part.retimer = cut.time.retimer(timing);
    timing = part.retimer->result();
  }
  part.timing = timing;
  if (!is_needed) return;
  part.pipeline = cut.pipeline;
  CompileOptions& compile = part.compile = options.compile;
  compile.inputs[filters::clip_marker] = output;
  for (int distance = 1; distance <= cut.time.frames_ahead; ++distance)
    compile.inputs[part.later_names.emplace_back(filters::name_of_later_frame(distance))] = output;
  part.feeds = open_feeds(cut.pipeline, compile);
  choose_worker(
      part, options.model != nullptr ? &options.model->state_->parts[parts.size() - 1] : nullptr);
  const Program& program = part.worker->program;
  if (!program.further_outputs().empty()) {
    fail<UsageError>("output(${}) has nowhere to go here; make a stream for each result",
                     program.further_outputs().begin()->first);
  }
  output = program.output_layout();
  timing = multiplied(timing, std::exchange(output.frames, 1));
}

filters::Workshop ClipRunner::State::workshop_for(const Layout& layout) {
  const auto tool = [this, layout](const filters::Filter& filter,
                                   std::vector<filters::Argument> arguments) {
    const chain::Call call{std::make_shared<chain::Source>(),
                           {std::string(filter.name)},
                           &filter,
                           {filter, std::move(arguments)}};
    const Pipeline pipeline(std::make_shared<const Pipeline::Calls>(Pipeline::Calls{{call}}));
    // It is compiled on first need, which for some never comes.
    return [=, this, worker = std::shared_ptr<Worker>()](const Frame& frame,
                                                         const Frame* other) mutable {
      if (!worker) {
        const CompileOptions compile{.inputs = {{filters::Workshop::other, layout}}};
        worker =
            std::make_shared<Worker>(pipeline.compile(layout, device, compile), options.stream);
      }
      if (other == nullptr) return worker->run(frame, {});
      ConstView view = other->view;
      view.layout = layout;
      return worker->run(frame, {{filters::Workshop::other, view}});
    };
  };
  const auto to_host = [this](const Frame& frame) {
    std::optional<ImagePool> fresh;
    return moved(frame, Device::cpu(), fresh);
  };
  return {tool, to_host};
}

void ClipRunner::State::wait() {
  for (RunningPart& part : parts) {
    for (auto& entry : part.workers) entry.second.runner.wait();
  }
}

void ClipRunner::State::transfer(const ConstView& from, const View& to) {
  wait();
  const std::shared_ptr<HostLink>& link = parts.back().worker->program.state().host_link;
  link && (from.device == Device::cpu()) != (to.device == Device::cpu()) ? link->copy(from, to)
                                                                         : copy(from, to);
}

Frame ClipRunner::State::moved(const Frame& frame, Device to, std::optional<ImagePool>& pool) {
  if (frame.view.device == to) return frame;
  if (!pool) pool.emplace(frame.view.layout, to);
  const std::shared_ptr<Image> image = pool->take();
  transfer(frame.view, *image);
  return showing(frame, image);
}

void ClipRunner::State::paint(RunningPart& part, const Frame& frame) {
  const double seconds = part.timing.seconds(frame.time);
  const filters::Moment moment{
      seconds, seconds + options.seconds_skipped,
      part.timing.is_counted_from_start
          ? std::llround((seconds + options.seconds_skipped) * part.timing.frame_rate.value())
          : options.first_frame + part.count++};
  for (OpenFeed& feed : part.feeds) {
    const std::optional<filters::Feed::Painted> painted = feed.paint(moment);
    if (!painted) continue;
    feed.show(*painted);
    ConstView& view = feed.shown.view;
    part.compile.inputs[feed.feed.name] = view.layout;
    if (device.memory() == Device::cpu()) continue;
    wait();
    if (!feed.on_gpu || !same_shape(feed.on_gpu->layout(), view.layout))
      feed.on_gpu = allocate(view.layout, device);
    transfer(view, *feed.on_gpu);
    view = std::as_const(*feed.on_gpu).view();
  }
  choose_worker(part);
}

void ClipRunner::State::enter(std::size_t place, Frame frame, const EmitFrame& emit) {
  if (place == parts.size()) return emit(frame);
  RunningPart& part = parts[place];
  frame.view.layout = part.input;
  const auto queue = [&](const Frame& each) {
    part.waiting.push_back(each);
    if (part.waiting.size() > part.later_names.size()) run_waiting(place, emit);
  };
  part.retimer ? part.retimer->push(std::move(frame), queue) : queue(frame);
}

void ClipRunner::State::run_waiting(std::size_t place, const EmitFrame& emit) {
  RunningPart& part = parts[place];
  Frame frame = std::move(part.waiting.front());
  part.waiting.pop_front();
  if (part.worker == nullptr) return enter(place + 1, std::move(frame), emit);

  paint(part, frame);
  const std::array seconds{part.timing.seconds(frame.time),
                           static_cast<double>(std::max<std::int64_t>(frame.duration, 1)) *
                               part.timing.time_base.value()};
  std::vector<Variable> variables = part.values;
  variables.emplace_back(graph::seconds_variable, std::span<const double>(seconds));
  variables.emplace_back(graph::film_variable, frame.is_film ? 1.0 : 0.0);
  if (!numbers.contains(std::string(Chance::variable))) variables.push_back(chance);
  for (const OpenFeed& each : part.feeds) {
    variables.emplace_back(each.feed.name, each.shown.view);
    if (part.worker->uses(each.row_variable))
      variables.emplace_back(each.row_variable, 1.0 * each.row);
  }
  for (std::size_t later = 0; later < part.later_names.size(); ++later) {
    const Frame& next =
        part.waiting.empty() ? frame : part.waiting[std::min(later, part.waiting.size() - 1)];
    variables.emplace_back(part.later_names[later], next.view);
  }
  frame = part.worker->run(std::move(frame), variables, destination);

  const ConstView made = frame.view;
  frame.time *= made.layout.frames;
  for (int index = 0; index < made.layout.frames; ++index) {
    frame.view = frames_of(made, index);
    enter(place + 1, frame, emit);
    frame.time += frame.duration;
    frame.native = nullptr;  // Its captions must not be repeated.
  }
}

ClipRunner::ClipRunner(const Pipeline& pipeline, const Layout& input, Device device,
                       ClipOptions options)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.device = device;
  state.options = std::move(options);
  state.input = state.output = with_guessed_tags(input);
  state.timing = state.options.timing;
  const std::vector<ChainPart> cuts = parts_of(pipeline);
  // Only the whole chain shows a name that is used across a cut.
  if (cuts.size() > 1) result_of(pipeline, input, state.options.compile.inputs);
  for (const ChainPart& cut : cuts) {
    // On a GPU an empty first part is a copy, which gives a decoder its scarce surface back.
    const bool is_idle =
        cut.pipeline.calls().list.empty() && cuts.size() > 1 && device.memory() == Device::cpu();
    state.add_part(cut, !is_idle);
  }
  reset();
}

ClipRunner::~ClipRunner() = default;

const Layout& ClipRunner::input() const { return state_->input; }
const Layout& ClipRunner::output() const { return state_->output; }
const filters::Timing& ClipRunner::output_timing() const { return state_->timing; }

std::optional<std::string> ClipRunner::advice() const {
  for (const auto& part : state_->parts) {
    if (auto text = part.first_program ? advice_on(*part.first_program) : std::nullopt) return text;
  }
  return std::nullopt;
}

bool ClipRunner::treats_frames_apart() const {
  return state_->parts.size() == 1 &&
         !graph::has_history(state_->parts.front().worker->signature());
}

void ClipRunner::set(Variables variables) {
  State& state = *state_;
  wait();
  for (RunningPart& part : state.parts) part.values.clear();
  state.numbers.clear();
  state.images.clear();
  for (Variable variable : variables) {
    if (variable.image) {
      auto& [name, image] =
          *state.images.emplace(variable.name, copy_to(state.device, *variable.image)).first;
      variable = {name, std::as_const(image)};
    } else {
      const std::span numbers = variable.numbers();
      auto& [name, list] =
          *state.numbers.try_emplace(std::string(variable.name), numbers.begin(), numbers.end())
               .first;
      variable = {name, std::span<const double>(list)};
    }
    bool is_used = false;
    for (RunningPart& part : state.parts) {
      if (part.worker == nullptr || !part.worker->uses(variable.name)) continue;
      part.values.push_back(variable);
      is_used = true;
    }
    // A runner then says what is wrong with it, if anything is.
    if (!is_used) state.parts.back().values.push_back(variable);
  }
}

void ClipRunner::push(Frame frame, const EmitFrame& emit) {
  State& state = *state_;
  if (!same_shape(frame.view.layout, state.input)) {
    fail<UsageError>("a frame is {}, but the first was {}", describe(frame.view.layout),
                     describe(state.input));
  }
  frame = state.moved(frame, state.device.memory(), state.uploads);
  if (!frame.owner && state.parts.front().worker == nullptr)
    frame = showing(frame, std::make_shared<Image>(copy_to(state.device, frame.view)));
  state.enter(0, std::move(frame), emit);
}

void ClipRunner::run(Frame frame, const View& to) {
  const bool is_direct = to.device == state_->device.memory();
  state_->destination = is_direct ? &to : nullptr;
  const std::unique_ptr<State, void (*)(State*)> restore(
      state_.get(), [](State* state) { state->destination = nullptr; });
  push(std::move(frame),
       [&](const Frame& result) { is_direct ? wait() : copy_out(result.view, to); });
}

void ClipRunner::flush(const EmitFrame& emit) {
  State& state = *state_;
  for (std::size_t place = 0; place < state.parts.size(); ++place) {
    RunningPart& part = state.parts[place];
    if (part.retimer) {
      part.retimer->flush([&](const Frame& frame) {
        part.waiting.push_back(frame);
        state.run_waiting(place, emit);
      });
    }
    while (!part.waiting.empty()) state.run_waiting(place, emit);
  }
  reset();
}

void ClipRunner::reset() {
  state_->chance = Chance::fresh();
  for (RunningPart& part : state_->parts) {
    if (part.retimer) part.retimer->start(state_->workshop_for(part.input));
    if (part.worker != nullptr) part.worker->runner.reset();
    part.waiting.clear();
    part.count = 0;
  }
}

void ClipRunner::wait() { state_->wait(); }
void ClipRunner::copy_out(const ConstView& result, const View& to) { state_->transfer(result, to); }

}  // namespace gaso::engine
