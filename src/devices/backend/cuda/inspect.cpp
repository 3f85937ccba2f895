#include "backend/cuda/inspect.hpp"

#include <algorithm>
#include <charconv>

namespace gaso::gpu {
namespace {

int number_at(std::string_view text, std::size_t position) {
  int number = 0;
  std::from_chars(text.data() + position, text.data() + text.size(), number);
  return number;
}

// Of instructions such as "ld.global.nc.v4.u32".
int widest_access(std::string_view ptx, std::string_view prefix) {
  int widest = 0;
  for (std::size_t at = ptx.find(prefix); at != std::string_view::npos;
       at = ptx.find(prefix, at + 1)) {
    const std::string_view name = ptx.substr(at, ptx.find_first_of(" \t", at) - at);
    const std::size_t vector = name.find(".v");
    const int count =
        vector == std::string_view::npos ? 1 : std::max(1, number_at(name, vector + 2));
    widest = std::max(widest, count * number_at(name, name.rfind('.') + 2) / 8);
  }
  return widest;
}

}  // namespace

Inspection inspect(const lower::Kernel& kernel, cuda::Architecture architecture) {
  return inspect(compile_kernel(kernel, architecture));
}

Inspection inspect(const CompiledKernel& compiled) {
  return {cuda::read_resources(compiled.code.log, compiled.symbol),
          widest_access(compiled.code.ptx, "ld.global."),
          widest_access(compiled.code.ptx, "st.global.")};
}

}  // namespace gaso::gpu
