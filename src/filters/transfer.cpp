#include "filters/transfer.hpp"

#include <array>
#include <numbers>

#include <algorithm>
#include "filters/lookup.hpp"
#include "graph/levels.hpp"
#include "ir/math.hpp"

namespace gaso::filters {
namespace {

using ir::Value;

// BT.2100's constants. Its c1 is 1 - pq_gap, and its c2 is pq_c3 + pq_gap.
constexpr double pq_m1 = 2610.0 / 16384;
constexpr double pq_m2 = 2523.0 / 32;
constexpr double pq_c3 = 2392.0 / 128;
constexpr double pq_gap = 672.0 / 4096;
constexpr double hlg_a = 0.17883277;
constexpr double hlg_b = 1 - 4 * hlg_a;
constexpr double hlg_c = 0.559910729529562;

// PQ raises a number just under 1 to the power 79, which a float cannot do well. So both ways work
// with that number's distance from 1, by series.
Value pq_to_light(Value level) {
  const Value x = log2(clamp(level, 1e-7, 1)) * (std::numbers::ln2 / pq_m2);
  Value series = level.builder->real(1.0 / 120);
  for (const double term : {1.0 / 24, 1.0 / 6, 0.5, 1.0}) series = fma(series, x, term);
  const Value distance = series * -x;
  return pow(clamp((pq_gap - distance) / fma(distance, pq_c3, pq_gap), 0, 1),
             level.builder->real(1 / pq_m1));
}

Value light_to_pq(Value light) {
  const Value y = pow(clamp(light, 0, 1), light.builder->real(pq_m1));
  // log(1 - d) is -2 atanh(d / (2 - d)).
  const Value z = fma(y, -pq_gap, pq_gap) / fma(y, 2 * pq_c3 + pq_gap, 2 - pq_gap);
  const Value square = z * z;
  const Value series = fma(fma(fma(square, 1.0 / 7, 0.2), square, 1.0 / 3), square, 1);
  return exp2(z * series * (-2 * pq_m2 * std::numbers::log2e));
}

Value decoded(Value level, Transfer transfer) {
  const Value power = level.builder->real(2.4);
  if (transfer == Transfer::bt1886) return pow(level, power);
  if (transfer == Transfer::srgb) {
    return select(level <= 0.04045, level * (1 / 12.92), pow((level + 0.055) / 1.055, power));
  }
  return select(level <= 0.5, level * level * (1.0 / 3),
                (exp((level - hlg_c) * (1 / hlg_a)) + hlg_b) * (1.0 / 12));
}

Value encoded(Value light, Transfer transfer) {
  if (transfer == Transfer::hlg) {
    return select(light <= 1.0 / 12, sqrt(light * 3),
                  fma(log(fma(light, 12, -hlg_b)), hlg_a, hlg_c));
  }
  const Value root = pow(light, light.builder->real(1 / 2.4));
  if (transfer == Transfer::bt1886) return root;
  // In this form, white is 1 exactly.
  return select(light <= 0.0031308, light * 12.92, fma(root - 1, 1.055, 1));
}

Value mirrored(Value x, Transfer transfer, Value (*curve)(Value, Transfer)) {
  return x.bounds().low >= 0 ? curve(x, transfer) : copysign(curve(abs(x), transfer), x);
}

// The builder folds constants, so the table holds just what the kernel would compute.
std::shared_ptr<const ir::Table> lights_of_bytes(Transfer transfer) {
  std::vector<float> lights(256);
  for (int sample = 0; sample < 256; ++sample) {
    ir::Builder builder;
    const Value level = graph::to_level(builder.integer(sample), SampleType::u8);
    lights[sample] = static_cast<float>(to_light(level, transfer).constant().value());
  }
  return ir::Table::of(lights);
}

}  // namespace

Parameter transfer_parameter(Transfer first, std::string_view otherwise) {
  constexpr std::array<std::string_view, 6> names{"", "linear", "srgb", "bt1886", "pq", "hlg"};
  return {.name = "transfer",
          .kind = Kind::choice,
          .help = "The curve between samples and light.",
          .otherwise = otherwise,
          .choices = {names.begin() + static_cast<int>(first), names.end()}};
}

Value to_light(Value level, Transfer transfer) {
  if (transfer == Transfer::linear) return level;
  return transfer == Transfer::pq ? pq_to_light(level) : mirrored(level, transfer, decoded);
}

Value from_light(Value light, Transfer transfer) {
  if (transfer == Transfer::linear) return light;
  return transfer == Transfer::pq ? light_to_pq(light) : mirrored(light, transfer, encoded);
}

ir::Values hlg_displayed(ir::Values scene, double gamma) {
  const Value luminance =
      max(fma(scene[0], 0.2627, fma(scene[1], 0.678, scene[2] * 0.0593)), 1e-12);
  const Value gain = pow(luminance, luminance.builder->real(gamma - 1));
  for (int c = 0; c < 3; ++c) scene[c] = scene[c] * gain;
  return scene;
}

Value sample_to_light(Value sample, SampleType type, Transfer transfer) {
  if (type != SampleType::u8 || transfer == Transfer::linear) {
    return to_light(graph::to_level(sample, type), transfer);
  }
  static const std::array tables{lights_of_bytes(Transfer::srgb), lights_of_bytes(Transfer::bt1886),
                                 lights_of_bytes(Transfer::pq), lights_of_bytes(Transfer::hlg)};
  const auto index = static_cast<std::size_t>(transfer) - static_cast<std::size_t>(Transfer::srgb);
  return sample.builder->table(tables.at(index), sample);
}

Value sample_to_light(Value sample, SampleType type, const colour::Curve& curve) {
  if (curve.lights.empty()) return sample_to_light(sample, type, curve.named);
  if (type != SampleType::u8) return along_curve(graph::to_level(sample, type), curve.lights);
  std::vector<float> lights(256);
  for (std::size_t i = 0; i < 256; ++i) lights[i] = curve.lights[i * (curve.lights.size() / 255)];
  return sample.builder->table(ir::Table::of(lights), sample);
}

Value from_light(Value light, const colour::Curve& curve) {
  const std::vector<float>& lights = curve.lights;
  if (lights.empty()) return from_light(light, curve.named);
  // Over the fourth root of light, the inverse is gentle even near black.
  const double last = lights.size() - 1;
  std::vector<float> levels(lights.size());
  for (std::size_t i = 1; i < levels.size(); ++i) {
    const double wanted = std::pow(i / last, 4);
    const auto above = std::lower_bound(lights.begin() + 1, lights.end() - 1, wanted);
    const double rise = std::max<double>(above[0] - above[-1], 1e-30);
    levels[i] = (above - lights.begin() - std::clamp((*above - wanted) / rise, 0.0, 1.0)) / last;
  }
  return along_curve(sqrt(sqrt(clamp(light, 0, 1))), levels);
}

}  // namespace gaso::filters
