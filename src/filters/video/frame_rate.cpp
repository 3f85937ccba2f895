// Each frame of the result is the last of the input whose time rounds to that frame's, or to less.
#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "filters/names.hpp"
#include "filters/time.hpp"

namespace gaso::filters {
namespace {

class RateChanger final : public Retimer {
 public:
  RateChanger(const Timing& input, Rational rate) : input_(input), rate_(rate) {}

  Timing result() const override {
    return {{rate_.den, rate_.num}, rate_, 0, false, input_.is_counted_from_start};
  }
  std::int64_t count_for(std::int64_t frames) const override {
    const double period = 1 / (input_.frame_rate.value() * input_.time_base.value());
    return std::max<std::int64_t>(slot_of(input_.start_time + frames * std::llround(period)), 1);
  }
  int memory() const override {
    return static_cast<int>(std::min(std::ceil(input_.frame_rate.value() / rate_.value()), 1e9)) +
           1;
  }
  void start(const Workshop& /*workshop*/) override { held_.reset(); }

  void push(ClipFrame frame, const EmitFrame& emit) override {
    if (!held_) first_ = next_ = slot_of(frame.time);
    fill_until(slot_of(frame.time), emit);
    held_ = std::move(frame);
  }

  void flush(const EmitFrame& emit) override {
    if (!held_) return;
    // A clip that is shorter than half a frame of the result still gives one.
    fill_until(std::max(slot_of(held_->time + held_->duration), first_ + 1), emit);
    held_.reset();
  }

 private:
  // Both products are exact, so a time half way between two slots always goes to the later.
  std::int64_t slot_of(std::int64_t time) const {
    using Exact = long double;
    return std::llround(Exact(time - input_.start_time) * input_.time_base.num * rate_.num /
                        (Exact(input_.time_base.den) * rate_.den));
  }

  void fill_until(std::int64_t slot, const EmitFrame& emit) {
    if (held_) check_limit(Limit::repeats, slot - next_, "a frame at this rate");
    for (; held_ && next_ < slot; ++next_) {
      emit({held_->view, held_->owner, next_, 1, std::exchange(held_->native, nullptr),
            held_->is_film});
    }
  }

  Timing input_;
  Rational rate_;
  std::optional<ClipFrame> held_;
  std::int64_t first_ = 0;
  std::int64_t next_ = 0;
};

// Television's rates are known by their roundings.
Rational rate_from(double rate) {
  const double whole = std::round(rate * 1.001);
  if (rate != whole && std::abs(rate - whole / 1.001) < 0.005 && std::fmod(whole, 6) == 0)
    return Rational::of(std::llround(whole) * 1000, 1001);
  constexpr int fineness = 360000;
  return Rational::of(std::llround(rate * fineness), fineness);
}

TimeUse time_of_fps(const Arguments& arguments) {
  return {.retimer = [rate = rate_from(arguments.number("rate"))](const Timing& input) {
    return std::make_unique<RateChanger>(input, rate);
  }};
}

graph::Picture fps(const Context& context, const graph::Picture& input,
                   const Arguments& /*arguments*/) {
  context.names.cut("fps");
  return input;
}

}  // namespace

std::vector<Filter> frame_rate_filters() {
  return {
      {.name = "fps",
       .summary =
           "Drops or repeats frames to give the video a constant rate, and keeps its length.",
       .parameters =
           {{.name = "rate",
             .help = "Frames a second. 23.976, 29.97 and 59.94 stand for television's exact rates.",
             .low = 0.0001,
             .high = 1000}},
       .example = "fps(10)",
       .apply = fps,
       .takes_yuv = true,
       .time = time_of_fps},
  };
}

}  // namespace gaso::filters
