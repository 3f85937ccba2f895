#include "filters/call_numbers.hpp"

#include <cmath>

#include "base/error.hpp"

namespace gaso::filters {
namespace {

bool accepts(const Parameter& parameter, double number) {
  if (parameter.kind == Kind::boolean) return number == 0 || number == 1;
  return number >= parameter.low && number <= parameter.high &&
         (parameter.kind != Kind::integer || number == std::floor(number));
}

}  // namespace

graph::Number number_of(const Literal& argument, int index, int count) {
  if (argument.is_variable()) return {0, argument.text, index, count};
  if (is_boolean(argument)) return {argument.text == "true" ? 1.0 : 0.0};
  const std::vector<double> numbers = numbers_in(argument);
  return {numbers.at(numbers.size() == 1 ? 0 : index)};
}

void check_ranges_at_each_call(const Filter& filter, graph::Graph& graph,
                               const Arguments& arguments) {
  for (const Parameter& parameter : filter.parameters) {
    if (parameter.kind > Kind::boolean || !arguments.has(parameter.name)) continue;
    const Literal& given = arguments[parameter.name];
    if (!given.is_variable()) continue;
    // The registry lives as long as the process.
    const auto check = [&filter, &parameter, name = given.text](auto operands, auto) {
      const double number = operands[0];
      if (!accepts(parameter, number)) {
        fail<UsageError>("{}: {} must be {}, but ${} is {}", filter.name, parameter.name,
                         accepted_values(parameter), name, number);
      }
      if (parameter.check == nullptr) return;
      try {
        parameter.check({.number = number});
      } catch (const UsageError& error) {
        fail<UsageError>("{}: ${} is {}, but {}", filter.name, name, number, error.what());
      }
    };
    graph.add_formula({number_of(given)}, 0, check);
  }
}

}  // namespace gaso::filters
