// Linear algebra. A vector is a matrix of one column, or of one row where it stands on the left.
#include <spirv/unified1/GLSL.std.450.h>

#include <cmath>

#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

using ir::Value;
using ir::Values;

Values transpose(const Values& matrix, std::size_t columns) {
  const std::size_t rows = matrix.size() / columns;
  Values result;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      result.push_back(matrix[column * rows + row]);
    }
  }
  return result;
}

// `inner` is the number of columns of `left`, and of rows of `right`.
Values multiply(const Values& left, const Values& right, std::size_t inner) {
  const Values rows = transpose(left, inner);
  Values result;
  for (std::size_t column = 0; column < right.size(); column += inner) {
    for (std::size_t row = 0; row < rows.size(); row += inner) {
      result.push_back(
          dot(std::span(rows).subspan(row, inner), std::span(right).subspan(column, inner)));
    }
  }
  return result;
}

int order_of(const Values& square) {
  return static_cast<int>(std::lround(std::sqrt(square.size())));
}

Value determinant(const Values& matrix);

Value cofactor(const Values& matrix, int column, int row) {
  const int order = order_of(matrix);
  Values rest;
  for (int i = 0; i < order * order; ++i) {
    if (i / order != column && i % order != row) rest.push_back(matrix[i]);
  }
  const Value minor = determinant(rest);
  return (column + row) % 2 == 0 ? minor : -minor;
}

// The builder shares the minors that recur.
Value determinant(const Values& matrix) {
  if (matrix.size() == 1) return matrix[0];
  Value sum = matrix[0] * cofactor(matrix, 0, 0);
  for (int row = 1; row < order_of(matrix); ++row) {
    sum = sum + matrix[row] * cofactor(matrix, 0, row);
  }
  return sum;
}

Values inverse(const Values& matrix) {
  const int order = order_of(matrix);
  const Value scale = 1 / determinant(matrix);
  Values result;
  for (int i = 0; i < order * order; ++i) {
    result.push_back(cofactor(matrix, i % order, i / order) * scale);
  }
  return result;
}

}  // namespace

Result translate_matrix(Context& context, const Instruction& instruction) {
  const auto operand = [&](int index) -> auto& { return context.operand(instruction, index); };
  const auto length = [&] { return context.module.type_of(instruction.operands[0]).length; };
  switch (instruction.op) {
    case spv::OpDot:
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
      return multiply(operand(0), operand(1), length());
    case spv::OpOuterProduct:
      return multiply(operand(0), operand(1), 1);
    case spv::OpTranspose:
      return transpose(operand(0), length());
    default:
      return std::nullopt;
  }
}

Result translate_matrix(const BuiltIn& call) {
  switch (call.function) {
    case GLSLstd450Determinant:
      return Values{determinant(call.arguments[0])};
    case GLSLstd450MatrixInverse:
      return inverse(call.arguments[0]);
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader
