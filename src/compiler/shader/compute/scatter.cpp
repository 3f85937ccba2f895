#include "shader/compute/scatter.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "ir/ops.hpp"
#include "opt/linear_form.hpp"
#include "opt/passes.hpp"

namespace gaso::shader {
namespace {

using ir::Value;
using ir::Values;

constexpr std::size_t most_table_entries = 1 << 24;
constexpr int nobody = -1;

// The thread that writes at a stage's pixel, if any does.
struct Writer {
  Value exists;
  Value x;
  Value y;
  Value store;  // Which of several it makes.
};

// Along one axis, thread i of a group writes the place `first + i * step` of its block.
struct Spacing {
  int first = 0;
  int step = 1;
  int block = 1;
  int threads = 1;

  int thread_at(int place) const {
    const bool is_written = place >= first && (place - first) % step == 0;
    return is_written && (place - first) / step < threads ? (place - first) / step : nobody;
  }

  // Whether a thread writes at this coordinate, and its number among those of all groups.
  std::array<Value, 2> writer_at(Value coordinate) const {
    if (step * threads == block)
      return {equal(floor_mod(coordinate, step), first), floor_div(coordinate, step)};
    const Value place = floor_mod(coordinate, block);
    const Value first_of_group = floor_div(coordinate, block) * threads;
    const int rectangle = first / threads;
    return {equal(floor_div(place, threads), rectangle),
            first_of_group + floor_mod(coordinate, threads)};
  }
};

// Most often a store fills the same corner of a small rectangle that each thread owns, or else one
// rectangle that has a place for each thread. Neither needs a table.
std::optional<Writer> regular_writer(ir::Builder& stage, std::span<const std::int32_t> writers,
                                     Size block, Size threads) {
  if (block.width % threads.width != 0 || block.height % threads.height != 0) return std::nullopt;
  if (std::ssize(writers) != std::int64_t{block.width} * block.height) return std::nullopt;
  const auto place_of = [&](int thread) {
    return static_cast<int>(std::ranges::find(writers, thread) - writers.begin());
  };
  const int first = place_of(0);
  const auto spacing = [&](int start, int next, int length, int count) {
    const bool is_dense = count > 1 && next == start + 1 && start % count == 0;
    return Spacing{start, is_dense ? 1 : length / count, length, count};
  };
  const Spacing across =
      spacing(first % block.width, place_of(1) % block.width, block.width, threads.width);
  const Spacing down = spacing(first / block.width, place_of(threads.width) / block.width,
                               block.height, threads.height);
  if (place_of(threads.width * threads.height - 1) == std::ssize(writers)) return std::nullopt;
  for (int i = 0; i < std::ssize(writers); ++i) {
    const int x = across.thread_at(i % block.width);
    const int y = down.thread_at(i / block.width);
    if (writers[i] != (x == nobody || y == nobody ? nobody : y * threads.width + x))
      return std::nullopt;
  }
  const auto [in_column, x] = across.writer_at(stage.x());
  const auto [in_row, y] = down.writer_at(stage.y());
  return Writer{in_column & in_row, x, y, stage.integer(0)};
}

Writer listed_writer(ir::Builder& stage, const std::vector<std::int32_t>& writers,
                     const Census& census, Size block, const Dispatch& dispatch) {
  const Value x = stage.x();
  const Value y = stage.y();
  const Value group_x = floor_div(x, block.width);
  const Value group_y = floor_div(y, block.height);
  const Value row = floor_mod(y, block.height);
  Value entry = row * block.width + floor_mod(x, block.width);
  if (census.values.size() > 1) {
    const Value group = clamp(group_y * dispatch.groups().width + group_x, 0,
                              static_cast<double>(census.kind_of_group.size() - 1));
    const Value kind = stage.table(ir::Table::of(census.kind_of_group), group);
    entry = entry + kind * (block.width * block.height);
  }
  const Value found = stage.table(ir::Table::of(writers), entry);
  const Value thread = floor_mod(max(found, 0), dispatch.group_threads());
  const Size threads = dispatch.threads;
  const Value left = group_x * threads.width;
  const Value top = group_y * threads.height;
  return {found >= 0, left + floor_mod(thread, threads.width),
          top + floor_div(thread, threads.width),
          floor_div(max(found, 0), dispatch.group_threads())};
}

// For each kind of group, the last of the stores that writes each place, times the number of
// threads, plus the thread that makes it.
std::vector<std::int32_t> writers_of(const Context& context, std::span<const Store> stores,
                                     const Census& census, const Region& region) {
  const int threads = context.invocations->threads()->dispatch().group_threads();
  const auto [width, height] = region.block;
  const std::size_t places = static_cast<std::size_t>(width) * height;
  if (census.values.size() * places > most_table_entries) {
    context.unsupported(stores[0].site->line, "a store whose places differ in so many work groups");
  }
  std::vector<std::int32_t> writers(census.values.size() * places, nobody);
  for (std::size_t kind = 0; kind < census.values.size(); ++kind) {
    for (int number = 0; number < std::ssize(stores) * threads; ++number) {
      const Store& store = stores[number / threads];
      const std::size_t asked = number % threads * stores.size() + number / threads;
      const auto bits = std::span(census.values[kind]).subspan(3 * asked);
      if (bits[0] == 0) continue;
      const std::int64_t x = std::int64_t{static_cast<std::int32_t>(bits[1])} - region.first;
      const std::int64_t y = static_cast<std::int32_t>(bits[2]);
      if (x < 0 || x >= width || y < 0 || y >= height) {
        context.unsupported(store.site->line, "a store outside the work group's own block");
      }
      std::int32_t& writer = writers[kind * places + y * width + x];
      if (writer != nobody && !store.wanted.constant()) {
        context.unsupported(store.site->line,
                            "letting pixels decide which thread writes to one place");
      }
      writer = number;
    }
  }
  return writers;
}

Writer writer_of(const Context& context, std::span<const Store> stores, const Region& region,
                 ir::Builder& stage) {
  const Threads& threads = *context.invocations->threads();
  Values asked;
  for (const Store& store : stores)
    asked.insert(asked.end(), {store.reached, store.place[0], store.place[1]});
  const Census census = threads.census(asked);
  const std::vector<std::int32_t> writers = writers_of(context, stores, census, region);
  if (stores.size() == 1) {
    if (const auto writer =
            regular_writer(stage, writers, region.block, threads.dispatch().threads))
      return *writer;
  }
  return listed_writer(stage, writers, census, region.block, threads.dispatch());
}

// Whether they are the same work, on samples whose coordinates differ only in how they are written.
bool are_equivalent(const Values& first, const Values& second) {
  constexpr double rounding = 1e-8;
  const ir::Function& code = first[0].builder->function();
  const std::vector<opt::LinearForm> forms = opt::linear_forms(code);
  std::vector<std::pair<ir::Id, ir::Id>> pending(first.size());
  for (std::size_t i = 0; i < first.size(); ++i) pending[i] = {first[i].id, second[i].id};
  std::set<std::pair<ir::Id, ir::Id>> seen;
  while (!pending.empty()) {
    const auto [a, b] = pending.back();
    pending.pop_back();
    if (a == b || !seen.emplace(a, b).second) continue;
    ir::Node node = code[a];
    node.args = code[b].args;
    if (node != code[b] || ir::is_loop_part(node.op)) return false;
    for (int i = 0; i < operand_count(node.op); ++i) {
      const ir::Id one = code[a].args[i];
      const ir::Id other = code[b].args[i];
      const auto [terms, constant] = forms[one] + forms[other] * -1;
      if (node.op != ir::Op::sample || !terms.empty() || std::abs(constant) > rounding)
        pending.emplace_back(one, other);
    }
  }
  return true;
}

}  // namespace

Values after_stores(const Context& context, std::span<const Store> stores, const Region& region,
                    ir::Builder& stage, Values before) {
  Values values;
  for (const Store& store : stores) {
    values.push_back(to_int(store.wanted));
    std::ranges::copy(store.values, std::back_inserter(values));
  }
  const std::vector<PerThread> written = context.invocations->per_thread(values);

  std::size_t next = 0;
  for (const Store& store : stores) {
    const Writer writer = writer_of(context, {&store, 1}, region, stage);
    const auto take = [&] { return written[next++].of_thread(writer.x, writer.y); };
    const Value happens = writer.exists & !equal(take(), 0);
    for (std::size_t i = 0; i < store.values.size(); ++i) {
      Value& value = before.at(store.first_component + i);
      value = select(happens, take(), value);
    }
  }
  return before;
}

std::optional<Values> after_alike_stores(const Context& context, std::span<const Store> stores,
                                         const Region& region, ir::Builder& stage, Values before) {
  constexpr std::size_t most_stores = 16;
  if (stores.size() > most_stores) return {};
  Values values;
  for (const Store& store : stores) {
    if (store.wanted.constant() != 1.0 || store.values.size() != before.size()) return {};
    std::ranges::copy(store.values, std::back_inserter(values));
  }
  const Writer writer = writer_of(context, stores, region, stage);
  const Threads& threads = *context.invocations->threads();
  const Values all = threads.for_thread(context.invocations->code_for(values), {writer.x, writer.y},
                                        threads.dispatch().threads);
  const auto merged = opt::merge_cases(all, static_cast<int>(stores.size()), writer.store);
  if (!merged) return {};
  for (std::size_t i = 0; i < before.size(); ++i)
    before[i] = select(writer.exists, (*merged)[i], before[i]);
  return before;
}

std::optional<Values> after_repeated_stores(const Context& context, std::span<const Store> stores,
                                            ir::Builder& stage) {
  const Threads& threads = *context.invocations->threads();
  const Size block = threads.dispatch().block;
  const auto [width, height] = threads.dispatch().threads;
  if (stores.size() == 1 || block.width % width != 0 ||
      std::ssize(stores) * width * height != std::int64_t{block.width} * block.height) {
    return {};
  }
  for (int index = 0; const Store& store : stores) {
    const Size corner{index * width % block.width, index * width / block.width * height};
    ++index;
    if (store.wanted.constant() != 1.0 ||
        !are_equivalent(store.values, threads.shifted(stores[0].values, corner))) {
      return {};
    }
    const Value is_in_column = equal(store.place[0], threads.local(0) + corner.width);
    const Value is_in_row = equal(store.place[1], threads.local(1) + corner.height);
    const Census census = threads.census({store.reached & is_in_column & is_in_row});
    if (std::ranges::count(census.values | std::views::join, 0) > 0) return {};
  }
  Values pixel;
  for (const PerThread& channel : context.invocations->per_pixel(stores[0].values))
    pixel.push_back(channel.of_thread(stage.x(), stage.y()));
  return pixel;
}

}  // namespace gaso::shader
