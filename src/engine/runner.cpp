#include <algorithm>
#include <list>
#include <optional>
#include <random>

#include "base/error.hpp"
#include "engine/launcher.hpp"

namespace gaso {

using engine::Launcher;

struct Runner::State {
  // Frames that have failed a guard of the program's own plan.
  struct Stray {
    int first = 0;
    int frames = 1;
    std::shared_ptr<const engine::Compiled> compiled;
  };

  State(std::shared_ptr<const Program::State> compiled, CUstream_st* given)
      : program(std::move(compiled)),
        stream(given),
        views(*program),
        own(program->compiled, *program->backend, given) {}

  Launcher& launcher_for(const std::shared_ptr<const engine::Compiled>& compiled);
  Stray stray(int first, int frames);
  void start(const Stray& stray, Variables variables, double time = 0);
  void run_in_steps(Variables variables, bool frames_differ);
  Variables with_draws(Variables variables);
  void run(Variables variables, engine::Pace* pace = nullptr);

  std::shared_ptr<const Program::State> program;
  CUstream_st* stream;
  engine::CallViews views;
  Launcher own;
  std::list<Launcher> others;               // The latest first.
  std::optional<graph::Timeline> timeline;  // If the program reads earlier frames.
  std::vector<Stray> strays;
  std::optional<Chance> clips_chance;  // For calls that give none, until the next reset.
  std::vector<Variable> completed;
  std::vector<double> chances;
};

namespace {

template <class Action>
void naming_the_image(bool names, int frame, Action action) {
  try {
    action();
  } catch (const UsageError& error) {
    if (!names) throw;
    fail<UsageError>("image {}: {}", frame, error.what());
  }
}

}  // namespace

Launcher& Runner::State::launcher_for(const std::shared_ptr<const engine::Compiled>& compiled) {
  constexpr std::size_t most_others = 4;  // Each has whole images of scratch memory.
  if (const auto known = std::ranges::find(others, compiled, &Launcher::compiled);
      known != others.end()) {
    others.splice(others.begin(), others, known);
    return others.front();
  }
  if (others.size() >= most_others && !others.back().queue().was_captured()) {
    others.back().queue().wait();
    others.pop_back();
  }
  return others.emplace_front(compiled, *program->backend, stream);
}

Runner::State::Stray Runner::State::stray(int first, int frames) {
  ensure(program->variants != nullptr, "a call fails a guard");
  Layout layout =
      engine::with_frames(views.input(0, first).layout, timeline ? views.frames() : frames);
  layout.tags = program->input.tags;
  return {first, frames, program->variants->find(layout, own.numbers().values_of(first))};
}

void Runner::State::start(const Stray& stray, Variables variables, double time) {
  Launcher& launcher = launcher_for(stray.compiled);
  launcher.numbers().read(variables, views.frames());
  launcher.clear();
  ensure(launcher.add(views, stray.first, stray.frames, time), "a plan fails its own guard");
  launcher.start(views, timeline ? &*timeline : nullptr);
}

void Runner::State::run_in_steps(Variables variables, bool frames_differ) {
  for (int frame = 0; frame < (frames_differ ? views.frames() : 1); ++frame) {
    own.clear();
    naming_the_image(frames_differ, frame, [&] { own.add(views, frame, 1); });
  }
  try {
    for (int step = 0; step < timeline->steps(); ++step, timeline->advance()) {
      const int frame = timeline->frame_among(views.frames());
      own.clear();
      own.add(views, frame, 1, timeline->time())
          ? own.start(views, &*timeline)
          : start(stray(frame, 1), variables, timeline->time());
    }
  } catch (...) {
    timeline->reset();  // The next batch must not start in the middle of this one.
    throw;
  }
}

// With a chance for each image of a list, or one for all frames of a clip.
Variables Runner::State::with_draws(Variables variables) {
  if (std::ranges::count(program->compiled->plan.signature.numbers, Chance::variable,
                         &graph::Signature::Numbers::name) == 0)
    return variables;
  completed.assign(variables.begin(), variables.end());
  auto given = std::ranges::find(completed, Chance::variable, &Variable::name);
  if (given == completed.end()) {
    if (!clips_chance || views.is_list()) clips_chance = Chance::fresh();
    given = completed.insert(completed.end(), *clips_chance);
  }
  if (const std::span first = given->numbers(); views.is_list() && first.size() == 4) {
    chances.clear();
    for (int frame = 0; frame < views.frames(); ++frame) {
      chances.insert(chances.end(), first.begin(), first.end());
      chances.back() += frame;
    }
    given->list = chances;
  }
  return completed;
}

// Every variable is checked before any kernel starts.
void Runner::State::run(Variables variables, engine::Pace* pace) {
  variables = with_draws(variables);
  const bool frames_differ =
      own.numbers().read(variables, views.frames()) || (views.is_list() && views.frames() > 1);
  const auto await_input = [pace] { return pace ? pace->await_input(engine::Pace::all_rows) : 0; };
  if (timeline) {
    await_input();
    return run_in_steps(variables, frames_differ);
  }
  const bool has_room = program->compiled->plan.input.frames >= views.frames();
  const int frames = frames_differ ? 1 : views.frames();
  own.clear();
  strays.clear();
  for (int first = 0; first < views.frames(); first += frames) {
    naming_the_image(frames_differ, first, [&] {
      if (!has_room || !own.add(views, first, frames)) strays.push_back(stray(first, frames));
    });
  }
  if (pace != nullptr && !frames_differ && strays.empty()) return own.start_at_pace(views, *pace);
  await_input();
  own.start(views);
  for (const Stray& each : strays)
    naming_the_image(frames_differ, each.first, [&] { start(each, variables); });
}

Runner engine::make_runner(std::shared_ptr<const Program::State> program, CUstream_st* stream) {
  auto state = std::make_unique<Runner::State>(std::move(program), stream);
  if (const lower::Plan& plan = state->program->compiled->plan;
      graph::has_history(plan.signature)) {
    state->timeline.emplace(
        plan.signature, plan.input.frames, plan.output.frames,
        [&](const Layout& layout) { return allocate(layout, *state->program->backend); });
  }
  return Runner(std::move(state));
}

void engine::run_at_pace(Runner& runner, const ConstView& input, const View& output,
                         Variables variables, Pace& pace) {
  runner.state().views.set(input, output, variables);
  runner.state().run(variables, &pace);
  runner.wait();
  pace.has_output(Pace::all_rows);
}

Runner::Runner(std::unique_ptr<State> state) : state_(std::move(state)) {}
Runner::Runner(Runner&& other) noexcept = default;
Runner& Runner::operator=(Runner&& other) noexcept = default;
Runner::~Runner() = default;

void Runner::run(const ConstView& input, const View& output, Variables variables) {
  state_->views.set(input, output, variables);
  state_->run(variables);
}

void Runner::run(std::span<const ConstView> images, const View& output, Variables variables) {
  state_->views.set(images, output, variables);
  state_->run(variables);
}

Chance Chance::fresh() {
  std::random_device device;
  return Chance(std::uniform_int_distribution<std::uint64_t>()(device));
}

void Runner::reset() {
  state_->clips_chance.reset();
  if (state_->timeline) state_->timeline->reset();
}

std::size_t Runner::scratch_bytes() const {
  std::size_t bytes = Program(state_->program).scratch_bytes() + state_->own.grown_bytes();
  for (const Launcher& other : state_->others)
    bytes += other.compiled()->plan.temporary_bytes + other.grown_bytes();
  return bytes;
}

void Runner::wait() {
  state_->own.queue().wait();
  for (Launcher& other : state_->others) other.queue().wait();
}

}  // namespace gaso
