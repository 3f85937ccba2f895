// Turns weighted sums of a row's bytes into instructions that each multiply and add two or four.
//
//   in(x) + 3 * in(x + 1) + 3 * in(x + 2) + in(x + 3)    ->    dot_bytes(word at x, 0x01030301, 0)
#pragma once

#include <functional>

#include "lower/gpu/wide_reads.hpp"

namespace gaso::lower {

class DotProducts {
 public:
  // Gives a node of `code` as a value in the new code.
  using Translate = std::function<ir::Value(ir::Id)>;

  DotProducts(const ir::Function& code, const WideReads& reads);

  // The value as dot products, if it is a whole sum for which they are the shorter.
  std::optional<ir::Value> rewrite(ir::Id sum, ir::Builder& builder,
                                   const Translate& translate) const;

 private:
  using Terms = std::map<ir::Id, std::int64_t>;

  bool is_linear(ir::Id id) const;
  void gather(ir::Id id, std::int64_t weight, Terms& terms) const;
  ir::Value paired_weights(ir::Id low, ir::Id high, const Translate& translate) const;
  ir::Node gathered_pair(ir::Value weights, std::array<ir::Id, 2> reads, ir::Value sum,
                         const Translate& translate) const;
  // For sums of bytes times weights that are not constants, as in a warp.
  std::optional<ir::Value> with_computed_weights(ir::Id sum, Terms terms, ir::Builder& builder,
                                                 const Translate& translate) const;

  const ir::Function& code_;
  const WideReads& reads_;
  std::vector<bool> ends_sum_;
};

// An Op::dot_pair. Two pairs that lie side by side in the same words share one permute.
ir::Node dot_pair(ir::Value weights, bool weights_are_signed, std::array<Byte, 2> samples,
                  ir::Value sum);

}  // namespace gaso::lower
