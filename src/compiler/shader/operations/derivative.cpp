// Derivatives, as a GPU takes them: the difference across each aligned pair of pixels. The value
// is simply computed again at the other pixel.
#include "ir/rewrite.hpp"
#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

using ir::Op;
using ir::Values;

// `function` at the even (side 0) or odd (side 1) pixel of the pair along `axis`.
Values at_side(const ir::Function& function, ir::Builder& builder, Op axis, int side) {
  return ir::replay(function, builder, [&](ir::Id, const ir::Node& node) {
    if (node.op != axis) return std::optional<ir::Value>();
    return std::optional(ir::floor_div(axis == Op::x ? builder.x() : builder.y(), 2) * 2 + side);
  });
}

Values derive(Context& context, const Instruction& instruction, Op axis) {
  const Values& values = context.operand(instruction, 0);
  // A trial needs only something that depends on the same values.
  if (context.trials > 0) return each([](ir::Value a) { return a * a; }, values);
  if (context.open_loops > 0) {
    context.unsupported(instruction.line, "a derivative in a loop that is not unrolled");
  }
  context.spend(context.builder.function().size(), instruction.line);
  const ir::Function function = context.builder.finish(values);
  const Values even = at_side(function, context.builder, axis, 0);
  return each(std::minus(), at_side(function, context.builder, axis, 1), even);
}

}  // namespace

Result translate_derivative(Context& context, const Instruction& instruction) {
  switch (instruction.op) {
    case spv::OpDPdx:
    case spv::OpDPdxFine:
    case spv::OpDPdxCoarse:
      return derive(context, instruction, Op::x);
    case spv::OpDPdy:
    case spv::OpDPdyFine:
    case spv::OpDPdyCoarse:
      return derive(context, instruction, Op::y);
    case spv::OpFwidth:
    case spv::OpFwidthFine:
    case spv::OpFwidthCoarse: {
      const Values across = each(ir::abs, derive(context, instruction, Op::x));
      return each(std::plus(), across, each(ir::abs, derive(context, instruction, Op::y)));
    }
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader
