// From the samples of the components to upright pixels, as libjpeg makes them.
#pragma once

#include "jpeg/kernels/records.hpp"

namespace gaso::jpeg {

// Reads a plane by the coordinates of the whole component.
class PlaneReader {
 public:
  PlaneReader(const File& file, int component)
      : blocks_(file.record.planes[component].blocks),
        pitch_(file.record.planes[component].pitch),
        side_(file.frame.components[component].side),
        samples_(file.samples + file.record.planes[component].first_row) {}

  // These take the nearest row or column that the plane has. Only pixels that are not wanted can
  // ask for another.
  const BlockRow* row(int y) const {
    const int within = clamped(y - side_ * blocks_.top, 0, side_ * blocks_.height() - 1);
    return samples_ + static_cast<i64>(within) * pitch_;
  }
  int column(int x) const {
    return clamped(x - side_ * blocks_.left, 0, side_ * blocks_.width() - 1);
  }

  // From `x`, which is a multiple of eight.
  BlockRow eight(int x, int y) const { return row(y)[column(x) / block_side]; }

 private:
  Box blocks_;
  int pitch_;
  int side_;
  const BlockRow* samples_;
};

// The chroma of eight pixels from (x, y). Along a halved axis, a pixel takes 3/4 of its own sample
// and 1/4 of the next nearest, and ties are rounded up and down in turn.
inline void upsample(const File& file, int component, int x, int y, int (&chroma)[block_side]) {
  const Frame& frame = file.frame;
  const PlaneReader plane(file, component);
  const bool is_halved_across = frame.pixels_across(component) == 2;
  const bool is_halved_down = frame.pixels_down(component) == 2;
  // libjpeg only repeats the samples of a plane that is two wide or less, or that has one for
  // each block, in both directions.
  const bool is_smooth = frame.components[0].side > 1 && (!is_halved_across || frame.width > 4);
  const int own_y = is_halved_down ? y / 2 : y;
  const int next_y = is_halved_down && is_smooth
                         ? clamped(own_y + 2 * (y % 2) - 1, 0, (frame.height - 1) / 2)
                         : own_y;
  if (!is_halved_across) {
    const BlockRow own = plane.eight(x, own_y);
    const BlockRow next = plane.eight(x, next_y);
    GASO_UNROLL
    for (int i = 0; i < block_side; ++i) chroma[i] = (3 * own[i] + next[i] + 1 + y % 2) >> 2;
    return;
  }
  const u8* own = reinterpret_cast<const u8*>(plane.row(own_y));
  const u8* next = reinterpret_cast<const u8*>(plane.row(next_y));
  int sums[block_side / 2 + 2];
  GASO_UNROLL
  for (int i = 0; i < block_side / 2 + 2; ++i) {
    const int column = plane.column(lesser(x / 2 + i - 1, (frame.width - 1) / 2));
    sums[i] = 3 * own[column] + next[column];
  }
  GASO_UNROLL
  for (int i = 0; i < block_side; ++i) {
    const int sum = sums[i / 2 + 1];
    const int beside = is_smooth ? sums[i / 2 + 2 * (i % 2)] : sum;
    const int bias = is_halved_down ? 8 - i % 2 : 4 + 4 * (i % 2);
    chroma[i] = (3 * sum + beside + bias) >> 4;
  }
}

// JFIF's matrix in 16 bits. Red is the lowest byte.
inline u32 rgb_of(int luma, int blue, int red) {
  const auto channel = [&](int of_blue, int of_red) -> u32 {
    return clamped(luma + ((of_blue * (blue - 128) + of_red * (red - 128) + 32768) >> 16), 0, 255);
  };
  return channel(0, 91881) | channel(-22554, -46802) << 8 | channel(116130, 0) << 16;
}

// A workgroup makes a square of pixels along the stored rows, and writes it along the upright ones.
struct Paint {
  static constexpr const char* name = "Paint";
  static constexpr int threads = 256;
  static constexpr int side = 64;

  static int first_column(const Box& wanted) { return wanted.left / block_side * block_side; }
  static int tiles_across(const Box& wanted) {
    return parts_of(wanted.right - first_column(wanted), side);
  }
  static int groups(const FileRecord& file) {
    return tiles_across(file.output.wanted) * parts_of(file.output.wanted.height(), side);
  }

  template <class Group>
  void run(const Group& group, const File& file, int part) {
    if (file.faults.in_scan != 0) return;
    const Output output = file.record.output;
    const Box& wanted = output.wanted;
    const int left = first_column(wanted) + part % tiles_across(wanted) * side;
    const int top = wanted.top + part / tiles_across(wanted) * side;
    group.each([&](int thread) {
      constexpr int across = side / block_side;
      const int x = thread % across * block_side;
      if (left + x >= wanted.right) return;
      for (int y = thread / across; y < side && top + y < wanted.bottom; y += threads / across) {
        make_eight(file, left + x, top + y, &tile[y][x]);
      }
    });
    const Box inside{greater(wanted.left - left, 0), 0, lesser(wanted.right - left, side),
                     lesser(wanted.bottom - top, side)};
    u8* corner = output.origin + left * output.across + top * output.down;
    group.each([&](int thread) {
      for (int line = thread / side; line < side; line += threads / side) {
        const int x = output.is_transposed ? line : thread % side;
        const int y = output.is_transposed ? thread % side : line;
        if (x < inside.left || x >= inside.right || y >= inside.bottom) continue;
        const u32 pixel = tile[y][x];
        u8* to = corner + x * output.across + y * output.down;
        to[0] = pixel;
        if (output.channels == 1) continue;
        to[1] = pixel >> 8;
        to[2] = pixel >> 16;
      }
    });
  }

  static void make_eight(const File& file, int x, int y, u32* pixels) {
    const BlockRow luma = PlaneReader(file, 0).eight(x, y);
    if (file.frame.component_count == 1) {
      GASO_UNROLL
      for (int i = 0; i < block_side; ++i) pixels[i] = luma[i] * 0x010101;
      return;
    }
    int blue[block_side];
    int red[block_side];
    upsample(file, 1, x, y, blue);
    upsample(file, 2, x, y, red);
    GASO_UNROLL
    for (int i = 0; i < block_side; ++i) pixels[i] = rgb_of(luma[i], blue[i], red[i]);
  }

  u32 tile[side][side + 1];  // The extra column spreads a column over the banks.
};

}  // namespace gaso::jpeg
