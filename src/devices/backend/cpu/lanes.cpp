#include "backend/cpu/lanes.hpp"

#include <llvm/IR/IntrinsicsX86.h>

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>
#include <algorithm>
#include <bit>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace gaso::cpu {
namespace {

using ir::Op;
using llvm::Value;

llvm::Constant* integer_like(Value* value, std::int64_t number) {
  return llvm::ConstantInt::getSigned(value->getType(), number);
}

llvm::Constant* real_like(Value* value, double number) {
  return llvm::ConstantFP::get(value->getType(), number);
}

// The stride of an integer that stays evenly spaced across the lanes.
std::optional<int> stride_of(const ir::Function& code, const ir::Node& node,
                             const std::vector<Lanes>& values) {
  if (node.type != ir::Type::i32 || node.args[1] == ir::none) return {};
  const Lanes& a = values[node.args[0]];
  const Lanes& b = values[node.args[1]];
  if (a.vector != nullptr || b.vector != nullptr) return {};
  // Unsigned, so that strides wrap as the values do.
  const auto stride = static_cast<std::uint32_t>(a.stride);
  if (node.op == Op::add) return stride + b.stride;
  if (node.op == Op::sub) return stride - b.stride;
  const ir::Node& factor = code[node.args[1]];
  if (node.op == Op::mul && factor.op == Op::constant) return stride * factor.immediate;
  return {};
}

struct Width {
  int bits = 32;
  bool is_signed = true;
};

Width width_for(const ir::Function& code, ir::Id id) {
  const ir::Node& node = code[id];
  ir::Interval both = code.bounds[node.args[0]];
  if (node.args[1] != ir::none) {
    both = {std::min(both.low, code.bounds[node.args[1]].low),
            std::max(both.high, code.bounds[node.args[1]].high)};
  }
  switch (node.op) {
    case Op::add:  // The low bits of these depend only on those of the operands.
    case Op::sub:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      return {std::max(std::min(16, bits_for(both)), bits_for(code.bounds[id]))};
    case Op::mul:
      return {std::max(16, bits_for(code.bounds[id]))};
    case Op::select:
      return {bits_for(code.bounds[id])};
    case Op::floor_div:
      return {std::max(16, bits_for(both)), both.low < 0};
    case Op::min:
    case Op::max:
    case Op::less:
    case Op::less_equal:
    case Op::equal:
      return {bits_for(both), both.low < 0 || bits_for(both) == 32};
    default:
      return {};
  }
}

bool divides_in_floats(const ir::Function& code, const ir::Node& node) {
  return node.op == Op::floor_div && code.bounds[node.args[0]].within(0, 1 << 21) &&
         !std::has_single_bit<unsigned>(code[node.args[1]].immediate);
}

}  // namespace

int bits_for(ir::Interval bounds) {
  if (bounds.within(0, 255)) return 8;
  return bounds.within(0, 65535) || bounds.within(-32768, 32767) ? 16 : 32;
}

llvm::Type* LaneBuilder::scalar_type(ir::Type type) {
  if (type == ir::Type::f32) return getFloatTy();
  return type == ir::Type::i32 ? getInt32Ty() : getInt1Ty();
}

llvm::Type* LaneBuilder::vector_of(llvm::Type* element) const {
  return llvm::FixedVectorType::get(element, lanes_);
}

llvm::Type* LaneBuilder::shaped_like(Value* value, llvm::Type* element) {
  return value->getType()->getWithNewType(element);
}

Value* LaneBuilder::vector(const Lanes& value, int bits) {
  Value* any = value.vector != nullptr ? value.vector : value.scalar;
  const bool is_number =
      any->getType()->isIntOrIntVectorTy() && !any->getType()->isIntOrIntVectorTy(1);
  if (is_number) any = CreateIntCast(any, shaped_like(any, getIntNTy(bits)), value.may_be_negative);
  if (value.vector != nullptr) return any;
  any = CreateVectorSplat(lanes_, any);
  if (value.stride == 0) return any;
  return CreateAdd(any,
                   CreateMul(CreateStepVector(any->getType()), integer_like(any, value.stride)));
}

// The fence keeps LLVM from comparing the halves themselves, which it would do one at a time.
Value* LaneBuilder::half_to_float(Value* bits) {
  Value* narrow = CreateZExtOrTrunc(bits, shaped_like(bits, getInt16Ty()));
  Value* value = CreateFPExt(CreateBitCast(narrow, shaped_like(bits, getHalfTy())),
                             shaped_like(bits, getFloatTy()));
  return CreateArithmeticFence(value, value->getType());
}

Value* LaneBuilder::float_to_half(Value* value) {
  return CreateBitCast(CreateFPTrunc(value, shaped_like(value, getHalfTy())),
                       shaped_like(value, getInt16Ty()));
}

Value* LaneBuilder::smaller(Value* a, Value* b) {
  return CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
}

Value* LaneBuilder::larger(Value* a, Value* b) {
  return CreateBinaryIntrinsic(llvm::Intrinsic::smax, a, b);
}

Value* LaneBuilder::permute(Value* words, Value* indices) {
  return CreateIntrinsic(
      lanes_ == 16 ? llvm::Intrinsic::x86_avx512_permvar_si_512 : llvm::Intrinsic::x86_avx2_permd,
      {}, {words, indices});
}

// For instructions that take whole registers: `compute` of each register's worth of the operands.
Value* LaneBuilder::by_registers(Value* a, Value* b,
                                 llvm::function_ref<Value*(Value*, Value*)> compute) {
  const int length =
      static_cast<int>(llvm::cast<llvm::FixedVectorType>(a->getType())->getNumElements());
  const int step =
      8 * processor_.vector_bytes / static_cast<int>(a->getType()->getScalarSizeInBits());
  std::vector<Value*> parts;
  for (int first = 0; first < length; first += step) {
    const auto picks = llvm::createSequentialMask(first, step, 0);
    parts.push_back(compute(CreateShuffleVector(a, picks), CreateShuffleVector(b, picks)));
  }
  return parts.size() == 1 ? parts[0] : llvm::concatenateVectors(*this, parts);
}

// A permute looks up half of the entries. Lanes that fill no register are padded.
Value* LaneBuilder::look_up_by_permutes(Value* entries, Value* indices) {
  const int length = processor_.vector_bytes;
  const auto part = [&](int index) {
    return CreateShuffleVector(entries, llvm::createSequentialMask(index * length, length, 0));
  };
  Value* padded = CreateFreeze(CreateShuffleVector(
      indices, llvm::createSequentialMask(0, lanes_, round_up(lanes_, length) - lanes_)));
  Value* found = by_registers(padded, padded, [&](Value* some, Value*) {
    const auto half = [&](int first) {
      return CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_qi_512, {},
                             {part(first), some, part(first + 1)});
    };
    Value* upper = half(2);
    Value* lower = half(0);
    return CreateSelect(CreateIsNeg(some), upper, lower);
  });
  return CreateShuffleVector(found, llvm::createSequentialMask(0, lanes_, 0));
}

// A shuffle looks up 16 bytes, or gives 0 for a negative index. So an index takes part in the steps
// up to its own, and the differences of their tables cancel but for its own entry.
Value* LaneBuilder::look_up_bytes(Value* entries, Value* indices) {
  if (processor_.has_byte_permute) return look_up_by_permutes(entries, indices);
  constexpr int step = 16;
  constexpr int half = 128;
  return by_registers(indices, CreateXor(indices, half), [&](Value* lower, Value* upper) {
    Value* found = llvm::Constant::getNullValue(lower->getType());
    for (const int start : {0, half}) {
      Value* rest = start == 0 ? lower : upper;
      Value* before = llvm::Constant::getNullValue(lower->getType());
      for (int first = start; first < start + half; first += step) {
        std::vector<int> picks(processor_.vector_bytes);
        for (int byte = 0; byte < std::ssize(picks); ++byte) picks[byte] = first + byte % step;
        Value* part = CreateShuffleVector(entries, picks);
        found = CreateXor(
            found,
            CreateIntrinsic(processor_.vector_bytes == 64 ? llvm::Intrinsic::x86_avx512_pshuf_b_512
                                                          : llvm::Intrinsic::x86_avx2_pshuf_b,
                            {}, {CreateXor(part, std::exchange(before, part)), rest}));
        rest = CreateBinaryIntrinsic(llvm::Intrinsic::ssub_sat, rest, integer_like(rest, step));
      }
    }
    return found;
  });
}

Lanes LaneBuilder::compute(const ir::Function& code, ir::Id id, const std::vector<Lanes>& values) {
  const ir::Node& node = code[id];
  if (node.op == Op::permute) return {};  // Only a dot_pair takes it, and looks through it.
  if (node.op == Op::dot_pair) {
    const ir::Node& pair = code[node.args[1]];
    ensure(node.immediate == 0, "a dot_pair is not of signed weights and lower bytes");
    const auto sample = [&](int index) {
      // Two constants have been folded into one.
      return pair.op == Op::constant ? Lanes{nullptr, getInt32(pair.immediate >> 8 * index & 255)}
                                     : values[pair.args[index]];
    };
    return dot_pair(values[node.args[0]], {sample(0), sample(1)}, values[node.args[2]]);
  }
  if (const std::optional<Lanes> sum = add_paired(code, id, values)) return *sum;
  const int count = ir::operand_count(node.op);
  const std::optional<int> stride = stride_of(code, node, values);
  const bool in_scalars =
      stride || std::all_of(node.args.begin(), node.args.begin() + count,
                            [&](ir::Id arg) { return values[arg].same_in_all(); });
  // Elements that leave a register part empty are no quicker, and must be narrowed and widened.
  const Width width = in_scalars || has_word_lanes() ? Width{} : width_for(code, id);
  Operands operands{};
  for (int index = 0; index < count; ++index) {
    const Lanes& operand = values[node.args[index]];
    operands[index] = in_scalars ? operand.scalar : vector(operand, width.bits);
  }
  if (!in_scalars && width.bits == 32 && divides_in_floats(code, node)) {
    return {small_quotient(operands[0], code[node.args[1]].immediate), nullptr, 0, false};
  }
  const bool is_in_range = node.op == Op::to_int && node.immediate == ir::in_range;
  const ir::Interval first = is_in_range ? convertible : code.bounds[node.args[0]];
  Value* result = code[node.args[0]].type == ir::Type::f32
                      ? on_floats(node.op, operands, first)
                      : on_integers(node.op, operands, width.is_signed);
  if (in_scalars) return {nullptr, result, stride.value_or(0)};
  return {result, nullptr, 0, code.bounds[id].low < 0};
}

Value* LaneBuilder::on_integers(Op op, const Operands& operands, bool is_signed) {
  const auto [a, b, c] = operands;
  switch (op) {
    case Op::add:
      return CreateAdd(a, b);
    case Op::sub:
      return CreateSub(a, b);
    case Op::mul:
      return CreateMul(a, b);
    case Op::min:
      return CreateBinaryIntrinsic(is_signed ? llvm::Intrinsic::smin : llvm::Intrinsic::umin, a, b);
    case Op::max:
      return CreateBinaryIntrinsic(is_signed ? llvm::Intrinsic::smax : llvm::Intrinsic::umax, a, b);
    case Op::less:
      return is_signed ? CreateICmpSLT(a, b) : CreateICmpULT(a, b);
    case Op::less_equal:
      return is_signed ? CreateICmpSLE(a, b) : CreateICmpULE(a, b);
    case Op::less_unsigned:
      return CreateICmpULT(a, b);
    case Op::equal:
      return CreateICmpEQ(a, b);
    case Op::bit_and:
      return CreateAnd(a, b);
    case Op::bit_or:
      return CreateOr(a, b);
    case Op::bit_xor:
      return CreateXor(a, b);
    case Op::shift_left:
      return CreateShl(a, CreateAnd(b, 31));
    case Op::shift_right:
      return CreateAShr(a, CreateAnd(b, 31));
    case Op::shift_right_unsigned:
      return CreateLShr(a, CreateAnd(b, 31));
    case Op::floor_div:
      return floor_div(a, b, is_signed);
    case Op::div_signed:
    case Op::div_unsigned:
      return guarded_div(a, b, op == Op::div_signed);
    case Op::mul_high_unsigned: {
      llvm::Type* wide = shaped_like(a, getInt64Ty());
      return CreateTrunc(CreateLShr(CreateMul(CreateZExt(a, wide), CreateZExt(b, wide)), 32),
                         a->getType());
    }
    case Op::to_float:
      return CreateSIToFP(a, shaped_like(a, getFloatTy()));
    case Op::unsigned_to_float:
      return CreateUIToFP(a, shaped_like(a, getFloatTy()));
    case Op::bitcast:
      return CreateBitCast(a, shaped_like(a, getFloatTy()));
    case Op::half_to_float:
      return half_to_float(a);
    case Op::select:
      return CreateSelect(a, b, c);
    default:
      broken_invariant(fmt::format("the CPU back end cannot compute '{}'", name_of(op)));
  }
}

Value* LaneBuilder::on_floats(Op op, const Operands& operands, ir::Interval first) {
  const auto [a, b, c] = operands;
  switch (op) {
    case Op::add:
      return CreateFAdd(a, b);
    case Op::sub:
      return CreateFSub(a, b);
    case Op::mul:
      return CreateFMul(a, b);
    case Op::div:
      return CreateFDiv(a, b);
    case Op::fma:
      if (!processor_.has_fma) return fma_in_doubles(operands);
      return CreateIntrinsic(llvm::Intrinsic::fma, {a->getType()}, {a, b, c});
    case Op::min:
      return CreateSelect(CreateFCmpOLT(a, b), a, b);
    case Op::max:
      return CreateSelect(CreateFCmpOGT(a, b), a, b);
    case Op::less:
      return CreateFCmpOLT(a, b);
    case Op::less_equal:
      return CreateFCmpOLE(a, b);
    case Op::equal:
      return CreateFCmpOEQ(a, b);
    case Op::negate:
      return CreateFNeg(a);
    case Op::abs:
      return CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
    case Op::sqrt:
      return CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a);
    case Op::floor:
      return CreateUnaryIntrinsic(llvm::Intrinsic::floor, a);
    case Op::round_even:
      return CreateUnaryIntrinsic(llvm::Intrinsic::roundeven, a);
    case Op::to_int:
      return to_int(a, first);
    case Op::bitcast:
      return CreateBitCast(a, shaped_like(a, getInt32Ty()));
    case Op::float_to_half:
      return CreateZExt(float_to_half(a), shaped_like(a, getInt32Ty()));
    default:
      broken_invariant(fmt::format("the CPU back end cannot compute '{}'", name_of(op)));
  }
}

Value* LaneBuilder::floor_div(Value* value, Value* divisor, bool is_signed) {
  if (!is_signed) return CreateUDiv(value, divisor);
  if (const llvm::APInt* power = nullptr;
      llvm::PatternMatch::match(divisor, llvm::PatternMatch::m_Power2(power)))
    return CreateAShr(value, power->logBase2());
  // Inverting a negative number before and after dividing rounds it down.
  Value* sign = CreateAShr(value, value->getType()->getScalarSizeInBits() - 1);
  return CreateXor(CreateUDiv(CreateXor(value, sign), divisor), sign);
}

// (value + ½) / divisor lies further from a whole number than three roundings can move it.
Value* LaneBuilder::small_quotient(Value* value, int divisor) {
  Value* real = CreateSIToFP(value, shaped_like(value, getFloatTy()));
  real = CreateFMul(CreateFAdd(real, real_like(real, 0.5)), real_like(real, 1.0 / divisor));
  return CreateFPToSI(real, value->getType());
}

// The instruction traps on 0, and on the least integer over -1. Vectors have none, but a quotient
// that is not whole lies further from a whole number than rounding to a double can move it.
Value* LaneBuilder::guarded_div(Value* value, Value* divisor, bool is_signed) {
  const auto divide = [&](Value* by) {
    if (!value->getType()->isVectorTy() || llvm::isa<llvm::Constant>(by))
      return is_signed ? CreateSDiv(value, by) : CreateUDiv(value, by);
    const auto real = [&](Value* whole) {
      llvm::Type* doubles = shaped_like(whole, getDoubleTy());
      return is_signed ? CreateSIToFP(whole, doubles) : CreateUIToFP(whole, doubles);
    };
    Value* dividend = real(value);
    Value* quotient = CreateFDiv(dividend, real(by));
    return is_signed ? CreateFPToSI(quotient, value->getType())
                     : CreateFPToUI(quotient, value->getType());
  };
  Value* by_zero = CreateICmpEQ(divisor, integer_like(divisor, 0));
  Value* safe = CreateSelect(by_zero, integer_like(divisor, 1), divisor);
  Value* quotient = nullptr;
  if (is_signed) {
    Value* negates = CreateICmpEQ(divisor, integer_like(divisor, -1));
    quotient = divide(CreateSelect(negates, integer_like(divisor, 1), safe));
    quotient = CreateSelect(negates, CreateNeg(value), quotient);
  } else {
    quotient = divide(safe);
  }
  return CreateSelect(by_zero, integer_like(value, 0), quotient);
}

Value* LaneBuilder::to_int(Value* value, ir::Interval bounds) {
  llvm::Type* type = shaped_like(value, getInt32Ty());
  Value* result = CreateFPToSI(value, type);
  if (bounds.within(-0x1p31, 0x1p31 - 1)) return result;
  // LLVM's own saturating conversion goes lane by lane.
  result = CreateSelect(CreateFCmpOLT(value, real_like(value, -0x1p31)),
                        integer_like(result, INT32_MIN), result);
  result = CreateSelect(CreateFCmpOGE(value, real_like(value, 0x1p31)),
                        integer_like(result, INT32_MAX), result);
  return CreateSelect(CreateFCmpUNO(value, value), integer_like(result, 0), result);
}

// The product is exact in a double. Rounding the sum to odd keeps the second rounding honest.
Value* LaneBuilder::fma_in_doubles(const Operands& operands) {
  const auto [a, b, c] = operands;
  llvm::Type* doubles = shaped_like(a, getDoubleTy());
  llvm::Type* integers = shaped_like(a, getInt64Ty());
  Value* product = CreateFMul(CreateFPExt(a, doubles), CreateFPExt(b, doubles));
  Value* addend = CreateFPExt(c, doubles);
  Value* sum = CreateFAdd(product, addend);
  Value* taken = CreateFSub(sum, product);
  Value* error = CreateFAdd(CreateFSub(product, CreateFSub(sum, taken)), CreateFSub(addend, taken));
  Value* bits = CreateBitCast(sum, integers);
  Value* overshot = CreateLShr(CreateXor(bits, CreateBitCast(error, integers)), 63);
  Value* odd = CreateBitCast(CreateOr(CreateSub(bits, overshot), 1), doubles);
  return CreateFPTrunc(CreateSelect(CreateFCmpONE(error, real_like(error, 0)), odd, sum),
                       a->getType());
}

}  // namespace gaso::cpu
