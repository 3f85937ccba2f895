#include "onnx/import.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/naming_file.hpp"
#include "onnx/call.hpp"

namespace gaso::onnx {
namespace {

// Before this, operators broadcast by other rules.
constexpr int oldest_opset = 7;

using Values = std::map<std::string, Value>;

const Operators& all_operators() {
  static const Operators all = [] {
    Operators operators;
    for (const auto family : {constant_operators, shape_operators, part_operators,
                              pointwise_operators, window_operators, resize_operators})
      operators.merge(family());
    return operators;
  }();
  return all;
}

// Nodes need not have names, but their results do.
std::string name_of(const Node& node) {
  return shown(node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name);
}

void check_operators(const Model& model) {
  if (model.opset < oldest_opset) {
    fail("it has opset {}; convert it to {} or later with onnx.version_converter", model.opset,
         oldest_opset);
  }
  for (const Node& node : model.nodes) {
    if (all_operators().contains(node.operation)) continue;
    fail(
        "node '{}' has the operator {}, which gaso does not run; docs/networks.md lists those "
        "that it does",
        name_of(node), shown(node.operation));
  }
}

bool is_colour_count(std::int64_t length) { return length == 1 || length == 3; }

Order order_of(const Port& input) {
  const Shape shape = with_rank(input.shape, 4);
  return !input.shape.empty() && !is_colour_count(shape[1]) && is_colour_count(shape[3])
             ? channels_last
             : channels_first;
}

// For a model that leaves even its channels open.
std::int64_t channels_that_are_convolved(const Model& model) {
  for (const Node& node : model.nodes) {
    if (node.operation != "Conv" || node.inputs.size() < 2 ||
        node.inputs[0] != model.inputs[0].name)
      continue;
    const auto weights = model.weights.find(node.inputs[1]);
    if (weights != model.weights.end()) return with_rank(weights->second.shape(), 4)[1];
  }
  return 3;
}

void run_node(const Node& node, std::int64_t opset, Steps& steps, Values& values) {
  Call call{node, opset, steps};
  for (const std::string& name : node.inputs) {
    const auto found = values.find(name);
    if (found == values.end() && !name.empty()) fail("nothing before it gives '{}'", shown(name));
    call.inputs.push_back(name.empty() ? nullptr : &found->second);
  }
  if (node.outputs.empty()) fail("it has no output");
  steps.set_name(name_of(node));
  all_operators().at(node.operation)(call);
  for (std::size_t index = 0; index < call.outputs.size(); ++index) {
    if (const auto* features = std::get_if<Features>(&call.outputs[index]))
      steps.budget().spend(features->plane_count());
    values.insert_or_assign(node.outputs[index], std::move(call.outputs[index]));
  }
}

// A model for one size runs at others, unless that size is written into its nodes.
std::string advice_on_size(const Port& input, Size size) {
  if (input.shape.empty()) return "";
  const Order order = order_of(input);
  const std::int64_t width = input.shape[order[columns]], height = input.shape[order[rows]];
  if (width == 0 || height == 0 || (width == size.width && height == size.height)) return "";
  return fmt::format("; the model was exported for {}x{}, so export it with dynamic axes", width,
                     height);
}

}  // namespace

int channels_of(const Model& model) {
  if (model.inputs.size() != 1 || model.outputs.size() != 1) {
    fail("it has {} inputs and {} outputs, and must take one picture and give one",
         model.inputs.size(), model.outputs.size());
  }
  check_operators(model);
  const Port& input = model.inputs[0];
  if (const Element element = element_of(input.data_type);
      element != Element::f32 && element != Element::f64)
    fail("its input is not of floats; export it for float32 or float16");
  if (!input.shape.empty() && input.shape.size() != 4)
    fail("its input has {} axes, and must have 4, as NCHW or NHWC", input.shape.size());
  std::int64_t count = input.shape.empty() ? 0 : input.shape[order_of(input)[channels]];
  if (count == 0) count = channels_that_are_convolved(model);
  if (!is_colour_count(count)) fail("it takes {} channels, and must take 1 or 3", count);
  return static_cast<int>(count);
}

network::Network network_of(const Model& model, Size size, bool is_fast) {
  const int count = channels_of(model);
  const Port& input = model.inputs[0];
  Steps steps(is_fast);
  Values values(model.weights.begin(), model.weights.end());
  values.emplace(input.name, Features(steps.add_source(size, count), order_of(input)));
  for (const Node& node : model.nodes) {
    rewording([&] { run_node(node, model.opset, steps, values); },
              [&](const Error& error) {
                return fmt::format("node '{}' ({}): {}{}", name_of(node), node.operation,
                                   error.what(), advice_on_size(input, size));
              });
  }
  const auto found = values.find(model.outputs[0].name);
  auto* result = found == values.end() ? nullptr : std::get_if<Features>(&found->second);
  if (result == nullptr) fail("its output does not come from its input");
  const Order order = result->order();
  const Shape& shape = result->shape();
  if (shape.size() != 4 || shape[order[batch]] != 1 || shape[order[channels]] != count)
    fail("it gives the shape {}, and must give one picture of {} channels, as it takes", shape,
         count);
  Planes planes = result->planes(steps, order);
  return std::move(steps).finish(std::move(planes));
}

}  // namespace gaso::onnx
