#include "tasks/network/rows.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ir/interpreter.hpp"
#include "opt/passes.hpp"

namespace gaso::tasks {
namespace {

using ir::Op;

constexpr int on_floats(Op op) { return 2 * static_cast<int>(op); }
constexpr int on_integers(Op op) { return 2 * static_cast<int>(op) + 1; }
// Operations that formulas lack stand for these.
constexpr int round_to_half = on_floats(Op::read);
constexpr int only_load = on_floats(Op::bitcast);

constexpr std::uint32_t sign_bit = 0x80000000;

bool commutes(Op op) { return op == Op::add || op == Op::mul || op == Op::fma; }

// Whether something other than its conversion back reads a half.
bool is_read_as_bits(const ir::Function& code, ir::Id half) {
  return std::ranges::any_of(code.nodes, [&](const ir::Node& node) {
    return node.op != Op::half_to_float && std::ranges::count(node.args, half) > 0;
  });
}

template <class Kind>
void round_to_even(typename Kind::Vector& values) {
  using Floats = typename Kind::Vector;
  using Words = typename Kind::Words;
  const auto size = Floats(Words(values) & ~sign_bit);
  const auto rounded = Floats(Words(size + 0x1p23F - 0x1p23F) | (Words(values) & sign_bit));
  values = size < 0x1p23F ? rounded : values;
}

template <class Kind>
void to_saturated_int(typename Kind::Vector& values) {
  using Floats = typename Kind::Vector;
  using Integers = typename Kind::Integers;
  const Floats safe = values > -0x1p31F && values < 0x1p31F ? values : 0;
  const Integers whole = __builtin_convertvector(safe, Integers);
  values = Floats(values >= 0x1p31F ? INT32_MAX : values <= -0x1p31F ? INT32_MIN : whole);
}

// For the rare operations that have no vectors here.
[[gnu::noinline]] void compute_one_by_one(const ir::Function& code, ir::Id id,
                                          std::array<const float*, 3> operands, float* results) {
  const ir::Node& node = code[id];
  for (int i = 0; i < RowFormula::piece; ++i) {
    const auto bits = [&](int index) { return std::bit_cast<std::uint32_t>(operands[index][i]); };
    results[i] =
        std::bit_cast<float>(ir::compute(node, code[node.args[0]].type, bits(0), bits(1), bits(2)));
  }
}

}  // namespace

RowFormula::RowFormula(const network::Formula& formula, bool rounds_to_halves, Vectors vectors)
    : formula_(formula), code_(opt::without_estimates(formula.code)), vectors_(vectors) {
  ir::Id latest = ir::none;
  std::vector<bool> is_loaded(code_.nodes.size());
  const auto add = [&](int action, ir::Id id, std::array<ir::Id, 3> operands) {
    Instruction& made =
        instructions_.emplace_back(Instruction{action, id, {}, operands[0] != latest});
    for (int i = 0; i < 3 && operands[i] != ir::none; ++i) {
      made.operands[i] = operands[i];
      if (i > 0 || made.loads) is_loaded[operands[i]] = true;
    }
    latest = id;
  };
  for (ir::Id id = 0; id < code_.size(); ++id) {
    ir::Node node = code_[id];
    if (node.op == Op::uniform) {
      const auto [kind, index] = network::leaf_of(code_, node);
      leaves_.push_back({id, kind, index});
    } else if (node.op == Op::half_to_float && code_[node.args[0]].op == Op::float_to_half) {
      add(round_to_half, id, code_[node.args[0]].args);
    } else if (node.op != Op::constant &&
               (node.op != Op::float_to_half || is_read_as_bits(code_, id))) {
      if (node.args[1] == latest && commutes(node.op)) std::swap(node.args[0], node.args[1]);
      add(code_[node.args[0]].type == ir::Type::f32 ? on_floats(node.op) : on_integers(node.op), id,
          node.args);
    }
  }
  const ir::Id result = code_.results[0];
  if (rounds_to_halves || latest != result)
    add(rounds_to_halves ? round_to_half : only_load, ir::none, {result, ir::none, ir::none});
  for (Instruction& one : instructions_) one.stores = one.node != ir::none && is_loaded[one.node];
}

void RowFormula::prepare(Room room) const {
  for (ir::Id id = 0; const ir::Node& node : code_.nodes) {
    // A short run leaves the ends of the other pieces as they are.
    std::fill_n(room.piece_of(id), piece,
                node.op == Op::constant ? std::bit_cast<float>(node.immediate) : 0);
    room.places[id] = room.piece_of(id);
    ++id;
  }
}

template <class Kind>
void RowFormula::compute_piece(Room room, float* results) const {
  using Floats = typename Kind::Vector;
  using Integers = typename Kind::Integers;
  using Words = typename Kind::Words;
  constexpr int count = piece / Kind::lanes;
  std::array<Floats, count> held{};
  const auto for_each_vector = [&](const auto& body) {
#pragma GCC unroll 24
    for (int i = 0; i < count; ++i) body(held[i], i * Kind::lanes);
  };
  const auto load = [&](const float* from) {
    for_each_vector([&](Floats& value, int at) { std::memcpy(&value, from + at, sizeof value); });
  };
  const auto store = [&](float* to) {
    for_each_vector([&](Floats& value, int at) { std::memcpy(to + at, &value, sizeof value); });
  };
  for (const Instruction& one : instructions_) {
    const float* const second = room.places[one.operands[1]];
    const float* const third = room.places[one.operands[2]];
    // `change` makes its first operand the result. Truth is 1, as in the IR.
    const auto as = [&]<class Type>(const Type&, const auto& change) {
      for_each_vector([&](Floats& value, int at) {
        Type a, b, c;
        std::memcpy(&a, &value, sizeof a);
        std::memcpy(&b, second + at, sizeof b);
        std::memcpy(&c, third + at, sizeof c);
        change(a, b, c);
        std::memcpy(&value, &a, sizeof a);
      });
    };
    if (one.loads) load(room.places[one.operands[0]]);
    switch (one.action) {
        // clang-format off
      case only_load:
      case on_integers(Op::bitcast): break;
      case round_to_half: as(Floats{}, [](auto& a, auto&, auto&) { Kind::round_to_halves(a); }); break;
      case on_floats(Op::add): as(Floats{}, [](auto& a, auto& b, auto&) { a += b; }); break;
      case on_floats(Op::sub): as(Floats{}, [](auto& a, auto& b, auto&) { a -= b; }); break;
      case on_floats(Op::mul): as(Floats{}, [](auto& a, auto& b, auto&) { a *= b; }); break;
      case on_floats(Op::div): as(Floats{}, [](auto& a, auto& b, auto&) { a /= b; }); break;
      case on_floats(Op::fma): as(Floats{}, [](auto& a, auto& b, auto& c) { Kind::fused(a, a, b, c); }); break;
      case on_floats(Op::min): as(Floats{}, [](auto& a, auto& b, auto&) { a = a < b ? a : b; }); break;
      case on_floats(Op::max): as(Floats{}, [](auto& a, auto& b, auto&) { a = a > b ? a : b; }); break;
      case on_floats(Op::less): as(Floats{}, [](auto& a, auto& b, auto&) { a = Floats(a < b ? Integers{} + 1 : 0); }); break;
      case on_floats(Op::less_equal): as(Floats{}, [](auto& a, auto& b, auto&) { a = Floats(a <= b ? Integers{} + 1 : 0); }); break;
      case on_floats(Op::equal): as(Floats{}, [](auto& a, auto& b, auto&) { a = Floats(a == b ? Integers{} + 1 : 0); }); break;
      case on_floats(Op::negate): as(Floats{}, [](auto& a, auto&, auto&) { a = -a; }); break;
      case on_floats(Op::abs): as(Words{}, [](auto& a, auto&, auto&) { a &= ~sign_bit; }); break;
      case on_floats(Op::round_even): as(Floats{}, [](auto& a, auto&, auto&) { round_to_even<Kind>(a); }); break;
      case on_floats(Op::to_int): as(Floats{}, [](auto& a, auto&, auto&) { to_saturated_int<Kind>(a); }); break;
      case on_integers(Op::add): as(Words{}, [](auto& a, auto& b, auto&) { a += b; }); break;
      case on_integers(Op::sub): as(Words{}, [](auto& a, auto& b, auto&) { a -= b; }); break;
      case on_integers(Op::mul): as(Words{}, [](auto& a, auto& b, auto&) { a *= b; }); break;
      case on_integers(Op::bit_and): as(Words{}, [](auto& a, auto& b, auto&) { a &= b; }); break;
      case on_integers(Op::bit_or): as(Words{}, [](auto& a, auto& b, auto&) { a |= b; }); break;
      case on_integers(Op::bit_xor): as(Words{}, [](auto& a, auto& b, auto&) { a ^= b; }); break;
      case on_integers(Op::shift_left): as(Words{}, [](auto& a, auto& b, auto&) { a <<= b & 31; }); break;
      case on_integers(Op::shift_right): as(Integers{}, [](auto& a, auto& b, auto&) { a >>= b & 31; }); break;
      case on_integers(Op::select): as(Integers{}, [](auto& a, auto& b, auto& c) { a = a != 0 ? b : c; }); break;
      case on_integers(Op::to_float):
        as(Integers{}, [](auto& a, auto&, auto&) { a = Integers(__builtin_convertvector(a, Floats)); });
        break;
      // clang-format on
      default:
        float* const own = room.piece_of(one.node);
        store(own);
        compute_one_by_one(code_, one.node, {own, second, third}, own);
        load(own);
    }
    if (one.stores) store(room.piece_of(one.node));
  }
  store(results);
}

void RowFormula::compute(std::span<const HostTensor> tensors, const Run& run, const float* sums,
                         float* results, Room room) const {
  const auto row_of = [&](const Leaf& leaf) -> const float* {
    if (leaf.kind == network::Leaf::sum) return sums;
    return tensors[formula_.operands[leaf.index]].at(run.channel, run.x, run.y);
  };
  if (formula_.is_leaf() && instructions_[0].action == only_load &&
      leaves_[0].kind != network::Leaf::constant) {
    std::copy_n(row_of(leaves_[0]), run.count, results);
    return;
  }
  const bool is_short = run.count < piece;
  for (const Leaf& leaf : leaves_) {
    float* const own = room.piece_of(leaf.node);
    if (leaf.kind == network::Leaf::constant) {
      std::fill_n(own, piece, formula_.constants[leaf.index][run.channel]);
    } else if (is_short) {
      std::copy_n(row_of(leaf), run.count, own);
      room.places[leaf.node] = own;
    } else {
      room.places[leaf.node] = row_of(leaf);
    }
  }
  std::array<float, piece> whole;
  with_vectors(vectors_, [&]<class Kind>(Kind) {
    for (int first = 0;;) {
      compute_piece<Kind>(room, is_short ? whole.data() : results + first);
      // The last piece overlaps the one before.
      const int step = std::min(piece, run.count - piece - first);
      if (step <= 0) break;
      first += step;
      for (const Leaf& leaf : leaves_) {
        if (leaf.kind != network::Leaf::constant) room.places[leaf.node] += step;
      }
    }
  });
  if (is_short) std::copy_n(whole.begin(), run.count, results);
}

}  // namespace gaso::tasks
