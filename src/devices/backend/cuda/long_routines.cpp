#include "backend/cuda/long_routines.hpp"

#include "ir/ops.hpp"

namespace gaso::gpu {

bool is_long(const ir::Function& code) { return code.size() > 4000; }

Chains fma_chains(const ir::Function& code) {
  const std::vector<int> uses = ir::use_counts(code);
  Chains chains;
  Chain chain{};
  std::size_t length = 0;
  for (ir::Id id = 0; id < code.size(); ++id) {
    if (code[id].op == ir::Op::constant) continue;
    const bool is_fma = code[id].op == ir::Op::fma;
    const ir::Id addend = code[id].args[2];
    if (!is_fma || (length > 0 && (addend != chain[length - 1] || uses[addend] != 1))) length = 0;
    if (is_fma) chain[length++] = id;
    if (length < chain.size()) continue;
    chains[chain[0]] = chain;
    length = 0;
  }
  return chains;
}

}  // namespace gaso::gpu
