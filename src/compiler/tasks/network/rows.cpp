#include "tasks/network/rows.hpp"

#include <algorithm>
#include <bit>

#include "ir/interpreter.hpp"
#include "opt/passes.hpp"

namespace gaso::tasks {
namespace {

using ir::Op;

// Values of every type lie in floats, as their bits.
struct Rows {
  template <class Operand, class Function>
  void each(const Function& function) const {
    const auto as = [](float bits) { return std::bit_cast<Operand>(bits); };
    for (int i = 0; i < count; ++i)
      result[i] = std::bit_cast<float>(function(as(a[i]), as(b[i]), as(c[i])));
  }

  float* __restrict result;
  const float* __restrict a;
  const float* __restrict b;
  const float* __restrict c;
  int count;
};

// These two cover what activations are made of, in loops that become vectors.
bool compute_floats(Op op, const Rows& rows) {
  const auto each = [&](const auto& function) { return rows.each<float>(function), true; };
  switch (op) {
    case Op::add:
      return each([](float a, float b, float) { return a + b; });
    case Op::sub:
      return each([](float a, float b, float) { return a - b; });
    case Op::mul:
      return each([](float a, float b, float) { return a * b; });
    case Op::div:
      return each([](float a, float b, float) { return a / b; });
    case Op::fma:
      return each([](float a, float b, float c) { return std::fma(a, b, c); });
    case Op::min:
      return each([](float a, float b, float) { return a < b ? a : b; });
    case Op::max:
      return each([](float a, float b, float) { return a > b ? a : b; });
    case Op::less:
      return each([](float a, float b, float) { return a < b ? 1 : 0; });
    case Op::less_equal:
      return each([](float a, float b, float) { return a <= b ? 1 : 0; });
    case Op::equal:
      return each([](float a, float b, float) { return a == b ? 1 : 0; });
    case Op::negate:
      return each([](float a, float, float) { return -a; });
    case Op::abs:
      return each([](float a, float, float) { return std::abs(a); });
    case Op::round_even:
      return each([](float a, float, float) { return std::nearbyint(a); });
    case Op::bitcast:
      return each([](float a, float, float) { return a; });
    case Op::float_to_half:
      return each([](float a, float, float) {
        return int{std::bit_cast<std::uint16_t>(static_cast<_Float16>(a))};
      });
    default:
      return false;
  }
}

bool compute_integers(Op op, const Rows& rows) {
  using Word = std::uint32_t;
  const auto each = [&](const auto& function) { return rows.each<Word>(function), true; };
  const auto each_signed = [&](const auto& function) { return rows.each<int>(function), true; };
  switch (op) {
    case Op::add:
      return each([](Word a, Word b, Word) { return a + b; });
    case Op::sub:
      return each([](Word a, Word b, Word) { return a - b; });
    case Op::bit_and:
      return each([](Word a, Word b, Word) { return a & b; });
    case Op::bit_or:
      return each([](Word a, Word b, Word) { return a | b; });
    case Op::bit_xor:
      return each([](Word a, Word b, Word) { return a ^ b; });
    case Op::shift_left:
      return each([](Word a, Word b, Word) { return a << (b & 31); });
    case Op::shift_right:
      return each_signed([](int a, int b, int) { return a >> (b & 31); });
    case Op::select:
      return each([](Word a, Word b, Word c) { return a != 0 ? b : c; });
    case Op::bitcast:
      return each([](Word a, Word, Word) { return a; });
    case Op::to_float:
      return each_signed([](int a, int, int) { return static_cast<float>(a); });
    case Op::half_to_float:
      return each([](Word a, Word, Word) {
        return static_cast<float>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(a)));
      });
    default:
      return false;
  }
}

void compute_node(const ir::Function& code, const ir::Node& node, const Rows& rows) {
  const ir::Type type = code[node.args[0]].type;
  if (node.op == Op::to_int && code.bounds[node.args[0]].within(-0x1p30, 0x1p30))
    return rows.each<float>([](float a, float, float) { return static_cast<int>(a); });
  if (type == ir::Type::f32 ? compute_floats(node.op, rows) : compute_integers(node.op, rows))
    return;
  rows.each<std::uint32_t>(
      [&](auto a, auto b, auto c) { return ir::compute(node, type, a, b, c); });
}

}  // namespace

RowFormula::RowFormula(const network::Formula& formula, bool rounds_to_halves, Vectors vectors)
    : formula_(formula),
      code_(opt::without_estimates(formula.code)),
      leaves_(code_.nodes.size()),
      rounds_to_halves_(rounds_to_halves),
      vectors_(vectors) {
  for (ir::Id id = 0; id < code_.size(); ++id) {
    if (code_[id].op == Op::uniform) leaves_[id] = network::leaf_of(code_, code_[id]);
  }
}

void RowFormula::prepare(float* room) const {
  for (const ir::Node& node : code_.nodes) {
    if (node.op == Op::constant)
      std::fill_n(room, longest_run, std::bit_cast<float>(node.immediate));
    room += longest_run;
  }
}

void RowFormula::compute(std::span<const HostTensor> tensors, const Run& run, const float* sums,
                         float* results, float* room) const {
  const auto row_of = [&](ir::Id id) -> const float* {
    const auto [kind, index] = leaves_[id];
    if (code_[id].op != Op::uniform || kind == network::Leaf::constant)
      return room + std::int64_t{id} * longest_run;
    if (kind == network::Leaf::sum) return sums;
    return tensors[formula_.operands[index]].at(run.channel, run.x, run.y);
  };
  const ir::Id last = code_.results[0];
  const int count = run.count;
  with_vectors(vectors_, [&]<class Kind>(Kind) {
    for (ir::Id id = 0; id < code_.size(); ++id) {
      const ir::Node& node = code_[id];
      float* own = room + std::int64_t{id} * longest_run;
      if (node.op == Op::uniform && leaves_[id].first == network::Leaf::constant)
        std::fill_n(own, count, formula_.constants[leaves_[id].second][run.channel]);
      if (node.op == Op::uniform || node.op == Op::constant) continue;
      const auto operand = [&](int i) {
        return row_of(node.args[node.args[i] == ir::none ? 0 : i]);
      };
      const bool is_final = id == last && !rounds_to_halves_;
      compute_node(code_, node,
                   {is_final ? results : own, operand(0), operand(1), operand(2), count});
      if (is_final) return;
    }
    const float* values = row_of(last);
    if (!rounds_to_halves_) return static_cast<void>(std::copy_n(values, count, results));
    int i = 0;
    for (; i + Kind::lanes <= count; i += Kind::lanes)
      Kind::round_to_halves(values + i, results + i);
    for (; i < count; ++i) results[i] = static_cast<_Float16>(values[i]);
  });
}

}  // namespace gaso::tasks
