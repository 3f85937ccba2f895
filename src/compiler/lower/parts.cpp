#include "lower/parts.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "lower/regions.hpp"

namespace gaso::lower {
namespace {

bool computes_any_blocks(const Kernel& kernel) {
  return kernel.result().home == Buffer::Home::temporary && !kernel.task && !kernel.external &&
         !kernel.phases.back().slides;
}

// Results of surplus rows are dropped, but what those read must be real samples all the same, since
// one may pick an entry of a table.
bool has_surplus_rows(const Kernel& kernel) {
  const Phase& last = kernel.phases.back();
  return kernel.task || kernel.external || kernel.phases.size() > 1 || last.slides ||
         kernel.result().size.height % (last.shape.height * last.row_spacing) != 0;
}

}  // namespace

bool find_parts(const Plan& plan, const Binding& binding, graph::Slots slots,
                std::span<Part> parts) {
  // A call should not allocate, and a few dozen stages fit in this.
  std::array<std::byte, 16384> room;
  bool crops = false;
  for (int axis = 0; axis < 2; ++axis) {
    std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
    Regions needs(&memory);
    for (std::size_t index = plan.kernels.size(); index-- > 0;) {
      if (!binding.needs(index)) continue;
      const Kernel& kernel = binding.kernel(index);
      const int length = kernel.result().size[axis];
      Span& part = parts[index][axis] = {0, length};
      if (const Span needed = needs[kernel.result().stage];
          computes_any_blocks(kernel) && !needed.empty()) {
        part = {round_down(needed.begin, kernel.block[axis]),
                std::min(round_up(needed.end, kernel.block[axis]), length)};
      }
      crops = crops || part.size() < length;
      Regions read = kernel_reads({*plan.dependences, slots}, kernel, axis, part, &memory);
      const bool reads_all = axis == 1 && has_surplus_rows(kernel);
      for (const Buffer& own : kernel.buffers) {
        const Buffer& buffer = binding.chosen(own);
        widen_to(needs[buffer.stage], reads_all ? Span{0, buffer.size.height} : read[own.stage]);
      }
    }
  }
  return crops;
}

}  // namespace gaso::lower
