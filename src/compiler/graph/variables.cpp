#include "graph/variables.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.hpp"
#include "graph/frame_variables.hpp"
#include "graph/history.hpp"

namespace gaso::graph {
namespace {

template <class Item>
bool has(const std::vector<Item>& items, std::string_view name) {
  return std::ranges::find(items, name, &Item::name) != items.end();
}

void declare(Signature& signature, const std::string& name, int count) {
  if (name.empty() || (name.starts_with('#') && !is_frame_variable(name))) return;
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
  const std::span<const double> numbers =
      given->list.empty() ? std::span(&given->number, 1) : given->list;
  const std::int64_t for_each = std::int64_t{count} * frames;
  if (std::ssize(numbers) == count || std::ssize(numbers) == for_each) return numbers;
  fail<UsageError>(
      "${} needs {} number{}, but has {}{}", name, count, count == 1 ? "" : "s", numbers.size(),
      frames == 1 ? "" : fmt::format("; a value for each of {} images takes {}", frames, for_each));
}

}  // namespace

Signature signature_of(const Graph& graph) {
  Signature signature{.formulas = {graph.formulas().begin(), graph.formulas().end()}};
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

CallNumbers::CallNumbers(const Signature& signature, int most_frames)
    : signature_(signature), given_(signature.numbers.size()) {
  const auto reserve = [&](std::string_view name, int count) {
    first_slots_.emplace(name, slot_count_);
    slot_count_ += count;
  };
  reserve(size_variable, 2);
  for (const auto& [name, count] : signature.numbers) reserve(name, count);
  for (const Formula& formula : signature.formulas) {
    std::vector<int>& slots = operand_slots_.emplace_back();
    for (const Number& operand : formula.operands) {
      slots.push_back(slot_of(operand.variable, operand.component));
    }
    operands_.resize(std::max(operands_.size(), slots.size()));
    reserve(formula.name, formula.results);
  }
  reserve(time_variable, 1);
  values_.resize(slot_count_ * most_frames);
}

void CallNumbers::set_time(int frame, double time) {
  values_[(frames_differ_ ? frame + 1 : 1) * slot_count_ - 1] = time;
}

int CallNumbers::slot_of(const std::string& variable, int component) const {
  return variable.empty() ? -1 : first_slots_.at(variable) + component;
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
        if (!is_history(item.name)) used += (used.empty() ? "$" : ", $") + item.name;
      }
    };
    list(signature_.numbers);
    list(signature_.inputs);
    list(signature_.outputs);
    fail<UsageError>("the chain does not use ${}; it uses {}", name,
                     used.empty() ? "no variables" : used);
  }
}

void CallNumbers::set(Variables variables, int frames, std::span<const ConstView> list) {
  check_names(variables);
  frames_differ_ = list.size() > 1;
  for (std::size_t index = 0; index < given_.size(); ++index) {
    given_[index] = numbers_for(signature_.numbers[index], variables, frames);
    frames_differ_ = frames_differ_ || std::ssize(given_[index]) > signature_.numbers[index].count;
  }
  if (!frames_differ_) return compute_frame(0, list);
  for (int frame = 0; frame < frames; ++frame) {
    try {
      compute_frame(frame, list);
    } catch (const UsageError& error) {
      fail<UsageError>("image {}: {}", frame, error.what());
    }
  }
}

void CallNumbers::compute_frame(int frame, std::span<const ConstView> list) {
  const std::span values = std::span(values_).subspan(frame * slot_count_, slot_count_);
  if (!list.empty()) {
    values[0] = list[frame].layout.width;
    values[1] = list[frame].layout.height;
  }
  std::size_t next = 2;
  for (std::size_t index = 0; index < given_.size(); ++index) {
    const std::size_t count = signature_.numbers[index].count;
    const std::size_t first = given_[index].size() > count ? frame * count : 0;
    for (const double number : given_[index].subspan(first, count)) {
      if (!std::isfinite(static_cast<float>(number))) {
        fail<UsageError>("${} must be a finite number that a 32-bit float can hold, but is {}",
                         signature_.numbers[index].name, number);
      }
      values[next++] = number;
    }
  }
  for (std::size_t index = 0; index < operand_slots_.size(); ++index) {
    const Formula& formula = signature_.formulas[index];
    const std::vector<int>& slots = operand_slots_[index];
    for (std::size_t i = 0; i < slots.size(); ++i) {
      operands_[i] = slots[i] < 0 ? formula.operands[i].constant : values[slots[i]];
    }
    formula.compute(std::span(operands_).first(slots.size()),
                    values.subspan(next, formula.results));
    next += formula.results;
  }
}

std::uint32_t CallNumbers::bits_of(const ir::Uniform& uniform, int slot, int frame) const {
  if (uniform.variable.empty()) return uniform.bits;
  const double value = number(slot, frame);
  if (uniform.type == ir::Type::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (value < -0x1p31 || value >= 0x1p32 || value != static_cast<std::int64_t>(value)) {
    fail<UsageError>("${} must be a whole number of 32 bits, but is {}", uniform.variable, value);
  }
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(value));
}

}  // namespace gaso::graph
