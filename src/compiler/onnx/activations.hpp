// The curves that networks use, either alike on every device or by a GPU's quick estimates.
#pragma once

#include "ir/builder.hpp"

namespace gaso::onnx {

struct Curves {
  ir::Value reciprocal(ir::Value x) const;
  ir::Value exp(ir::Value x, double factor = 1) const;  // Of their product.
  ir::Value log(ir::Value x) const;
  ir::Value sigmoid(ir::Value x) const;
  ir::Value tanh(ir::Value x) const;
  ir::Value softplus(ir::Value x) const;
  ir::Value mish(ir::Value x) const;
  ir::Value erf(ir::Value x) const;

  bool is_fast = false;
};

}  // namespace gaso::onnx
