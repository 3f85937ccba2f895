#include "shader/compute/cached_reads.hpp"

#include <algorithm>
#include <ranges>

#include "base/lists.hpp"
#include "ir/ops.hpp"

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
    : threads_(threads) {
  const std::vector<opt::LinearForm> forms =
      opt::linear_forms(threads.local(0).builder->function());
  for (const Store& store : stores) {
    if (store.wanted.constant() == 1.0 && store.values.size() == scalars && add_store(store, forms))
      continue;
    entries_.clear();
    return;
  }
}

bool CachedReads::add_store(const Store& store, const std::vector<opt::LinearForm>& forms) {
  Draft draft;
  for (const Value value : store.values) {
    const std::optional<int> step = add_step(draft, value, forms);
    if (!step) return false;
    draft.recipe.results.push_back(*step);
  }
  if (threads_.follows_group(store.reached) || threads_.follows_group(store.place[0])) return false;
  ir::Values asked{store.reached, store.place[0]};
  for (const opt::LinearForm& offset : draft.offsets) {
    for (const opt::Term& term : offset.terms) asked.push_back({store.reached.builder, term.atom});
  }

  const int recipe = find_or_add(recipes_, draft.recipe);
  clamps_.push_back(std::move(draft.clamps));
  const std::vector<std::uint32_t> bits = threads_.census(asked).values.at(0);
  for (std::size_t first = 0; first < bits.size(); first += asked.size()) {
    if (bits[first] == 0) continue;
    Entry& entry = entries_[bits[first + 1]] = {recipe, static_cast<int>(clamps_.size()) - 1, {}};
    for (std::size_t at = 2; const opt::LinearForm& offset : draft.offsets) {
      double& sum = entry.offsets.emplace_back(offset.constant);
      for (const opt::Term& term : offset.terms) {
        sum += term.factor * ir::number_of(asked[at].type(), bits[first + at]);
        ++at;
      }
    }
  }
  return true;
}

std::optional<int> CachedReads::add_step(Draft& draft, Value value,
                                         const std::vector<opt::LinearForm>& forms) const {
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
      if (const std::optional<int> made = add_clamped(draft, value, forms))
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
      if (samples) made = add_coordinate(draft, ir::Type::f32, forms[operand.id], {});
      if (!made) made = add_step(draft, operand, forms);
      if (!made) return std::nullopt;
      step.node.args[i] = *made;
    }
  }
  draft.recipe.steps.push_back(std::move(step));
  return draft.step_of[value.id] = static_cast<int>(draft.recipe.steps.size()) - 1;
}

std::optional<int> CachedReads::add_clamped(Draft& draft, Value value,
                                            const std::vector<opt::LinearForm>& forms) const {
  Clamp clamp;
  for (const int side : {1, 0}) {
    const ir::Op limit = side == 0 ? ir::Op::max : ir::Op::min;
    if (value.op() == limit && !threads_.follows_thread(value.arg(1))) {
      clamp.limits[side] = value.arg(1).id;
      value = value.arg(0);
    }
    clamp.range[side] = value.bounds();
  }
  return add_coordinate(draft, ir::Type::i32, forms[value.id], clamp);
}

// Nothing unless the form is a part that follows the group plus one that follows the thread.
std::optional<int> CachedReads::add_coordinate(Draft& draft, ir::Type type,
                                               const opt::LinearForm& form,
                                               const Clamp& clamp) const {
  Step step{.node = {.type = type}, .is_coordinate = true};
  opt::LinearForm offset{{}, form.constant};
  for (const opt::Term& term : form.terms) {
    const Value atom{threads_.local(0).builder, term.atom};
    if (!threads_.follows_thread(atom)) {
      step.of_group.emplace_back(term.atom, term.factor);
    } else if (threads_.follows_group(atom)) {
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

std::optional<ir::Values> CachedReads::at(Value element) const {
  if (entries_.empty() || !threads_.is_known(element) || threads_.follows_group(element))
    return std::nullopt;
  std::vector<const Entry*> by_thread;
  const Census census = threads_.census({element});
  for (const std::uint32_t index : census.values.at(0)) {
    const auto found = entries_.find(index);
    if (found == entries_.end()) return std::nullopt;
    by_thread.push_back(&found->second);
    if (found->second.recipe != by_thread[0]->recipe) return std::nullopt;
  }

  const Recipe& recipe = recipes_[by_thread[0]->recipe];
  ir::Values made;
  for (std::size_t coordinates = 0; const Step& step : recipe.steps) {
    if (step.shared != ir::none) {
      made.push_back({element.builder, step.shared});
    } else if (!step.is_coordinate) {
      ir::Node node = step.node;
      for (int i = 0; i < operand_count(node.op); ++i) node.args[i] = made[node.args[i]].id;
      made.push_back(element.builder->make(node));
    } else if (const std::optional<Value> place = coordinate(step, by_thread, coordinates++)) {
      made.push_back(*place);
    } else {
      return std::nullopt;
    }
  }
  ir::Values values;
  for (const int result : recipe.results) values.push_back(made[result]);
  return values;
}

// Nothing unless it moves in even steps from thread to thread.
std::optional<Value> CachedReads::coordinate(const Step& step,
                                             std::span<const Entry* const> by_thread,
                                             std::size_t index) const {
  const auto [columns, rows] = threads_.dispatch().threads;
  const auto offset = [&](int thread) { return by_thread[thread]->offsets[index]; };
  const double across = columns > 1 ? offset(1) - offset(0) : 0;
  const double down = rows > 1 ? offset(columns) - offset(0) : 0;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) {
      if (std::abs(offset(0) + x * across + y * down - offset(y * columns + x)) > 1e-10)
        return std::nullopt;
    }
  }
  return clamped(evenly_spaced(step, offset(0), {across, down}), by_thread, index);
}

// It is written in the thread's global numbers, which become x and y. Factors of the group's number
// and of the thread's would be rounded apart, and would then miss the centres of texels.
Value CachedReads::evenly_spaced(const Step& step, double first,
                                 std::array<double, 2> strides) const {
  ir::Builder& builder = *threads_.local(0).builder;
  const bool is_whole = step.node.type == ir::Type::i32;
  Value sum =
      is_whole ? builder.integer(wrapped_to_i32(first)) : builder.constant(ir::Type::f32, first);
  const auto add = [&](Value atom, double factor) {
    if (std::abs(factor) <= 1e-10) return;
    sum = is_whole ? sum + atom * wrapped_to_i32(factor) : fma(to_float(atom), factor, sum);
  };
  const Size threads = threads_.dispatch().threads;
  std::map<ir::Id, double> rest(step.of_group.begin(), step.of_group.end());
  for (int axis = 0; axis < 2; ++axis) {
    const int count = threads[axis];
    add(threads_.group(axis) * count + threads_.local(axis), strides[axis]);
    rest[threads_.group(axis).id] -= strides[axis] * count;
  }
  for (const auto& [atom, factor] : rest) add({&builder, atom}, factor);
  return sum;
}

// Nothing unless every store either applied a limit or lay within it.
std::optional<Value> CachedReads::clamped(Value place, std::span<const Entry* const> by_thread,
                                          std::size_t index) const {
  for (int side = 0; side < 2; ++side) {
    const auto limit_of = [&](const Entry* entry) {
      return clamps_[entry->store][index].limits[side];
    };
    const Value limit{place.builder, std::ranges::max(by_thread | std::views::transform(limit_of))};
    if (limit.id == ir::none) continue;
    const auto obeys = [&](const Entry* entry) {
      if (limit_of(entry) != ir::none) return limit_of(entry) == limit.id;
      const ir::Interval range = clamps_[entry->store][index].range[side];
      return side == 0 ? range.low >= limit.bounds().high : range.high <= limit.bounds().low;
    };
    if (!std::ranges::all_of(by_thread, obeys)) return std::nullopt;
    place = side == 0 ? max(place, limit) : min(place, limit);
  }
  return place;
}

}  // namespace gaso::shader
