#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

// Shorter sums are colour matrices, coordinates and hashes, which gain little.
constexpr int fewest_products = 8;

// `factor * weight`, or the factor alone. It joins its sum where `node` stood.
struct Addend {
  Id node = ir::none;
  Id factor = ir::none;
  Id weight = ir::none;
  // If set, the term is `of[0] * factor + of[1] * abs(factor)`.
  std::optional<std::array<double, 2>> of;
};

struct Sum {
  Id root = ir::none;
  std::vector<Addend> terms;
  std::optional<Value> so_far;
};

bool is_part_of_sums(const ir::Node& node) {
  return node.type == ir::Type::f32 &&
         (node.op == Op::add || node.op == Op::mul || node.op == Op::fma);
}

// For each addition and product, the last node of the sum that it is in. That is the node itself
// if its value is needed elsewhere, or across the edge of a loop.
std::vector<Id> roots_of(const ir::Function& code) {
  const std::vector<int> uses = ir::use_counts(code);
  std::vector<int> stretch(code.nodes.size());
  for (Id id = 0, edges = 0; id < code.size(); ++id) {
    edges += code[id].op == Op::loop || code[id].op == Op::end_loop ? 1 : 0;
    stretch[id] = edges;
  }
  std::vector<Id> roots(code.nodes.size(), ir::none);
  for (Id id = code.size() - 1; id >= 0; --id) {
    const ir::Node& node = code[id];
    if (!is_part_of_sums(node)) continue;
    if (roots[id] == ir::none) roots[id] = id;
    for (int index = node.op == Op::add ? 0 : 2; index < ir::operand_count(node.op); ++index) {
      const Id addend = node.args[index];
      if (is_part_of_sums(code[addend]) && uses[addend] == 1 && stretch[addend] == stretch[id]) {
        roots[addend] = roots[id];
      }
    }
  }
  return roots;
}

std::optional<double> finite_constant(const ir::Function& code, Id id) {
  if (id == ir::none || code[id].op != Op::constant) return {};
  const auto value = std::bit_cast<float>(code[id].immediate);
  return std::isfinite(value) ? std::optional<double>(value) : std::nullopt;
}

// p·max(v, 0) + n·max(-v, 0) is (p - n)/2·v + (p + n)/2·|v|, and a GPU takes |v| for nothing.
std::vector<Addend> with_rectifiers_paired(const ir::Function& code,
                                           const std::vector<Addend>& terms) {
  std::vector<Addend> paired;
  std::map<std::pair<Id, bool>, std::size_t> waiting;
  for (const Addend& term : terms) {
    const ir::Node& factor = code[term.factor];
    const std::optional<double> weight = finite_constant(code, term.weight);
    if (!weight || factor.op != Op::max || finite_constant(code, factor.args[1]) != 0) {
      paired.push_back(term);
      continue;
    }
    const bool negated = code[factor.args[0]].op == Op::negate;
    const Id value = negated ? code[factor.args[0]].args[0] : factor.args[0];
    if (const auto opposite = waiting.extract({value, !negated})) {
      Addend& first = paired[opposite.mapped()];
      const double other = *finite_constant(code, first.weight);
      first.factor = value;
      first.of = {(negated ? other - *weight : *weight - other) / 2, (other + *weight) / 2};
    } else {
      waiting[{value, negated}] = paired.size();
      paired.push_back(term);
    }
  }
  return paired;
}

// An addend that is known from the start then rides on the first FMA.
void start_with_bias(std::vector<Addend>& terms) {
  const Id start = terms.front().node;
  const auto bias = std::ranges::find_if(
      terms, [&](const Addend& term) { return term.weight == ir::none && term.factor < start; });
  if (bias == terms.end()) return;
  bias->node = start;
  std::rotate(terms.begin(), bias, bias + 1);
}

std::vector<Sum> long_sums(const ir::Function& code) {
  const std::vector<Id> roots = roots_of(code);
  std::map<Id, std::vector<Addend>> terms;
  for (Id id = 0; id < code.size(); ++id) {
    if (roots[id] == ir::none) continue;
    const ir::Node& node = code[id];
    for (int index = node.op == Op::add ? 0 : 2; index < ir::operand_count(node.op); ++index) {
      const Id addend = node.args[index];
      if (roots[addend] != roots[id]) terms[roots[id]].push_back({id, addend});
    }
    if (node.op != Op::add) terms[roots[id]].push_back({id, node.args[0], node.args[1]});
  }
  std::vector<Sum> sums;
  for (auto& [root, list] : terms) {
    const auto is_product = [](const Addend& term) { return term.weight != ir::none; };
    if (std::ranges::count_if(list, is_product) < fewest_products) continue;
    start_with_bias(list);
    sums.push_back({root, with_rectifiers_paired(code, list)});
  }
  return sums;
}

void add_term(Sum& sum, const Addend& term, const ir::Values& copies) {
  const auto add_product = [&](Value a, Value b) {
    sum.so_far = sum.so_far ? fma(a, b, *sum.so_far) : a * b;
  };
  const Value factor = copies[term.factor];
  const auto real = [&](double number) { return factor.builder->constant(ir::Type::f32, number); };
  if (term.of) {
    add_product(factor, real((*term.of)[0]));
    add_product(abs(factor), real((*term.of)[1]));
  } else {
    add_product(factor, term.weight == ir::none ? real(1) : copies[term.weight]);
  }
}

}  // namespace

ir::Values regroup_sums(const ir::Function& function, ir::Builder& builder) {
  std::vector<Sum> sums = long_sums(function);
  std::multimap<Id, std::pair<Sum*, const Addend*>> due;
  std::map<Id, const Sum*> ends;
  for (Sum& sum : sums) {
    for (const Addend& term : sum.terms) due.emplace(term.node, std::pair(&sum, &term));
    ends[sum.root] = &sum;
  }
  ir::Values copies;
  return ir::replay(function, builder, [&](Id id, const ir::Node& node) {
    for (auto [at, last] = due.equal_range(id); at != last; ++at) {
      add_term(*at->second.first, *at->second.second, copies);
    }
    const auto end = ends.find(id);
    return copies.emplace_back(end != ends.end() ? *end->second->so_far
                                                 : ir::copy_node(function, id, node, builder));
  });
}

}  // namespace gaso::opt
