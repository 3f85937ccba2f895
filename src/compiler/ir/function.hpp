// The IR: pure scalar values in an array, each after its operands.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gaso::ir {

enum class Type : std::uint8_t { boolean, i32, f32 };

// What a read beyond the edge gives.
enum class Border : std::uint8_t {
  inside,  // The author promises that there is none.
  clamp,
  symmetric,
  reflect101,
  wrap,
  zero,
  far_inside,  // Only in a kernel's code; see lower/gathers.hpp.
};

// Every operation is total, and all but four give the same bits on every device, or some NaN.
// Integers wrap. Floats round to nearest even, and are never contracted or reassociated.
enum class Op : std::uint8_t {
  constant,  // `immediate` holds the bits.
  x,         // The pixel being computed.
  y,
  uniform,  // Function::uniforms[immediate].

  // On i32 or f32.
  add,
  sub,
  mul,
  min,  // a < b ? a : b
  max,  // a > b ? a : b
  less,
  less_equal,
  equal,

  // On i32, and the first three on booleans too.
  bit_and,
  bit_or,
  bit_xor,
  shift_left,  // Shifts use the count's low five bits.
  shift_right,
  shift_right_unsigned,
  floor_div,     // By a positive constant.
  div_signed,    // Truncates. Dividing by 0 gives 0.
  div_unsigned,  // Dividing by 0 gives 0.
  mul_high_unsigned,
  less_unsigned,

  // On f32.
  div,
  fma,
  negate,
  abs,
  sqrt,
  floor,
  round_even,

  to_float,
  unsigned_to_float,
  to_int,  // Truncates and saturates; NaN gives 0.
  bitcast,
  half_to_float,  // From the 16 bits in an i32.
  float_to_half,
  select,  // `immediate` says nothing of its value; see the hints below.

  table,   // Entry args[0], which must exist, of Function::tables[immediate].
  load,    // `channel` of image `immediate` at pixel (args[0], args[1]), under `border`.
  sample,  // As load, but bilinear, at coordinates from 0 to 1. Gone after opt::resolve_samples.

  // A loop is `loop`, its `carried` values, the body, a `carry` for each, and `end_loop`. The body
  // runs at least once. Of the values that change in it, only carries may be used afterwards.
  // If a loop has an operand, that is a uniform with the last iteration, and its only other way
  // out.
  loop,      // The iteration, from 0. `immediate` limits their number unless it is 0.
  carried,   // args[0] at first, then its carry. args[1] is the loop.
  carry,     // Gives args[1] to the carried value args[0]; afterwards, the last one given.
  end_loop,  // Repeats loop args[0] while args[1] holds.

  // A GPU's own instructions, whose bits are its own. No Stage::body has them.
  estimate,    // The Estimate that `immediate` names, of an f32.
  min_number,  // As min and max on f32, but a NaN in either operand gives the other.
  max_number,
  texture,  // As sample, from the texture in Function::tables[immediate].

  // Only in a kernel's code, and mostly only in a GPU's; see src/compiler/lower.
  read,        // As load, from a buffer: the column must exist, and the row is clamped.
  read_bytes,  // `channel` bytes, aligned, of plane `immediate` at byte args[0] of row args[1].
  word,        // The 32-bit word number `immediate` of a read_bytes.
  permute,   // Byte i is the one, of the eight in both operands, named by nibble i of `immediate`.
  min_pair,  // On two unsigned 16-bit lanes.
  max_pair,
  floor_bits,  // For 0 <= a < 2^23, the bits of the float 2^23 + floor(a).
  pack_bytes,  // c << 16 | b << 8 | a, where the floats a and b are truncated and saturated.
  dot_bytes,   // c, plus each unsigned byte of a times that signed byte of b.
  dot_pair,    // c, plus the two signed halves of a times the two lower unsigned bytes of b.
  previous,    // What args[0] was in the step before; see lower/gpu/sliding_window.hpp.
};

enum class Estimate : std::uint8_t { exp2, log2, sin, cos, reciprocal, root, inverse_root };

// The `immediate` of a select whose first choice is worth skipping, however cheap it looks.
inline constexpr int seldom_true = -1;
// That of one whose condition holds wherever the stage's gathers lie inside their image.
inline constexpr int near_window = -2;
// That of one whose condition holds wherever the stage's loads, whose columns are evenly spaced but
// not one for one, lie within the image's sides.
inline constexpr int within_sides = -3;

// The `immediate` of a to_int whose operand is sure to lie within 2^30 of 0, whatever its bounds;
// or of a div whose divisor is sure to be positive and far from the ends of the floats.
inline constexpr int in_range = 1;
// That of arithmetic on floats, or of a rounding, whose bits the host has worked out and relies on.
// The passes that may change last bits leave it alone.
inline constexpr int keeps_bits = 2;

// Flags in the `immediate` of an Op::dot_pair.
inline constexpr int upper_bytes = 1;
inline constexpr int unsigned_weights = 2;

using Id = std::int32_t;
inline constexpr Id none = -1;

struct Node {
  Op op = Op::constant;
  Type type = Type::i32;
  Border border = Border::inside;
  std::uint8_t channel = 0;
  std::int32_t immediate = 0;
  std::array<Id, 3> args{none, none, none};

  bool operator==(const Node&) const = default;
};

// Bounds on a value. A float may be NaN only if it has neither bound.
struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  static Interval of(Type type);
  bool within(double from, double to) const { return low >= from && high <= to; }
  bool finite() const { return std::isfinite(low) && std::isfinite(high); }
  bool may_be_nan() const { return std::isinf(low) && std::isinf(high) && low < high; }
};

// A number that is passed to a kernel and not compiled into it, so one kernel serves many.
struct Uniform {
  Type type = Type::i32;
  std::string variable;    // The `$name` that each call gives, if it is one.
  int component = 0;       // Of the variable. Without one, it only keeps equal values apart.
  int components = 1;      // How many numbers the variable has.
  std::uint32_t bits = 0;  // A literal's value, or else an example. Booleans are passed as i32.
  int slot = -1;           // Its place among the numbers that the host works out at each call.

  bool is_literal() const { return variable.empty() && slot < 0; }
  bool operator==(const Uniform&) const = default;
};

// Numbers that a kernel looks up.
struct Table {
  struct Texture {
    int width = 0;
    int height = 0;
    bool holds_halves = false;
    Border border = Border::clamp;
  };

  Type type = Type::f32;
  std::vector<std::uint32_t> bits;
  Interval bounds;
  // If not negative, `bits` are at most an example. Each call makes the entries, from the
  // tasks::WeightTable at this slot: its windows or its weights.
  int slot = -1;
  bool is_weights = false;
  int multiple = 1;                // Of every entry that is made.
  bool skips_none = false;         // Each entry that is made is the one before it, or one more.
  std::optional<Texture> texture;  // If set, `bits` are rows of texels that have four channels.

  static std::shared_ptr<const Table> of(const std::vector<float>& values);
  static std::shared_ptr<const Table> of(const std::vector<std::int32_t>& values);
};

struct Function {
  std::vector<Node> nodes;
  std::vector<Interval> bounds;  // One for each node.
  std::vector<Uniform> uniforms;
  std::vector<std::shared_ptr<const Table>> tables;
  std::vector<Id> results;

  const Node& operator[](Id id) const { return nodes[id]; }
  Id size() const { return static_cast<Id>(nodes.size()); }
};

std::string_view name_of(Op op);
std::string_view name_of(Type type);
std::string_view name_of(Border border);
int operand_count(Op op);

// Throws InternalError unless operands, types and loops are well formed.
void verify(const Function& function);
std::string print(const Function& function);

}  // namespace gaso::ir
