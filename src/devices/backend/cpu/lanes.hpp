// IR values across the lanes of a vector, and arithmetic on them in the fewest bits that suffice.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <map>
#include <optional>
#include <span>

#include "backend/cpu/processor.hpp"
#include "ir/function.hpp"

namespace gaso::cpu {

// Either `vector`, or `scalar + lane·stride`. With a stride of 0, all lanes are equal.
struct Lanes {
  llvm::Value* vector = nullptr;
  llvm::Value* scalar = nullptr;
  int stride = 0;
  bool may_be_negative = true;  // Says how to widen a vector of fewer than 32 bits.

  bool same_in_all() const { return vector == nullptr && stride == 0; }
};

// Floats that become integers with no care for their range.
inline constexpr ir::Interval convertible{-0x1p30, 0x1p30};

// The narrowest of 8, 16 and 32 bits that hold every value within `bounds`.
int bits_for(ir::Interval bounds);

// Whether it is a wide product of 16 bits and a constant of 16, which can share an instruction.
bool is_short_product(const ir::Function& code, ir::Id id);

class LaneBuilder : public llvm::IRBuilder<> {
 public:
  LaneBuilder(llvm::LLVMContext& context, const Processor& processor, int lanes)
      : IRBuilder(context), processor_(processor), lanes_(lanes) {}

  int lanes() const { return lanes_; }
  llvm::Type* scalar_type(ir::Type type);
  llvm::Type* vector_of(llvm::Type* element) const;
  // A scalar or vector like `value`, of other elements.
  static llvm::Type* shaped_like(llvm::Value* value, llvm::Type* element);

  // `bits` applies to integers.
  llvm::Value* vector(const Lanes& value, int bits = 32);
  llvm::Value* half_to_float(llvm::Value* bits);
  llvm::Value* float_to_half(llvm::Value* value);

  // Of signed integers.
  llvm::Value* smaller(llvm::Value* a, llvm::Value* b);
  llvm::Value* larger(llvm::Value* a, llvm::Value* b);

  // On AMD's, loading lane by lane is quicker than the instruction for it.
  bool gathers_quickly() const { return !processor_.name.starts_with("znver"); }
  bool has_word_lanes() const { return 4 * lanes_ == processor_.vector_bytes; }
  bool can_permute() const { return processor_.has_permute && has_word_lanes(); }
  // Lane i gets the lane of `words` named by the low bits of `indices[i]`.
  llvm::Value* permute(llvm::Value* words, llvm::Value* indices);

  // Of AVX2 or AVX-512, with elements of this size.
  bool fills_registers_of(int bytes) const {
    return processor_.has_permute && bytes * lanes_ % processor_.vector_bytes == 0;
  }
  bool can_permute_bytes() const { return processor_.has_byte_permute; }
  bool can_look_up_bytes() const { return processor_.has_byte_permute || fills_registers_of(1); }
  // Both are vectors of bytes, and there are 256 `entries`.
  llvm::Value* look_up_bytes(llvm::Value* entries, llvm::Value* indices);
  // To and from the order in which unpacking registers of elements of this size leaves their lanes.
  llvm::Value* in_unpacked_order(llvm::Value* words, int bytes);
  llvm::Value* in_lane_order(llvm::Value* words, int bytes);

  // A pure node of `code`, given the values of all nodes before it.
  Lanes compute(const ir::Function& code, ir::Id id, const std::vector<Lanes>& values);
  // The value of a node that is about to be stored in so many bits, in the form that packs best.
  Lanes saturated(const ir::Function& code, ir::Id sample, int bits,
                  const std::vector<Lanes>& values);
  // Such nodes as bytes, lane after lane. Null unless they are words that pack well.
  llvm::Value* packed_bytes(const ir::Function& code, std::span<const ir::Id> samples,
                            const std::vector<Lanes>& values);

 private:
  using Operands = std::array<llvm::Value*, 3>;

  llvm::Value* by_registers(llvm::Value* a, llvm::Value* b,
                            llvm::function_ref<llvm::Value*(llvm::Value*, llvm::Value*)> compute);
  // Words that give the sample once they are clamped to 0 and `top`.
  llvm::Value* unclamped(const ir::Function& code, ir::Id sample, int top,
                         const std::vector<Lanes>& values);
  llvm::Value* look_up_by_permutes(llvm::Value* entries, llvm::Value* indices);
  llvm::Value* unpacked(llvm::Value* first, llvm::Value* second);
  std::vector<int> unpacked_order(int bytes) const;
  llvm::Value* add_halves(llvm::Value* pairs, llvm::Value* weights);
  Lanes dot_pair_of_bytes(llvm::Value* weights, llvm::Value* a, llvm::Value* b, llvm::Value* sum);
  Lanes dot_pair(const Lanes& weights, const std::array<Lanes, 2>& samples, const Lanes& sum);
  std::optional<Lanes> add_paired(const ir::Function& code, ir::Id sum,
                                  const std::vector<Lanes>& values);
  llvm::Value* on_integers(ir::Op op, const Operands& operands, bool is_signed);
  llvm::Value* on_floats(ir::Op op, const Operands& operands, ir::Interval first);
  llvm::Value* floor_div(llvm::Value* value, llvm::Value* divisor, bool is_signed);
  llvm::Value* small_quotient(llvm::Value* value, int divisor);
  llvm::Value* guarded_div(llvm::Value* value, llvm::Value* divisor, bool is_signed);
  llvm::Value* to_int(llvm::Value* value, ir::Interval bounds);
  llvm::Value* fma_in_doubles(const Operands& operands);

  const Processor& processor_;
  int lanes_;
  std::map<ir::Id, std::pair<ir::Id, ir::Id>> unpaired_;  // Sums, as a product and the rest.
};

}  // namespace gaso::cpu
