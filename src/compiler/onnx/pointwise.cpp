// Operators that compute each element by itself.
#include "onnx/pointwise.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "ir/math.hpp"
#include "onnx/activations.hpp"

namespace gaso::onnx {
namespace {

// What the formula of an operator is made from. Truth is 1 and falsehood 0.
struct Terms {
  ir::Value operator[](std::size_t index) const { return values[index]; }
  double number(std::string_view attribute, double otherwise) const {
    return call.number(attribute, otherwise);
  }
  ir::Value truth(ir::Value holds) const {
    const ir::Value one = holds.builder->real(1);
    return select(holds, one, 0);
  }

  const Call& call;
  const ir::Values& values;
  ir::Value x;  // The first of them.
  Curves curves;
};

// The same for constants, which need more digits than an f32 has if they are sizes.
struct Numbers {
  const Call& call;
  double a = 0, b = 0, c = 0;
};

constexpr int any_number = 0;

struct Rule {
  std::string_view name;
  int inputs = 1;  // With `any_number`, it is applied to two at a time.
  ir::Value (*formula)(const Terms& terms) = nullptr;
  double (*fold)(const Numbers& numbers) = nullptr;
  bool gives_truth = false;
};

ir::Value leaky(const Terms& t, ir::Value slope) {
  const ir::Value x = t.x;
  if (t.curves.is_fast) return fma(max(-x, 0), 1 - slope, x);  // Two instructions, and not three.
  const ir::Value scaled = x * slope;
  return select(x < 0, scaled, x);
}

ir::Value exponential_unit(const Terms& t, double alpha, double factor = 1) {
  const ir::Value below = fma(t.curves.exp(t.x, factor), alpha, -alpha);
  return select(t.x < 0, below, t.x);
}

ir::Value gelu(const Terms& t) {
  const std::string_view way = t.call.text("approximate", "none");
  if (way == "none") return t.x * fma(t.curves.erf(t.x * (1 / std::numbers::sqrt2)), 0.5, 0.5);
  if (way != "tanh") reject_attribute("approximate", way);
  const double gain = std::sqrt(8 / std::numbers::pi);  // Half of 1 + tanh(y) is sigmoid(2 y).
  return t.x * t.curves.sigmoid(t.x * fma(t.x * t.x, 0.044715 * gain, gain));
}

// Halves go to the even neighbour, as they do in a sum that has no bits left for a fraction.
ir::Value round_to_even(const Terms& t) {
  const ir::Value size = abs(t.x), rounded = size + 0x1p23 - 0x1p23;
  return ir::copysign(select(size < 0x1p23, rounded, size), t.x);
}

double remainder_of(const Numbers& n) {
  const double rest = std::fmod(n.a, n.b);
  return n.call.whole("fmod", 0) == 0 && rest * n.b < 0 ? rest + n.b : rest;
}

std::vector<Rule> arithmetic_rules() {
  using T = const Terms&;
  using N = const Numbers&;
  return {
      {"Abs", 1, [](T t) { return abs(t.x); }, [](N n) { return std::abs(n.a); }},
      {"Add", 2, [](T t) { return t[0] + t[1]; }, [](N n) { return n.a + n.b; }},
      {"Ceil", 1, [](T t) { return ir::ceil(t.x); }, [](N n) { return std::ceil(n.a); }},
      {"Cos", 1, [](T t) { return ir::cos(t.x); }},
      {"Div", 2, [](T t) { return t[0] / t[1]; }, [](N n) { return n.a / n.b; }},
      {"Exp", 1, [](T t) { return t.curves.exp(t.x); }},
      {"Floor", 1, [](T t) { return floor(t.x); }, [](N n) { return std::floor(n.a); }},
      {"Log", 1, [](T t) { return t.curves.log(t.x); }},
      {"Max", any_number, [](T t) { return max(t[0], t[1]); },
       [](N n) { return std::max(n.a, n.b); }},
      {"Min", any_number, [](T t) { return min(t[0], t[1]); },
       [](N n) { return std::min(n.a, n.b); }},
      {"Mod", 2, nullptr, remainder_of},
      {"Mul", 2, [](T t) { return t[0] * t[1]; }, [](N n) { return n.a * n.b; }},
      {"Neg", 1, [](T t) { return -t.x; }, [](N n) { return -n.a; }},
      {"Pow", 2, [](T t) { return ir::pow(t[0], t[1]); }},
      {"Reciprocal", 1, [](T t) { return t.curves.reciprocal(t.x); }},
      {"Round", 1, round_to_even},
      {"Sin", 1, [](T t) { return ir::sin(t.x); }},
      {"Sqrt", 1, [](T t) { return sqrt(t.x); }, [](N n) { return std::sqrt(n.a); }},
      {"Sub", 2, [](T t) { return t[0] - t[1]; }, [](N n) { return n.a - n.b; }},
      {"Sum", any_number, [](T t) { return t[0] + t[1]; }, [](N n) { return n.a + n.b; }},
      {"Where", 3, [](T t) { return select(t.x > 0, t[1], t[2]); },
       [](N n) { return n.a != 0 ? n.b : n.c; }},
  };
}

std::vector<Rule> truth_rules() {
  using T = const Terms&;
  using N = const Numbers&;
  std::vector<Rule> rules{
      {"And", 2, [](T t) { return t[0] * t[1]; }, [](N n) { return n.a * n.b; }},
      {"Equal", 2, [](T t) { return t.truth(equal(t[0], t[1])); },
       [](N n) { return n.a == n.b ? 1.0 : 0.0; }},
      {"Greater", 2, [](T t) { return t.truth(t[0] > t[1]); },
       [](N n) { return n.a > n.b ? 1.0 : 0.0; }},
      {"GreaterOrEqual", 2, [](T t) { return t.truth(t[0] >= t[1]); },
       [](N n) { return n.a >= n.b ? 1.0 : 0.0; }},
      {"Less", 2, [](T t) { return t.truth(t[0] < t[1]); },
       [](N n) { return n.a < n.b ? 1.0 : 0.0; }},
      {"LessOrEqual", 2, [](T t) { return t.truth(t[0] <= t[1]); },
       [](N n) { return n.a <= n.b ? 1.0 : 0.0; }},
      {"Not", 1, [](T t) { return 1 - t.x; }, [](N n) { return 1 - n.a; }},
      {"Or", 2, [](T t) { return max(t[0], t[1]); }, [](N n) { return n.a + n.b; }},
  };
  for (Rule& rule : rules) rule.gives_truth = true;
  return rules;
}

std::vector<Rule> activation_rules() {
  using T = const Terms&;
  return {
      {"Celu", 1,
       [](T t) { return exponential_unit(t, t.number("alpha", 1), 1 / t.number("alpha", 1)); }},
      {"Elu", 1, [](T t) { return exponential_unit(t, t.number("alpha", 1)); }},
      {"Erf", 1, [](T t) { return t.curves.erf(t.x); }},
      {"Gelu", 1, gelu},
      {"HardSigmoid", 1,
       [](T t) { return clamp(fma(t.x, t.number("alpha", 0.2), t.number("beta", 0.5)), 0, 1); }},
      {"HardSwish", 1, [](T t) { return t.x * clamp(fma(t.x, 1.0 / 6, 0.5), 0, 1); }},
      {"LeakyRelu", 1,
       [](T t) { return leaky(t, t.x.builder->constant(ir::Type::f32, t.number("alpha", 0.01))); }},
      {"Mish", 1, [](T t) { return t.curves.mish(t.x); }},
      {"PRelu", 2, [](T t) { return leaky(t, t[1]); }},
      {"Relu", 1, [](T t) { return max(t.x, 0); }},
      {"Selu", 1,
       [](T t) {
         return exponential_unit(t, t.number("alpha", 1.67326319)) * t.number("gamma", 1.05070102);
       }},
      {"Sigmoid", 1, [](T t) { return t.curves.sigmoid(t.x); }},
      {"Softplus", 1, [](T t) { return t.curves.softplus(t.x); }},
      {"Softsign", 1, [](T t) { return t.x * t.curves.reciprocal(abs(t.x) + 1); }},
      {"Swish", 1, [](T t) { return t.x * t.curves.sigmoid(t.x * t.number("alpha", 1)); }},
      {"Tanh", 1, [](T t) { return t.curves.tanh(t.x); }},
      {"ThresholdedRelu", 1, [](T t) { return select(t.x > t.number("alpha", 1), t.x, 0); }},
  };
}

const Shape& shape_of(const Value* value) {
  return std::visit([](const auto& held) -> const Shape& { return held.shape(); }, *value);
}

Shape common_shape(std::span<Value* const> operands) {
  Shape shape;
  for (const Value* operand : operands) shape = broadcast(shape, shape_of(operand));
  count_of(shape);
  return shape;
}

// The builder works out a formula of constants, which is slow beside a rule's own arithmetic.
double fold_by_formula(const Call& call, const Rule& rule, const Numbers& numbers) {
  ir::Builder builder;
  ir::Values values;
  for (const double number : {numbers.a, numbers.b, numbers.c})
    values.push_back(builder.real(static_cast<float>(number)));
  return rule.formula({call, values, values[0], {}}).constant().value_or(NAN);
}

Array fold(const Call& call, const Rule& rule, std::span<Value* const> operands) {
  constexpr std::int64_t cost_of_formula = 1000;
  const Shape shape = common_shape(operands);
  if (rule.fold == nullptr) call.budget().spend(count_of(shape) * cost_of_formula);
  std::vector<Array> arrays;
  for (const Value* operand : operands)
    arrays.push_back(std::get<Array>(*operand).expanded(call.budget(), shape));
  const Element element =
      rule.gives_truth ? Element::boolean : arrays[rule.inputs == 3 ? 1 : 0].element();
  arrays.resize(3, arrays[0]);
  return {call.budget(), element, shape, [&](std::int64_t index) {
            const Numbers numbers{call, arrays[0][index], arrays[1][index], arrays[2][index]};
            return rule.fold != nullptr ? rule.fold(numbers) : fold_by_formula(call, rule, numbers);
          }};
}

bool holds_features(const Value* value) { return std::holds_alternative<Features>(*value); }

Value apply_to(const Call& call, const Rule& rule, const std::vector<Value*>& operands) {
  if (std::ranges::none_of(operands, holds_features)) return fold(call, rule, operands);
  if (rule.formula == nullptr) fail("gaso computes this only for constants");
  return pointwise(call.steps, operands, [&](const ir::Values& values) {
    return rule.formula({call, values, values[0], {call.steps.is_fast()}});
  });
}

void apply_rule(const Rule& rule, Call& call) {
  if (rule.inputs == any_number) {
    Value result = call.value(0);
    for (int input = 1; input < call.input_count(); ++input)
      result = apply_to(call, rule, {&result, &call.value(input)});
    return call.give(std::move(result));
  }
  std::vector<Value*> operands(rule.inputs);
  for (int input = 0; input < rule.inputs; ++input) operands[input] = &call.value(input);
  call.give(apply_to(call, rule, operands));
}

void clip(Call& call) {
  static constexpr Rule rule{
      "Clip", 3,
      [](const Terms& t) {
        const auto is_open = [&](int index, double end) { return t[index].constant() == end; };
        const ir::Value raised = is_open(1, -INFINITY) ? t.x : max(t.x, t[1]);
        return is_open(2, INFINITY) ? raised : min(raised, t[2]);
      },
      [](const Numbers& n) { return std::min(std::max(n.a, n.b), n.c); }};
  const Element element = call.is_constant(0) ? call.constant(0).element() : Element::f32;
  const auto bound = [&](std::string_view name, int input, double otherwise) -> Value {
    const Array* given = call.find(name, input);
    if (given != nullptr && given->size() != 1) fail("its {} is not one number", name);
    return Array(call.budget(), element, {},
                 [&](std::int64_t) { return given != nullptr ? (*given)[0] : otherwise; });
  };
  Value low = bound("min", 1, -INFINITY), high = bound("max", 2, INFINITY);
  call.give(apply_to(call, rule, {&call.value(0), &low, &high}));
}

// Features are f32 whatever the model says.
void cast_to(Call& call, Element element) {
  if (!call.is_constant(0)) {
    if (element == Element::whole || element == Element::boolean)
      fail("gaso keeps the picture's features as floats; export the model without this cast");
    return call.give(call.value(0));
  }
  const Array& from = call.constant(0);
  if (from.element() == element) return call.give(from);
  call.give(
      Array(call.budget(), element, from.shape(), [&](std::int64_t index) { return from[index]; }));
}

void normalise_batch(Call& call) {
  if (call.whole("training_mode", 0) != 0) fail("it is set for training; export it for inference");
  const std::int64_t count = call.planes(0, channels_first).channels();
  for (int input = 1; input <= 4; ++input) {
    if (call.constant(input).size() != count)
      fail("its input {} does not have a number for each channel", input + 1);
  }
  const Array &scale = call.constant(1), &bias = call.constant(2);
  const Array &mean = call.constant(3), &variance = call.constant(4);
  const auto gain_of = [&, epsilon = call.number("epsilon", 1e-5)](std::int64_t channel) {
    return scale[channel] / std::sqrt(variance[channel] + epsilon);
  };
  Value gain = Array(call.budget(), Element::f32, {count, 1, 1}, gain_of);
  Value offset = Array(call.budget(), Element::f32, {count, 1, 1}, [&](std::int64_t channel) {
    return bias[channel] - mean[channel] * gain_of(channel);
  });
  call.give(pointwise(call.steps, std::array{&call.value(0), &gain, &offset},
                      [](const ir::Values& v) { return fma(v[0], v[1], v[2]); }));
}

}  // namespace

Features pointwise(Steps& steps, std::span<Value* const> operands, const Compute& compute) {
  Features& first = std::get<Features>(**std::ranges::find_if(operands, holds_features));
  const Order order = first.order();
  const Size size = first.planes(steps, order).size;
  const Shape shape = common_shape(operands);
  if (shape.size() != 4 || shape[order[batch]] != 1) fail("{} is not one picture", shape);
  const int count =
      within(shape[order[channels]], 1, network::most_channels, "a number of channels");

  ir::Builder builder;
  network::Formula formula;
  ir::Values values;
  for (Value* operand : operands) {
    if (auto* features = std::get_if<Features>(operand)) {
      Planes& planes = features->planes(steps, order);
      if (planes.size != size) fail("gaso broadcasts the picture's features only over channels");
      Planes repeated{size, std::vector(count, planes.list[0])};
      const network::TensorId id = steps.tensor_of(planes.channels() == count ? planes : repeated);
      values.push_back(leaf(builder, network::Leaf::operand, find_or_add(formula.operands, id)));
      continue;
    }
    const Array& array = std::get<Array>(*operand);
    if (array.size() != with_rank(array.shape(), 4)[order[channels]])
      fail("its constant of shape {} varies by place, and may vary only by channel", array.shape());
    if (array.size() == 1) {
      values.push_back(builder.real(static_cast<float>(array[0])));
      continue;
    }
    values.push_back(leaf(builder, network::Leaf::constant, std::ssize(formula.constants)));
    std::vector<float>& constant = formula.constants.emplace_back(count);
    for (int channel = 0; channel < count; ++channel)
      constant[channel] = static_cast<float>(array[channel]);
  }
  formula.code = builder.finish(std::array{compute(values)});
  return {steps.compute(std::move(formula), size, count), order};
}

Planes pointwise(Steps& steps, const std::vector<Planes>& operands, const Compute& compute) {
  std::vector<Value> values;
  values.reserve(operands.size());
  std::vector<Value*> pointers(operands.size());
  for (std::size_t index = 0; index < operands.size(); ++index)
    pointers[index] = &values.emplace_back(Features(operands[index], channels_first));
  return pointwise(steps, pointers, compute).planes(steps, channels_first);
}

Operators pointwise_operators() {
  Operators operators{{"BatchNormalization", normalise_batch},
                      {"Cast", [](Call& call) { cast_to(call, element_of(call.whole("to", 0))); }},
                      {"CastLike",
                       [](Call& call) {
                         cast_to(call,
                                 call.is_constant(1) ? call.constant(1).element() : Element::f32);
                       }},
                      {"Clip", clip}};
  for (const auto family : {arithmetic_rules, truth_rules, activation_rules}) {
    for (const Rule& rule : family()) operators[rule.name] = std::bind_front(apply_rule, rule);
  }
  return operators;
}

}  // namespace gaso::onnx
