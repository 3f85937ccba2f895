#include "lower/wide_reads.hpp"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.hpp"

namespace gaso::lower {

WideReads::WideReads(const ir::Function& code, std::span<const Buffer> buffers)
    : buffers_(buffers) {
  for (ir::Id id = 0; id < code.size(); ++id) {
    const ir::Node& node = code[id];
    if (node.op != ir::Op::read) continue;
    const Buffer& buffer = buffers[node.immediate];
    const Coordinate column = coordinate_of(code, node.args[0], 0);
    const std::int64_t step = column.scale * buffer.pixel_bytes();
    if (!column.fixed() || step == 0 || step % 4 != 0 || std::abs(step) > 1 << 20) continue;

    const ChannelPlace channel = buffer.places[node.channel];
    const int offset = static_cast<int>(column.offset.low) * buffer.pixel_bytes() +
                       channel.offset * bytes_of(buffer.storage);
    const Place place{node.immediate, buffer.first_plane + channel.plane, node.args[1],
                      static_cast<int>(step), offset};
    places_[id] = place;
    Load& load = loads_.try_emplace(chunk_of(place), Load{round_down(offset, 4), 4}).first->second;
    while (round_down(offset, load.bytes) != load.offset) {
      load.bytes *= 2;
      load.offset = round_down(load.offset, load.bytes);
    }
  }
}

WideReads::Place WideReads::chunk_of(Place place) {
  place.offset = round_down(place.offset, std::gcd(place.step, 16));
  return place;
}

Byte WideReads::first_byte(ir::Id read, ir::Value row) const {
  const Place& place = places_.at(read);
  const Load& load = loads_.at(chunk_of(place));
  ir::Builder& builder = *row.builder;
  const ir::Value address = builder.x() * place.step + load.offset;
  const ir::Value bytes = builder.make({.op = ir::Op::read_bytes,
                                        .channel = static_cast<std::uint8_t>(load.bytes),
                                        .immediate = place.plane,
                                        .args = {address.id, row.id, ir::none}});
  const int within = place.offset - load.offset;
  return {
      builder.make(
          {.op = ir::Op::word, .immediate = within / 4, .args = {bytes.id, ir::none, ir::none}}),
      within % 4};
}

void WideReads::constrain(Phase& phase) const {
  for (const auto& [chunk, load] : loads_) {
    const Buffer& buffer = buffers_[chunk.buffer];
    if (buffer.home == Buffer::Home::tile) continue;  // Its rows are aligned and padded.
    phase.alignment[chunk.plane] = std::max(phase.alignment[chunk.plane], load.bytes);
    const Coordinate bytes{.kind = Coordinate::Kind::affine,
                           .scale = chunk.step,
                           .offset = {load.offset, load.offset + load.bytes - 1}};
    phase.interior =
        bytes.inside(phase.interior, std::int64_t{buffer.size.width} * buffer.pixel_bytes());
  }
}

}  // namespace gaso::lower
