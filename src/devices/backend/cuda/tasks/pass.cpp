#include "backend/cuda/tasks/pass.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "backend/cuda/arguments.hpp"
#include "backend/cuda/emit.hpp"
#include "backend/cuda/tasks/operations.hpp"
#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view device_only = R"cu(#define DEVICE __device__ __forceinline__
DEVICE float half_to_float(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
// Early versions of NVRTC 12 declare __dp4a, but do not define it.
DEVICE unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
  asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}
// Those between the bytes of `a` and `b`.
DEVICE unsigned add_distances(unsigned a, unsigned b, unsigned sum) {
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}
)cu";

constexpr std::string_view pass_helpers = R"cu(typedef unsigned char byte;
typedef long long i64;
typedef unsigned long long u64;
constexpr unsigned all_lanes = 0xffffffff;

struct Half {
  unsigned short bits;
  DEVICE operator float() const { return half_to_float(bits); }
};

struct Plane {
  byte* data;
  i64 row_stride, frame_stride;
  template <class T> DEVICE T* row(i64 y) const {
    return (T*)(data + y * row_stride + blockIdx.y * frame_stride);
  }
};

template <int count> struct Words { unsigned at[count]; };

// 16 bytes at a time, or 8 if those do not divide the words. The address is aligned for that.
template <int count> DEVICE Words<count> load_aligned(const byte* from) {
  Words<count> words;
#pragma unroll
  for (int i = 0; i < count; i += count % 4 ? 2 : 4) {
    if constexpr (count % 4) {
      const uint2 two = __ldg((const uint2*)(from + 4 * i));
      words.at[i] = two.x, words.at[i + 1] = two.y;
    } else {
      const uint4 four = __ldg((const uint4*)(from + 4 * i));
      words.at[i] = four.x, words.at[i + 1] = four.y;
      words.at[i + 2] = four.z, words.at[i + 3] = four.w;
    }
  }
  return words;
}

// From byte `first` of a row, at any alignment. Bytes from `end` on are not touched, and give 0.
template <int count> DEVICE Words<count> load_words(const byte* row, int first, int end) {
  const int skew = (u64)(row + first) % (count % 4 ? 8 : 16);
  if (skew == 0 && first + 4 * count <= end) return load_aligned<count>(row + first);
  first -= skew % 4;
  unsigned around[count + 1];
  if (first >= 0 && first + 4 * count + 4 <= end) {
#pragma unroll
    for (int i = 0; i <= count; ++i) around[i] = __ldg((const unsigned*)(row + first) + i);
  } else {
#pragma unroll
    for (int i = 0; i <= count; ++i) {
      const int at = first + 4 * i;
      around[i] = 0;
      if (at >= 0 && at + 4 <= end) {
        around[i] = __ldg((const unsigned*)(row + at));
      } else if (at < end) {
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          if (at + k >= 0 && at + k < end) around[i] |= unsigned(__ldg(row + at + k)) << 8 * k;
        }
      }
    }
  }
  Words<count> words;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    words.at[i] = __funnelshift_r(around[i], around[i + 1], skew % 4 * 8);
  }
  return words;
}

)cu";

// Of the arguments, and then the frame's count of blocks.
std::size_t record_words(const PassKernel& pass) {
  return offsetof(PassArguments, numbers) / 8 + pass.numbers.size() + 1;
}

}  // namespace

std::string constants(std::initializer_list<PassKernel::Number> numbers) {
  std::string text;
  for (const auto& [name, value] : numbers) {
    text += fmt::format("constexpr int {} = {};\n", name, value);
  }
  return text;
}

std::string sample_settings(const tasks::Part& part) {
  constexpr std::array types{"byte", "unsigned short", "Half", "float"};
  return fmt::format("typedef {} Sample;\nconstexpr bool exact = {};\n{}",
                     types.at(static_cast<std::size_t>(part.type)), !is_float(part.type),
                     constants({{"channels", part.channels}}));
}

PassKernel pass_kernel(const lower::Kernel& kernel) {
  const tasks::Part& part = kernel.task->parts[kernel.pass.part];
  const auto kernel_of = [&](const auto& operation) -> PassKernel {
    if constexpr (requires { kernel_for(operation, part, kernel.pass.step); }) {
      return kernel_for(operation, part, kernel.pass.step);
    }
    broken_invariant("a network is not one pass");
  };
  PassKernel pass = std::visit(kernel_of, kernel.task->operation);
  ensure(pass.numbers.size() <= PassArguments{}.numbers.size(), "a pass has too many numbers");
  pass.scratch_bytes = round_up(pass.scratch_bytes, 256);
  const std::size_t room = kernel.argument_bytes / (8 * record_words(pass));
  pass.records = std::min(static_cast<int>(room), kernel.distinct_frames);
  return pass;
}

std::string portable_source(const PassKernel& pass) {
  std::string members;
  for (const PassKernel::Number& number : pass.numbers) {
    members += fmt::format("  i64 {};\n", number.name);
  }
  return fmt::format("{}struct Arguments {{\n  Plane source, result, scratch;\n{}}};\n\n{}{}",
                     pass_helpers, members, constants({{"threads", pass.threads}}), pass.code);
}

std::string cuda_source(const PassKernel& pass) {
  const std::string entry =
      fmt::format(fmt::runtime(pass.records == 0 ? "(Arguments a) {{{}  run(a);\n}}"
                                                 : R"cu((const IN_PLACE Batch batch) {{{}
  // If the first has no blocks, it serves frames that lie a stride apart.
  const Record& own = batch.each[batch.each[0].blocks == 0 ? 0 : blockIdx.y];
  if (own.blocks == 0 || blockIdx.x < own.blocks) run(own.a);
}})cu"),
                  await_earlier_kernels);
  return fmt::format(
      "{}{}{}struct Record {{ Arguments a; i64 blocks; }};\nstruct Batch {{ Record each[{}]; }};\n"
      "extern \"C\" __global__ void __launch_bounds__(threads{}) {}{}\n",
      device_only, portable_source(pass), in_place_macro, std::max(pass.records, 1),
      pass.keeps_registers ? ", 1" : "", kernel_name, entry);
}

std::int64_t pass_scratch_bytes(const lower::Plan& plan) {
  std::int64_t most = 0;
  for (const lower::Kernel& kernel : plan.kernels) {
    if (!kernel.task || kernel.remake_task || kernel.network() != nullptr) continue;
    most = std::max(
        most, checked_multiply(pass_kernel(kernel).scratch_bytes, kernel.task->result.frames));
  }
  return most;
}

std::int64_t pass_scratch_bytes(std::span<const lower::Arguments> runs) {
  std::int64_t bytes = 0;
  for (const lower::Arguments& run : runs)
    bytes += pass_kernel(*run.kernel).scratch_bytes * run.frames;
  return bytes;
}

PassArguments pass_arguments(const PassKernel& pass, const lower::Kernel& kernel,
                             std::span<const lower::Plane> planes, std::byte* scratch, int frame) {
  const auto from_frame = [&](lower::Plane plane) {
    plane.data = plane.row(0, frame);
    return plane;
  };
  const std::vector<tasks::Part>& parts = kernel.task->parts;
  PassArguments arguments{from_frame(planes[kernel.pass.part]),
                          from_frame(planes[parts.size() + parts[kernel.pass.part].result_plane]),
                          from_frame({scratch, 0, pass.scratch_bytes})};
  std::ranges::transform(pass.numbers, arguments.numbers.begin(), &PassKernel::Number::value);
  return arguments;
}

void launch_pass(const cuda::Kernel& compiled, const PassKernel& example,
                 std::span<const lower::Arguments> runs, std::byte* scratch,
                 std::vector<std::int64_t>& block, const cuda::StreamRef& stream) {
  const std::size_t words = record_words(example);
  const std::size_t length = example.records == 0 ? words - 1 : words * example.records;
  if (block.size() < length + 1) block.resize(length + 1);
  const auto launch = [&](std::int64_t blocks, int frames) {
    compiled.launch_packed({{static_cast<std::size_t>(blocks), static_cast<std::size_t>(frames)},
                            {static_cast<std::size_t>(example.threads)}},
                           stream, std::as_bytes(std::span(block).first(length)));
  };
  const auto record = [&](int place, const PassArguments& arguments, std::int64_t blocks) {
    std::memcpy(&block[words * place], &arguments, 8 * (words - 1));
    block[words * place + words - 1] = blocks;
  };
  int count = 0;
  std::int64_t most_blocks = 0;
  for (const lower::Arguments& run : runs) {
    const std::optional remade =
        run.kernel->remake_task ? std::optional(pass_kernel(*run.kernel)) : std::nullopt;
    const PassKernel& pass = remade ? *remade : example;
    if (runs.size() == 1 || example.records == 0) {
      for (int frame = 0; frame < run.frames; frame += longest_grid_side) {
        record(0, pass_arguments(pass, *run.kernel, run.planes, scratch, frame), 0);
        launch(pass.blocks, std::min(run.frames - frame, longest_grid_side));
      }
    } else {
      PassArguments own = pass_arguments(pass, *run.kernel, run.planes, scratch, 0);
      own.source.frame_stride = own.result.frame_stride = own.scratch.frame_stride = 0;
      record(count++, own, pass.blocks);
      most_blocks = std::max(most_blocks, pass.blocks);
      if (count == example.records || &run == &runs.back())
        launch(std::exchange(most_blocks, 0), std::exchange(count, 0));
    }
    scratch += pass.scratch_bytes * run.frames;
  }
}

}  // namespace gaso::gpu
