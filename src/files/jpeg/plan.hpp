// Where everything of a batch lies in memory, and which workgroup does what. It needs no GPU.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jpeg/header.hpp"

namespace gaso::jpeg {

// For all but the first, decode the file on the host, which gives its pixels or the right error.
enum class Status : std::uint8_t {
  decoded,
  not_taken,       // Its header has no scan, or it was not staged.
  irregular_scan,  // It is damaged, has bytes left over, or cannot be decoded in parallel.
  out_of_range,    // Its coefficients are so large that decoders differ on them.
};

// The lengths of those arrays of Work that only the kernels use.
struct ScratchSizes {
  i64 lookups = 0;
  i64 progress = 0;
  i64 starts = 0;
  i64 samples = 0;
};

// All that the host prepares lies in one block of memory, the parcel, so that one copy uploads it.
class Plan {
 public:
  // Starts a batch. Returns the size of its parcel, which must be aligned to 16 bytes.
  std::size_t begin(std::span<const Header> headers);
  // Threads may stage different files at once. Returns whether the kernels will try this one.
  bool stage(std::byte* parcel, std::size_t index, std::string_view file);
  // After staging. There is a target for each file, which is ignored if the kernels will not try
  // it.
  ScratchSizes finish(std::byte* parcel, std::span<const Target> targets, Device device);

  // These are for after `finish`. `parcel` may be a copy on another device, and is not read.
  Work work(std::byte* parcel) const;  // Without the scratch arrays.
  const int* first_groups(const std::byte* parcel, int step) const;
  int group_count(int step) const { return group_counts_.at(step); }

  // `faults` are those of Work, after the last step.
  std::vector<Status> statuses(const Faults* faults) const;
  std::size_t size() const { return slots_.size(); }

 private:
  struct Slot {
    Header header;
    i64 first_share = 0;
    i64 first_word = 0;
    bool is_staged = false;
    int share_count = 0;
  };
  // In bytes from the parcel's start.
  struct Offsets {
    std::size_t files, first_groups, faults, shares, words;
  };

  std::vector<Slot> slots_;
  Offsets offsets_{};
  std::vector<int> group_counts_;
};

}  // namespace gaso::jpeg
