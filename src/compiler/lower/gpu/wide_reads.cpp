#include "lower/gpu/wide_reads.hpp"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.hpp"
#include "lower/gathers.hpp"

namespace gaso::lower {

using ir::Op;

WideReads::WideReads(const ir::Function& code, std::span<const Buffer> buffers)
    : code_(code), buffers_(buffers) {
  for (ir::Id id = 0; id < code.size(); ++id) {
    const std::optional<Place> place = code[id].op == Op::read ? locate(code[id]) : std::nullopt;
    if (place) places_[id] = *place;
  }
  drop_short_gathers();
  for (const auto& [id, place] : places_) {
    reads_[place] = id;
    const int offset = place.offset;
    Load& load = loads_.try_emplace(chunk_of(place), Load{round_down(offset, 4), 4}).first->second;
    while (round_down(offset, load.bytes) != load.offset) {
      load.bytes *= 2;
      load.offset = round_down(load.offset, load.bytes);
    }
  }
}

// A word at any byte takes two loads and a shift, which a few samples do not repay.
void WideReads::drop_short_gathers() {
  constexpr int fewest_samples = 4;
  const auto run_of = [](Place place) {
    place.offset = 0;
    return place;
  };
  std::map<Place, int> samples;
  for (const auto& [id, place] : places_) ++samples[run_of(place)];
  std::erase_if(places_, [&](const auto& entry) {
    const Place& place = entry.second;
    return place.far_inside && place.step % 4 != 0 && samples[run_of(place)] < fewest_samples;
  });
}

// The largest of 1 to 16 that is known to divide the value.
int WideReads::factor_of(ir::Id id) {
  const ir::Node& node = code_[id];
  if (node.op == Op::constant) return std::gcd(node.immediate & 15, 16);
  if (node.op == Op::add) return std::min(factor_of(node.args[0]), factor_of(node.args[1]));
  if (node.op == Op::mul && code_[node.args[1]].op == Op::constant) return factor_of(node.args[1]);
  if (node.op != Op::table) return 1;
  const auto [factor, is_new] = common_factors_.try_emplace(node.immediate);
  if (is_new) factor->second = common_factor(*code_.tables[node.immediate]);
  return factor->second;
}

std::optional<WideReads::Place> WideReads::locate(const ir::Node& read) {
  const Buffer& buffer = buffers_[read.immediate];
  const Coordinate column = coordinate_of(code_, read.args[0], 0);
  const ChannelPlace channel = buffer.places[read.channel];
  const int pixel_bytes = buffer.pixel_bytes();
  Place place{read.immediate, buffer.first_plane + channel.plane, read.args[1], read.args[0],
              pixel_bytes};
  place.offset = channel.offset * bytes_of(buffer.storage);
  if (read.border == ir::Border::far_inside) {
    const auto [base, columns] = split_offset(code_, place.base);
    place.base = base;
    place.offset += columns * pixel_bytes;
    place.alignment = std::max(std::gcd(pixel_bytes, 16), 4);
    place.far_inside = true;
    return place;
  }
  // The rows of a constant image are aligned and padded.
  if (buffer.home == Buffer::Home::constant && code_[place.base].op == Op::constant) {
    place.offset += code_[place.base].immediate * pixel_bytes;
    place.base = ir::none;
    place.step = 0;
    place.alignment = 16;
    return place;
  }
  // A load may go beyond its pixel only if the interior can be narrowed to keep it in the row.
  const bool predictable = column.scale != 0 && !column.scattered;
  if (const std::int64_t step = column.scale * pixel_bytes;
      predictable && column.fixed() && step % 4 == 0 && std::abs(step) <= 1 << 20) {
    place.base = ir::none;
    place.step = static_cast<int>(step);
    place.alignment = std::gcd(place.step, 16);
    place.offset += static_cast<int>(column.offset.low) * pixel_bytes;
    return place;
  }
  if (const ir::Node& sum = code_[place.base];
      predictable && sum.op == Op::add && code_[sum.args[1]].op == Op::constant) {
    place.base = sum.args[0];
    place.offset += code_[sum.args[1]].immediate * pixel_bytes;
  }
  place.alignment = std::gcd((predictable ? factor_of(place.base) : 1) * pixel_bytes, 16);
  if (place.alignment < 4 || place.alignment == bytes_of(buffer.storage)) return {};
  return place;
}

WideReads::Place WideReads::chunk_of(Place place) {
  place.offset = round_down(place.offset, place.alignment);
  return place;
}

std::optional<ir::Id> WideReads::read_at(const Place& place) const {
  const auto found = reads_.find(place);
  return found == reads_.end() ? std::nullopt : std::optional(found->second);
}

Byte WideReads::first_byte(ir::Id read, const std::function<ir::Value(ir::Id)>& translate) const {
  const Place& place = places_.at(read);
  const Load& load = loads_.at(chunk_of(place));
  const ir::Value row = translate(place.row);
  ir::Builder& builder = *row.builder;
  const ir::Value base = place.base == ir::none ? builder.x() : translate(place.base);
  const ir::Value address = base * place.step + load.offset;
  const ir::Value bytes = builder.make({.op = Op::read_bytes,
                                        .border = code_[read].border,
                                        .channel = static_cast<std::uint8_t>(load.bytes),
                                        .immediate = place.plane,
                                        .args = {address.id, row.id, ir::none}});
  const int within = place.offset - load.offset;
  return {builder.make(
              {.op = Op::word, .immediate = within / 4, .args = {bytes.id, ir::none, ir::none}}),
          within % 4};
}

void WideReads::constrain(Phase& phase) const {
  for (const auto& [chunk, load] : loads_) {
    const Buffer& buffer = buffers_[chunk.buffer];
    if (buffer.home == Buffer::Home::tile) continue;  // Its rows are aligned and padded.
    phase.alignment[chunk.plane] = std::max(phase.alignment[chunk.plane], load.bytes);
    if (chunk.far_inside || chunk.step == 0) continue;
    const Reach bytes{load.offset, load.offset + load.bytes - 1};
    if (chunk.base == ir::none) {
      const Coordinate byte{.kind = Coordinate::Kind::affine, .scale = chunk.step, .offset = bytes};
      phase.narrow_interior(byte, buffer.extent.width, buffer.pixel_bytes());
      continue;
    }
    if (chunk.step % chunk.alignment == 0) continue;  // It lies within the pixel that is read.
    Coordinate column = coordinate_of(code_, chunk.base, 0);
    column.offset.low += floor_div(bytes.low, chunk.step);
    column.offset.high += floor_div(bytes.high, chunk.step);
    phase.narrow_interior(column, buffer.extent.width);
  }
}

}  // namespace gaso::lower
