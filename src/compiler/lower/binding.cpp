#include "lower/binding.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/arithmetic.hpp"
#include "lower/buffers.hpp"
#include "lower/parts.hpp"
#include "lower/regions.hpp"

namespace gaso::lower {
namespace {

Kernel without_code(Kernel kernel) {
  for (Phase& phase : kernel.phases) {
    phase.group = {.warm_up = phase.group.warm_up};
    phase.pixel = {};
    phase.missed_row = {};
  }
  kernel.uniforms = {};
  return kernel;
}

int block_step(const Kernel& kernel) {
  constexpr int widest_vector = 64;
  return widest_vector * kernel.phases.back().shape.width;
}

// A last block that is narrow would cost nearly as much as the others.
int even_width(const Kernel& kernel, int planned) {
  const int width = kernel.result().size.width;
  const int columns = std::max(1, (width + planned / 2) / planned);
  return round_up(ceil_div(width, columns), block_step(kernel));
}

}  // namespace

void Phase::narrow_interior(const Coordinate& coordinate, const graph::Number& width, int unit) {
  interior = coordinate.inside(interior, std::int64_t{width.whole()} * unit);
  for (InteriorLimit& limit : limits) {
    if (limit.width != width || limit.unit != unit) continue;
    // Only their offsets may differ, or one that covers both would reach further than either.
    if (const Coordinate both = merged(limit.coordinate, coordinate);
        both.kind != Coordinate::Kind::unknown && limit.coordinate.bias == coordinate.bias) {
      limit.coordinate = both;
      return;
    }
  }
  limits.push_back({coordinate, width, unit});
}

void avoid_narrow_last_block(Kernel& kernel) {
  constexpr int most_lanes = 192;
  const int width = kernel.result().size.width;
  int& block = kernel.block.width;
  while (block < width && width % block > 0 && width % block < std::min(most_lanes, block / 2))
    block += block_step(kernel);
}

void fit_grid(Kernel& kernel) {
  const Size size = kernel.result().size;
  kernel.grid = {ceil_div(size.width, kernel.block.width),
                 ceil_div(size.height, kernel.block.height)};
  if (kernel.phases.back().slides) ++kernel.grid.width;  // For the margin.
}

Binding::Binding(const Plan& plan)
    : plan_(&plan),
      chosen_(plan.choices.size()),
      is_read_(plan.choices.empty() ? 0 : plan.dependences->extents.size()),
      parts_(plan.kernels.size()),
      tables_(plan.table_slots.size()),
      room_offsets_(plan.rooms + 1) {
  for (const Kernel& kernel : plan.kernels)
    kernels_.push_back(kernel.varies ? std::optional(without_code(kernel)) : std::nullopt);
}

void Binding::set(graph::Slots slots) {
  if (std::ranges::equal(slots.values, slots_)) return;
  slots_.clear();
  has_parts_ = false;
  std::ranges::fill(room_offsets_, 0);
  if (!plan_->choices.empty()) choose(slots);
  for (std::size_t index = 0; index < kernels_.size(); ++index) {
    if (kernels_[index] && needs(index)) set(*kernels_[index], plan_->kernels[index].block, slots);
  }
  std::exclusive_scan(room_offsets_.begin(), room_offsets_.end(), room_offsets_.begin(),
                      std::int64_t{0});
  for (std::optional<Kernel>& kernel : kernels_) {
    for (Buffer& buffer : kernel ? kernel->buffers : std::span<Buffer>()) {
      if (buffer.room >= 0) buffer.offset = room_offsets_[buffer.room];
    }
  }
  for (Buffer& buffer : chosen_) {
    if (buffer.room >= 0) buffer.offset = room_offsets_[buffer.room];
  }
  table_bytes_ = 0;
  for (std::size_t index = 0; index < tables_.size(); ++index) {
    tables_[index] = {slots.table_at(plan_->table_slots[index]), table_bytes_};
    table_bytes_ += round_up(std::int64_t{4} * tables_[index].layout.words(), 128);
  }
  slots_.assign(slots.values.begin(), slots.values.end());
}

std::span<const Part> Binding::parts() {
  if (!std::exchange(has_parts_, true)) find_parts(*plan_, *this, {slots_}, parts_);
  return parts_;
}

const Buffer& Binding::chosen(const Buffer& buffer) const {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): plans and bindings own all buffers.
  if (buffer.home != Buffer::Home::chosen) return buffer;
  return chosen(chosen_[std::ranges::find(plan_->choices, buffer.stage, &Choice::stage) -
                        plan_->choices.begin()]);
}

void Binding::choose(graph::Slots slots) {
  for (std::size_t index = 0; const Choice& choice : plan_->choices)
    set(chosen_[index++] = choice.options.at(static_cast<std::size_t>(slots[choice.which])), slots);
  is_read_.assign(is_read_.size(), false);
  for (const Kernel& kernel : std::views::reverse(plan_->kernels)) {
    if (kernel.result().home != Buffer::Home::output && !is_read_[kernel.result().stage]) continue;
    for (const Buffer& buffer : kernel.buffers) is_read_[chosen(buffer).stage] = true;
  }
}

void Binding::set(Buffer& buffer, graph::Slots slots) {
  if (!buffer.extent.varies()) return;
  buffer.size = slots[buffer.extent];
  if (buffer.room < 0) return;
  check_layout({buffer.size.width, buffer.size.height}, "an image between two filters");
  set_strides(buffer, plan_->target);
  std::int64_t& room = room_offsets_[buffer.room];
  room = std::max(room, round_up(buffer.plane_stride * buffer.plane_count(), 128));
}

void Binding::set(Kernel& kernel, Size planned_block, graph::Slots slots) {
  for (Buffer& buffer : kernel.buffers) set(buffer, slots);
  if (kernel.remake_task) kernel.task = std::make_shared<tasks::Task>(kernel.remake_task(slots));
  if (kernel.task || !plan_->target.has_interior) return;
  for (Phase& phase : kernel.phases) {
    phase.interior = {0, kernel.buffers[phase.buffer].size.width / phase.shape.width};
    for (const auto& [coordinate, width, unit] : phase.limits) {
      phase.interior =
          coordinate.inside(phase.interior, static_cast<std::int64_t>(slots[width]) * unit, slots);
    }
  }
  if (plan_->target.moves_tiles && kernel.phases.size() > 1) {
    kernel.block.width = even_width(kernel, planned_block.width);
    avoid_narrow_last_block(kernel);
  }
  fit_grid(kernel);
  if (!plan_->target.moves_tiles) return;
  find_regions({*plan_->dependences, slots}, kernel);
  place_tiles(kernel, plan_->target);
}

}  // namespace gaso::lower
