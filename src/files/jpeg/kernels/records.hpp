// What the host tells the kernels, and what they tell each other.
#pragma once

#include "jpeg/kernels/portable.hpp"

namespace gaso::jpeg {

constexpr int max_components = 3;
constexpr int block_side = 8;
constexpr int block_size = block_side * block_side;

// A Huffman code as a file defines it.
struct Code {
  u8 counts[16];  // Of the code words of 1 to 16 bits.
  u8 symbols[256];
};

struct Component {
  int across, down;  // Its blocks in an MCU.
  int first_block;   // Where they start among the MCU's.
  int side;  // The samples that a block gives each way, which are fewer than 8 to shrink it.
  u16 steps[block_size];  // Of quantisation, row by row.
};

// What a file's header says. Sizes are as stored, before the picture is turned upright, but after
// it is shrunk.
struct Frame {
  int intervals() const { return parts_of(blocks, interval_blocks); }
  // The pixels that a sample of a component covers, which are 1 or 2.
  int pixels_across(int component) const {
    const Component& own = components[component];
    return own.across * own.side < components[0].across * components[0].side ? 2 : 1;
  }
  int pixels_down(int component) const {
    const Component& own = components[component];
    return own.down * own.side < components[0].down * components[0].side ? 2 : 1;
  }

  int width, height;
  int component_count;
  int mcus_across;
  int mcu_blocks;
  u32 owners;  // Two bits for each block of an MCU: its component.
  int blocks;
  int interval_blocks;  // From one restart to the next.
  Component components[max_components];
  Code codes[2 * max_components];  // DC and then AC, for each component.
};

// The part of a scan that one thread decodes. It ends where the next begins, and lies within one
// restart interval. After a file's last comes one that marks the end, with an interval of its own.
struct Share {
  int first_bit;
  int interval;
};

// `right` and `bottom` lie just outside.
struct Box {
  int left, top, right, bottom;

  int width() const { return right - left; }
  int height() const { return bottom - top; }
};

// The samples of one component in the MCUs that are needed.
struct Plane {
  i64 first_row;  // In Work::samples.
  Box blocks;     // Its first sample lies at a multiple of eight.
  int pitch;      // The BlockRows in a row of samples.
};

// Stored pixel (x, y) goes to `origin + x * across + y * down`.
struct Output {
  u8* origin;
  i64 across, down;
  int channels;
  bool is_transposed;
  Box wanted;
};

struct FileRecord {
  Frame frame;
  int share_count;  // If it is 0, no kernel looks at the file.
  // Where its parts of Work's arrays start.
  i64 first_share, first_word, first_lookup, first_progress, first_block;
  Plane planes[max_components];
  Output output;
};

// A code, laid out to be read with one load. See huffman.hpp.
struct alignas(16) Lookup {
  static constexpr int half = 1024;
  u16 entries[2 * half];
};

// All that a decoder knows between two symbols.
struct alignas(8) Cursor {
  int bit;
  u16 block;  // Within the MCU.
  u16 place;  // Within the block's zigzag.

  bool operator!=(Cursor other) const {
    return bit != other.bit || block != other.block || place != other.place;
  }
};

// The blocks that begin in a stretch of a scan, and the sums of their DC differences.
struct alignas(16) Tally {
  u32 blocks;
  u32 dc[max_components];
};

// Of the decoding of one share.
struct Progress {
  Tally tally;  // At first the share's own, and after Stitch that of all before it.
  Cursor start, end;
  bool is_stale;  // Whether `start` has changed since `end` and `tally` were found.
};

struct alignas(8) BlockStart {
  int bit;  // Of its first AC symbol.
  int dc;
};

// Eight samples of a row, the leftmost in the lowest byte.
struct alignas(8) BlockRow {
  u32 halves[2];

  int operator[](int x) const { return halves[x / 4] >> 8 * (x % 4) & 255; }
};

// Kernels only ever set these. They are apart so that no launch reads one that it writes.
struct Faults {
  u32 in_scan;
  u32 in_range;
};

// The arrays of a batch.
struct Work {
  int file_count;
  const FileRecord* files;
  const Share* shares;
  const u32* words;  // Scans, without their stuffing and their markers.
  Faults* faults;
  Lookup* lookups;
  Progress* progress;
  BlockStart* starts;
  BlockRow* samples;
};

// One file's part of them.
struct File {
  File(const Work& work, int index)
      : record(work.files[index]),
        frame(record.frame),
        shares(work.shares + record.first_share),
        words(work.words + record.first_word),
        faults(work.faults[index]),
        lookups(work.lookups + record.first_lookup),
        progress(work.progress + record.first_progress),
        starts(work.starts + record.first_block),
        samples(work.samples) {}

  const FileRecord& record;
  const Frame& frame;
  const Share* shares;
  const u32* words;
  Faults& faults;
  Lookup* lookups;
  Progress* progress;
  BlockStart* starts;
  BlockRow* samples;
};

// Runs workgroup `index` of a launch. `first_groups` has the first workgroup of each file.
template <class Step, class Group>
void run_step(Step& step, const Group& group, const Work& work, const int* first_groups,
              int index) {
  int file = 0;
  for (int past = work.file_count; past - file > 1;) {
    const int middle = (file + past) / 2;
    (first_groups[middle] <= index ? file : past) = middle;
  }
  step.run(group, File(work, file), index - first_groups[file]);
}

}  // namespace gaso::jpeg
