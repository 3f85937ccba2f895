#include "graph/variables.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"

namespace gaso::graph {

std::vector<std::string> variable_names(const Graph& graph) {
  std::vector<std::string> names;
  for (StageId id = 0; id < graph.size(); ++id) {
    for (const ir::Uniform& uniform : graph[id].body.uniforms) {
      if (!uniform.variable.empty() && std::ranges::count(names, uniform.variable) == 0) {
        names.push_back(uniform.variable);
      }
    }
  }
  return names;
}

void check_variables(std::span<const std::string> names, Variables variables) {
  for (const Variable& variable : variables) {
    if (std::ranges::count(variables, variable.name, &Variable::name) > 1) {
      fail<UsageError>("${} is given more than one value", variable.name);
    }
    if (std::ranges::count(names, variable.name) > 0) continue;
    std::string used;
    for (const std::string& name : names) used += (used.empty() ? "$" : ", $") + name;
    fail<UsageError>("the chain does not use ${}; it uses {}", variable.name,
                     used.empty() ? "no variables" : used);
  }
}

std::uint32_t bits_of(const ir::Uniform& uniform, Variables variables) {
  if (uniform.variable.empty()) return uniform.bits;
  const auto given = std::ranges::find(variables, uniform.variable, &Variable::name);
  if (given == variables.end()) {
    fail<UsageError>("${0} has no value; give one with --set {0}=VALUE, or in the call",
                     uniform.variable);
  }
  const std::span<const double> numbers =
      given->list.empty() ? std::span(&given->number, 1) : given->list;
  if (std::ssize(numbers) != uniform.components) {
    fail<UsageError>("${} needs {} number{}, but has {}", uniform.variable, uniform.components,
                     uniform.components == 1 ? "" : "s", numbers.size());
  }
  const double number = numbers[uniform.component];
  if (uniform.type == ir::Type::f32) {
    const auto single = static_cast<float>(number);
    if (!std::isfinite(single)) {
      fail<UsageError>("${} must be a finite number that a 32-bit float can hold, but is {}",
                       uniform.variable, number);
    }
    return std::bit_cast<std::uint32_t>(single);
  }
  if (number != std::trunc(number) || number < -0x1p31 || number >= 0x1p32) {
    fail<UsageError>("${} must be a whole number of 32 bits, but is {}", uniform.variable, number);
  }
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(number));
}

}  // namespace gaso::graph
