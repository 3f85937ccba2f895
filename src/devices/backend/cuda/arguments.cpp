#include "backend/cuda/arguments.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cstring>

#include "backend/cuda/strips.hpp"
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
        first_block_row(sizes + sizeof(Size) * kernel.buffers.size()),
        first_frame(first_block_row + sizeof(int)),
        strip(first_frame + sizeof(int)),
        tile_bytes(strip + sizeof(int)),
        first_block_column(tile_bytes + sizeof(int)),
        uniforms(first_block_column + sizeof(int)),
        end(round_up(uniforms + 4 * (kernel.uniforms.size() + 1), 8)) {}

  std::size_t tables, regions, alarm, interiors, sizes;
  std::size_t first_block_row, first_frame, strip, tile_bytes, first_block_column, uniforms, end;
};

// Tables start and end at multiples of this many words, which may be loaded at once.
constexpr std::size_t quad = 4;

bool lies_in_constants(const ir::Table& table) { return table.slot < 0 && !table.texture; }

std::size_t tile_count(const lower::Kernel& kernel) { return kernel.phases.size() - 1; }

// A member of `Arguments` that each frame has for itself.
struct Field {
  std::string name;
  std::size_t offset = 0;
  bool is_pointer = false;
};

// The planes of a temporary lie one after another, so the first tells where all are.
int planes_in_a_record(const Buffer& buffer) {
  if (!buffer.is_scattered) return 0;
  return buffer.home == Buffer::Home::temporary ? 1 : buffer.plane_count();
}

std::vector<Field> own_fields(const lower::Kernel& kernel) {
  if (kernel.distinct_frames == 0) return {};
  const Offsets at(kernel);
  std::vector<Field> fields{{"first_frame", at.first_frame}};
  const auto add = [&](std::string_view name, std::size_t index, std::size_t offset,
                       bool is_pointer = false) {
    fields.push_back({fmt::format(fmt::runtime(name), index), offset, is_pointer});
  };
  for (std::size_t index = 0; index < kernel.buffers.size(); ++index) {
    const Buffer& buffer = kernel.buffers[index];
    for (int own = 0; own < planes_in_a_record(buffer); ++own) {
      const std::size_t plane = buffer.first_plane + own;
      add("planes[{}].data", plane, plane * sizeof(PlaneArgument), true);
      add("planes[{}].row_stride", plane,
          plane * sizeof(PlaneArgument) + offsetof(PlaneArgument, row_stride));
    }
    const std::size_t size = at.sizes + index * sizeof(Size);
    if (&buffer == &kernel.result() && !buffer.extent.width.is_constant())
      add("sizes[{}].width", index, size);
    if (!buffer.extent.height.is_constant()) add("sizes[{}].height", index, size + sizeof(int));
  }
  for (std::size_t index = 0; kernel.varies && index < kernel.phases.size(); ++index) {
    add("interiors[{}].begin", index, at.interiors + index * sizeof(Span));
    add("interiors[{}].end", index, at.interiors + index * sizeof(Span) + sizeof(int));
  }
  for (std::size_t index = 0; index < kernel.tables.size(); ++index) {
    if (kernel.tables[index]->slot >= 0)
      add("tables[{}]", index, at.tables + index * sizeof(void*), true);
  }
  for (std::size_t index = 0; index < kernel.uniforms.size(); ++index) {
    if (!kernel.uniforms[index].is_literal()) add("uniforms[{}]", index, at.uniforms + 4 * index);
  }
  return fields;
}

std::vector<std::size_t> words_of(const std::vector<Field>& fields) {
  std::vector<std::size_t> offsets;
  for (const Field& field : fields) {
    offsets.push_back(field.offset);
    if (field.is_pointer) offsets.push_back(field.offset + 4);
  }
  return offsets;
}

// A batch has the shared arguments, the step between records, a spare word, and the records.
std::size_t first_record(const lower::Kernel& kernel) { return Offsets(kernel).end + 8; }

int record_capacity(const lower::Kernel& kernel, std::size_t words) {
  if (words == 0) return 0;
  const int room = round_down(kernel.argument_bytes, 8) - static_cast<int>(first_record(kernel));
  return std::clamp(room / static_cast<int>(4 * words), 1, kernel.distinct_frames);
}

std::string declare_batch(const lower::Kernel& kernel) {
  const std::vector<Field> fields = own_fields(kernel);
  if (fields.empty()) {
    return "typedef Arguments Batch;\n"
           "DEVICE const Arguments& for_frame(const Batch& batch, int) { return batch; }\n";
  }
  const std::size_t words = words_of(fields).size();
  std::string text =
      fmt::format(R"(struct Batch {{ Arguments shared; int step, spare; u32 records[{}]; }};
DEVICE Arguments for_frame(const Batch& batch, int frame) {{
  Arguments a = batch.shared;
  const u32* own = batch.records + frame * batch.step;
)",
                  words * record_capacity(kernel, words));
  for (int word = 0; const Field& field : fields) {
    const auto pattern = field.is_pointer
                             ? "  a.{0} = (byte*)((unsigned long long)own[{1}] << 32 | own[{2}]);\n"
                             : "  a.{0} = own[{2}];\n";
    text += fmt::format(fmt::runtime(pattern), field.name, word + 1, word);
    word += field.is_pointer ? 2 : 1;
  }
  for (std::size_t index = 0; index < kernel.buffers.size(); ++index) {
    const Buffer& buffer = kernel.buffers[index];
    for (int plane = planes_in_a_record(buffer); plane > 0 && plane < buffer.plane_count();
         ++plane) {
      text += fmt::format(
          "  a.planes[{0}].row_stride = a.planes[{1}].row_stride;\n"
          "  a.planes[{0}].data = a.planes[{1}].data + (long long)a.planes[{1}].row_stride * "
          "a.sizes[{2}].height;\n",
          buffer.first_plane + plane, buffer.first_plane + plane - 1, index);
    }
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
  int first_block_row, first_frame, strip, tile_bytes, first_block_column;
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
    if (lies_in_constants(*table))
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
    : kernel_(kernel),
      own_words_(words_of(own_fields(kernel))),
      capacity_(record_capacity(kernel, own_words_.size())) {
  const Offsets at(kernel);
  bytes_.resize(capacity_ == 0
                    ? at.end
                    : round_up(first_record(kernel) + 4 * own_words_.size() * capacity_, 8));
  put(at.tile_bytes, static_cast<int>(kernel.tile_bytes));
  std::size_t words = 2 * tile_count(kernel) * kernel.grid.width;
  put(at.regions, std::array{constants, constants + words});
  words += 2 * tile_count(kernel) * kernel.grid.height;
  for (std::size_t index = 0; index < kernel.tables.size(); ++index) {
    words = round_up(words, quad);
    put(at.tables + index * sizeof(void*), constants + words);
    if (lies_in_constants(*kernel.tables[index])) words += kernel.tables[index]->bits.size();
  }
}

void ArgumentBlock::set_alarm(int* alarm) { put(Offsets(kernel_).alarm, alarm); }

void ArgumentBlock::set_texture(std::size_t table, std::uint64_t texture) {
  put(Offsets(kernel_).tables + table * sizeof(void*), texture);
}

void ArgumentBlock::set(const lower::Arguments& run) {
  const Offsets at(kernel_);
  for (std::size_t index = 0; const Buffer& buffer : run.kernel->buffers) {
    const int height = run.held_rows.empty() ? buffer.size.height : run.held_rows[index].end;
    put(at.sizes + index++ * sizeof(Size), Size{buffer.size.width, height});
    for (int plane = 0; plane < buffer.plane_count(); ++plane) {
      const lower::Plane& given = run.planes[buffer.first_plane + plane];
      const bool is_recorded = buffer.is_scattered && run.frames == 1;
      const PlaneArgument argument =
          buffer.home == Buffer::Home::tile
              ? PlaneArgument{nullptr, 0, static_cast<int>(buffer.row_stride),
                              static_cast<int>(buffer.offset + plane * buffer.plane_stride)}
              : PlaneArgument{given.data, is_recorded ? 0 : given.frame_stride,
                              static_cast<int>(given.row_stride)};
      put((buffer.first_plane + plane) * sizeof argument, argument);
    }
  }
  for (std::size_t index = 0; const lower::Phase& phase : run.kernel->phases)
    put(at.interiors + index++ * sizeof(Span), phase.interior);
  for (std::size_t index = 0; index < run.tables.size(); ++index) {
    if (!run.tables[index].empty())
      put(at.tables + index * sizeof(void*), run.tables[index].data());
  }
  std::ranges::copy(std::as_bytes(run.uniforms), &bytes_[at.uniforms]);
}

void ArgumentBlock::record(int place) {
  std::byte* to = bytes_.data() + first_record(kernel_) + 4 * own_words_.size() * place;
  for (const std::size_t offset : own_words_) to = std::copy_n(&bytes_[offset], 4, to);
}

void ArgumentBlock::launch_rows(Span columns, Span rows, int frames, int slots,
                                const Launch& launch) {
  const auto [height, block_rows] = fit_strips(kernel_, columns.size(), rows, frames, slots);
  const Offsets at(kernel_);
  put(at.strip, height);
  put(at.first_block_column, columns.begin);
  for (int row = block_rows.begin; row < block_rows.end; row += longest_grid_side) {
    put(at.first_block_row, row);
    launch({columns.size(), std::min(block_rows.end - row, longest_grid_side)}, frames);
  }
}

void ArgumentBlock::for_each_launch(std::span<const lower::Arguments> runs, int slots,
                                    const Launch& launch) {
  const Offsets at(kernel_);
  if (capacity_ > 0) put(at.end, runs.size() > 1 ? static_cast<int>(own_words_.size()) : 0);
  while (capacity_ > 0 && runs.size() > 1) {
    const std::span some = runs.first(std::min<std::size_t>(runs.size(), capacity_));
    int columns = 0;
    int height = 0;
    // Backwards, so that the block is left with the first one's addresses, which the rest count
    // from.
    for (int place = static_cast<int>(some.size()) - 1; place >= 0; --place) {
      const lower::Kernel& bound = *some[place].kernel;
      set(some[place]);
      put(at.first_frame, some[place].first_frame - some[0].first_frame - place);
      record(place);
      columns = std::max(columns, bound.grid.width);
      height = std::max(height, bound.result().size.height);
    }
    launch_rows({0, columns}, {0, height}, static_cast<int>(some.size()), slots, launch);
    runs = runs.subspan(some.size());
  }
  for (const lower::Arguments& run : runs) {
    set(run);
    for (int frame = 0; frame < run.frames; frame += longest_grid_side) {
      put(at.first_frame, frame);
      record(0);
      launch_rows(run.blocks(0),
                  run.part ? (*run.part)[1] : Span{0, run.kernel->result().size.height},
                  std::min(run.frames - frame, longest_grid_side), slots, launch);
    }
  }
}

}  // namespace gaso::gpu
