#include "backend/cuda/arguments.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"

namespace gaso::gpu {
namespace {

using lower::Buffer;
using lower::Span;

struct PlaneArgument {
  std::byte* data = nullptr;
  std::int64_t frame_stride = 0;
  std::int32_t row_stride = 0;
  std::int32_t tile_offset = 0;
};

// No array may be empty, so some have a spare entry.
struct Offsets {
  explicit Offsets(const lower::Kernel& kernel)
      : tables(sizeof(PlaneArgument) * kernel.plane_count()),
        regions(tables + sizeof(void*) * (kernel.tables.size() + 1)),
        alarm(regions + 2 * sizeof(void*)),
        interiors(alarm + sizeof(void*)),
        sizes(interiors + sizeof(Span) * kernel.phases.size()),
        origin(sizes + sizeof(Size) * kernel.buffers.size()),
        uniforms(origin + 4 * sizeof(int)),
        end(round_up(uniforms + 4 * (kernel.uniforms.size() + 1), 8)) {}

  std::size_t tables, regions, alarm, interiors, sizes, origin, uniforms, end;
};

// Tables start and end at multiples of this many words, which may be loaded at once.
constexpr std::size_t quad = 4;

std::size_t tile_count(const lower::Kernel& kernel) { return kernel.phases.size() - 1; }

bool is_listed(const Buffer& buffer) { return buffer.varies && buffer.home == Buffer::Home::input; }

// A frame's record holds the address and row stride of each listed plane, then each variable.
struct Records {
  explicit Records(const lower::Kernel& kernel) : step(Offsets(kernel).end), first(step + 8) {
    if (kernel.distinct_frames == 0) return;
    for (const Buffer& buffer : kernel.buffers) {
      words += is_listed(buffer) ? 3 * buffer.plane_count() : 0;
    }
    for (const ir::Uniform& uniform : kernel.uniforms) words += uniform.variable.empty() ? 0 : 1;
    const int room = round_down(kernel.argument_bytes, 8) - static_cast<int>(first);
    capacity = std::clamp(room / (4 * words), 1, kernel.distinct_frames);
  }

  std::size_t end() const {
    return capacity == 0 ? step : round_up(first + sizeof(std::uint32_t) * words * capacity, 8);
  }

  std::size_t step, first;  // Offsets in the batch.
  int words = 0;
  int capacity = 0;
};

std::string declare_batch(const lower::Kernel& kernel) {
  const Records records(kernel);
  if (records.capacity == 0) {
    return "typedef Arguments Batch;\n"
           "DEVICE const Arguments& for_frame(const Batch& batch, int) { return batch; }\n";
  }
  std::string text =
      fmt::format(R"(struct Batch {{ Arguments shared; int step, spare; u32 records[{}]; }};
DEVICE Arguments for_frame(const Batch& batch, int frame) {{
  Arguments a = batch.shared;
  const u32* own = batch.records + frame * batch.step;
)",
                  records.words * records.capacity);
  int word = 0;
  for (const Buffer& buffer : kernel.buffers) {
    for (int plane = 0; is_listed(buffer) && plane < buffer.plane_count(); ++plane, word += 3) {
      text += fmt::format(
          "  a.planes[{0}].data = (byte*)((unsigned long long)own[{2}] << 32 | own[{1}]);\n"
          "  a.planes[{0}].row_stride = own[{3}];\n",
          buffer.first_plane + plane, word, word + 1, word + 2);
    }
  }
  for (std::size_t index = 0; index < kernel.uniforms.size(); ++index) {
    if (kernel.uniforms[index].variable.empty()) continue;
    text += fmt::format("  a.uniforms[{}] = own[{}];\n", index, word++);
  }
  return text + "  return a;\n}\n";
}

}  // namespace

std::string declare_arguments(const lower::Kernel& kernel) {
  return fmt::format(R"(struct __align__(8) Span {{ int begin, end; }};
struct Plane {{ byte* data; long long frame_stride; int row_stride, tile_offset; }};
struct Arguments {{
  Plane planes[{}];
  const void* tables[{}];
  const Span *columns, *rows;
  volatile int* alarm;
  Span interiors[{}];
  struct {{ int width, height; }} sizes[{}];
  int first_block_row, first_frame, strip, tile_bytes;
  int uniforms[{}];
}};
)",
                     kernel.plane_count(), kernel.tables.size() + 1, kernel.phases.size(),
                     kernel.buffers.size(), kernel.uniforms.size() + 1) +
         declare_batch(kernel);
}

std::vector<std::uint32_t> constant_data(const lower::Kernel& kernel) {
  std::vector<std::uint32_t> words;
  // A block's spans lie together, so that only its first phase waits for them.
  const auto add_spans = [&](std::vector<Span> lower::Phase::* spans, int blocks) {
    for (int block = 0; block < blocks; ++block) {
      for (std::size_t tile = 0; tile < tile_count(kernel); ++tile) {
        const Span span = (kernel.phases[tile].*spans)[block];
        words.push_back(span.begin);
        words.push_back(span.end);
      }
    }
  };
  add_spans(&lower::Phase::columns, kernel.grid.width);
  add_spans(&lower::Phase::rows, kernel.grid.height);
  for (const auto& table : kernel.tables) {
    words.resize(round_up(words.size(), quad));
    words.insert(words.end(), table->bits.begin(), table->bits.end());
  }
  words.resize(round_up(words.size(), quad));
  return words;
}

template <class T>
void ArgumentBlock::put(std::size_t offset, const T& value) {
  std::memcpy(&bytes_[offset], static_cast<const void*>(&value), sizeof(T));
}

ArgumentBlock::ArgumentBlock(const lower::Kernel& kernel, const std::uint32_t* constants)
    : kernel_(kernel), bytes_(Records(kernel).end()) {
  const Offsets at(kernel);
  set_strip(kernel.phases.back().shape.height);
  put(at.origin + 3 * sizeof(int), static_cast<int>(kernel.tile_bytes));
  std::size_t words = 2 * tile_count(kernel) * kernel.grid.width;
  put(at.regions, std::array{constants, constants + words});
  words += 2 * tile_count(kernel) * kernel.grid.height;
  for (std::size_t index = 0; index < kernel.tables.size(); ++index) {
    words = round_up(words, quad);
    put(at.tables + index * sizeof(void*), constants + words);
    words += kernel.tables[index]->bits.size();
  }
  for (std::size_t index = 0; index < kernel.phases.size(); ++index) {
    put(at.interiors + index * sizeof(Span), kernel.phases[index].interior);
  }
  for (std::size_t index = 0; index < kernel.buffers.size(); ++index) {
    constexpr Size longest{graph::max_varying_extent, graph::max_varying_extent};
    const Buffer& buffer = kernel.buffers[index];
    put(at.sizes + index * sizeof(Size), is_listed(buffer) ? longest : buffer.size);
  }
}

void ArgumentBlock::set_alarm(int* alarm) { put(Offsets(kernel_).alarm, alarm); }

void ArgumentBlock::set_strip(int height) {
  put(Offsets(kernel_).origin + 2 * sizeof(int), height);
}

void ArgumentBlock::set(const lower::Arguments& arguments) {
  const Offsets at(kernel_);
  for (const Buffer& buffer : kernel_.buffers) {
    for (int plane = 0; plane < buffer.plane_count(); ++plane) {
      const lower::Plane& given = arguments.planes[buffer.first_plane + plane];
      const PlaneArgument argument =
          buffer.home == Buffer::Home::tile
              ? PlaneArgument{nullptr, 0, static_cast<int>(buffer.row_stride),
                              static_cast<int>(buffer.offset + plane * buffer.plane_stride)}
              : PlaneArgument{given.data, is_listed(buffer) ? 0 : given.frame_stride,
                              static_cast<int>(given.row_stride)};
      put((buffer.first_plane + plane) * sizeof argument, argument);
    }
  }
  for (std::size_t index = 0; index < kernel_.uniforms.size(); ++index) {
    put(at.uniforms + 4 * index, arguments.uniforms[index]);
  }
}

int ArgumentBlock::set_origin(const lower::Arguments& arguments, int block_row, int frame) {
  put(Offsets(kernel_).origin, std::array{block_row, frame});
  int frames = std::min(arguments.frames - frame, longest_grid_side);
  if (kernel_.distinct_frames == 0) return frames;

  const Records records(kernel_);
  if (arguments.frames_differ) frames = std::min(frames, records.capacity);
  put(records.step, arguments.frames_differ ? records.words : 0);
  std::size_t offset = records.first;
  const auto append = [&](auto value) {
    put(offset, value);
    offset += sizeof value;
  };
  for (int own = frame; own < frame + (arguments.frames_differ ? frames : 1); ++own) {
    for (const Buffer& buffer : kernel_.buffers) {
      for (int index = 0; is_listed(buffer) && index < buffer.plane_count(); ++index) {
        const lower::Plane plane = arguments.plane_of(buffer, index, own);
        append(reinterpret_cast<std::uintptr_t>(plane.data));
        append(static_cast<std::int32_t>(plane.row_stride));
      }
    }
    const std::span<const std::uint32_t> uniforms = arguments.uniforms_of(own);
    for (std::size_t index = 0; index < uniforms.size(); ++index) {
      if (!kernel_.uniforms[index].variable.empty()) append(uniforms[index]);
    }
  }
  return frames;
}

}  // namespace gaso::gpu
