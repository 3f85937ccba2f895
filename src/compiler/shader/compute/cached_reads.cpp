#include "shader/compute/cached_reads.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "ir/ops.hpp"

namespace gaso::shader {
namespace {

using ir::Value;

// Each reader repeats the work, so there must be little.
constexpr std::size_t most_steps = 32;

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
  ir::Values asked{store.reached, store.place[0]};
  for (const opt::LinearForm& offset : draft.offsets) {
    for (const opt::Term& term : offset.terms) asked.push_back({store.reached.builder, term.atom});
  }
  if (std::ranges::any_of(asked, [&](Value one) { return threads_.follows_group(one); }))
    return false;

  const int recipe = find_or_add(recipes_, draft.recipe);
  const std::vector<std::uint32_t> bits = threads_.census(asked).values.at(0);
  for (std::size_t first = 0; first < bits.size(); first += asked.size()) {
    if (bits[first] == 0) continue;
    Entry& entry = entries_[bits[first + 1]] = {recipe, {}};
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
  Step step;
  if (threads_.is_known(value)) {
    if (threads_.follows_group(value) || threads_.follows_thread(value)) return std::nullopt;
    step.shared = value.id;
  } else {
    step.node = value.node();
    const bool samples = step.node.op == ir::Op::sample;
    if (!samples && !ir::info_of(step.node.op).pure) return std::nullopt;
    for (int i = 0; i < operand_count(step.node.op); ++i) {
      const Value operand = value.arg(i);
      const std::optional<int> made =
          samples ? add_coordinate(draft, forms[operand.id]) : add_step(draft, operand, forms);
      if (!made) return std::nullopt;
      step.node.args[i] = *made;
    }
  }
  draft.recipe.steps.push_back(std::move(step));
  return draft.step_of[value.id] = static_cast<int>(draft.recipe.steps.size()) - 1;
}

std::optional<int> CachedReads::add_coordinate(Draft& draft, const opt::LinearForm& form) const {
  Step step{.is_coordinate = true};
  opt::LinearForm& offset = draft.offsets.emplace_back(opt::LinearForm{{}, form.constant});
  for (const opt::Term& term : form.terms) {
    const Value atom{threads_.local(0).builder, term.atom};
    if (!threads_.is_known(atom)) return std::nullopt;
    if (threads_.follows_thread(atom)) {
      offset.terms.push_back(term);
    } else {
      step.of_group.emplace_back(term.atom, term.factor);
    }
  }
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
  ir::Builder& builder = *threads_.local(0).builder;
  Value sum = builder.constant(ir::Type::f32, offset(0));
  const auto add = [&](Value atom, double factor) {
    if (std::abs(factor) > 1e-10) sum = fma(to_float(atom), factor, sum);
  };
  for (const auto& [atom, factor] : step.of_group) add({&builder, atom}, factor);
  add(threads_.local(0), across);
  add(threads_.local(1), down);
  return sum;
}

}  // namespace gaso::shader
