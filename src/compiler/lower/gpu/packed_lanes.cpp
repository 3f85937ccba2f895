#include "lower/gpu/packed_lanes.hpp"

#include <bit>

#include "ir/ops.hpp"

namespace gaso::lower {

using ir::Op;

void PackedLanes::search(Pair pair) {
  const Op op = code_[pair.low].op;
  if (pair.low == pair.high || op != code_[pair.high].op) return;
  if (!ir::info_of(op).pure && op != Op::previous) return;
  if (!searched_.insert(pair).second) return;
  if (fits(pair) && packable(pair)) {
    chosen_.try_emplace(pair.low, pair);
    chosen_.try_emplace(pair.high, pair);
    return;
  }
  for (int index = 0; index < ir::operand_count(op); ++index) search(operands(pair, index));
}

std::optional<Pair> PackedLanes::pair_with(ir::Id id) const {
  const auto found = chosen_.find(id);
  return found == chosen_.end() ? std::nullopt : std::optional(found->second);
}

bool PackedLanes::fits(Pair pair) const {
  return code_.bounds[pair.low].within(0, 65535) && code_.bounds[pair.high].within(0, 65535);
}

bool PackedLanes::packable(Pair pair) {
  if (const auto known = packable_.find(pair); known != packable_.end()) return known->second;
  const bool verdict = decide(pair);
  return packable_[pair] = verdict;
}

bool PackedLanes::decide(Pair pair) {
  const ir::Node& low = code_[pair.low];
  const ir::Node& high = code_[pair.high];
  if (low.op != high.op || low.type != ir::Type::i32 || high.type != ir::Type::i32) return false;
  const Pair first = operands(pair, 0);
  const Pair second = operands(pair, 1);
  const auto by_one_constant = [&] {
    return second.low == second.high && code_[second.low].op == Op::constant;
  };
  switch (low.op) {
    case Op::constant:
      return true;
    case Op::read:
      return fits(pair) && reads_.covers(pair.low) && reads_.covers(pair.high);
    case Op::previous:
      return packable(first);
    case Op::add:
    case Op::sub:
      return packable(first) && packable(second);
    case Op::mul:
      return by_one_constant() && packable(first);
    case Op::floor_div:
      return by_one_constant() && std::has_single_bit<unsigned>(code_[second.low].immediate) &&
             fits(first) && packable(first);
    case Op::min:
    case Op::max:
      return target_.paired_min_max && fits(first) && fits(second) && packable(first) &&
             packable(second);
    default:
      return false;
  }
}

}  // namespace gaso::lower
