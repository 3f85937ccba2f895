#include "backend/gl/statements.hpp"

#include <bit>
#include <map>

#include "base/error.hpp"
#include "ir/ops.hpp"

namespace gaso::gl {
namespace {

using ir::Id;
using ir::Op;
using ir::Type;

std::string_view declaration_of(Type type) {
  return type == Type::f32 ? "precise float" : type == Type::i32 ? "int" : "bool";
}

std::string from_bits(Type type, const std::string& bits) {
  const auto cast = type == Type::f32 ? "uintBitsToFloat" : type == Type::i32 ? "int" : "bool";
  return fmt::format("{}({})", cast, bits);
}

std::string literal_of(Type type, std::int32_t bits) {
  if (type == Type::boolean) return bits != 0 ? "true" : "false";
  const auto real = std::bit_cast<float>(bits);
  if (type == Type::f32 && (bits == 0 || std::isnormal(real))) {
    return fmt::format(fmt::runtime(bits < 0 ? "({:.8e})" : "{:.8e}"), real);
  }
  if (type == Type::i32 && bits >= 0) return std::to_string(bits);
  if (type == Type::i32 && bits > INT32_MIN) return fmt::format("({})", bits);
  return from_bits(type, fmt::format("{:#x}u", static_cast<std::uint32_t>(bits)));
}

// Of an operation on {0}, {1} and {2} alone.
std::string_view pattern_of(const ir::Function& code, const ir::Node& node) {
  const bool logical = node.type == Type::boolean;
  switch (node.op) {
    case Op::add:
      return "{0} + {1}";
    case Op::sub:
      return "{0} - {1}";
    case Op::mul:
      return "{0} * {1}";
    case Op::min:
      return node.type == Type::i32 ? "min({0}, {1})" : "{0} < {1} ? {0} : {1}";
    case Op::max:
      return node.type == Type::i32 ? "max({0}, {1})" : "{0} > {1} ? {0} : {1}";
    case Op::less:
      return "{0} < {1}";
    case Op::less_equal:
      return "{0} <= {1}";
    case Op::equal:
      return "{0} == {1}";
    case Op::bit_and:
      return logical ? "{0} && {1}" : "{0} & {1}";
    case Op::bit_or:
      return logical ? "{0} || {1}" : "{0} | {1}";
    case Op::bit_xor:
      return logical ? "{0} != {1}" : "{0} ^ {1}";
    case Op::shift_left:
      return "{0} << ({1} & 31)";
    case Op::shift_right:
      return "{0} >> ({1} & 31)";
    case Op::shift_right_unsigned:
      return "int(uint({0}) >> ({1} & 31))";
    case Op::floor_div:
      return "floor_div({0}, {1})";
    case Op::div_signed:
      return "div_signed({0}, {1})";
    case Op::div_unsigned:
      return "div_unsigned({0}, {1})";
    case Op::mul_high_unsigned:
      return "mul_high({0}, {1})";
    case Op::less_unsigned:
      return "uint({0}) < uint({1})";
    case Op::div:
      return "divide({0}, {1})";
    case Op::fma:
      return "multiply_add({0}, {1}, {2})";
    case Op::negate:
      return "-{0}";
    case Op::abs:
      return "abs({0})";
    case Op::sqrt:
      return "square_root({0})";
    case Op::floor:
      return "floor({0})";
    case Op::round_even:
      return "roundEven({0})";
    case Op::to_float:
      return "float({0})";
    case Op::unsigned_to_float:
      return "float(uint({0}))";
    case Op::to_int:
      return code.bounds[node.args[0]].within(-2e9, 2e9) ? "int({0})" : "saturated_int({0})";
    case Op::bitcast:
      return node.type == Type::f32 ? "intBitsToFloat({0})" : "floatBitsToInt({0})";
    case Op::half_to_float:
      return "half_to_float({0})";
    case Op::float_to_half:
      return "float_to_half({0})";
    case Op::select:
      return "{0} ? {1} : {2}";
    default:
      fail<UsageError>("gl cannot compute '{}'; use --device cpu or cuda", name_of(node.op));
  }
}

// The values that are made in a loop and used after it.
std::vector<bool> outlive_their_loop(const ir::Function& code) {
  std::vector<Id> last_use(code.nodes.size(), ir::none);
  for (Id id = 0; id < code.size(); ++id) {
    for (const Id arg : code[id].args) {
      if (arg != ir::none) last_use[arg] = id;
    }
  }
  for (const Id result : code.results) last_use[result] = code.size();
  std::vector<bool> outlives(code.nodes.size());
  std::vector<Id> ends{code.size()};
  for (Id id = code.size() - 1; id >= 0; --id) {
    if (code[id].op == Op::end_loop) ends.push_back(id);
    outlives[id] = last_use[id] > ends.back();
    if (code[id].op == Op::loop) ends.pop_back();
  }
  return outlives;
}

class Writer {
 public:
  Writer(const lower::Kernel& kernel, bool counts_steps)
      : kernel_(kernel),
        code_(kernel.phases.back().pixel.code),
        counts_steps_(counts_steps),
        declared_(outlive_their_loop(code_)) {}

  std::string write() {
    for (Id id = 0; id < code_.size(); ++id) {
      if (declared_[id] && code_[id].op != Op::constant) {
        line(fmt::format("{} {};", declaration_of(code_[id].type), name(id)));
      }
    }
    for (Id id = 0; id < code_.size(); ++id) write(id);
    return std::move(text_);
  }

  std::string stored_bits(Id id) const {
    if (code_[id].type != Type::f32) return fmt::format("uint({})", name(id));
    if (kernel_.result().storage != lower::Storage::f16) return "floatBitsToUint(" + name(id) + ")";
    return fmt::format("uint(float_to_half({}))", name(id));
  }

 private:
  std::string name(Id id) const {
    if (id == ir::none) return {};
    const ir::Node& node = code_[id];
    return node.op == Op::constant ? literal_of(node.type, node.immediate) : fmt::format("v{}", id);
  }

  void line(const std::string& statement) {
    text_.append(2 * texels_.size(), ' ');
    text_ += statement + '\n';
  }

  void define(Id id, const std::string& value) {
    const std::string type =
        declared_[id] ? "" : fmt::format("{} ", declaration_of(code_[id].type));
    line(fmt::format("{}{} = {};", type, name(id), value));
  }

  void write(Id id) {
    const ir::Node& node = code_[id];
    switch (node.op) {
      case Op::constant:
      case Op::carried:
        return;
      case Op::x:
        return define(id, "x");
      case Op::y:
        return define(id, "y");
      case Op::uniform:
        return define(id, from_bits(node.type, fmt::format("numbers[{}][{}]", node.immediate / 4,
                                                           node.immediate % 4)));
      case Op::table:
        return define(id, entry(node));
      case Op::read:
        return define(id, sample(node));
      case Op::loop:
        return begin_loop(id);
      case Op::carry:
        return define(id, name(node.args[1]));
      case Op::end_loop:
        return end_loop(node);
      default:
        define(id, fmt::format(fmt::runtime(pattern_of(code_, node)), name(node.args[0]),
                               name(node.args[1]), name(node.args[2])));
    }
  }

  std::string entry(const ir::Node& node) const {
    const std::size_t place = kernel_.uniforms.size() + node.immediate;
    const std::string start = fmt::format("int(numbers[{}].{})", place / 4, "xyzw"[place % 4]);
    return from_bits(node.type,
                     fmt::format("fetch{0}({1} + {2} & {3}, {1} + {2} >> {4}, 0).x",
                                 kernel_.phases.back().buffer, start, name(node.args[0]),
                                 table_width - 1, std::countr_zero(unsigned{table_width})));
  }

  std::string sample(const ir::Node& node) {
    const lower::Buffer& buffer = kernel_.buffers[node.immediate];
    const ChannelPlace place = buffer.places[node.channel];
    const std::string fetch = fmt::format("fetch{}({}, {}, {})", node.immediate, name(node.args[0]),
                                          name(node.args[1]), place.plane);
    const std::string bits = fmt::format("{}.{}", texel(fetch), "xyzw"[place.offset]);
    if (buffer.storage == lower::Storage::f16) return fmt::format("half_to_float(int({}))", bits);
    return from_bits(node.type, bits);
  }

  // The channels of a pixel share one fetch.
  std::string texel(const std::string& fetch) {
    for (const auto& scope : texels_) {
      if (const auto known = scope.find(fetch); known != scope.end()) return known->second;
    }
    const std::string variable = fmt::format("t{}", texel_count_++);
    line(fmt::format("uvec4 {} = {};", variable, fetch));
    return texels_.back()[fetch] = variable;
  }

  void begin_loop(Id loop) {
    define(loop, "0");
    for (const Id carried : ir::parts_of(code_, loop).carried) {
      define(carried, name(code_[carried].args[0]));
    }
    line("while (true) {");
    texels_.emplace_back();
  }

  void end_loop(const ir::Node& end) {
    const Id loop = end.args[0];
    std::string again = name(end.args[1]);
    if (const int limit = code_[loop].immediate; limit != 0) {
      again += fmt::format(" && {} < {}", name(loop), limit - 1);
    }
    if (counts_steps_) {
      line("--steps_left;");
      again += " && steps_left >= 0";
    }
    line(fmt::format("if (!({})) break;", again));
    line(fmt::format("++{};", name(loop)));
    for (const Id carry : ir::parts_of(code_, loop).carries) {
      line(fmt::format("{} = {};", name(code_[carry].args[0]), name(carry)));
    }
    texels_.pop_back();
    line("}");
  }

  const lower::Kernel& kernel_;
  const ir::Function& code_;
  bool counts_steps_;
  std::vector<bool> declared_;                                 // At the top, before any loop.
  std::vector<std::map<std::string, std::string>> texels_{1};  // For each open scope.
  int texel_count_ = 0;
  std::string text_;
};

}  // namespace

Statements::Statements(const lower::Kernel& kernel, bool counts_steps) {
  Writer writer(kernel, counts_steps);
  text = writer.write();
  for (const Id result : kernel.phases.back().pixel.code.results) {
    samples.push_back(writer.stored_bits(result));
  }
}

}  // namespace gaso::gl
