#include "gaso/cuda/resources.hpp"

#include <algorithm>
#include <array>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/read_number.hpp"

namespace gaso::cuda {
namespace {

constexpr auto npos = std::string_view::npos;

// The number before the first `label`, as in "12 registers"; zero if the label is absent.
std::size_t number_before(std::string_view text, std::string_view label) {
  const std::size_t end = text.find(label);
  if (end == npos || end == 0) return 0;
  const std::size_t begin = text.find_last_not_of("0123456789", end - 1) + 1;
  return read_digits(text.substr(begin, end - begin)).value_or(0);
}

struct Multiprocessor {
  Architecture architecture;
  int warps;
  int blocks;
  std::size_t shared_kib;
};

constexpr std::array<Multiprocessor, 14> multiprocessors{{
    {{7, 0}, 64, 32, 96},
    {{7, 2}, 64, 32, 96},
    {{7, 5}, 32, 16, 64},
    {{8, 0}, 64, 32, 164},
    {{8, 6}, 48, 16, 100},
    {{8, 7}, 48, 16, 164},
    {{8, 8}, 48, 16, 100},
    {{8, 9}, 48, 24, 100},
    {{9, 0}, 64, 32, 228},
    {{10, 0}, 64, 32, 228},
    {{10, 3}, 64, 32, 228},
    {{11, 0}, 48, 24, 228},
    {{12, 0}, 48, 24, 100},
    {{12, 1}, 48, 24, 100},
}};

// Each of a multiprocessor's four schedulers has its own registers, given to warps in 256s.
int warps_by_registers(int registers) {
  return 16384 / round_up(std::max(registers, 1) * 32, 256) * 4;
}

int blocks_by_shared(const Multiprocessor& limits, std::size_t bytes) {
  // From Ampere on, the system takes 1 KiB for each block.
  const bool ampere = limits.architecture.major >= 8;
  const std::size_t total = limits.shared_kib * 1024;
  if (bytes > total) return 0;
  const std::size_t taken = ampere ? round_up(bytes + 1024, 128) : round_up(bytes, 256);
  return taken == 0 ? limits.blocks : static_cast<int>(total / taken);
}

}  // namespace

Resources read_resources(std::string_view log, std::string_view kernel) {
  const std::size_t entry = log.find(fmt::format("Compiling entry function '{}'", kernel));
  const std::size_t used = log.find(": Used ", entry);
  if (used == npos) {
    fail<UsageError>("the log has no report on a kernel '{}'; is it declared extern \"C\"?",
                     kernel);
  }
  const std::string_view report = log.substr(entry, log.find('\n', used) - entry);
  return {.registers = static_cast<int>(number_before(report, " registers")),
          .shared_bytes = number_before(report, " bytes smem"),
          .stack_bytes = std::max(number_before(report, " bytes stack frame"),
                                  number_before(report, " bytes cumulative stack size")),
          .spill_store_bytes = number_before(report, " bytes spill stores"),
          .spill_load_bytes = number_before(report, " bytes spill loads")};
}

Occupancy occupancy(Architecture architecture, const Resources& resources, int block_threads,
                    std::size_t dynamic_shared_bytes) {
  const auto* limits =
      std::ranges::find(multiprocessors, architecture, &Multiprocessor::architecture);
  if (limits == multiprocessors.end()) {
    fail("the limits of {} are not known; ask Kernel::occupancy on such a GPU",
         architecture.name());
  }
  if (block_threads < 1 || block_threads > 1024) {
    fail<UsageError>("a block has 1 to 1024 threads, not {}", block_threads);
  }
  const int block_warps = ceil_div(block_threads, 32);
  const int blocks =
      std::min({limits->blocks, limits->warps / block_warps,
                warps_by_registers(resources.registers) / block_warps,
                blocks_by_shared(*limits, resources.shared_bytes + dynamic_shared_bytes)});
  return {blocks, blocks * block_warps, limits->warps};
}

}  // namespace gaso::cuda
