// Telecine spreads four frames of film, A to D, over the fields of five: AA BB BC CD DD. Giving
// each first field the second that combs least with it makes A B B C D, and the frame whose first
// field repeats the one before is then dropped. Each frame is matched by itself, so a cut costs
// nothing.
#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "filters/names.hpp"
#include "filters/time.hpp"
#include "filters/video/field_measures.hpp"

namespace gaso::filters {
namespace {

using video::FieldMeasure;
using Blocks = std::vector<double>;

constexpr int film_in_a_cycle = 4;
constexpr int cycles_remembered = 3;
// As a squared level. A block whose fields differ by this, beyond its detail, is seen to comb.
constexpr double visible_combing = (9. / 255) * (9. / 255);

// Squaring lets one small thing that moves outweigh the noise in all other blocks.
bool combs_less(const Blocks& a, const Blocks& b) {
  double balance = 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    balance += (b[i] - a[i]) * std::abs(b[i] - a[i]);
  return balance > 0;
}

// Likewise.
double size_of_change(const Blocks& blocks) {
  return std::sqrt(std::inner_product(blocks.begin(), blocks.end(), blocks.begin(), 0.0));
}

class FilmFinder final : public Retimer {
 public:
  FilmFinder(const Timing& input, bool decimates)
      : input_(input),
        decimates_(decimates),
        rate_(decimates && !input.is_film
                  ? Rational::of(std::int64_t{film_in_a_cycle} * input.frame_rate.num,
                                 5L * input.frame_rate.den)
                  : input.frame_rate) {}

  Timing result() const override {
    return {fine_time_base(rate_), rate_, 0, false, input_.is_counted_from_start};
  }
  std::int64_t count_for(std::int64_t frames) const override {
    return frames - (rate_ == input_.frame_rate ? 0 : frames / (film_in_a_cycle + 1));
  }
  int memory() const override { return (cycles_remembered + 1) * (film_in_a_cycle + 1) + 2; }

  void start(const Workshop& workshop) override {
    before_.reset();
    present_.reset();
    cycle_.clear();
    earlier_shares_.clear();
    next_place_.reset();
    first_seconds_ = input_.is_counted_from_start ? std::optional(0.0) : std::nullopt;
    if (match_) return;
    workshop_ = workshop;
    const Argument other{.value = {.kind = Literal::Kind::variable, .text = Workshop::other}};
    match_ = workshop.tool(video::match_fields(), {other});
    weave_ = workshop.tool(video::weave_fields(), {other});
    find_combing_ = workshop.tool(video::find_combing(), {});
    deinterlace_ = workshop.tool(find_filter("deinterlace"), {});
  }

  void push(ClipFrame frame, const EmitFrame& emit) override {
    const ClipFrame measures =
        workshop_.to_host(match_(frame, present_ ? &present_->frame : &frame));
    const auto blocks = [&](FieldMeasure which) {
      return video::block_means(measures.view, static_cast<int>(which));
    };
    Measured next{std::move(frame), blocks(FieldMeasure::own), blocks(FieldMeasure::earlier),
                  present_ ? size_of_change(blocks(FieldMeasure::change)) : HUGE_VAL};
    if (present_) {
      gather(matched(&next.frame, blocks(FieldMeasure::later)), emit);
      before_ = std::move(present_->frame);
    }
    present_ = std::move(next);
  }

  void flush(const EmitFrame& emit) override {
    if (present_) gather(matched(nullptr, {}), emit);
    end_cycle(emit);
  }

 private:
  struct Measured {
    ClipFrame frame;
    Blocks own;
    Blocks earlier;
    double change = 0;
  };
  struct Matched {
    ClipFrame frame;
    double change = 0;
    bool is_combed = false;
    double place = 0;
  };

  Matched matched(const ClipFrame* after, const Blocks& later) {
    const ClipFrame& frame = present_->frame;
    Matched result{frame, present_->change};
    // Soft telecine stores whole frames, and only flags the fields to repeat.
    if (frame.is_film) return result;
    const ClipFrame* second = nullptr;
    const Blocks* best = &present_->own;
    if (before_ && combs_less(present_->earlier, *best)) {
      second = &*before_;
      best = &present_->earlier;
    }
    if (after != nullptr && combs_less(later, *best)) second = after;
    if (second != nullptr) result.frame = weave_(frame, second);
    const ClipFrame combing = workshop_.to_host(find_combing_(result.frame, nullptr));
    result.is_combed = std::ranges::max(video::block_means(combing.view, 0)) > visible_combing;
    if (result.is_combed) {
      if (before_) deinterlace_(*before_, nullptr);  // For it to remember.
      result.frame = deinterlace_(frame, nullptr);
    }
    return result;
  }

  // In frames of the result. Cycles go by time, so that soft telecine may come and go. A DVD's
  // times may be off by a frame for a while, so they count only where they stray far or for long.
  double place_of(const ClipFrame& frame) {
    constexpr int most_frames_astray = 30;
    const double stated = (input_.seconds(frame.time) - *first_seconds_) * rate_.value();
    const double error = next_place_ ? std::abs(stated - *next_place_) : HUGE_VAL;
    frames_astray_ = error > 0.5 ? frames_astray_ + 1 : 0;
    const double place = error > 1.2 || frames_astray_ > most_frames_astray ? stated : *next_place_;
    next_place_ = place + (frame.is_film ? 1 : film_in_a_cycle / (film_in_a_cycle + 1.0));
    return place;
  }

  void gather(Matched next, const EmitFrame& emit) {
    if (!first_seconds_) first_seconds_ = input_.seconds(next.frame.time);
    next.place = place_of(next.frame);
    constexpr double rounding = 0.2;
    const auto cycle =
        static_cast<std::int64_t>(std::floor((next.place + rounding) / film_in_a_cycle));
    // Where the clock stands still or goes back, the count has to end a cycle.
    if (cycle_.empty() || cycle > cycle_number_ || std::ssize(cycle_) == 4L * film_in_a_cycle) {
      cycle_number_ = cycle_.empty() ? cycle : std::max(cycle, cycle_number_ + 1);
      end_cycle(emit);
    }
    cycle_.push_back(std::move(next));
    first_slot_ = cycle_number_ * film_in_a_cycle;
  }

  // For each place, its change as a share of the cycle's motion: 0 for the least, and 1 for the
  // second most, since the most may be a cut.
  std::vector<double> shares_of_motion() const {
    std::vector<double> shares(cycle_.size());
    std::ranges::transform(cycle_, shares.begin(), &Matched::change);
    std::vector<double> sorted = shares;
    std::ranges::sort(sorted);
    const double least = sorted.front(), most = sorted[sorted.size() - 2];
    // Where nothing moves but noise, all are near 0.
    for (double& share : shares)
      share = std::min((share - least) / (most - least + least / 2 + 1e-12), 1.0);
    return shares;
  }

  std::size_t place_to_drop() {
    constexpr double most_for_a_repeat = 0.08;
    const std::vector<double> shares = shares_of_motion();
    // A drawing that is held, or a still scene, has several repeats. The cadence then goes on as it
    // was.
    const auto doubt = [&](std::size_t place) {
      double sum = shares[place] > most_for_a_repeat ? HUGE_VAL : shares[place];
      for (const std::vector<double>& earlier : earlier_shares_)
        sum += place < earlier.size() ? earlier[place] : 1;
      return sum;
    };
    std::vector<std::size_t> order(cycle_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t place) { return shares[place]; });
    const std::size_t repeat = std::ranges::min(order, {}, doubt);
    earlier_shares_.push_back(shares);
    if (std::ssize(earlier_shares_) > cycles_remembered) earlier_shares_.pop_front();
    // A cut may leave a cycle with no repeat, and with a field that has lost its partner.
    const auto orphan =
        std::ranges::find_if(order, [&](std::size_t place) { return cycle_[place].is_combed; });
    const bool is_plain = cycle_[order[0]].change <= cycle_[order[order.size() / 2]].change / 2;
    return is_plain || orphan == order.end() ? repeat : *orphan;
  }

  void end_cycle(const EmitFrame& emit) {
    while (decimates_ && std::ssize(cycle_) > film_in_a_cycle)
      cycle_.erase(cycle_.begin() + static_cast<std::ptrdiff_t>(place_to_drop()));
    const double unit = result().time_base.value();
    const std::int64_t period = std::llround(1 / rate_.value() / unit);
    std::int64_t slot = first_slot_;
    for (std::int64_t left = std::ssize(cycle_); Matched & each : cycle_) {
      ClipFrame& frame = each.frame;
      if (decimates_) {
        // A cycle that lacks frames keeps its gaps where they were.
        const auto own = static_cast<std::int64_t>(std::floor(each.place + 0.5));
        slot = std::clamp(own, slot, first_slot_ + film_in_a_cycle - left--);
        frame.time = std::llround(*first_seconds_ / unit) + slot++ * period;
      } else {
        frame.time = std::llround(input_.seconds(frame.time) / unit);
      }
      frame.duration = period;
      frame.is_film = false;
      emit(frame);
    }
    cycle_.clear();
  }

  Timing input_;
  bool decimates_;
  Rational rate_;
  Workshop workshop_;
  Workshop::Tool match_;
  Workshop::Tool weave_;
  Workshop::Tool find_combing_;
  Workshop::Tool deinterlace_;
  std::optional<ClipFrame> before_;
  std::optional<Measured> present_;
  std::optional<double> first_seconds_;
  std::optional<double> next_place_;
  int frames_astray_ = 0;
  std::vector<Matched> cycle_;
  std::int64_t cycle_number_ = 0;
  std::int64_t first_slot_ = 0;
  std::deque<std::vector<double>> earlier_shares_;
};

TimeUse time_of_telecine(const Arguments& arguments) {
  return {.retimer = [decimates = arguments.boolean("decimate")](const Timing& input) {
    return std::make_unique<FilmFinder>(input, decimates);
  }};
}

graph::Picture inverse_telecine(const Context& context, const graph::Picture& input,
                                const Arguments& /*arguments*/) {
  context.names.cut("inverse_telecine");
  graph::Picture result = input;
  result.layout.tags.field_order = FieldOrder::progressive;
  return result;
}

}  // namespace

std::vector<Filter> telecine_filters() {
  return {
      {.name = "inverse_telecine",
       .summary = "Recovers the frames of film from telecined video, and deinterlaces those whose "
                  "fields have no match.",
       .parameters =
           {{.name = "decimate",
             .kind = Kind::boolean,
             .help =
                 "Whether one frame in five is dropped. Give false for PAL, which repeats none.",
             .fallback = "true"}},
       .example = "inverse_telecine",
       .apply = inverse_telecine,
       .takes_yuv = true,
       .time = time_of_telecine},
  };
}

}  // namespace gaso::filters
