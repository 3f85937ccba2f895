#include "filters/numbers.hpp"

#include "filters/arguments.hpp"

namespace gaso::filters {

ir::Value number_value(ir::Builder& builder, const Literal& argument, int index, int count) {
  if (argument.kind == Literal::Kind::variable) {
    return builder.uniform({.type = ir::Type::f32,
                            .variable = argument.text,
                            .component = index,
                            .components = count});
  }
  const std::vector<double> numbers = numbers_in(argument);
  return builder.constant(ir::Type::f32, numbers.at(numbers.size() == 1 ? 0 : index));
}

}  // namespace gaso::filters
