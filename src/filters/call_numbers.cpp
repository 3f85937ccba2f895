#include "filters/call_numbers.hpp"

#include <algorithm>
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

graph::Number length_given(graph::Graph& graph, const Literal& argument, double typical) {
  return graph.derive(std::identity{}, graph.with_example(number_of(argument), typical));
}

void check_at_call(graph::Graph& graph, const Arguments& arguments, std::string_view culprit,
                   std::vector<graph::Number> operands,
                   const std::function<std::string(std::span<const double>)>& complaint) {
  const bool is_known = std::ranges::all_of(operands, &graph::Number::is_constant);
  const auto check = [=, now = is_known ? &arguments : nullptr, name = arguments.filter_name()](
                         auto values, auto) {
    const std::string wrong = complaint(values);
    if (wrong.empty()) return;
    if (now != nullptr) now->reject(culprit, wrong);
    fail<UsageError>("{}: {}", name, wrong);
  };
  graph.add_formula(std::move(operands), 0, check);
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
