// Finds pairs of small integers that are computed alike, and so can share one register.
#pragma once

#include <map>
#include <set>

#include "lower/gpu/wide_reads.hpp"

namespace gaso::lower {

//
//   p = a0 + b0; q = a1 + b1    ->    (p, q) = (a0, a1) + (b0, b1)
//
// The register holds `low + 65536·high`. Sums, differences and multiples of such numbers are
// right modulo 2^32 whatever their parts do on the way, so only values that are taken apart or
// compared need to fit in 16 bits.
struct Pair {
  ir::Id low = 0;
  ir::Id high = 0;

  auto operator<=>(const Pair&) const = default;
};

class PackedLanes {
 public:
  PackedLanes(const ir::Function& code, const WideReads& reads, const Target& target)
      : code_(code), reads_(reads), target_(target) {}

  // Looks for pairs among two values and what they are made from.
  void search(Pair pair);
  // The pair that the value is best taken from, if any.
  std::optional<Pair> pair_with(ir::Id id) const;
  Pair operands(Pair pair, int index) const {
    return {code_[pair.low].args[index], code_[pair.high].args[index]};
  }

 private:
  bool fits(Pair pair) const;
  bool packable(Pair pair);
  bool decide(Pair pair);

  const ir::Function& code_;
  const WideReads& reads_;
  Target target_;
  std::set<Pair> searched_;
  std::map<Pair, bool> packable_;
  std::map<ir::Id, Pair> chosen_;
};

}  // namespace gaso::lower
