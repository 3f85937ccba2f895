// Finds where each block starts in a scan, with a thread for each share of its bits.
//
// A thread cannot know where the first symbol of its share starts, nor which coefficient that is.
// But a decoder that starts wrongly soon falls into step with the right one. So each thread starts
// from a guess, and again from where its neighbour ended, until nothing changes. The first share of
// a restart interval needs no guess, so what is left is the one true decoding.
#pragma once

#include "jpeg/kernels/huffman.hpp"

namespace gaso::jpeg {

constexpr int shares_in_group = 256;

inline bool opens_interval(const File& file, int share) {
  return share == 0 || file.shares[share].interval != file.shares[share - 1].interval;
}

inline int owner_of(u32 owners, int block) { return owners >> 2 * block & 3; }

// What the three steps below have in common.
struct ScanWalker {
  static constexpr int threads = shares_in_group;

  template <class Group>
  void prepare(const Group& group, const File& file) {
    copy_lookups<threads>(group, file.lookups, 2 * file.frame.component_count, lookups);
  }

  // Reads the symbols from `start` that end within the share, and adds them to `tally`. Calls
  // `on_symbol(symbol, place)` for each, and `on_block(number, start)` for each block that begins.
  // Every symbol takes a bit or more, so any bits at all bring it to the end.
  template <class OnSymbol, class OnBlock>
  Cursor walk(const File& file, int share, Cursor start, Tally& tally, OnSymbol on_symbol,
              OnBlock on_block) const {
    const int end = file.shares[share + 1].first_bit;
    const int mcu_blocks = file.frame.mcu_blocks;
    const u32 owners = file.frame.owners;
    BitReader reader(file.words, start.bit);
    int block = start.block;
    int place = start.place;
    while (true) {
      const int owner = owner_of(owners, block);
      const int code = 2 * owner + (place > 0 ? 1 : 0);
      const u32 next = reader.peek();
      const Symbol symbol = read_symbol(lookups[code], file.frame.codes[code], place > 0, next);
      if (reader.bit() + symbol.bits() > end) break;
      reader.skip(symbol.bits());
      on_symbol(symbol, place);
      if (place == 0) {
        const u32 difference = symbol.value(next);
        u32 dc = 0;
        // An index that is not constant would move the tally out of registers.
        GASO_UNROLL
        for (int component = 0; component < max_components; ++component) {
          if (component == owner) dc = tally.dc[component] += difference;
        }
        on_block(tally.blocks++, BlockStart{reader.bit(), static_cast<int>(dc)});
      }
      place += symbol.advance();
      if (place >= block_size) {
        place = 0;
        block = block + 1 == mcu_blocks ? 0 : block + 1;
      }
    }
    return {reader.bit(), static_cast<u16>(block), static_cast<u16>(place)};
  }

  void decode(const File& file, int share) const {
    Progress& progress = file.progress[share];
    Tally tally{};
    progress.end =
        walk(file, share, progress.start, tally, [](Symbol, int) {}, [](u32, BlockStart) {});
    progress.tally = tally;
    progress.is_stale = false;
  }

  // Starts a share where the one before it ended. Returns whether that is news.
  static bool follow(const File& file, int share) {
    if (opens_interval(file, share)) return false;
    Progress& progress = file.progress[share];
    const Cursor start = file.progress[share - 1].end;
    progress.is_stale = start != progress.start;
    progress.start = start;
    return progress.is_stale;
  }

  // Brings into step the shares from `first` up to `past`, which are so already within each run of
  // `run` shares. A round settles one more run at the least, and nearly always all but a few.
  template <class Group>
  void settle(const Group& group, const File& file, int first, int past, int run,
              int most_rounds) const {
    const auto follow_runs = [&](int thread) {
      bool has_news = false;
      for (int head = first + (thread + 1) * run; head < past; head += threads * run) {
        has_news |= follow(file, head);
      }
      return has_news;
    };
    for (int round = 0; round < most_rounds && group.any(follow_runs); ++round) {
      group.each([&](int thread) {
        for (int head = first + (thread + 1) * run; head < past; head += threads * run) {
          const int run_end = lesser(head + run, past);
          if (!file.progress[head].is_stale) continue;
          for (int share = head; share == head || (share < run_end && follow(file, share));
               ++share) {
            decode(file, share);
          }
        }
      });
    }
  }

  Lookup lookups[2 * max_components];
};

// Brings the shares of one workgroup into step with its first.
struct Synchronise : ScanWalker {
  static constexpr const char* name = "Synchronise";
  static int groups(const FileRecord& file) { return parts_of(file.share_count, threads); }

  template <class Group>
  void run(const Group& group, const File& file, int part) {
    const int first = part * threads;
    const int past = lesser(first + threads, file.record.share_count);
    prepare(group, file);
    group.each([&](int thread) {
      const int share = first + thread;
      if (share >= past) return;
      file.progress[share].start = guessed_start(file, share);
      decode(file, share);
    });
    settle(group, file, first, past, 1, threads);
  }

  // In a flat area, such as a white background, the bits repeat, and a decoder that starts wrongly
  // repeats its mistake. So a guess looks for the start of a flat MCU.
  Cursor guessed_start(const File& file, int share) const {
    constexpr int longest_flat_mcu = 48;  // It takes 32 bits with the standard's codes.
    const int first = file.shares[share].first_bit;
    const int end = file.shares[share + 1].first_bit;
    const int past = opens_interval(file, share) ? first : lesser(first + longest_flat_mcu, end);
    for (int bit = first; bit < past; ++bit) {
      if (starts_flat_mcu(file, bit, end)) return {bit, 0, 0};
    }
    return {first, 0, 0};
  }

  // Whether each block from here on has only the DC value of the block before.
  bool starts_flat_mcu(const File& file, int bit, int end) const {
    BitReader reader(file.words, bit);
    for (int index = 0; index < 2 * file.frame.mcu_blocks; ++index) {
      const bool is_ac = index % 2 == 1;
      const int code = 2 * owner_of(file.frame.owners, index / 2) + index % 2;
      const Symbol symbol =
          read_symbol(lookups[code], file.frame.codes[code], is_ac, reader.peek());
      const bool is_flat =
          is_ac ? symbol.advance() == Symbol::end_of_block : symbol.value_bits() == 0;
      if (!is_flat || reader.bit() + symbol.bits() > end) return false;
      reader.skip(symbol.bits());
    }
    return true;
  }
};

// Brings a file's workgroups into step with each other, and sums the tallies.
struct Stitch : ScanWalker {
  static constexpr const char* name = "Stitch";
  static int groups(const FileRecord& /*file*/) { return 1; }
  // Where bits never fall into step, a round is one thread decoding a workgroup's shares. The host
  // is faster than that, so IndexBlocks is left to find the file unsettled.
  static constexpr int most_rounds = 4;

  template <class Group>
  void run(const Group& group, const File& file, int /*part*/) {
    const int count = file.record.share_count;
    if (count > shares_in_group) {
      prepare(group, file);
      settle(group, file, 0, count, shares_in_group, most_rounds);
    }
    const int each = parts_of(count, threads);
    group.each([&](int thread) {
      sums[thread] = sum_shares(file, thread * each, each, {}, [](Tally&, const Tally&) {});
    });
    group.each([&](int thread) {
      if (thread * each >= count) return;
      Sum before{};
      for (int other = 0; other < thread; ++other) before.append(sums[other]);
      sum_shares(file, thread * each, each, before,
                 [](Tally& own, const Tally& sum) { own = sum; });
    });
  }

  struct Sum {
    void append(const Sum& next) {
      if (next.restarts) *this = {{}, true};
      tally.blocks += next.tally.blocks;
      GASO_UNROLL
      for (int i = 0; i < max_components; ++i) tally.dc[i] += next.tally.dc[i];
    }

    Tally tally;
    bool restarts;  // If so, what came before does not count.
  };

  // Adds `count` shares to `sum`, and calls `visit(a share's tally, the sum before it)`.
  template <class Visit>
  static Sum sum_shares(const File& file, int first, int count, Sum sum, Visit visit) {
    const int past = lesser(first + count, file.record.share_count);
    for (int share = first; share < past; ++share) {
      if (opens_interval(file, share)) {
        const u32 blocks = file.shares[share].interval * file.frame.interval_blocks;
        sum = {{blocks, {}}, true};
      }
      const Tally own = file.progress[share].tally;
      visit(file.progress[share].tally, sum.tally);
      sum.append({own, false});
    }
    return sum;
  }

  Sum sums[threads];
};

// Writes down where each block starts, and checks all that libjpeg would complain of or mend. If it
// finds no fault, every block has a start, from which it decodes within the scan.
struct IndexBlocks : ScanWalker {
  static constexpr const char* name = "IndexBlocks";
  static int groups(const FileRecord& file) { return Synchronise::groups(file); }

  template <class Group>
  void run(const Group& group, const File& file, int part) {
    prepare(group, file);
    group.each([&](int thread) {
      const int share = part * threads + thread;
      if (share < file.record.share_count && !index_share(file, share)) file.faults.in_scan = 1;
    });
  }

  bool index_share(const File& file, int share) const {
    const Cursor start = file.progress[share].start;
    if (!opens_interval(file, share) && start != file.progress[share - 1].end) return false;
    const u32 past =
        lesser((file.shares[share].interval + 1) * file.frame.interval_blocks, file.frame.blocks);
    Tally tally = file.progress[share].tally;
    bool is_sound = true;
    const Cursor end = walk(
        file, share, start, tally,
        [&](Symbol symbol, int place) { is_sound &= symbol.fits_at(place); },
        [&](u32 number, BlockStart block) {
          is_sound &= block.dc == static_cast<short>(block.dc);
          if (number < past) file.starts[number] = block;
        });
    if (!opens_interval(file, share + 1)) return is_sound;
    // An interval is filled to a whole byte with ones, and those are no code word.
    const int bits_left = file.shares[share + 1].first_bit - end.bit;
    return is_sound && tally.blocks == past && end.place == 0 && bits_left < 8;
  }
};

}  // namespace gaso::jpeg
