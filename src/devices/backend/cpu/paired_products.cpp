// Sums of products of small integers, by the instruction that multiplies and adds two at once.
#include <llvm/IR/IntrinsicsX86.h>

#include "backend/cpu/lanes.hpp"

namespace gaso::cpu {

using llvm::Value;

bool is_short_product(const ir::Function& code, ir::Id id) {
  const auto [samples, weight, unused] = code[id].args;
  return code[id].op == ir::Op::mul && code[id].type == ir::Type::i32 &&
         bits_for(code.bounds[id]) == 32 && code[weight].op == ir::Op::constant &&
         code.bounds[samples].within(INT16_MIN, INT16_MAX) &&
         code.bounds[weight].within(INT16_MIN, INT16_MAX);
}

// Interleaving is quick only within 16 bytes, which leaves the lanes in another order.
Value* LaneBuilder::unpacked(Value* first, Value* second) {
  const int bytes = static_cast<int>(first->getType()->getScalarSizeInBits()) / 8;
  const int length = processor_.vector_bytes / bytes;
  const int within = 16 / bytes;
  std::vector<int> picks(std::size_t{2} * length);
  for (int place = 0; place < 2 * length; ++place) {
    picks[place] = place % 2 * length + place % length / within * within +
                   place / length * (within / 2) + place % within / 2;
  }
  return by_registers(first, second, [&](Value* low, Value* high) {
    return CreateShuffleVector(low, high, picks);
  });
}

std::vector<int> LaneBuilder::unpacked_order(int bytes) const {
  const int length = processor_.vector_bytes / bytes;
  const int words = processor_.vector_bytes / 4;
  std::vector<int> lanes(lanes_);
  for (int place = 0; place < lanes_; ++place) {
    lanes[place] = place / length * length + place % words / 4 * (16 / bytes) +
                   place % length / words * 4 + place % 4;
  }
  return lanes;
}

Value* LaneBuilder::in_unpacked_order(Value* words, int bytes) {
  return CreateShuffleVector(words, unpacked_order(bytes));
}

Value* LaneBuilder::in_lane_order(Value* words, int bytes) {
  std::vector<int> places(lanes_);
  for (int place = 0; const int lane : unpacked_order(bytes)) places[lane] = place++;
  return CreateShuffleVector(words, places);
}

Value* LaneBuilder::add_halves(Value* pairs, Value* weights) {
  llvm::Type* halves = llvm::FixedVectorType::get(getInt16Ty(), 2 * lanes_);
  const auto instruction = processor_.vector_bytes == 64 ? llvm::Intrinsic::x86_avx512_pmaddw_d_512
                                                         : llvm::Intrinsic::x86_avx2_pmadd_wd;
  return by_registers(CreateBitCast(pairs, halves), CreateBitCast(weights, halves),
                      [&](Value* a, Value* b) { return CreateIntrinsic(instruction, {}, {a, b}); });
}

// Between one sum and the next, the shuffles to and from the unpacked order cancel.
Lanes LaneBuilder::dot_pair_of_bytes(Value* weights, Value* a, Value* b, Value* sum) {
  Value* bytes = unpacked(a, b);
  Value* products =
      add_halves(unpacked(bytes, llvm::Constant::getNullValue(bytes->getType())), weights);
  return {in_lane_order(CreateAdd(in_unpacked_order(sum, 1), products), 1)};
}

Lanes LaneBuilder::dot_pair(const Lanes& weights, const std::array<Lanes, 2>& samples,
                            const Lanes& sum) {
  if (fills_registers_of(1) && weights.same_in_all())
    return dot_pair_of_bytes(vector(weights), vector(samples[0], 8), vector(samples[1], 8),
                             vector(sum));
  if (fills_registers_of(4)) {
    Value* pairs = CreateOr(vector(samples[0]), CreateShl(vector(samples[1]), 16));
    return {CreateAdd(vector(sum), add_halves(pairs, vector(weights)))};
  }
  const auto whole = [&](const Lanes& value) { return lanes_ == 1 ? value.scalar : vector(value); };
  Value* low = CreateMul(CreateAShr(CreateShl(whole(weights), 16), 16), whole(samples[0]));
  Value* high = CreateMul(CreateAShr(whole(weights), 16), whole(samples[1]));
  Value* total = CreateAdd(whole(sum), CreateAdd(low, high));
  return lanes_ == 1 ? Lanes{nullptr, total} : Lanes{total};
}

// a·2 + b·3 + c·4 + d·5 is a chain of sums. Every second one takes its product and the last one's.
std::optional<Lanes> LaneBuilder::add_paired(const ir::Function& code, ir::Id sum,
                                             const std::vector<Lanes>& values) {
  if (code[sum].op != ir::Op::add || !fills_registers_of(2)) return {};
  const auto can_pair = [&](ir::Id id) {
    if (!is_short_product(code, id)) return false;
    const Value* samples = values[code[id].args[0]].vector;
    return samples != nullptr && samples->getType()->getScalarSizeInBits() <= 16;
  };
  auto [product, rest, unused] = code[sum].args;
  if (!can_pair(product)) std::swap(product, rest);
  if (!can_pair(product)) return {};
  if (!can_pair(rest) && !unpaired_.contains(rest)) {
    unpaired_[sum] = {product, rest};
    return {};
  }
  const auto [other, before] = can_pair(rest) ? std::pair{rest, ir::none} : unpaired_[rest];
  const auto factor = [&](ir::Id id, int index) { return values[code[id].args[index]]; };
  Value* weights = CreateOr(CreateAnd(factor(product, 1).scalar, 0xFFFF),
                            CreateShl(factor(other, 1).scalar, 16));
  Value* total = add_halves(unpacked(vector(factor(product, 0), 16), vector(factor(other, 0), 16)),
                            CreateVectorSplat(lanes_, weights));
  if (before != ir::none) total = CreateAdd(total, in_unpacked_order(vector(values[before]), 2));
  return Lanes{in_lane_order(total, 2)};
}

}  // namespace gaso::cpu
