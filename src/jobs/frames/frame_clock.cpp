#include "jobs/frames/frame_clock.hpp"
#include "base/limits.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

namespace gaso::jobs {
namespace {

// In frames. Above a half, so that times which waver around a half cause no repeats and drops.
constexpr double slack = 0.6;

}  // namespace

FrameClock::FrameClock(video::Stream& stream, Medium::Timing timing, int rounding)
    : is_constant_(timing == Medium::Timing::constant) {
  const Rational period = Rational::of(std::int64_t{stream.time_base.den} * stream.frame_rate.den,
                                       std::int64_t{stream.time_base.num} * stream.frame_rate.num);
  constexpr int finest_scale = 1000;
  const bool can_refine = timing > Medium::Timing::constant && period.den <= finest_scale &&
                          stream.time_base.den <= INT_MAX / finest_scale;
  const bool was_rounded = timing == Medium::Timing::exact && period.den > 1 && rounding > 0 &&
                           period.value() > 4 * rounding;
  if (can_refine && (was_rounded || stream.is_film)) {
    scale_ = period.den;
    stream.time_base.den *= period.den;
    stream.start_time *= scale_;
    if (was_rounded) tolerance_ = static_cast<double>(rounding * scale_);
    // Pulldown moves a frame by a fifth of its length.
    if (stream.is_film) film_tolerance_ = 0.3 * period.num;
  }
  start_ = stream.start_time;
  period_ = period.value() * static_cast<double>(scale_);
}

void FrameClock::even_out(video::Frame& frame) {
  const double tolerance = std::max(tolerance_, frame.is_film ? film_tolerance_ : 0);
  if (tolerance == 0) return anchor_.reset();
  const auto evened = [&](std::int64_t time) {
    const auto since = static_cast<double>(time - anchor_.value_or(time));
    const double even = std::round(since / period_) * period_;
    return std::abs(even - since) <= tolerance ? std::optional(time + std::llround(even - since))
                                               : std::nullopt;
  };
  if (!anchor_ || !evened(frame.time)) anchor_ = frame.time;
  frame.time = *evened(frame.time);
  if (std::abs(static_cast<double>(frame.duration) - period_) <= tolerance)
    frame.duration = std::llround(period_);
}

void FrameClock::fill_slot(video::Frame frame, const Emit& emit) {
  const auto time_of = [&](std::int64_t slot) {
    return start_ + std::llround(static_cast<double>(first_slot_ + slot) * period_);
  };
  frame.time = time_of(filled_);
  frame.duration = time_of(++filled_) - frame.time;
  emit(frame);
}

void FrameClock::repeat_until(double slot, const Emit& emit) {
  const double copies = std::clamp(slot - static_cast<double>(filled_), 0.0, 1e18);
  check_limit(Limit::repeats, std::llround(copies), "a frame at a constant rate");
  while (last_ && slot - static_cast<double>(filled_) >= slack) {
    has_repeated_or_dropped_ = true;
    fill_slot(*last_, emit);
  }
}

void FrameClock::push(video::Frame frame, const Emit& emit) {
  frame.time *= scale_;
  frame.duration *= scale_;
  if (!is_constant_) {
    even_out(frame);
    return emit(frame);
  }
  if (!anchor_) {
    anchor_ = frame.time;
    first_slot_ = std::llround(static_cast<double>(frame.time - start_) / period_);
  }
  const double slot = static_cast<double>(frame.time - *anchor_) / period_;
  repeat_until(slot, emit);
  if (slot - static_cast<double>(filled_) > -slack) {
    fill_slot(frame, emit);
  } else {
    has_repeated_or_dropped_ = true;
  }
  frame.native = nullptr;  // Its captions must not be repeated.
  last_ = std::move(frame);
}

void FrameClock::finish(const Emit& emit) {
  if (last_)
    repeat_until(static_cast<double>(last_->time + last_->duration - *anchor_) / period_, emit);
  last_.reset();
}

}  // namespace gaso::jobs
