#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "ir/ops.hpp"

namespace gaso::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(function), varies_with_(function.nodes.size()) {}

  void run() {
    require(function_.bounds.size() == function_.nodes.size(), "bounds are missing");
    for (id_ = 0; id_ < function_.size(); ++id_) {
      check_operands();
      check_types();
      check_immediate();
      check_loops();
    }
    require(open_.empty(), "a loop is never closed");
    for (const Id result : function_.results) {
      require(result >= 0 && result < function_.size(), "a result does not exist");
      require(varies_with_[result].empty(), "a result is taken from inside a loop");
    }
  }

 private:
  const Node& node() const { return function_[id_]; }

  void require(bool holds, std::string_view what) const {
    if (!holds) broken_invariant(fmt::format("invalid IR at %{}: {}", id_, what));
  }

  void check_operands() const {
    for (int index = 0; index < 3; ++index) {
      const Id arg = node().args[index];
      const bool is_count = node().op == Op::loop && index == 0 && arg != none;
      require(index < operand_count(node().op) || is_count ? arg >= 0 && arg < id_ : arg == none,
              "an operand is missing, surplus or not yet defined");
    }
  }

  void check_types() const {
    std::optional<Type> chosen;
    const auto fits = [&](char letter, Type type) {
      if (letter == 'b') return type == Type::boolean;
      if (letter == 'i') return type == Type::i32;
      if (letter == 'f') return type == Type::f32;
      if (letter == 'o') return type != Type::boolean && type != chosen;
      if (letter == 'n' && type == Type::boolean) return false;
      if (letter == 'l' && type == Type::f32) return false;
      if (!chosen) chosen = type;
      return type == chosen;
    };
    const OpInfo& info = info_of(node().op);
    for (std::size_t index = 0; index < info.operands.size(); ++index) {
      require(fits(info.operands[index], function_[node().args[index]].type),
              "an operand has the wrong type");
    }
    require(fits(info.result, node().type), "the result has the wrong type");
  }

  void check_immediate() const {
    const auto index = static_cast<std::size_t>(node().immediate);
    if (node().op == Op::uniform) require(index < function_.uniforms.size(), "no such uniform");
    if (names_a_table(node().op)) require(index < function_.tables.size(), "no such table");
    if (node().op == Op::floor_div) {
      const Node& divisor = function_[node().args[1]];
      require(divisor.op == Op::constant && divisor.immediate > 0, "not a positive constant");
    }
  }

  void check_loops() {
    std::vector<Id>& loops = varies_with_[id_];
    for (int index = 0; index < operand_count(node().op); ++index) {
      for (const Id loop : varies_with_[node().args[index]]) {
        require(std::ranges::count(open_, loop) == 1, "a value is used after its loop");
        if (std::ranges::count(loops, loop) == 0) loops.push_back(loop);
      }
    }
    if (node().op == Op::loop) {
      open_.push_back(id_);
      loops = {id_};
    } else if (node().op == Op::carried) {
      require(!open_.empty() && node().args[1] == open_.back() && node().args[0] < open_.back() &&
                  (id_ - 1 == open_.back() || function_[id_ - 1].op == Op::carried),
              "a carried value does not follow its loop");
    } else if (node().op == Op::carry) {
      require(function_[node().args[0]].op == Op::carried, "a carry has no carried value");
      std::erase(loops, function_[node().args[0]].args[1]);
    } else if (node().op == Op::end_loop) {
      close_loop();
    }
  }

  void close_loop() {
    require(!open_.empty() && node().args[0] == open_.back(), "loops are not nested");
    const LoopParts parts = parts_of(function_, open_.back());
    for (std::size_t index = 0; index < parts.carried.size(); ++index) {
      const Node& carry = function_[parts.carries[index]];
      require(carry.op == Op::carry && carry.args[0] == parts.carried[index],
              "carries do not match the carried values");
    }
    open_.pop_back();
  }

  const Function& function_;
  Id id_ = 0;
  std::vector<Id> open_;
  std::vector<std::vector<Id>> varies_with_;
};

}  // namespace

void verify(const Function& function) { Verifier(function).run(); }

}  // namespace gaso::ir
