#include "graph/variables.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.hpp"
#include "graph/frame_variables.hpp"

namespace gaso::graph {
namespace {

template <class Item>
bool has(const std::vector<Item>& items, std::string_view name) {
  return std::ranges::find(items, name, &Item::name) != items.end();
}

void declare(Signature& signature, const std::string& name, int count) {
  if (name.empty() || signature.definitions.contains(name)) return;
  if (has(signature.inputs, name) || has(signature.outputs, name)) {
    fail<UsageError>("${} stands both for an image and for numbers; use two names", name);
  }
  const auto known = std::ranges::find(signature.numbers, name, &Signature::Numbers::name);
  if (known == signature.numbers.end()) return signature.numbers.push_back({name, count});
  if (known->count == count) return;
  fail<UsageError>("${} stands for {} and for {} numbers; use two names", name, known->count,
                   count);
}

const Variable& image_variable(const std::string& name, Variables variables, const char* flag) {
  const auto given = std::ranges::find(variables, name, &Variable::name);
  if (given == variables.end() || !given->image) {
    fail<UsageError>("${0} has no image; give one with --{1} {0}=FILE, or in the call", name, flag);
  }
  return *given;
}

std::span<const double> numbers_for(const Signature::Numbers& wanted, Variables variables,
                                    int frames) {
  const auto& [name, count] = wanted;
  const auto given = std::ranges::find(variables, name, &Variable::name);
  if (given == variables.end() && is_frame_variable(name)) return default_of_frame_variable(name);
  if (given == variables.end()) {
    fail<UsageError>("${0} has no value; give one with --set {0}=VALUE, or in the call", name);
  }
  if (given->image) fail<UsageError>("${} stands for numbers, but was given an image", name);
  const std::span<const double> numbers = given->numbers();
  const std::int64_t for_each = std::int64_t{count} * frames;
  if (std::ssize(numbers) == count || std::ssize(numbers) == for_each) return numbers;
  fail<UsageError>(
      "${} needs {} number{}, but has {}{}", name, count, count == 1 ? "" : "s", numbers.size(),
      frames == 1 ? "" : fmt::format("; a value for each of {} images takes {}", frames, for_each));
}

}  // namespace

Signature signature_of(const Graph& graph) {
  Signature signature{.formulas = {graph.formulas().begin(), graph.formulas().end()},
                      .slots = graph.example_slots().size(),
                      .definitions = graph.definitions()};
  for (const Port& port : graph.outputs())
    signature.results.push_back(graph.extent_of(port.picture));
  for (const Port& port : graph.inputs().subspan(1)) {
    signature.inputs.push_back({port.name, port.picture.layout});
  }
  for (const Port& port : graph.outputs().subspan(1)) {
    signature.outputs.push_back({port.name, port.picture.layout});
  }
  for (const Formula& formula : signature.formulas) {
    for (const Number& number : formula.operands) {
      declare(signature, number.variable, number.components);
    }
  }
  for (StageId id = 0; id < graph.size(); ++id) {
    for (const ir::Uniform& uniform : graph[id].body.uniforms) {
      declare(signature, uniform.variable, uniform.components);
    }
  }
  return signature;
}

ConstView input_view(const std::string& name, Variables variables) {
  return *image_variable(name, variables, "input").image;
}

View output_view(const std::string& name, Variables variables) {
  const Variable& given = image_variable(name, variables, "output");
  if (!given.writable) {
    fail<UsageError>("${} is an output, but its image is const; give a View", name);
  }
  View view{given.image->layout, {}, given.image->device};
  for (std::size_t index = 0; index < view.planes.size(); ++index) {
    const auto [data, row_stride, frame_stride] = given.image->planes[index];
    view.planes[index] = {const_cast<std::byte*>(data), row_stride, frame_stride};
  }
  return view;
}

CallNumbers::CallNumbers(const Signature& signature)
    : signature_(signature), given_(signature.numbers.size()), values_(signature.slots) {
  for (const auto& [name, count] : signature.numbers) {
    first_places_.emplace(name, values_.size());
    values_.resize(values_.size() + count);
  }
  for (const Formula& formula : signature.formulas) {
    std::vector<int>& places = operand_places_.emplace_back();
    for (const Number& operand : formula.operands) {
      places.push_back(place_of(
          {.variable = operand.variable, .component = operand.component, .slot = operand.slot}));
    }
    operands_.resize(std::max(operands_.size(), places.size()));
  }
}

int CallNumbers::place_of(const ir::Uniform& uniform) const {
  if (uniform.variable.empty()) return uniform.slot;
  if (const auto found = signature_.definitions.find(uniform.variable);
      found != signature_.definitions.end())
    return found->second.first + uniform.component % found->second.second;
  return first_places_.at(uniform.variable) + uniform.component;
}

void CallNumbers::check_names(Variables variables) const {
  for (const Variable& variable : variables) {
    const std::string_view name = variable.name;
    if (std::ranges::count(variables, name, &Variable::name) > 1) {
      fail<UsageError>("${} is given more than one value", name);
    }
    if (has(signature_.numbers, name) || has(signature_.inputs, name) ||
        has(signature_.outputs, name) || is_frame_variable(name)) {
      continue;
    }
    std::string used;
    const auto list = [&](const auto& items) {
      for (const auto& item : items) {
        if (!item.name.starts_with('#')) used += (used.empty() ? "$" : ", $") + item.name;
      }
    };
    list(signature_.numbers);
    list(signature_.inputs);
    list(signature_.outputs);
    fail<UsageError>("the chain does not use ${}; it uses {}", name,
                     used.empty() ? "no variables" : used);
  }
}

bool CallNumbers::read(Variables variables, int frames) {
  check_names(variables);
  bool frames_differ = false;
  for (std::size_t index = 0; index < given_.size(); ++index) {
    given_[index] = numbers_for(signature_.numbers[index], variables, frames);
    frames_differ = frames_differ || std::ssize(given_[index]) > signature_.numbers[index].count;
  }
  has_variables_ = true;
  return frames_differ;
}

std::span<const double> CallNumbers::given_for(std::size_t variable, int frame) const {
  const std::size_t count = signature_.numbers[variable].count;
  return given_[variable].subspan(given_[variable].size() > count ? frame * count : 0, count);
}

std::map<std::string, std::vector<double>> CallNumbers::values_of(int frame) const {
  std::map<std::string, std::vector<double>> values;
  for (std::size_t index = 0; has_variables_ && index < given_.size(); ++index) {
    const std::span<const double> given = given_for(index, frame);
    values[signature_.numbers[index].name].assign(given.begin(), given.end());
  }
  return values;
}

bool CallNumbers::compute(int frame, Size input, double time) {
  bool is_current = std::exchange(is_complete_, false);
  const auto set = [&](std::size_t slot, double value) {
    is_current &= std::bit_cast<std::uint64_t>(std::exchange(values_[slot], value)) ==
                  std::bit_cast<std::uint64_t>(value);
  };
  set(width_slot, input.width);
  set(height_slot, input.height);
  set(time_slot, time);
  std::size_t next = signature_.slots;
  for (std::size_t index = 0; has_variables_ && index < given_.size(); ++index) {
    for (const double number : given_for(index, frame)) {
      if (!std::isfinite(static_cast<float>(number))) {
        fail<UsageError>("${} must be a finite number that a 32-bit float can hold, but is {}",
                         signature_.numbers[index].name, number);
      }
      set(next++, number);
    }
  }
  for (std::size_t index = 0; !is_current && index < operand_places_.size(); ++index) {
    const Formula& formula = signature_.formulas[index];
    if (!has_variables_ && std::ranges::any_of(formula.operands, &Number::needs_names)) continue;
    const std::vector<int>& places = operand_places_[index];
    for (std::size_t i = 0; i < places.size(); ++i) {
      operands_[i] = places[i] < 0 ? formula.operands[i].value : values_[places[i]];
    }
    if (formula.expected) {
      if (operands_[0] != *formula.expected) return false;
      continue;
    }
    formula.compute(std::span(operands_).first(places.size()),
                    std::span(values_).subspan(formula.first_slot, formula.results));
  }
  is_complete_ = has_variables_;
  return true;
}

std::uint32_t CallNumbers::bits_of(const ir::Uniform& uniform, int place) const {
  if (place < 0) return uniform.bits;
  const double value = values_[place];
  if (uniform.type == ir::Type::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (value < -0x1p31 || value >= 0x1p32 || value != static_cast<std::int64_t>(value)) {
    fail<UsageError>("${} must be a whole number of 32 bits, but is {}", uniform.variable, value);
  }
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(value));
}

}  // namespace gaso::graph
