#include "backend/cuda/arguments.hpp"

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
        interiors(regions + 2 * sizeof(void*)),
        sizes(interiors + sizeof(Span) * kernel.phases.size()),
        origin(sizes + sizeof(Size) * kernel.buffers.size()),
        uniforms(origin + 2 * sizeof(int)),
        end(round_up(uniforms + 4 * (kernel.uniforms.size() + 1), 8)) {}

  std::size_t tables, regions, interiors, sizes, origin, uniforms, end;
};

std::size_t tile_count(const lower::Kernel& kernel) { return kernel.phases.size() - 1; }

}  // namespace

std::string declare_arguments(const lower::Kernel& kernel) {
  return fmt::format(R"(struct __align__(8) Span {{ int begin, end; }};
struct Plane {{ byte* data; long long frame_stride; int row_stride, tile_offset; }};
struct Arguments {{
  Plane planes[{}];
  const void* tables[{}];
  const Span *columns, *rows;
  Span interiors[{}];
  struct {{ int width, height; }} sizes[{}];
  int first_block_row, first_frame;
  int uniforms[{}];
}};
)",
                     kernel.plane_count(), kernel.tables.size() + 1, kernel.phases.size(),
                     kernel.buffers.size(), kernel.uniforms.size() + 1);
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
    words.insert(words.end(), table->bits.begin(), table->bits.end());
  }
  return words;
}

template <class T>
void ArgumentBlock::put(std::size_t offset, const T& value) {
  std::memcpy(&bytes_[offset], static_cast<const void*>(&value), sizeof(T));
}

ArgumentBlock::ArgumentBlock(const lower::Kernel& kernel, const std::uint32_t* constants)
    : kernel_(kernel), bytes_(Offsets(kernel).end) {
  const Offsets at(kernel);
  put(at.regions, constants);
  constants += 2 * tile_count(kernel) * kernel.grid.width;
  put(at.regions + sizeof(void*), constants);
  constants += 2 * tile_count(kernel) * kernel.grid.height;
  for (std::size_t index = 0; index < kernel.tables.size(); ++index) {
    put(at.tables + index * sizeof(void*), constants);
    constants += kernel.tables[index]->bits.size();
  }
  for (std::size_t index = 0; index < kernel.buffers.size(); ++index) {
    put(at.sizes + index * sizeof(Size), kernel.buffers[index].size);
  }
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
              : PlaneArgument{given.data, given.frame_stride, static_cast<int>(given.row_stride)};
      put((buffer.first_plane + plane) * sizeof argument, argument);
    }
  }
  for (std::size_t index = 0; index < kernel_.phases.size(); ++index) {
    const lower::Phase& phase = kernel_.phases[index];
    bool aligned = true;
    for (std::size_t plane = 0; plane < phase.alignment.size(); ++plane) {
      const lower::Plane& given = arguments.planes[plane];
      const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(given.data) | given.row_stride |
                                  (arguments.frames > 1 ? given.frame_stride : 0);
      aligned = aligned && bits % phase.alignment[plane] == 0;
    }
    // With no interior, the rim's narrow accesses do all the work.
    put(at.interiors + index * sizeof(Span), aligned ? phase.interior : Span{});
  }
  for (std::size_t index = 0; index < kernel_.uniforms.size(); ++index) {
    put(at.uniforms + 4 * index, arguments.uniforms[index]);
  }
}

void ArgumentBlock::set_origin(int block_row, int frame) {
  put(Offsets(kernel_).origin, std::array{block_row, frame});
}

}  // namespace gaso::gpu
