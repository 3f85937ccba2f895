// Facts about each operation, in one table.
#pragma once

#include "ir/function.hpp"

namespace gaso::ir {

struct OpInfo {
  std::string_view name;
  // A letter for each operand, and one for the result: `b`oolean, `i`32, `f`32, `n` for the
  // operation's one number type, `l` for its one of boolean and i32, `a` for its one of any, and
  // `o` for the other number type.
  std::string_view operands;
  char result;
  bool pure;  // The result depends on the node and its operands alone.
};

const OpInfo& info_of(Op op);

// Parts of a loop have an identity, so two that look alike are still two.
inline bool is_loop_part(Op op) { return op >= Op::loop && op <= Op::end_loop; }

inline bool names_a_table(Op op) { return op == Op::table || op == Op::texture; }

// Whether the node rounds, so that other ways of computing it may give other bits.
bool is_inexact(const Node& node);
inline bool must_keep_bits(const Node& node) {
  return node.immediate == keeps_bits && is_inexact(node);
}

struct LoopParts {
  std::vector<Id> carried;
  std::vector<Id> carries;  // In the same order.
  Id end = none;
};

LoopParts parts_of(const Function& function, Id loop);
// Whether the loop that `end` closes has no way out but its count.
bool ends_by_count(const Function& function, Id end);
// It is 0 if the loop has no limit.
int most_iterations(const Function& function, Id loop);

// How often each node is an operand or a result.
std::vector<int> use_counts(const Function& function);

// The number that `bits` stand for.
double number_of(Type type, std::uint32_t bits);

}  // namespace gaso::ir
