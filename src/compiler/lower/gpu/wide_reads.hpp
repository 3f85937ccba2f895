// Serves the reads of a GPU thread's group from a few aligned loads of up to 16 bytes.
//
//   a = in(8g); b = in(8g + 5)    ->    both = read_bytes(8g, 8)
//                                       a = byte 0 of word 0; b = byte 1 of word 1
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "lower/coordinates.hpp"
#include "lower/plan.hpp"

namespace gaso::lower {

// One byte of a 32-bit value.
struct Byte {
  ir::Value word;
  int index = 0;
};

class WideReads {
 public:
  // A read starts at byte `base·step + offset` of its row.
  struct Place {
    int buffer = 0;
    int plane = 0;
    ir::Id row = 0;
    ir::Id base = ir::none;  // If none, x.
    int step = 0;
    int alignment = 0;  // Of `base·step`; at most 16.
    int offset = 0;
    bool far_inside = false;  // Then the back end shifts words into place if it must.

    auto operator<=>(const Place&) const = default;
  };

  WideReads(const ir::Function& code, std::span<const Buffer> buffers);

  // Whether the read's place within an aligned load is known.
  bool covers(ir::Id read) const { return places_.contains(read); }
  bool covers_byte(ir::Id read) const {
    return covers(read) && buffers_[place_of(read).buffer].storage == Storage::u8;
  }
  const Place& place_of(ir::Id read) const { return places_.at(read); }
  int pixel_bytes(ir::Id read) const { return buffers_[place_of(read).buffer].pixel_bytes(); }
  std::optional<ir::Id> read_at(const Place& place) const;

  // The first byte of a covered read. `translate` gives a node as a value in the new code.
  Byte first_byte(ir::Id read, const std::function<ir::Value(ir::Id)>& translate) const;
  // Keeps the loads within each row and records the alignment that they need.
  void constrain(Phase& phase) const;

 private:
  struct Load {
    int offset = 0;
    int bytes = 0;
  };

  int factor_of(ir::Id id);
  void drop_short_gathers();
  std::optional<Place> locate(const ir::Node& read);
  static Place chunk_of(Place place);

  const ir::Function& code_;
  std::span<const Buffer> buffers_;
  std::map<ir::Id, Place> places_;
  std::map<Place, ir::Id> reads_;
  std::map<Place, Load> loads_;        // The least load that serves every read within a chunk.
  std::map<int, int> common_factors_;  // Of each table.
};

}  // namespace gaso::lower
