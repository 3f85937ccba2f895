#pragma once

#include "onnx/call.hpp"

namespace gaso::onnx {

using Compute = std::function<ir::Value(const ir::Values& operands)>;

// A step that computes each sample from those of the operands, which broadcast over channels.
// At least one of them is Features.
Features pointwise(Steps& steps, std::span<Value* const> operands, const Compute& compute);
// The same for planes in the usual order.
Planes pointwise(Steps& steps, const std::vector<Planes>& operands, const Compute& compute);

}  // namespace gaso::onnx
