#include "backend/cuda/memory_access.hpp"

#include <algorithm>

#include "backend/cuda/expressions.hpp"
#include "lower/coordinates.hpp"
#include "lower/gathers.hpp"

namespace gaso::gpu {
namespace {

using ir::Id;
using ir::Op;
using lower::Buffer;
using lower::split_offset;

// A sliding window asks for the row this far ahead to be brought into the L2 cache.
constexpr int prefetched_rows = 6;

std::string_view memory_type(int bytes) {
  if (bytes <= 2) return bytes == 1 ? "byte" : "u16";
  if (bytes == 4) return "u32";
  return bytes == 8 ? "uint2" : "uint4";
}

std::string fetch(const Buffer& buffer, const std::string& pointer, int offset, int bytes) {
  return fmt::format("{}((const {}*)({} + {}))", buffer.home == Buffer::Home::tile ? "*" : "__ldg",
                     memory_type(bytes), pointer, offset);
}

}  // namespace

MemoryAccess::MemoryAccess(const lower::Kernel& kernel, const lower::Phase& phase,
                           const lower::Routine& routine, Alignment alignment, Lines& lines)
    : kernel_(kernel),
      phase_(phase),
      code_(routine.code),
      alignment_(alignment),
      lines_(lines),
      is_group_(&routine == &phase.group),
      together_(is_group_ && &phase == &kernel.phases.back() &&
                staged_bytes(kernel, alignment) > 0) {}

std::string MemoryAccess::load(const ir::Node& node) {
  if (node.op == Op::table) return table_entry(node);
  if (node.op == Op::texture) {
    const std::string texel = lines_.shared(
        "float4", fmt::format("blended_texel(a.tables[{}], {}, {})", node.immediate,
                              name_of(code_, node.args[0]), name_of(code_, node.args[1])));
    return fmt::format("{}.{}", texel, "xyzw"[node.channel]);
  }
  return node.op == Op::read ? sample(node) : word(node);
}

// Tables are aligned and padded, so entries whose place among four is known are loaded together.
std::string MemoryAccess::table_entry(const ir::Node& entry) {
  const auto [base, offset] = split_offset(code_, entry.args[0]);
  const ir::Node& product = code_[base];
  if (product.op != Op::mul || code_[product.args[1]].op != Op::constant ||
      code_[product.args[1]].immediate % 4 != 0) {
    return fmt::format("__ldg((const {}*)a.tables[{}] + {})", type_name(entry.type),
                       entry.immediate, name_of(code_, entry.args[0]));
  }
  const std::string four = lines_.shared(
      "uint4", fmt::format("__ldg((const uint4*)((const u32*)a.tables[{}] + {} + {}))",
                           entry.immediate, name_of(code_, base), offset & -4));
  return from_bits(entry.type, fmt::format("{}.{}", four, "xyzw"[offset & 3]));
}

std::string MemoryAccess::sample(const ir::Node& read) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  const ChannelPlace place = buffer.places[read.channel];
  const int bytes = bytes_of(buffer.storage);
  const auto [at, offset] =
      address_of(read, read.immediate, buffer.first_plane + place.plane, buffer.pixel_bytes());
  const std::string bits = fetch(buffer, at, offset + place.offset * bytes, bytes);
  if (buffer.storage == lower::Storage::f16) return fmt::format("half_to_float({})", bits);
  return from_bits(read.type, bits);
}

std::string MemoryAccess::word(const ir::Node& word) {
  const ir::Node& read = code_[word.args[0]];
  const auto after =
      std::ranges::upper_bound(kernel_.buffers, read.immediate, {}, &Buffer::first_plane);
  const Buffer& buffer = *std::prev(after);
  const int aligned = is_callers(buffer) ? alignment_.reads : 16;
  const bool is_gathered = read.border == ir::Border::far_inside;
  const bool is_skewed = is_gathered && buffer.pixel_bytes() % 4 != 0;
  if (is_skewed && aligned > 1) return skewed_word(read, buffer);
  const auto [at, offset] =
      address_of(read, static_cast<int>(&buffer - kernel_.buffers.data()), read.immediate, 1);
  if (aligned == 16 && read.channel > 4) {
    const std::string all =
        lines_.shared(memory_type(read.channel), fetch(buffer, at, offset, read.channel));
    return fmt::format("{}.{}", all, "xyzw"[word.immediate]);
  }
  const int start = offset + 4 * word.immediate;
  // Samples of four bytes are never out of step with words.
  if (aligned > 1 || buffer.storage == lower::Storage::bits32) return fetch(buffer, at, start, 4);
  // The interior leaves room for the words around a load only if it moves in step with x.
  if (const auto column = lower::coordinate_of(code_, read.args[0], 0);
      !is_gathered && (!column.regular() || column.divisor != 1 || column.scale == 0)) {
    return fmt::format("word_from_bytes({} + {})", at, start);
  }
  const std::string excess = lines_.shared("int", fmt::format("(unsigned long long){} & 3", at));
  const std::string base = lines_.shared("byte*", fmt::format("{} - {}", at, excess));
  const std::string low = lines_.shared("u32", fetch(buffer, base, start, 4));
  const std::string high = lines_.shared("u32", fetch(buffer, base, start + 4, 4));
  return fmt::format("__funnelshift_r({}, {}, 8 * {})", low, high, excess);
}

// Rows are aligned, so all those of a window are shifted alike.
std::string MemoryAccess::skewed_word(const ir::Node& read, const Buffer& buffer) {
  const auto [base, offset] = split_offset(code_, read.args[0]);
  const std::string column = name_of(code_, base);
  const std::string at = pointer(buffer, read.immediate, fmt::format("u32({} & -4)", column),
                                 name_of(code_, read.args[1]));
  const std::string low = lines_.shared("u32", fetch(buffer, at, offset, 4));
  const std::string high = lines_.shared("u32", fetch(buffer, at, offset + 4, 4));
  return fmt::format("__funnelshift_r({}, {}, u32({}) * 8)", low, high, column);
}

MemoryAccess::Address MemoryAccess::address_of(const ir::Node& read, int buffer, int plane,
                                               int scale) {
  const auto [base, offset] = split_offset(code_, read.args[0]);
  const std::string column =
      scale == 1 ? name_of(code_, base) : fmt::format("{} * {}", name_of(code_, base), scale);
  const auto in_row = [&](const std::string& row) {
    return pointer(kernel_.buffers[buffer], plane, column,
                   read.border == ir::Border::far_inside
                       ? row
                       : fmt::format("clamp({}, rows{})", row, buffer));
  };
  const std::string row = name_of(code_, read.args[1]);
  if (phase_.slides && is_group_ && prefetched_.insert(plane).second) {
    lines_.add("prefetch({});", in_row(fmt::format("{} + {}", row, prefetched_rows)));
  }
  return {in_row(row), offset * scale};
}

std::string MemoryAccess::pointer(const Buffer& buffer, int plane, const std::string& column,
                                  const std::string& row) {
  const auto pattern = buffer.home == Buffer::Home::tile
                           ? "tiles + (p{0} + {1} + {2} * a.planes[{3}].row_stride)"
                           : "in_row(p{0} + {1}, {2}, a.planes[{0}].row_stride)";
  return lines_.shared("byte*",
                       fmt::format(fmt::runtime(pattern), plane, column, row, buffer.first_plane));
}

// Some of a store's bytes, as the type of that size.
std::string MemoryAccess::piece(const lower::Store& store, int offset, int bytes) const {
  std::string words;
  for (int index = offset / 4; index * 4 < offset + bytes; ++index) {
    words += fmt::format("{}u32({})", words.empty() ? "" : ", ",
                         name_of(code_, code_.results[store.first_result + index]));
  }
  if (offset % 4 != 0) words += fmt::format(" >> {}", 8 * (offset % 4));
  return fmt::format(fmt::runtime(bytes > 4 ? "{}{{{}}}" : "{}({})"), memory_type(bytes), words);
}

void MemoryAccess::store(std::span<const lower::Store> pieces, const std::string& row,
                         const std::string& wanted) {
  const Buffer& result = kernel_.buffers[phase_.buffer];
  const int step = (is_group_ ? phase_.shape.width : 1) * result.pixel_bytes();
  const std::string at =
      pointer(result, result.first_plane + pieces[0].plane, fmt::format("x * {}", step), row);
  const int aligned = is_callers(result) ? alignment_.writes : 16;
  const int bytes = std::min(pieces[0].bytes, std::max(aligned, bytes_of(result.storage)));
  if (together_) {
    std::string values;
    for (const lower::Store& store : pieces) values += piece(store, 0, store.bytes) + ", ";
    const std::string function =
        bytes < 4 ? "store_unaligned" : fmt::format("store_together<{}>", memory_type(bytes));
    return lines_.add("{}({}, {}, team, {{{}}});", function, wanted, at, values);
  }
  for (const lower::Store& store : pieces) {
    for (int offset = 0; offset < store.bytes; offset += bytes) {
      const std::string value = piece(store, offset, bytes);
      // A tile has room for a group's surplus rows.
      if (result.home == Buffer::Home::tile) {
        lines_.add("*({}*)({} + {}) = {};", memory_type(bytes), at, store.offset + offset, value);
      } else {
        lines_.add("store_if({}, {} + {}, {});", wanted, at, store.offset + offset, value);
      }
    }
  }
}

}  // namespace gaso::gpu
