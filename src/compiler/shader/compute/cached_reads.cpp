#include "shader/compute/cached_reads.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/lists.hpp"
#include "ir/bounds.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "ir/span.hpp"

namespace gaso::shader {
namespace {

using ir::Value;

// Each reader repeats the work, so there must be little.
constexpr int most_work = 40;  // On texels. Packing four of them into a word is 35.
constexpr std::size_t most_steps = 128;

std::int32_t wrapped_to_i32(double whole) {
  return static_cast<std::int32_t>(static_cast<std::int64_t>(whole));
}

}  // namespace

CachedReads::CachedReads(Threads& threads, std::span<const Store> stores, std::size_t scalars)
    : threads_(threads),
      real_forms_(opt::linear_forms(threads.local(0).builder->function())),
      whole_forms_(opt::linear_forms(threads.local(0).builder->function(), opt::Sums::wrapping)),
      has_division_(ir::following_from(threads.local(0).builder->function(),
                                       {ir::Op::div_signed, ir::Op::div_unsigned})) {
  for (const Store& store : stores) {
    if (store.wanted.constant() == 1.0 && store.values.size() == scalars && add_store(store))
      continue;
    entries_.clear();
    return;
  }
}

bool CachedReads::add_store(const Store& store) {
  Draft draft;
  for (const Value value : store.values) {
    const std::optional<int> step = add_step(draft, value);
    if (!step) return false;
    draft.recipe.results.push_back(*step);
  }
  ir::Values asked{store.reached, store.place[0]};
  for (const opt::LinearForm& offset : draft.offsets) {
    for (const opt::Term& term : offset.terms) asked.push_back({store.reached.builder, term.atom});
  }

  const std::optional<Census> census = threads_.quick_census(asked);
  if (!census) return false;
  stores_follow_group_ |= census->values.size() > 1;
  const int recipe = find_or_add(recipes_, draft.recipe);
  clamps_.push_back(std::move(draft.clamps));
  for (const std::vector<std::uint32_t>& bits : census->values) {
    for (std::size_t first = 0; first < bits.size(); first += asked.size()) {
      if (bits[first] == 0) continue;
      Entry entry{recipe, static_cast<int>(clamps_.size()) - 1, {}};
      for (std::size_t at = 2; const opt::LinearForm& offset : draft.offsets) {
        double& sum = entry.offsets.emplace_back(offset.constant);
        for (const opt::Term& term : offset.terms) {
          sum += term.factor * ir::number_of(asked[at].type(), bits[first + at]);
          ++at;
        }
      }
      // Where groups differ, the store that came last in one need not have in another.
      Entry& known = entries_.try_emplace(bits[first + 1], entry).first->second;
      const bool agrees = known.recipe == recipe && known.offsets == entry.offsets &&
                          std::ranges::equal(clamps_[known.store], clamps_.back(), {},
                                             &Clamp::limits, &Clamp::limits);
      if (stores_follow_group_ && !agrees) return false;
      for (std::size_t at = 0; stores_follow_group_ && at < entry.offsets.size(); ++at) {
        for (int side = 0; side < 2; ++side) {
          ir::Interval& range = clamps_.back()[at].range[side];
          range = hull(range, clamps_[known.store][at].range[side]);
        }
      }
      known = std::move(entry);
    }
  }
  return true;
}

std::optional<int> CachedReads::add_step(Draft& draft, Value value) const {
  if (const auto known = draft.step_of.find(value.id); known != draft.step_of.end())
    return known->second;
  if (draft.step_of.size() > most_steps) return std::nullopt;
  draft.step_of[value.id] = 0;  // Counts it, which bounds the depth of these calls.
  const bool is_known = threads_.is_known(value);
  Step step;
  if (is_known && !threads_.follows_thread(value)) {
    step.shared = value.id;
  } else {
    if (is_known && value.type() == ir::Type::i32) {
      if (const std::optional<int> made = add_clamped(draft, value))
        return draft.step_of[value.id] = *made;
    }
    if (!is_known && ++draft.work > most_work) return std::nullopt;
    step.node = value.node();
    const bool samples = step.node.op == ir::Op::sample;
    const bool loads = step.node.op == ir::Op::load;
    if (!samples && !loads && !ir::info_of(step.node.op).pure) return std::nullopt;
    for (int i = 0; i < operand_count(step.node.op); ++i) {
      const Value operand = value.arg(i);
      // A read at a place that follows the pixels costs too much to repeat.
      if ((samples || loads) && !threads_.is_known(operand)) return std::nullopt;
      std::optional<int> made;
      if (samples) made = add_coordinate(draft, operand, {});
      if (!made) made = add_step(draft, operand);
      if (!made) return std::nullopt;
      step.node.args[i] = *made;
    }
  }
  draft.recipe.steps.push_back(std::move(step));
  return draft.step_of[value.id] = static_cast<int>(draft.recipe.steps.size()) - 1;
}

std::optional<int> CachedReads::add_clamped(Draft& draft, Value value) const {
  Clamp clamp;
  for (const int side : {1, 0}) {
    const ir::Op limit = side == 0 ? ir::Op::max : ir::Op::min;
    if (value.op() == limit && !threads_.follows_thread(value.arg(1))) {
      clamp.limits[side] = value.arg(1).id;
      value = value.arg(0);
    }
    clamp.range[side] = value.bounds();
  }
  return add_coordinate(draft, value, clamp);
}

// Nothing unless the value is a part that follows the group plus one that follows the thread. In a
// whole number, the latter may divide by the width of the group's tile.
std::optional<int> CachedReads::add_coordinate(Draft& draft, Value value,
                                               const Clamp& clamp) const {
  const bool is_whole = value.type() == ir::Type::i32;
  const opt::LinearForm& form = (is_whole ? whole_forms_ : real_forms_)[value.id];
  Step step{.node = {.type = value.type()}, .is_coordinate = true};
  opt::LinearForm offset{{}, form.constant};
  for (const opt::Term& term : form.terms) {
    const Value atom{value.builder, term.atom};
    if (!threads_.follows_thread(atom)) {
      step.of_group.emplace_back(term.atom, term.factor);
    } else if (threads_.follows_group(atom) && !(is_whole && has_division_[term.atom])) {
      return std::nullopt;
    } else {
      offset.terms.push_back(term);
    }
  }
  draft.offsets.push_back(std::move(offset));
  draft.clamps.push_back(clamp);
  draft.recipe.steps.push_back(std::move(step));
  return static_cast<int>(draft.recipe.steps.size()) - 1;
}

// Nothing unless all are there, and are the same kind of read.
std::optional<CachedReads::Reading> CachedReads::with_entries(
    Reading reading, std::span<const std::uint32_t> elements) const {
  for (const std::uint32_t element : elements) {
    const auto found = entries_.find(element);
    if (found == entries_.end()) return std::nullopt;
    reading.entries.push_back(&found->second);
    if (found->second.recipe != reading.entries[0]->recipe) return std::nullopt;
  }
  return reading;
}

std::optional<CachedReads::Reading> CachedReads::by_threads(Value element) const {
  const auto number = [&](int axis) { return opt::LinearForm{{{threads_.local(axis).id}}}; };
  return with_entries({{number(0), number(1)}, threads_.dispatch().threads},
                      threads_.census({element}).values.at(0));
}

// A pass that scales reads `column + pitch · row`, where each follows its group as well.
std::optional<CachedReads::Reading> CachedReads::by_rows_and_columns(Value element) {
  // An element that has an entry lies within the array, so its limits are idle.
  const ir::Interval limits = element.bounds();
  while ((element.op() == ir::Op::min || element.op() == ir::Op::max) && element.arg(1).constant())
    element = element.arg(0);
  if (element.id >= std::ssize(whole_forms_))
    whole_forms_ = opt::linear_forms(element.builder->function(), opt::Sums::wrapping);
  const opt::LinearForm& form = whole_forms_[element.id];
  double pitch = 1;
  for (const opt::Term& term : form.terms) pitch = std::max(pitch, std::abs(term.factor));
  Reading reading;
  for (const auto [atom, factor] : form.terms) {
    const bool is_row = std::abs(factor) == pitch;
    reading.place[is_row ? 1 : 0].terms.push_back({atom, is_row ? factor / pitch : factor});
  }
  const auto reach_of = [&](const opt::LinearForm& place) {
    const ir::Interval reach =
        threads_.reach_of(value_of(place, ir::Type::i32), element.builder->boolean(true));
    return ir::Reach{static_cast<std::int64_t>(reach.low), static_cast<std::int64_t>(reach.high)};
  };
  const auto columns = reach_of(reading.place[0]);
  const auto rows = reach_of(reading.place[1]);
  if (columns.high - columns.low >= pitch) return std::nullopt;
  const auto element_at = [&](std::int64_t column, std::int64_t row) {
    return form.constant + static_cast<double>(column) + pitch * static_cast<double>(row);
  };
  if (element_at(columns.low, rows.low) < limits.low ||
      element_at(columns.high, rows.high) > limits.high) {
    return std::nullopt;
  }
  std::vector<std::uint32_t> elements;
  for (std::int64_t row = rows.low; row <= rows.high; ++row) {
    for (std::int64_t column = columns.low; column <= columns.high; ++column)
      elements.push_back(static_cast<std::uint32_t>(element_at(column, row)));
  }
  reading.place[0].constant = static_cast<double>(-columns.low);
  reading.place[1].constant = static_cast<double>(-rows.low);
  reading.size = {static_cast<int>(columns.high - columns.low) + 1,
                  static_cast<int>(rows.high - rows.low) + 1};
  return with_entries(std::move(reading), elements);
}

std::optional<ir::Values> CachedReads::at(Value element) {
  if (entries_.empty()) return std::nullopt;
  const bool follows_only_thread = threads_.is_known(element) && !threads_.follows_group(element);
  const std::optional<Reading> reading =
      follows_only_thread ? by_threads(element) : by_rows_and_columns(element);
  if (!reading) return std::nullopt;

  const Recipe& recipe = recipes_[reading->entries[0]->recipe];
  ir::Values made;
  for (std::size_t coordinates = 0; const Step& step : recipe.steps) {
    if (step.shared != ir::none) {
      made.push_back({element.builder, step.shared});
    } else if (!step.is_coordinate) {
      ir::Node node = step.node;
      for (int i = 0; i < operand_count(node.op); ++i) node.args[i] = made[node.args[i]].id;
      made.push_back(element.builder->make(node));
    } else if (const std::optional<Value> place = coordinate(step, *reading, coordinates++)) {
      made.push_back(*place);
    } else {
      return std::nullopt;
    }
  }
  ir::Values values;
  for (const int result : recipe.results) values.push_back(made[result]);
  return values;
}

// Nothing unless it moves in even steps over the grid.
std::optional<Value> CachedReads::coordinate(const Step& step, const Reading& reading,
                                             std::size_t index) const {
  const auto [columns, rows] = reading.size;
  const auto offset = [&](int place) { return reading.entries[place]->offsets[index]; };
  const double across = columns > 1 ? offset(1) - offset(0) : 0;
  const double down = rows > 1 ? offset(columns) - offset(0) : 0;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) {
      if (std::abs(offset(0) + x * across + y * down - offset(y * columns + x)) > 1e-10)
        return std::nullopt;
    }
  }
  opt::LinearForm form{{}, offset(0)};
  for (const auto& [atom, factor] : step.of_group) form.terms.push_back({atom, factor});
  form = form + reading.place[0] * across + reading.place[1] * down;
  return clamped(value_of(form, step.node.type), reading.entries, index);
}

// It is written in the thread's global numbers, which become x and y. Factors of the group's number
// and of the thread's would be rounded apart, and would then miss the centres of texels.
Value CachedReads::value_of(const opt::LinearForm& form, ir::Type type) const {
  ir::Builder& builder = *threads_.local(0).builder;
  const bool is_whole = type == ir::Type::i32;
  Value sum = is_whole ? builder.integer(wrapped_to_i32(form.constant))
                       : builder.constant(ir::Type::f32, form.constant);
  const auto add = [&](Value atom, double factor) {
    if (std::abs(factor) <= 1e-10) return;
    sum = is_whole ? sum + atom * wrapped_to_i32(factor) : fma(to_float(atom), factor, sum);
  };
  std::map<ir::Id, double> rest;
  for (const auto [atom, factor] : form.terms) rest[atom] = factor;
  for (int axis = 0; axis < 2; ++axis) {
    const int count = threads_.dispatch().threads[axis];
    const double stride = std::exchange(rest[threads_.local(axis).id], 0);
    add(threads_.group(axis) * count + threads_.local(axis), stride);
    rest[threads_.group(axis).id] -= stride * count;
  }
  for (const auto& [atom, factor] : rest) add({&builder, atom}, factor);
  return sum;
}

// Nothing unless every store either applied a limit or lay within it.
std::optional<Value> CachedReads::clamped(Value place, std::span<const Entry* const> entries,
                                          std::size_t index) const {
  for (int side = 0; side < 2; ++side) {
    const auto limit_of = [&](const Entry* entry) {
      return clamps_[entry->store][index].limits[side];
    };
    const Value limit{place.builder, std::ranges::max(entries | std::views::transform(limit_of))};
    if (limit.id == ir::none) continue;
    const auto obeys = [&](const Entry* entry) {
      if (limit_of(entry) != ir::none) return limit_of(entry) == limit.id;
      const ir::Interval range = clamps_[entry->store][index].range[side];
      return side == 0 ? range.low >= limit.bounds().high : range.high <= limit.bounds().low;
    };
    if (!std::ranges::all_of(entries, obeys)) return std::nullopt;
    place = side == 0 ? max(place, limit) : min(place, limit);
  }
  return place;
}

}  // namespace gaso::shader
