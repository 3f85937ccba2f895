#include "backend/cpu/halo_copy.hpp"

#include <algorithm>
#include <cstring>

#include "ir/interpreter.hpp"

namespace gaso::cpu {
namespace {

using lower::Span;

// From a multiple of `Bytes`, so that the copy of each piece is one move.
template <std::size_t Bytes>
void copy_column(const std::byte* from, std::int64_t from_stride, std::byte* to,
                 std::int64_t to_stride, int rows, int pixel_bytes) {
  for (int offset = 0; offset < pixel_bytes; offset += Bytes) {
    for (int row = 0; row < rows; ++row) {
      std::memcpy(to + row * to_stride + offset, from + row * from_stride + offset, Bytes);
    }
  }
}

}  // namespace

std::int64_t halo_copy_bytes(const lower::HaloCopy& halo, const lower::Buffer& buffer, int width) {
  const std::int64_t rows = std::ranges::max(halo.rows, {}, &Span::size).size();
  return rows * (width + halo.right - halo.left) * buffer.pixel_bytes() * buffer.plane_count();
}

std::byte* copy_with_halo(const lower::HaloCopy& halo, const lower::Buffer& buffer, Span strip,
                          int block_row, std::span<HostPlane> planes, std::byte* scratch) {
  const Span rows = halo.rows[block_row];
  const Span columns{strip.begin + halo.left, strip.end + halo.right};
  const Span inside{std::clamp(0, columns.begin, columns.end),
                    std::clamp(buffer.size.width, columns.begin, columns.end)};
  const std::int64_t pixel = buffer.pixel_bytes();
  const std::int64_t stride = columns.size() * pixel;
  const auto copy = pixel % 4 == 0 ? copy_column<4> : copy_column<1>;
  for (HostPlane& plane : planes) {
    const auto from = [&](int row, int column) {
      return reinterpret_cast<const std::byte*>(plane.origin + row * plane.row_stride +
                                                column * pixel);
    };
    const auto to = [&](int row, int column) {
      return scratch + (row - rows.begin) * stride + (column - columns.begin) * pixel;
    };
    if (halo.border == ir::Border::zero) std::memset(scratch, 0, rows.size() * stride);
    for (int row = rows.begin; row < rows.end && !inside.empty(); ++row) {
      std::memcpy(to(row, inside.begin), from(row, inside.begin), inside.size() * pixel);
    }
    for (const Span outside : {Span{columns.begin, inside.begin}, Span{inside.end, columns.end}}) {
      for (int x = outside.begin; x < outside.end && halo.border != ir::Border::zero; ++x) {
        copy(from(rows.begin, ir::apply_border(halo.border, x, buffer.size.width)),
             plane.row_stride, to(rows.begin, x), stride, rows.size(), buffer.pixel_bytes());
      }
    }
    plane = {
        reinterpret_cast<std::uintptr_t>(scratch) - rows.begin * stride - columns.begin * pixel,
        stride, rows.begin, rows.end - 1, static_cast<int>(columns.end * pixel - 4)};
    scratch += rows.size() * stride;
  }
  return scratch;
}

}  // namespace gaso::cpu
