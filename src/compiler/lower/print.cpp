#include <fmt/format.h>

#include "lower/plan.hpp"

namespace gaso::lower {
namespace {

std::string print(const Routine& routine) {
  std::string text = ir::print(routine.code);
  for (const Store& store : routine.stores) {
    text += fmt::format("  store {} bytes from result {} at byte {} of row {} of plane {}\n",
                        store.bytes, store.first_result, store.offset, store.row, store.plane);
  }
  return text;
}

std::string print(const Kernel& kernel) {
  constexpr std::array storages{"u8", "u16", "f16", "32 bits", "64 bits"};
  std::string text;
  for (std::size_t index = 0; index < kernel.buffers.size(); ++index) {
    const Buffer& buffer = kernel.buffers[index];
    text += fmt::format("buffer b{}: s{} as {}, {}, {} planes from p{}\n", index, buffer.stage,
                        name_of(buffer.home), storages.at(static_cast<std::size_t>(buffer.storage)),
                        buffer.plane_count(), buffer.first_plane);
  }
  if (kernel.external || kernel.task) return text;
  for (const Phase& phase : kernel.phases) {
    text += fmt::format("{} of {}x{} for b{}, where {} <= x < {}\n",
                        phase.slides ? "slide" : "group", phase.shape.width, phase.shape.height,
                        phase.buffer, phase.interior.begin, phase.interior.end);
    text += print(phase.group) + fmt::format("pixel for b{}\n", phase.buffer) + print(phase.pixel);
    if (phase.missed_row)
      text += fmt::format("missed row for b{}\n", phase.buffer) + print(*phase.missed_row);
  }
  return text;
}

}  // namespace

std::string print(const Plan& plan) {
  std::string text;
  for (std::size_t index = 0; index < plan.kernels.size(); ++index) {
    const Kernel& kernel = plan.kernels[index];
    text += fmt::format("\nkernel {}: blocks of {}x{}\n", index, kernel.block.width,
                        kernel.block.height);
    text += print(kernel);
  }
  return text;
}

}  // namespace gaso::lower
