#include "lower/strips.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "lower/regions.hpp"

namespace gaso::lower {
namespace {

// From the rows that each step reads. Rows are made in whole runs of `unit`.
StripRows in_order(const std::vector<Span>& needed, int unit, int height) {
  std::vector<int> first(needed.size() + 1, height);  // That this step or a later one reads.
  for (std::size_t step = needed.size(); step-- > 0;)
    first[step] = std::min(first[step + 1], needed[step].empty() ? height : needed[step].begin);
  StripRows rows;
  int done = 0;
  for (std::size_t step = 0; step < needed.size(); ++step) {
    Span made{done, done};
    if (!needed[step].empty() && needed[step].end > done)
      made = {std::max(done, round_down(first[step], unit)),
              std::min(round_up(needed[step].end, unit), height)};
    done = made.end;
    rows.made.push_back(made);
    rows.held.push_back({made.begin > first[step] ? first[step] : made.begin, done});
  }
  return rows;
}

}  // namespace

bool runs_in_strips_in_place(const Plan& plan) {
  // Rows that nothing needs may be computed from other rows, and a loop might never end on those.
  const auto needs_all_rows = [](const Kernel& kernel) {
    return kernel.external || !kernel.open_ended.empty();
  };
  const auto has_subsampling = [](const auto& port) { return port.layout.format.is_yuv(); };
  return !plan.shares_temporaries && !plan.input.format.is_yuv() && !plan.output.format.is_yuv() &&
         std::ranges::none_of(plan.signature.outputs, has_subsampling) &&
         std::ranges::none_of(plan.kernels, needs_all_rows);
}

std::map<StageId, StripRows> plan_strips(const Plan& plan, const Binding& binding,
                                         graph::Slots slots, int steps, int input_rows) {
  const Shapes shapes{*plan.dependences, slots};
  std::map<StageId, std::vector<Span>> needs;
  const auto needs_of = [&](StageId id) -> auto& {
    return needs.try_emplace(id, steps).first->second;
  };
  std::map<StageId, StripRows> strips;
  for (std::size_t index = plan.kernels.size(); index-- > 0;) {
    if (!binding.needs(index)) continue;
    const Kernel& kernel = binding.kernel(index);
    const Buffer& result = kernel.result();
    const int height = result.size.height;
    for (int step = 0; step < steps && result.home == Buffer::Home::output; ++step)
      widen_to(needs_of(result.stage)[step], rows_of_step(height, step, steps));
    const StripRows& own = strips[result.stage] =
        in_order(needs_of(result.stage), kernel.task ? height : kernel.block.height, height);
    for (int step = 0; step < steps; ++step) {
      if (own.made[step].empty()) continue;
      Regions read = kernel_reads(shapes, kernel, 1, own.made[step]);
      for (const Buffer& buffer : kernel.buffers) {
        if (&buffer != &result)
          widen_to(needs_of(binding.chosen(buffer).stage)[step], read[buffer.stage]);
      }
    }
  }
  strips[0] = in_order(needs_of(0), input_rows, slots[plan.dependences->extents[0]].height);
  return strips;
}

}  // namespace gaso::lower
