// Words narrowed for a store, by the instructions that clamp them as they go.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "backend/cpu/lanes.hpp"
#include "lower/saturation.hpp"

namespace gaso::cpu {

using ir::Op;
using llvm::Value;

Value* LaneBuilder::unclamped(const ir::Function& code, ir::Id sample, int top,
                              const std::vector<Lanes>& values) {
  if (code[sample].op != Op::to_int) return vector(values[sample]);
  if (const auto level = lower::unclamped_level(code, sample, top)) {
    const auto [clamped, scale, half] = code[code[sample].args[0]].args;
    const Operands operands{vector(values[*level]), vector(values[scale]), vector(values[half])};
    return to_int(on_floats(Op::fma, operands, {}), convertible);
  }
  const ir::Id real = lower::unclamped_float(code, sample, top, convertible);
  return to_int(vector(values[real]), code.bounds[real]);
}

Lanes LaneBuilder::saturated(const ir::Function& code, ir::Id sample, int bits,
                             const std::vector<Lanes>& values) {
  if (code[sample].op != Op::to_int || values[sample].vector == nullptr || bits > 16)
    return values[sample];
  const int top = (1 << bits) - 1;
  // AVX-512 can also narrow without clamping.
  if (processor_.vector_bytes == 64 && !lower::unclamped_level(code, sample, top) &&
      lower::unclamped_float(code, sample, top, convertible) == code[sample].args[0])
    return values[sample];
  Value* whole = unclamped(code, sample, top, values);
  const auto number = [&](int value) { return llvm::ConstantInt::get(whole->getType(), value); };
  return {smaller(larger(whole, number(0)), number(top))};
}

Value* LaneBuilder::packed_bytes(const ir::Function& code, std::span<const ir::Id> samples,
                                 const std::vector<Lanes>& values) {
  const int length = processor_.vector_bytes / 4;
  const int count = static_cast<int>(samples.size());
  const auto is_narrow = [&](ir::Id id) {
    return values[id].vector != nullptr && values[id].vector->getType()->getScalarSizeInBits() < 32;
  };
  if (!fills_registers_of(4) || count == 1 || std::ranges::any_of(samples, is_narrow))
    return nullptr;

  // Those that end up side by side are packed together.
  std::vector<Value*> registers;
  for (int first = 0; first < lanes_; first += length) {
    for (const ir::Id sample : samples) {
      registers.push_back(CreateShuffleVector(unclamped(code, sample, 255, values),
                                              llvm::createSequentialMask(first, length, 0)));
    }
  }
  const bool is_wide = processor_.vector_bytes == 64;
  for (const llvm::Intrinsic::ID pack :
       {is_wide ? llvm::Intrinsic::x86_avx512_packssdw_512 : llvm::Intrinsic::x86_avx2_packssdw,
        is_wide ? llvm::Intrinsic::x86_avx512_packuswb_512 : llvm::Intrinsic::x86_avx2_packuswb}) {
    std::vector<Value*> halved;
    for (std::size_t at = 0; at < registers.size(); at += 2) {
      Value* second = registers[std::min(at + 1, registers.size() - 1)];
      halved.push_back(CreateIntrinsic(pack, {}, {registers[at], second}));
    }
    registers = std::move(halved);
  }
  // Each 16 bytes now hold four lanes of each of four registers.
  std::vector<int> picks;
  for (int lane = 0; lane < lanes_; ++lane) {
    for (int index = lane / length * count; index < (lane / length + 1) * count; ++index)
      picks.push_back(index / 4 * 4 * length + lane % length / 4 * 16 + index % 4 * 4 + lane % 4);
  }
  return CreateShuffleVector(
      registers.size() == 1 ? registers[0] : llvm::concatenateVectors(*this, registers), picks);
}

}  // namespace gaso::cpu
