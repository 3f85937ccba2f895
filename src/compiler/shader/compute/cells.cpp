// Each thread's write becomes a request, and a tasks::Scatter combines those for each cell. A store
// requests with its own number, and the cell then reads from the thread that won.
#include "shader/compute/cells.hpp"

#include <algorithm>
#include <utility>

#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

using ir::Value;
using ir::Values;
using Rule = Write::Rule;
using Combination = tasks::Scatter::Rule;

// Of one task. Each request chooses among all of its writes.
constexpr std::int64_t most_writes = 16;
constexpr std::int64_t most_requests = 1 << 24;

// Every rule is one of the task's, on words with some bits flipped.
struct Reduction {
  Combination combination = Combination::max;
  std::int32_t flipped = 0;
};

Reduction reduction_for(Rule rule) {
  switch (rule) {
    case Rule::add:
      return {Combination::add};
    case Rule::min:
      return {Combination::max, INT32_MAX};
    case Rule::max:
      return {Combination::max, INT32_MIN};
    case Rule::min_unsigned:
      return {Combination::max, -1};
    case Rule::bit_and:
      return {Combination::bit_or, -1};
    case Rule::bit_or:
      return {Combination::bit_or};
    case Rule::bit_xor:
      return {Combination::bit_xor};
    default:
      return {};
  }
}

Value combined(Combination combination, Value a, Value b) {
  if (combination == Combination::add) return a + b;
  if (combination == Combination::max) return select(apply(ir::Op::less_unsigned, a, b), b, a);
  return combination == Combination::bit_or ? a | b : a ^ b;
}

Value is_inside(Value x, Value y, Size size) {
  const Value in_columns = apply(ir::Op::less_unsigned, x, x.builder->integer(size.width));
  return in_columns & apply(ir::Op::less_unsigned, y, y.builder->integer(size.height));
}

// The threads of one write lie below those of the write before.
class Stack {
 public:
  // `values` has `fields` for each write.
  Stack(const Invocations& invocations, const Values& values, int fields)
      : spreads_(invocations.per_thread(values)),
        fields_(fields),
        rows_(invocations.size().height) {}

  Value field(int index, Value x, Value row) const {
    const Value y = floor_mod(row, rows_);
    Values options;
    for (int at = index; at < std::ssize(spreads_); at += fields_) {
      options.push_back(spreads_[at].of_thread(x, y));
    }
    return pick(options, floor_div(row, rows_));
  }

 private:
  std::vector<PerThread> spreads_;
  int fields_;
  int rows_;
};

}  // namespace

Values halves_of(Value word) {
  const Value low = word & 0xFFFF;
  return {low, (word >> 16) & 0xFFFF};
}

Value word_of(const Values& halves) { return halves[0] | (halves[1] << 16); }

void Cells::write(const Invocations& invocations, Write write) {
  if (write.happens.constant() == 0.0) return;
  const bool in_place = write.rule == Rule::store && invocations.is_own_pixel(write.x, write.y);
  const std::int64_t threads = std::int64_t{invocations.size().width} * invocations.size().height;
  const std::int64_t room = std::min(
      {most_writes, most_requests / threads, std::int64_t{max_extent} / invocations.size().height});
  if (in_place || std::ssize(pending_) >= room ||
      (!pending_.empty() && pending_[0].rule != write.rule)) {
    settled();
  }
  invocations_ = &invocations;
  if (in_place) return store_in_place(write);
  pending_.push_back(std::move(write));
}

Values Cells::read(Value x, Value y) {
  Values values;
  for (const ir::Channel& channel : graph_[settled()].channels) {
    values.push_back(x.builder->load(channel, x, y, ir::Border::zero));
  }
  return values;
}

graph::StageId Cells::settled() {
  if (!pending_.empty()) scatter(std::exchange(pending_, {}));
  return stage_;
}

void Cells::store_in_place(const Write& write) {
  const std::vector<PerThread> spreads =
      invocations_->per_thread(concatenate({to_int(write.happens)}, write.values));
  graph::StageBuilder stage(graph_, "storage", size());
  const Value x = stage.x();
  const Value y = stage.y();
  const Value in_columns = x < stage.extent(0, invocations_->size().width);
  const Value has_thread = in_columns & (y < stage.extent(1, invocations_->size().height));
  const Value changes = has_thread & !equal(spreads[0].of_thread(x, y), 0);
  Values cell = stage.pixel(stage_);
  for (std::size_t i = 0; i < cell.size(); ++i) {
    cell[i] = select(changes, spreads[i + 1].of_thread(x, y), cell[i]);
  }
  stage_ = stage.finish(cell);
}

void Cells::scatter(std::span<const Write> writes) {
  const bool stores = writes[0].rule == Rule::store;
  const auto [combination, flipped] = reduction_for(writes[0].rule);
  Values values;
  for (const Write& write : writes) {
    const Value happens = write.happens & is_inside(write.x, write.y, size());
    values.push_back(select(happens, write.y * size().width + write.x, -1));
    std::ranges::copy(write.values, std::back_inserter(values));
  }
  const Stack stack(*invocations_, values, 1 + channels());

  const int columns = invocations_->size().width;
  const int rows = invocations_->size().height * static_cast<int>(writes.size());
  graph::StageBuilder requests(graph_, "requests", {columns, rows});
  const Value x = requests.x();
  const Value y = requests.y();
  const Value offered = stores ? y * columns + x + 1 : stack.field(1, x, y) ^ flipped;
  const Values place = halves_of(stack.field(0, x, y));
  const graph::Picture source{
      {columns, rows, {Channels::rgba, SampleType::u16}, invocations_->frames()},
      {requests.finish(concatenate(place, halves_of(offered)))}};
  const graph::Picture outcome =
      graph_.add_task("scatter", tasks::Scatter{combination, size()}, {source});

  graph::StageBuilder stage(graph_, "storage", size());
  const Value word = word_of(stage.pixel(outcome.stage()));
  Values cell = stage.pixel(stage_);
  const Value winner = max(word - 1, 0);
  for (int i = 0; i < std::ssize(cell); ++i) {
    if (stores) {
      const Value column = floor_mod(winner, columns);
      cell[i] =
          select(equal(word, 0), cell[i], stack.field(1 + i, column, floor_div(winner, columns)));
    } else {
      cell[i] = combined(combination, cell[i] ^ flipped, word) ^ flipped;
    }
  }
  stage_ = stage.finish(cell);
}

}  // namespace gaso::shader
