// From the bits of a block to its samples, with a thread for each block that is needed.
#pragma once

#include "jpeg/kernels/huffman.hpp"

namespace gaso::jpeg {

// The zigzag runs along the diagonals, up and down in turn, and is the same from either end.
constexpr int zigzag_place(int x, int y) {
  const bool is_late = x + y >= block_side;
  const int column = is_late ? block_side - 1 - x : x;
  const int row = is_late ? block_side - 1 - y : y;
  const int diagonal = column + row;
  const int place = diagonal * (diagonal + 1) / 2 + (diagonal % 2 == 1 ? row : column);
  return is_late ? block_size - 1 - place : place;
}

// The inverse DCT of Loeffler, Ligtenberg and Moschytz on eight values that lie `stride` apart,
// with the 13-bit constants and the rounding of libjpeg's "islow". It computes without a sign, so
// that a damaged block wraps around.
template <i64 stride, int shift>
void inverse_dct(int* values) {
  const auto in = [&](int index) { return static_cast<u32>(values[index * stride]); };
  constexpr u32 half = 1U << (shift - 1);
  const u32 sum = ((in(0) + in(4)) << 13) + half;
  const u32 difference = ((in(0) - in(4)) << 13) + half;
  const u32 turned = (in(2) + in(6)) * 4433;
  const u32 outer = turned + in(2) * 6270;
  const u32 inner = turned - in(6) * 15137;
  const u32 even[] = {sum + outer, difference + inner, difference - inner, sum - outer};

  const u32 all = (in(1) + in(3) + in(5) + in(7)) * 9633;
  const u32 of_1_5 = all - (in(1) + in(5)) * 3196;
  const u32 of_3_7 = all - (in(3) + in(7)) * 16069;
  const u32 of_1_7 = (in(1) + in(7)) * 7373;
  const u32 of_3_5 = (in(3) + in(5)) * 20995;
  const u32 odd[] = {in(1) * 12299 + of_1_5 - of_1_7, in(3) * 25172 + of_3_7 - of_3_5,
                     in(5) * 16819 + of_1_5 - of_3_5, in(7) * 2446 + of_3_7 - of_1_7};
  GASO_UNROLL
  for (int i = 0; i < 4; ++i) {
    values[i * stride] = static_cast<int>(even[i] + odd[i]) >> shift;
    values[(7 - i) * stride] = static_cast<int>(even[i] - odd[i]) >> shift;
  }
}

// Likewise, but it leaves only the means of each two or four results, in the first `side` values.
template <int side, i64 stride, int shift>
void reduced_dct(int* values) {
  const auto in = [&](int index) { return static_cast<u32>(values[index * stride]); };
  constexpr int more = side == 4 ? 1 : 2;
  const u32 mean = (in(0) << (13 + more)) + (1U << (shift + more - 1));
  const u32 turned = in(2) * 15137 - in(6) * 6270;
  const u32 even[] = {side == 4 ? mean + turned : mean, mean - turned};
  const u32 odd[] = {side == 4 ? in(1) * 20995 + in(3) * 7373 - in(5) * 4926 - in(7) * 4176
                               : in(1) * 29692 - in(3) * 10426 + in(5) * 6967 - in(7) * 5906,
                     in(1) * 8697 - in(3) * 17799 + in(5) * 11893 - in(7) * 1730};
  GASO_UNROLL
  for (int i = side; i < block_side; ++i) values[i * stride] = 0;
  GASO_UNROLL
  for (int i = 0; i < side / 2; ++i) {
    values[i * stride] = static_cast<int>(even[i] + odd[i]) >> (shift + more);
    values[(side - 1 - i) * stride] = static_cast<int>(even[i] - odd[i]) >> (shift + more);
  }
}

template <int side, i64 stride, int shift>
void transform_line(int* values) {
  if constexpr (side == block_side) {
    inverse_dct<stride, shift>(values);
  } else {
    reduced_dct<side, stride, shift>(values);
  }
}

// Whether all are numbers of so many bits, with the sign.
inline bool all_fit(const int (&values)[block_size], int bits) {
  u32 seen = 0;
  GASO_UNROLL
  for (const int value : values) seen |= static_cast<u32>(value) + (1U << (bits - 1));
  return seen >> bits == 0;
}

// From coefficients to samples around 0. Returns false where libjpeg-turbo's own versions disagree:
// those for SIMD add pairs in 16 bits and saturate, and the plain one wraps samples at 10 bits. No
// block that was made from a picture comes near that, unless its quantisation is absurd.
template <int side>
bool transform_block(int (&values)[block_size]) {
  bool is_in_range = all_fit(values, 14);
  GASO_UNROLL
  for (int x = 0; x < block_side; ++x) transform_line<side, block_side, 11>(values + x);
  is_in_range &= all_fit(values, 15);
  GASO_UNROLL
  for (int row = 0; row < side * block_side; row += block_side)
    transform_line<side, 1, 18>(values + row);
  return is_in_range && all_fit(values, 10);
}

// A workgroup keeps to one component, whose blocks have the same code and are of similar length.
struct Transform {
  static constexpr const char* name = "Transform";
  static constexpr int threads = 128;

  static int groups(const Plane& plane) {
    return parts_of(plane.blocks.width() * plane.blocks.height(), threads);
  }
  static int groups(const FileRecord& file) {
    int count = 0;
    for (int i = 0; i < file.frame.component_count; ++i) count += groups(file.planes[i]);
    return count;
  }

  template <class Group>
  void run(const Group& group, const File& file, int part) {
    if (file.faults.in_scan != 0) return;
    int owner = 0;
    for (; part >= groups(file.record.planes[owner]); ++owner) {
      part -= groups(file.record.planes[owner]);
    }
    const int code = 2 * owner + 1;
    copy_lookups<threads>(group, file.lookups + code, 1, &lookup);
    const Component& component = file.frame.components[owner];
    const Plane plane = file.record.planes[owner];
    const i64 pitch = plane.pitch;
    group.each([&](int thread) {
      const int row = (part * threads + thread) / plane.blocks.width();
      const int column = (part * threads + thread) % plane.blocks.width();
      if (row >= plane.blocks.height()) return;
      const int number =
          block_number(file.frame, component, plane.blocks.left + column, plane.blocks.top + row);
      const int side = component.side;
      u8* to = reinterpret_cast<u8*>(file.samples + plane.first_row + row * pitch * side) +
               i64{column} * side;
      if (side == 1) {
        const int mean = (file.starts[number].dc * component.steps[0] + 4) >> 3;
        if (mean < -512 || mean > 511) file.faults.in_range = 1;
        *to = clamped(mean + 128, 0, 255);
        return;
      }
      read_block(file.words, file.frame.codes[code], file.starts[number], thread);
      int values[block_size];
      GASO_UNROLL
      for (int i = 0; i < block_size; ++i) {
        values[i] =
            coefficients[zigzag_place(i % block_side, i / block_side)][thread] * component.steps[i];
      }
      const bool is_in_range = side == 2   ? write_block<2>(values, to, pitch)
                               : side == 4 ? write_block<4>(values, to, pitch)
                                           : write_block<block_side>(values, to, pitch);
      if (!is_in_range) file.faults.in_range = 1;
    });
  }

  // In the order of the scan.
  static int block_number(const Frame& frame, const Component& component, int x, int y) {
    const int mcu = y / component.down * frame.mcus_across + x / component.across;
    return mcu * frame.mcu_blocks + component.first_block + y % component.down * component.across +
           x % component.across;
  }

  void read_block(const u32* words, const Code& code, BlockStart start, int thread) {
    GASO_UNROLL
    for (int place = 1; place < block_size; ++place) coefficients[place][thread] = 0;
    coefficients[0][thread] = start.dc;
    BitReader reader(words, start.bit);
    for (int place = 0; place < block_size - 1;) {
      const u32 next = reader.peek();
      const Symbol symbol = read_symbol(lookup, code, true, next);
      reader.skip(symbol.bits());
      place += symbol.advance();
      if (place < block_size) coefficients[place][thread] = symbol.value(next);
    }
  }

  // Returns what transform_block does.
  template <int side>
  static bool write_block(int (&values)[block_size], u8* to, i64 pitch) {
    const bool is_in_range = transform_block<side>(values);
    GASO_UNROLL
    for (int y = 0; y < side; ++y, to += pitch * block_side) {
      BlockRow row{};
      GASO_UNROLL
      for (int x = 0; x < side; ++x) {
        const u32 sample = clamped(values[y * block_side + x] + 128, 0, 255);
        row.halves[x / 4] |= sample << 8 * (x % 4);
        if (side < block_side) to[x] = sample;
      }
      if (side == block_side) *reinterpret_cast<BlockRow*>(to) = row;
    }
    return is_in_range;
  }

  Lookup lookup;
  short coefficients[block_size][threads];
};

}  // namespace gaso::jpeg
