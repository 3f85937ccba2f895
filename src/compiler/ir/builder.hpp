// Writes IR as ordinary expressions. Every value is folded, simplified, shared with an equal
// one and given bounds as it is made. None of that changes a result by a bit.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ir/function.hpp"

namespace gaso::ir {

class Builder;

// Valid while its builder is.
struct Value {
  Builder* builder = nullptr;
  Id id = none;

  Node node() const;
  Op op() const { return node().op; }
  Type type() const { return node().type; }
  Value arg(int index) const { return {builder, node().args[index]}; }
  Interval bounds() const;
  // The number, if this is a constant.
  std::optional<double> constant() const;
  bool same_as(Value other) const { return id == other.id; }
};

using Values = std::vector<Value>;

// A value, or a literal that takes the type of the value beside it.
struct Operand {
  Operand(Value given) : value(given) {}
  Operand(double given) : literal(given) {}

  Value value;
  double literal = 0;
};

// One channel of an image that a function reads.
struct Channel {
  int image = 0;
  int index = 0;
  Type type = Type::f32;
  Interval bounds;
};

struct OpenLoop {
  Value iteration;
  Values carried;
};

class Builder {
 public:
  Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() = default;

  Value boolean(bool value);
  Value integer(std::int32_t value);
  Value real(float value);
  Value constant(Type type, double value);

  // From 0 to `last`.
  Value x(int last = (1 << 24) - 1);
  Value y(int last = (1 << 24) - 1);

  Value uniform(const Uniform& uniform, Interval bounds = {});
  // A width (axis 0) or height (axis 1) that is known now, but kept out of the code.
  Value extent(int axis, int value);
  Value table(const std::shared_ptr<const Table>& table, Value index);
  Value texture(const std::shared_ptr<const Table>& texels, int channel, Value u, Value v);
  Value load(const Channel& channel, Value x, Value y, Border border);
  // The channel must be f32.
  Value sample(const Channel& channel, Value u, Value v, Border border);

  // Any operation that has only operands.
  Value apply(Op op, Value a, Value b = {}, Value c = {});
  // Any node whose operands are this builder's. `bounds` is used where they cannot be derived.
  Value make(Node node, Interval bounds = {});

  // Values made between these two calls are the body; see Op::loop. Returns the carries.
  OpenLoop begin_loop(std::span<const Value> initial, int most_iterations = 0);
  Values end_loop(const OpenLoop& loop, std::span<const Value> next, Value again);
  // Threads `state` through `count` calls of `step`, as one loop or, if `unroll`, written out.
  using Step = std::function<Values(Value iteration, const Values& state)>;
  Values repeat(int count, bool unroll, Values state, const Step& step);
  // Likewise, for the iterations from 0 to `last`, which is a uniform but not a `$name`.
  Values repeat_until(Value last, const Values& state, const Step& step);

  const Function& function() const { return function_; }
  // What `results` need, and nothing else. The builder stays usable.
  Function finish(std::span<const Value> results) const;

 private:
  OpenLoop open(const Node& start, std::span<const Value> initial);
  Value append(const Node& node, Interval bounds);
  Id& slot_for(const Node& node);

  Function function_;
  std::vector<Id> slots_;  // An open-addressed hash set of the nodes that can be shared.
};

Value operator+(Operand a, Operand b);
Value operator-(Operand a, Operand b);
Value operator*(Operand a, Operand b);
Value operator/(Operand a, Operand b);  // f32 only.
Value operator-(Value a);
Value operator<(Operand a, Operand b);
Value operator<=(Operand a, Operand b);
Value operator>(Operand a, Operand b);
Value operator>=(Operand a, Operand b);
Value operator&(Operand a, Operand b);
Value operator|(Operand a, Operand b);
Value operator^(Operand a, Operand b);
Value operator!(Value a);
Value operator<<(Operand a, Operand b);
Value operator>>(Operand a, Operand b);  // Keeps the sign.

Value equal(Operand a, Operand b);
Value min(Operand a, Operand b);
Value max(Operand a, Operand b);
// NaN gives `low`.
Value clamp(Value a, Operand low, Operand high);
Value select(Value condition, Operand a, Operand b);
// As `select`, and asks that `a` be computed only where it is needed.
Value select_seldom(Value condition, Value a, Value b);
// As `select`, and promises what ir::near_window says.
Value select_near_window(Value condition, Value a, Value b);
// As `select`, and promises what ir::within_sides says.
Value select_within_sides(Value condition, Value a, Value b);
Value abs(Value a);
Value fma(Operand a, Operand b, Operand c);
Value sqrt(Value a);
Value floor(Value a);
Value floor_div(Value a, int divisor);
Value floor_mod(Value a, int divisor);
// A multiplication and an FMA that give the quotient to within half an ULP and a hair, and exactly
// where a float can hold it.
Value divide_by_constant(Value a, double divisor);
// The two factors that it uses: the quotient is `fma(a, parts[0], a * parts[1])`.
std::array<float, 2> reciprocal_parts(double divisor);
// These return a value of the wanted type unchanged.
Value to_float(Value a);
Value to_int(Value a);
Value bitcast(Type type, Value a);
// The nearest f16, as an f32.
Value round_to_half(Value a);

}  // namespace gaso::ir
