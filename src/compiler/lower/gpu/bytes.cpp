#include "lower/gpu/bytes.hpp"

#include <algorithm>
#include <bit>

namespace gaso::lower {
namespace {

using ir::Op;
using ir::Value;

Byte origin_of(Byte byte) {
  const Value word = byte.word;
  const Byte zero{word.builder->integer(0), 0};
  if (word.bounds().within(0, std::exp2(8 * byte.index) - 1)) return zero;
  if (word.op() == Op::permute) {
    const int source = word.node().immediate >> 4 * byte.index & 7;
    return origin_of({word.arg(source / 4), source % 4});
  }
  if (word.op() == Op::shift_right_unsigned && word.arg(1).constant() == 24.0 && byte.index == 0)
    return origin_of({word.arg(0), 3});
  if ((word.op() != Op::bit_and && word.op() != Op::floor_div) || !word.arg(1).constant()) {
    return byte;
  }
  const auto operand = static_cast<std::uint32_t>(word.arg(1).node().immediate);
  if (word.op() == Op::bit_and) {
    return (operand >> 8 * byte.index & 0xFF) == 0xFF ? origin_of({word.arg(0), byte.index}) : byte;
  }
  const int shifted = byte.index + std::countr_zero(operand) / 8;
  const bool whole_bytes = std::has_single_bit(operand) && std::countr_zero(operand) % 8 == 0;
  return whole_bytes && shifted < 4 ? origin_of({word.arg(0), shifted}) : byte;
}

// One permute, if the bytes come from at most two words. Constants count as one.
std::optional<Value> in_one_step(const std::array<Byte, 4>& bytes, ir::Interval bounds) {
  ir::Builder& builder = *bytes[0].word.builder;
  std::uint32_t literal = 0;
  for (int index = 0; index < 4; ++index) {
    if (!bytes[index].word.constant()) continue;
    const auto bits = static_cast<std::uint32_t>(bytes[index].word.node().immediate);
    literal |= (bits >> 8 * bytes[index].index & 0xFF) << 8 * index;
  }
  std::vector<ir::Id> words;
  int selector = 0;
  for (int index = 0; index < 4; ++index) {
    Byte byte = bytes[index];
    if (byte.word.constant()) byte = {builder.integer(static_cast<int>(literal)), index};
    if (std::ranges::count(words, byte.word.id) == 0) words.push_back(byte.word.id);
    selector |= (byte.index + (byte.word.id == words[0] ? 0 : 4)) << 4 * index;
  }
  if (words.size() > 2) return {};
  if (words.size() == 1 && selector == 0x3210) return Value{&builder, words[0]};
  return builder.make(
      {.op = Op::permute, .immediate = selector, .args = {words.front(), words.back(), ir::none}},
      bounds);
}

}  // namespace

Value assemble(std::array<Byte, 4> bytes, ir::Interval bounds) {
  for (Byte& byte : bytes) byte = origin_of(byte);
  while (true) {
    if (const auto word = in_one_step(bytes, bounds)) return *word;
    // Gathers the bytes of the first two words, which leaves one word fewer.
    const Value first = bytes[0].word;
    const Value second =
        std::ranges::find_if(bytes, [&](const Byte& b) { return !b.word.same_as(first); })->word;
    const auto taken = [&](const Byte& b) {
      return b.word.same_as(first) || b.word.same_as(second);
    };
    std::array<Byte, 4> some = bytes;
    std::ranges::replace_if(some, std::not_fn(taken), bytes[0]);
    const Value gathered = *in_one_step(some, {});
    for (int index = 0; index < 4; ++index) {
      if (taken(bytes[index])) bytes[index] = {gathered, index};
    }
  }
}

}  // namespace gaso::lower
