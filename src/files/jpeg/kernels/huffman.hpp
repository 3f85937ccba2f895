// Reading one symbol of a scan.
#pragma once

#include "jpeg/kernels/records.hpp"

namespace gaso::jpeg {

// The words that BitReader may load past the one that holds a scan's last bit.
constexpr int words_read_ahead = 3;

class BitReader {
 public:
  BitReader(const u32* words, int bit)
      : words_(words),
        bit_(bit),
        high_(from_big_endian(words[bit >> 5])),
        low_(from_big_endian(words[(bit >> 5) + 1])),
        ahead_(words[(bit >> 5) + 2]) {}

  int bit() const { return bit_; }
  // The next 32 bits, which hold any symbol with its value.
  u32 peek() const { return bits_across(high_, low_, bit_); }

  // Fewer than 32.
  void skip(int count) {
    const int before = bit_;
    bit_ += count;
    if (((before ^ bit_) & 32) == 0) return;
    high_ = low_;
    low_ = from_big_endian(ahead_);
    ahead_ = words_[(bit_ >> 5) + 2];
  }

 private:
  const u32* words_;
  int bit_;
  u32 high_, low_;
  u32 ahead_;  // Loaded early, so that the wait for memory passes while others are decoded.
};

// A code word and the value that follows it, described in 16 bits that are never all 0.
struct Symbol {
  // Two advances that no run of zeros has.
  static constexpr int end_of_block = block_size;
  static constexpr int no_such_code = 127;

  static Symbol of(int code_bits, int value_bits, int advance) {
    return {static_cast<u32>((code_bits + value_bits) | value_bits << 5 | advance << 9)};
  }

  int bits() const { return packed & 31; }
  int value_bits() const { return packed >> 5 & 15; }
  // How many places of the zigzag it covers. Its value belongs to the last.
  int advance() const { return packed >> 9; }
  // Whether a sound file can have it at this place.
  bool fits_at(int place) const {
    return advance() == end_of_block || place + advance() <= block_size;
  }

  // `next` starts with the code word. Values whose first bit is 0 are negative.
  int value(u32 next) const {
    const int mask = (1 << value_bits()) - 1;
    const int stored = static_cast<int>(next >> (32 - bits())) & mask;
    return 2 * stored > mask ? stored : stored - mask;
  }

  u32 packed;
};

// Code words of each length follow those of the length before, in order.
inline Symbol search_code(const Code& code, bool is_ac, u32 next) {
  u32 first_word = 0;
  int first_symbol = 0;
  for (int length = 1; length <= 16; ++length) {
    const u32 count = code.counts[length - 1];
    if (const u32 offset = (next >> (32 - length)) - first_word; offset < count) {
      const int symbol = code.symbols[first_symbol + offset];
      const int zeros = symbol >> 4;
      const int value_bits = symbol & 15;
      const bool ends_block = is_ac && value_bits == 0 && zeros != 15;
      return Symbol::of(length, value_bits, ends_block ? Symbol::end_of_block : zeros + 1);
    }
    first_word = 2 * (first_word + count);
    first_symbol += count;
  }
  return Symbol::of(16, 0, Symbol::no_such_code);
}

// Long code words start with many ones. So the first half of a Lookup goes by the next 10 bits, and
// the second by the 10 that follow six ones. An entry is 0 if those bits do not settle the symbol.
constexpr int lookup_bits = 10;
constexpr u32 six_ones = 0xFC000000;

inline Symbol read_symbol(const Lookup& lookup, const Code& code, bool is_ac, u32 next) {
  const u32 index =
      next < six_ones ? next >> (32 - lookup_bits) : (next >> 16) - (six_ones >> 16) + Lookup::half;
  const u32 entry = lookup.entries[index];
  return entry != 0 ? Symbol{entry} : search_code(code, is_ac, next);
}

// Done here and not on the host, because many files have codes that no other file has.
struct MakeLookups {
  static constexpr const char* name = "MakeLookups";
  static constexpr int threads = 256;
  static int groups(const FileRecord& file) { return 2 * file.frame.component_count; }

  template <class Group>
  void run(const Group& group, const File& file, int part) {
    const Code& code = file.frame.codes[part];
    const bool is_ac = part % 2 == 1;
    u16* entries = file.lookups[part].entries;
    group.each([&](int thread) {
      for (u32 index = thread; index < Lookup::half; index += threads) {
        const Symbol symbol = search_code(code, is_ac, index << (32 - lookup_bits));
        entries[index] = symbol.bits() - symbol.value_bits() <= lookup_bits ? symbol.packed : 0;
        entries[Lookup::half + index] = search_code(code, is_ac, six_ones | index << 16).packed;
      }
    });
  }
};

// Brings lookups into a workgroup's shared memory.
template <int threads, class Group>
void copy_lookups(const Group& group, const Lookup* from, int count, Lookup* to) {
  constexpr int piece = 8;
  constexpr int pieces = 2 * Lookup::half / piece;
  group.each([&](int thread) {
    for (int index = thread; index < count * pieces; index += threads) {
      const int first = index % pieces * piece;
      copy_16_bytes(from[index / pieces].entries + first, to[index / pieces].entries + first);
    }
  });
}

}  // namespace gaso::jpeg
