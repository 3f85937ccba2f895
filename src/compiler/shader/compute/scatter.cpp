#include "shader/compute/scatter.hpp"

#include <algorithm>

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
};

// Most often each thread owns a small rectangle, and a store fills the same corner of each. That
// needs no table.
std::optional<Writer> regular_writer(ir::Builder& stage, std::span<const std::int32_t> writers,
                                     Size block, Size threads) {
  if (block.width % threads.width != 0 || block.height % threads.height != 0) return std::nullopt;
  if (std::ssize(writers) != std::int64_t{block.width} * block.height) return std::nullopt;
  const Size owned{block.width / threads.width, block.height / threads.height};
  const auto first = static_cast<int>(std::ranges::find(writers, 0) - writers.begin());
  const int column = first % block.width;
  const int row = first / block.width;
  for (int i = 0; i < std::ssize(writers); ++i) {
    const int x = i % block.width;
    const int y = i / block.width;
    const bool written = x % owned.width == column && y % owned.height == row;
    const int owner = y / owned.height * threads.width + x / owned.width;
    if (writers[i] != (written ? owner : nobody)) return std::nullopt;
  }
  const Value x = stage.x();
  const Value y = stage.y();
  const Value in_column = equal(floor_mod(x, owned.width), column);
  return Writer{in_column & equal(floor_mod(y, owned.height), row), floor_div(x, owned.width),
                floor_div(y, owned.height)};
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
  const Value thread = max(found, 0);
  const Size threads = dispatch.threads;
  const Value left = group_x * threads.width;
  const Value top = group_y * threads.height;
  return {found >= 0, left + floor_mod(thread, threads.width),
          top + floor_div(thread, threads.width)};
}

// For each kind of group, the thread that writes each place.
std::vector<std::int32_t> writers_of(const Context& context, const Store& store,
                                     const Census& census, const Region& region) {
  const int threads = context.invocations->threads()->dispatch().group_threads();
  const auto [width, height] = region.block;
  const std::size_t places = static_cast<std::size_t>(width) * height;
  if (census.values.size() * places > most_table_entries) {
    context.unsupported(store.site->line, "a store whose places differ in so many work groups");
  }
  std::vector<std::int32_t> writers(census.values.size() * places, nobody);
  for (std::size_t kind = 0; kind < census.values.size(); ++kind) {
    for (int thread = 0; thread < threads; ++thread) {
      const auto bits = std::span(census.values[kind]).subspan(std::size_t{3} * thread);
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
      writer = thread;
    }
  }
  return writers;
}

}  // namespace

Values after_stores(const Context& context, std::span<const Store> stores, const Region& region,
                    ir::Builder& stage, Values before) {
  const Threads& threads = *context.invocations->threads();
  Values values;
  for (const Store& store : stores) {
    values.push_back(to_int(store.wanted));
    std::ranges::copy(store.values, std::back_inserter(values));
  }
  const std::vector<PerThread> written = context.invocations->per_thread(values);

  std::size_t next = 0;
  for (const Store& store : stores) {
    const Census census = threads.census({store.reached, store.place[0], store.place[1]});
    const std::vector<std::int32_t> writers = writers_of(context, store, census, region);
    auto writer = regular_writer(stage, writers, region.block, threads.dispatch().threads);
    if (!writer) writer = listed_writer(stage, writers, census, region.block, threads.dispatch());
    const auto take = [&] { return written[next++].of_thread(writer->x, writer->y); };
    const Value happens = writer->exists & !equal(take(), 0);
    for (std::size_t i = 0; i < store.values.size(); ++i) {
      Value& value = before.at(store.first_component + i);
      value = select(happens, take(), value);
    }
  }
  return before;
}

}  // namespace gaso::shader
