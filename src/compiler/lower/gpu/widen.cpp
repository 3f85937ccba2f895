#include "lower/gpu/widen.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/arithmetic.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "lower/gpu/bytes.hpp"
#include "lower/gpu/dot_products.hpp"
#include "lower/gpu/packed_lanes.hpp"
#include "lower/gpu/sliding_window.hpp"
#include "lower/saturation.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;
using ir::Type;
using ir::Value;

// Longer code is copied in order, which keeps the recursion shallow.
constexpr Id longest_reordered = 6000;

// The samples that one row of a group puts in one plane, in their order in memory.
struct Run {
  int plane = 0;
  int row = 0;
  std::vector<Id> samples;
};

std::vector<Run> runs_of(const ir::Function& code, const Buffer& buffer, Size shape) {
  std::vector<Run> runs;
  const int step = buffer.places[0].step;
  auto result = code.results.begin();
  for (int row = 0; row < shape.height; ++row) {
    const std::size_t first = runs.size();
    for (int plane = 0; plane < buffer.plane_count(); ++plane) {
      runs.push_back({plane, row, std::vector<Id>(static_cast<std::size_t>(shape.width) * step)});
    }
    for (int column = 0; column < shape.width; ++column) {
      for (const ChannelPlace& place : buffer.places) {
        runs[first + place.plane].samples[column * step + place.offset] = *result++;
      }
    }
  }
  return runs;
}

Value stored_bits(Value sample, Storage storage) {
  if (storage == Storage::f16) return sample.builder->apply(Op::float_to_half, sample);
  return bitcast(Type::i32, sample);
}

// A multiplier that puts the quotient of any dividend up to `largest` above bit `shift`.
std::optional<int> exact_multiplier(std::int64_t largest, std::int64_t divisor, int shift) {
  const std::int64_t one = std::int64_t{1} << shift;
  const std::int64_t multiplier = ceil_div(one, divisor);
  const bool exact = (multiplier * divisor - one) * largest < one;
  if (!exact || multiplier * largest >= std::int64_t{1} << 31) return {};
  return static_cast<int>(multiplier);
}

class Widener {
 public:
  Widener(const ir::Function& code, std::span<const Buffer> buffers, const Target& target)
      : code_(code),
        buffers_(buffers),
        target_(target),
        reads_(code, buffers),
        dots_(code, reads_),
        lanes_(code, reads_, target),
        values_(code.nodes.size()) {}

  Routine run(Phase& phase, Size shape) {
    const Buffer& result = buffers_[phase.buffer];
    const std::vector<Run> runs = runs_of(code_, result, shape);
    builder_.x(max_extent / phase.shape.width);
    if (phase.group.keeps_order || code_.size() > longest_reordered ||
        std::ranges::count(code_.nodes, Op::loop, &ir::Node::op)) {
      for (Id id = 0; id < code_.size(); ++id) value(id);
    } else {
      for (const Run& run : runs) search_pairs(run, bytes_of(result.storage));
    }
    reads_.constrain(phase);
    Routine routine{.warm_up = phase.group.warm_up, .may_miss = phase.group.may_miss};
    ir::Values words;
    for (const Run& run : runs) add_stores(run, result.storage, routine.stores, words);
    for (const Store& store : routine.stores) {
      int& alignment = phase.alignment[result.first_plane + store.plane];
      alignment = std::max(alignment, store.bytes);
    }
    if (routine.may_miss) words.push_back(value(code_.results.back()));
    routine.code = builder_.finish(words);
    return routine;
  }

 private:
  // Bytes 0 and 2 of a word come apart, and go together, in one permute.
  void search_pairs(const Run& run, int sample_bytes) {
    const std::size_t apart = sample_bytes == 2 ? 1 : 2;
    for (std::size_t index = 0; index + apart < run.samples.size(); ++index) {
      if ((index & apart) == 0) lanes_.search({run.samples[index], run.samples[index + apart]});
    }
  }

  void add_stores(const Run& run, Storage storage, std::vector<Store>& stores, ir::Values& words) {
    const int sample_bytes = bytes_of(storage);
    const int total = static_cast<int>(run.samples.size()) * sample_bytes;
    const int chunk = std::gcd(total, 16);
    for (int offset = 0; offset < total; offset += std::min(chunk, 4)) {
      if (offset % chunk == 0) {
        stores.push_back({run.plane, run.row, offset, chunk, static_cast<int>(words.size())});
      }
      const std::span samples = std::span(run.samples).subspan(offset / sample_bytes);
      if (const auto word = storage == Storage::u8 && chunk >= 4 ? packed_floats(samples.first(4))
                                                                 : std::nullopt) {
        words.push_back(*word);
        continue;
      }
      std::array<Byte, 4> bytes;
      for (int index = 0; index < 4; ++index) {
        const int at = offset + index % chunk;
        bytes[index] = {stored_bits(value(run.samples[at / sample_bytes]), storage),
                        at % sample_bytes};
      }
      words.push_back(sample_bytes >= std::min(chunk, 4) ? bytes[0].word : assemble(bytes));
    }
  }

  std::optional<Value> packed_floats(std::span<const Id> samples) {
    if (!target_.packs_bytes) return {};
    if (!std::ranges::all_of(samples, [&](Id id) { return code_[id].op == Op::to_int; })) return {};
    ir::Values parts;
    for (const Id sample : samples) parts.push_back(value(unclamped_float(code_, sample, 255)));
    return builder_.apply(Op::pack_bytes, parts[0], parts[1],
                          builder_.apply(Op::pack_bytes, parts[2], parts[3], builder_.integer(0)));
  }

  Value value(Id id) {
    if (values_[id].builder == nullptr) values_[id] = translate(id);
    return values_[id];
  }

  Value translate(Id id) {
    const ir::Interval bounds = code_.bounds[id];
    if (const auto pair = lanes_.pair_with(id)) {
      return extract({packed(*pair), id == pair->low ? 0 : 2}, 2, bounds);
    }
    if (reads_.covers(id)) return read(id);
    if (const auto dots = dots_.rewrite(id, builder_, translate_)) return *dots;
    ir::Node node = code_[id];
    if (const ir::Node& bytes = code_[std::max(node.args[1], 0)];
        node.op == Op::dot_pair && bytes.op == Op::permute && reads_.covers_byte(bytes.args[0]) &&
        reads_.covers_byte(bytes.args[1])) {
      const Value sum = value(node.args[2]);
      const std::array samples{first_byte(bytes.args[0]), first_byte(bytes.args[1])};
      return builder_.make(dot_pair(value(node.args[0]), true, samples, sum));
    }
    for (Id& arg : node.args) {
      if (arg != ir::none) arg = value(arg).id;
    }
    const std::optional<Value> faster = strength_reduced(node, bounds);
    return faster ? *faster : ir::copy_node(code_, id, node, builder_);
  }

  // In the mantissa of 2^23, a small integer needs only a subtraction to become a float. The
  // instruction that picks its bits can put them there.
  std::optional<Value> in_mantissa(Value whole) {
    const bool is_picked = whole.op() == Op::permute && whole.bounds().within(0, 65535);
    const bool is_masked = whole.op() == Op::bit_and && whole.arg(1).constant() &&
                           whole.arg(1).bounds().within(0, 0x1p23 - 1);
    if (!is_picked && !is_masked) return {};
    // As a literal it would take the instruction's one place for a literal.
    const Value magic = builder_.uniform({.bits = std::bit_cast<std::uint32_t>(0x1p23F)});
    if (is_masked) return whole | magic;
    const bool one_byte = whole.bounds().high < 256;
    return assemble({{{whole, 0}, {one_byte ? magic : whole, 1}, {magic, 2}, {magic, 3}}});
  }

  std::optional<Value> strength_reduced(const ir::Node& node, ir::Interval bounds) {
    const Value a{&builder_, node.args[0]};
    if (node.op == Op::to_float) {
      const std::optional<Value> biased = in_mantissa(a);
      if (!biased) return {};
      return bounded(Op::add, Type::f32, bitcast(Type::f32, *biased), builder_.real(-0x1p23F),
                     bounds);
    }
    if (node.op == Op::bit_and && a.op() == Op::floor_div) {
      const std::optional<double> mask = Value{&builder_, node.args[1]}.constant();
      const std::optional<double> divisor = a.arg(1).constant();
      const bool shifts_bytes = divisor == 0x1p8 || divisor == 0x1p16 || divisor == 0x1p24;
      if (shifts_bytes && (mask == 0xFF || mask == 0xFFFF))
        return extract({a, 0}, mask == 0xFF ? 1 : 2, bounds);
    }
    if (node.op == Op::to_int && a.bounds().within(0, 0x1p23 - 1)) {
      const Value biased = builder_.apply(Op::floor_bits, a);
      return bounded(Op::bit_and, Type::i32, biased, builder_.integer(0x7FFFFF), bounds);
    }
    if (node.op == Op::floor_div && a.bounds().low >= 0) {
      // A shift by whole bytes disappears into the permute that packs the result.
      const int divisor = builder_.function()[node.args[1]].immediate;
      if (std::has_single_bit<unsigned>(divisor) || !bounds.within(0, 255)) return {};
      for (const int shift : {16, 24}) {
        if (const auto factor = exact_multiplier(a.bounds().high, divisor, shift)) {
          return floor_div(a * *factor, 1 << shift);
        }
      }
    }
    return {};
  }

  Value bounded(Op op, Type type, Value a, Value b, ir::Interval bounds) {
    return builder_.make({.op = op, .type = type, .args = {a.id, b.id, ir::none}}, bounds);
  }

  Value extract(Byte first, int bytes, ir::Interval bounds) {
    const Byte zero{builder_.integer(0), 0};
    return assemble({first, bytes == 2 ? Byte{first.word, first.index + 1} : zero, zero, zero},
                    bounds);
  }

  Byte first_byte(Id read) { return reads_.first_byte(read, translate_); }
  Storage storage_of(Id read) const { return buffers_[code_[read].immediate].storage; }

  Value read(Id id) {
    const Byte first = first_byte(id);
    const Storage storage = storage_of(id);
    if (storage == Storage::u8 || storage == Storage::u16)
      return extract(first, bytes_of(storage), code_.bounds[id]);
    if (code_[id].type == Type::i32) return first.word;
    const bool is_half = storage == Storage::f16;
    const Value bits = is_half ? extract(first, 2, {0, 65535}) : first.word;
    return builder_.make({.op = is_half ? Op::half_to_float : Op::bitcast,
                          .type = Type::f32,
                          .args = {bits.id, ir::none, ir::none}},
                         code_.bounds[id]);
  }

  Value packed(Pair pair) {
    if (const auto known = packed_.find(pair); known != packed_.end()) return known->second;
    const Value made = pack(pair);
    return packed_[pair] = made;
  }

  Value pack(Pair pair) {
    const ir::Node& low = code_[pair.low];
    const Byte zero{builder_.integer(0), 0};
    if (low.op == Op::constant) {
      return builder_.integer(code_[pair.high].immediate) * 65536 + low.immediate;
    }
    if (low.op == Op::read) {
      const auto second_byte = [&](Id read, Byte first) {
        return storage_of(read) == Storage::u8 ? zero : Byte{first.word, first.index + 1};
      };
      const Byte a = first_byte(pair.low);
      const Byte b = first_byte(pair.high);
      return assemble({a, second_byte(pair.low, a), b, second_byte(pair.high, b)});
    }
    const Value a = packed(lanes_.operands(pair, 0));
    if (low.op == Op::previous) {
      return builder_.make({.op = Op::previous, .args = {a.id, ir::none, ir::none}});
    }
    const int constant = code_[low.args[1]].immediate;
    if (low.op == Op::mul) return a * constant;
    if (low.op == Op::floor_div) {
      if (constant == 256) return assemble({{{a, 1}, zero, {a, 3}, zero}});
      const int lane_mask = 65535 / constant;
      return floor_div(a, constant) & lane_mask * 65537.0;
    }
    const Op op = low.op == Op::min ? Op::min_pair : low.op == Op::max ? Op::max_pair : low.op;
    return builder_.apply(op, a, packed(lanes_.operands(pair, 1)));
  }

  const ir::Function& code_;
  std::span<const Buffer> buffers_;
  Target target_;
  WideReads reads_;
  DotProducts dots_;
  PackedLanes lanes_;
  ir::Builder builder_;
  ir::Values values_;
  std::map<Pair, Value> packed_;
  DotProducts::Translate translate_ = [this](Id id) { return value(id); };
};

Routine with_plain_stores(const Routine& pixel, const Buffer& buffer) {
  ir::Builder builder;
  ir::Values samples = ir::replay(pixel.code, builder, {});
  Routine routine{.warm_up = pixel.warm_up};
  const int bytes = bytes_of(buffer.storage);
  for (int channel = 0; channel < std::ssize(samples); ++channel) {
    const ChannelPlace place = buffer.places[channel];
    samples[channel] = stored_bits(samples[channel], buffer.storage);
    routine.stores.push_back({place.plane, 0, place.offset * bytes, bytes, channel});
  }
  routine.code = builder.finish(samples);
  return routine;
}

}  // namespace

void widen(std::span<const Buffer> buffers, const Target& target, Phase& phase) {
  const ir::Function group = std::move(phase.group.code);
  phase.group = Widener(group, buffers, target).run(phase, phase.group_shape());
  if (phase.slides) load_ahead(phase.group);
  phase.pixel = with_plain_stores(phase.pixel, buffers[phase.buffer]);
}

}  // namespace gaso::lower
