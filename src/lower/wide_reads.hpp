// Serves the reads of a GPU thread's group from a few aligned loads of up to 16 bytes.
#pragma once

#include <map>
#include <optional>

#include "lower/coordinates.hpp"

namespace gaso::lower {

// One byte of a 32-bit value.
struct Byte {
  ir::Value word;
  int index = 0;
};

class WideReads {
 public:
  WideReads(const ir::Function& code, std::span<const Buffer> buffers);

  // Whether the read's place within an aligned load is known.
  bool covers(ir::Id read) const { return places_.contains(read); }
  // The first byte of a covered read, given its row in the new code.
  Byte first_byte(ir::Id read, ir::Value row) const;
  // Keeps the loads within each row and records the alignment that they need.
  void constrain(Phase& phase) const;

 private:
  struct Place {
    int buffer = 0;
    int plane = 0;
    ir::Id row = 0;
    int step = 0;    // In bytes, from one group to the next.
    int offset = 0;  // In bytes.

    auto operator<=>(const Place&) const = default;
  };
  struct Load {
    int offset = 0;
    int bytes = 0;
  };

  static Place chunk_of(Place place);

  std::span<const Buffer> buffers_;
  std::map<ir::Id, Place> places_;
  std::map<Place, Load> loads_;  // The least load that serves every read within a chunk.
};

}  // namespace gaso::lower
