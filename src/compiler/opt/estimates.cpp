// The two forms of a stage that may give up its last bits for speed.
#include "ir/estimates.hpp"

#include "ir/math.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Estimate;
using ir::Id;
using ir::Op;
using ir::Value;

ir::Function rewritten(
    const ir::Function& function,
    const std::function<std::optional<Value>(Id, Value a, Value b, Value c)>& rule) {
  ir::Builder builder;
  return builder.finish(ir::replay(function, builder, [&](Id id, ir::Node node) {
    // Their limits may have been dropped as idle, which other last bits can undo.
    if (node.op == Op::table || (node.op == Op::load && node.border == ir::Border::inside)) {
      for (int i = 0; i < operand_count(node.op); ++i) {
        const ir::Interval safe = function.bounds[function[id].args[i]];
        node.args[i] = ir::clamp(Value{&builder, node.args[i]}, safe.low, safe.high).id;
      }
      return std::optional(ir::copy_node(function, id, node, builder));
    }
    if (node.type != ir::Type::f32 || ir::must_keep_bits(node)) return std::optional<Value>();
    return rule(id, {&builder, node.args[0]}, {&builder, node.args[1]}, {&builder, node.args[2]});
  }));
}

Value exactly(Estimate function, Value x) {
  switch (function) {
    case Estimate::exp2:
      return ir::exp2(x);
    case Estimate::log2:
      return ir::log2(x);
    case Estimate::sin:
      return ir::sin(x);
    case Estimate::cos:
      return ir::cos(x);
    case Estimate::reciprocal:
      return 1 / x;
    case Estimate::root:
      return sqrt(x);
    default:
      return 1 / sqrt(x);
  }
}

struct Scaled {
  Value value;
  double factor = 1;
};

// Only mild factors are taken out, so that a product keeps nearly all of its range.
Scaled scaled(Value value) {
  const auto factor_of = [](Value product) -> std::optional<double> {
    const std::optional<double> factor = product.arg(1).constant();
    return factor && std::abs(std::log2(std::abs(*factor))) <= 4 ? factor : std::nullopt;
  };
  // A quotient by a constant is a·high + a·low.
  const bool is_quotient = value.op() == Op::fma && value.arg(2).op() == Op::mul &&
                           value.arg(2).arg(0).same_as(value.arg(0)) &&
                           value.arg(2).arg(1).constant();
  if ((value.op() != Op::mul && !is_quotient) || !factor_of(value)) return {value};
  return {value.arg(0), *factor_of(value) + (is_quotient ? *value.arg(2).arg(1).constant() : 0)};
}

//   (a / 2) · (b / 12) · w    ->    a · b · (w / 24)
ir::Function with_factors_gathered(const ir::Function& function) {
  return rewritten(
      function, [&](Id id, Value product, Value weight, Value sum) -> std::optional<Value> {
        const Op op = function[id].op;
        if ((op != Op::mul && op != Op::fma) || !weight.constant() || product.op() != Op::mul ||
            product.arg(1).constant())
          return {};
        const Scaled a = scaled(product.arg(0));
        const Scaled b = scaled(product.arg(1));
        const double factor = *weight.constant() * a.factor * b.factor;
        if (!std::isnormal(static_cast<float>(factor))) return {};
        return op == Op::mul ? a.value * b.value * factor : fma(a.value * b.value, factor, sum);
      });
}

ir::Function with_fmas(const ir::Function& function) {
  // A product with other uses stays, so that `p - floor(p)` is never negative.
  const std::vector<int> uses = ir::use_counts(function);
  return rewritten(function, [&](Id id, Value a, Value b, Value) -> std::optional<Value> {
    const ir::Node& node = function[id];
    if (node.op != Op::add && node.op != Op::sub) return {};
    const auto is_lone_product = [&](int side, Value copy) {
      return function[node.args[side]].op == Op::mul && uses[node.args[side]] == 1 &&
             copy.op() == Op::mul;
    };
    if (is_lone_product(1, b)) return fma(node.op == Op::add ? b.arg(0) : -b.arg(0), b.arg(1), a);
    if (is_lone_product(0, a)) return fma(a.arg(0), a.arg(1), node.op == Op::add ? b : -b);
    return {};
  });
}

}  // namespace

ir::Function contract_products(const ir::Function& function) {
  return with_fmas(with_factors_gathered(function));
}

ir::Function with_estimates(const ir::Function& function) {
  return rewritten(function, [&](Id id, Value a, Value b, Value) -> std::optional<Value> {
    const Op op = function[id].op;
    if (op == Op::sqrt) return ir::estimated::of(Estimate::root, a);
    if (op == Op::div && function[function[id].args[1]].op == Op::sqrt && b.op() == Op::estimate) {
      return a * ir::estimated::of(Estimate::inverse_root, b.arg(0));
    }
    if (op == Op::div) return a * ir::estimated::of(Estimate::reciprocal, b);
    // Later passes make use of a limit that is constant.
    if ((op != Op::min && op != Op::max) || a.constant() || b.constant()) return {};
    return a.builder->apply(op == Op::min ? Op::min_number : Op::max_number, a, b);
  });
}

ir::Function without_estimates(const ir::Function& function) {
  return rewritten(function, [&](Id id, Value a, Value, Value) -> std::optional<Value> {
    if (function[id].op != Op::estimate) return {};
    return exactly(static_cast<Estimate>(function[id].immediate), a);
  });
}

}  // namespace gaso::opt
