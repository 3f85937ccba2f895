#include "jobs/frames/frame_server.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <mutex>

#include "base/error.hpp"
#include "engine/build_graph.hpp"
#include "engine/chain_time.hpp"
#include "engine/clip_runner.hpp"
#include "engine/devices.hpp"
#include "graph/history.hpp"

namespace gaso::jobs {
namespace {

// A chain that remembers every earlier frame starts afresh for each run of so many, from as many
// before it.
constexpr std::int64_t frames_between_restarts = 16;

Pipeline in_planes(const Pipeline& pipeline, const Layout& input) {
  const Format made = engine::result_of(pipeline, input).format;
  if (made.has_alpha())
    fail<UsageError>("the chain ends in {}, and a clip has no alpha; add flatten", made.name());
  if (is_measurement(made.type))
    fail<UsageError>("the chain ends in numbers, and not in a picture");
  if (made.channels == Channels::gray) return pipeline;
  const Format planar{made.is_yuv() ? made.channels : Channels::rgb, made.type, Packing::planar,
                      made.depth};
  return planar == made ? pipeline
                        : pipeline | Pipeline::parse(fmt::format("convert({})", planar.name()));
}

class ClipServer final : public FrameServer {
 public:
  ClipServer(const Pipeline& pipeline, const ServedClip& input, std::optional<Device> device,
             std::uint64_t seed)
      : pipeline_(in_planes(pipeline, input.layout)), input_(input), chance_(seed) {
    if (input.rate.num == 0 && engine::follows_time(pipeline))
      fail<UsageError>("this chain needs a clip that has a constant frame rate");
    const Rational rate = input.rate.num == 0 ? Rational{25, 1} : input.rate;
    timing_ = {{rate.den, rate.num}, rate, 0, false, true};
    device_ = device ? *device
                     : engine::choose_device(pipeline_, input.layout, {},
                                             {engine::Workload::Data::streamed, input.frames})
                           .device;
    measure_window();
    const Turn& first = idle_.emplace_back(*this, input.layout, nullptr);
    model_ = &first.runner;
    is_apart_ = first.runner.treats_frames_apart();
    result_.layout = first.runner.output();
    pace_ = rate.value() / first.runner.output_timing().frame_rate.value();
    if (input.rate.num != 0) result_.rate = first.runner.output_timing().frame_rate;
  }

  const ServedClip& result() const override { return result_; }
  bool treats_frames_apart() const override { return is_apart_; }

  Sources sources_of(std::int64_t number) const override {
    const auto own = std::min(static_cast<std::int64_t>(static_cast<double>(number) * pace_ + 1e-6),
                              input_.frames - 1);
    const std::int64_t run = frames_between_restarts;
    const std::int64_t first = (remembers_all_ ? own / run * run - run : own) - behind_;
    return {std::max<std::int64_t>(first, 0), own, std::min(own + ahead_, input_.frames - 1)};
  }

  Tags make(std::int64_t number, const Fetch& fetch, const View& to) override {
    const Sources sources = sources_of(number);
    const ConstView own = fetch(sources.own);
    std::unique_lock lock(mutex_);
    std::list<Turn> taken = take_turn(with_guessed_tags(own.layout));
    Turn& turn = taken.front();
    if (is_apart_) lock.unlock();
    std::exception_ptr failure;
    try {
      is_apart_ ? turn.runner.run({own, nullptr, number}, to)
                : turn.runner.copy_out(reach(turn, number, fetch).view, to);
    } catch (...) {
      failure = std::current_exception();
      turn.next_input.reset();
    }
    const Tags tags = turn.runner.output().tags;
    if (is_apart_) lock.lock();
    idle_.splice(idle_.begin(), taken);
    if (failure) std::rethrow_exception(failure);
    return tags;
  }

 private:
  // A runner, and how far it has come.
  struct Turn {
    Turn(const ClipServer& server, const Layout& layout, const engine::ClipRunner* model)
        : runner(server.pipeline_, layout, server.device_,
                 {.timing = server.timing_, .model = model}) {
      runner.set({server.chance_});
    }

    engine::ClipRunner runner;
    std::int64_t first_input = 0;
    std::optional<std::int64_t> next_input;
    std::int64_t next_result = 0;
    std::map<std::int64_t, video::Frame>
        passed;  // Results that another thread is about to ask for.
  };

  void measure_window() {
    filters::Timing timing = timing_;
    Layout layout = input_.layout;
    result_.frames = input_.frames;
    for (const engine::ChainPart& part : engine::parts_of(pipeline_)) {
      const auto in_input_frames = [&](int frames) {
        return static_cast<std::int64_t>(
            std::ceil(frames * timing_.frame_rate.value() / timing.frame_rate.value()));
      };
      if (part.time.retimer) {
        const std::unique_ptr<filters::Retimer> retimer = part.time.retimer(timing);
        behind_ += in_input_frames(retimer->memory());
        ahead_ += in_input_frames(retimer->memory());
        result_.frames = retimer->count_for(result_.frames);
        timing = retimer->result();
      }
      const graph::Graph graph =
          engine::build_graph(part.pipeline, layout, DiskCache::from_environment());
      const std::optional<int> remembered = graph::frames_remembered(graph);
      remembers_all_ |= !remembered;
      behind_ += in_input_frames(remembered.value_or(0));
      ahead_ += in_input_frames(part.time.frames_ahead);
      layout = graph.output().layout;
      result_.frames *= layout.frames;
      timing = engine::multiplied(timing, std::exchange(layout.frames, 1));
    }
  }

  std::list<Turn> take_turn(const Layout& layout) {
    std::list<Turn> taken;
    const auto found =
        std::ranges::find(idle_, layout, [](const Turn& turn) { return turn.runner.input(); });
    if (found != idle_.end()) {
      taken.splice(taken.begin(), idle_, found);
      return taken;
    }
    const Turn& turn =
        taken.emplace_back(*this, layout, layout == model_->input() ? model_ : nullptr);
    if (!same_shape(turn.runner.output(), result_.layout)) {
      fail<UsageError>("this frame's properties make it {}, but those of the first made {}",
                       describe(turn.runner.output()), describe(result_.layout));
    }
    return taken;
  }

  // Whether the turn started where this result needs it to.
  bool is_exact(const Turn& turn, std::int64_t number) const {
    const std::int64_t first = sources_of(number).first;
    return remembers_all_ ? turn.first_input == first : turn.first_input <= first;
  }

  video::Frame reach(Turn& turn, std::int64_t number, const Fetch& fetch) const {
    constexpr std::int64_t furthest_kept = 16;
    const Sources sources = sources_of(number);
    if (const auto known = turn.passed.extract(number)) return known.mapped();
    std::erase_if(turn.passed, [&](const auto& entry) {
      return std::abs(entry.first - number) > furthest_kept;
    });
    if (!turn.next_input || *turn.next_input < sources.first || turn.next_result > number ||
        !is_exact(turn, number)) {
      turn.runner.reset();
      turn.next_input = turn.first_input = sources.first;
      turn.next_result = 0;
    }
    const auto keep = [&](const video::Frame& frame) {
      const filters::Timing& timing = turn.runner.output_timing();
      const std::int64_t made =
          std::llround(timing.seconds(frame.time) * timing.frame_rate.value());
      turn.next_result = made + 1;
      if (std::abs(made - number) <= furthest_kept && is_exact(turn, made))
        turn.passed[made] = frame;
    };
    for (std::int64_t& next = *turn.next_input; turn.next_result <= number && next <= sources.last;
         ++next)
      turn.runner.push({fetch(next), nullptr, next}, keep);
    if (turn.next_result <= number) {
      turn.runner.flush(keep);
      turn.next_input.reset();
    }
    const auto made = turn.passed.extract(number);
    ensure(!made.empty(), "a clip lacks a frame that it should have");
    return made.mapped();
  }

  Pipeline pipeline_;
  ServedClip input_;
  ServedClip result_;
  Chance chance_;
  filters::Timing timing_;
  Device device_;
  double pace_ = 1;  // Frames of the input for each of the result.
  std::int64_t behind_ = 0;
  std::int64_t ahead_ = 0;
  bool remembers_all_ = false;
  bool is_apart_ = false;
  std::mutex mutex_;
  std::list<Turn> idle_;
  const engine::ClipRunner* model_ = nullptr;
};

}  // namespace

std::unique_ptr<FrameServer> serve_frames(const std::string& chain, const ServedClip& input,
                                          const std::string& device, std::uint64_t seed) {
  return std::make_unique<ClipServer>(
      Pipeline::parse(chain), input,
      device == "auto" ? std::nullopt : std::optional(Device::parse(device)), seed);
}

}  // namespace gaso::jobs
