#include "filters/blend.hpp"

#include <algorithm>
#include <cmath>

#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

enum class Arithmetic : std::uint8_t {
  real,    // f32.
  narrow,  // i32.
  wide,    // Every sum twice, first as a wrapping i32 and then as an f32; see Whole.
};

enum class AlphaRole : std::uint8_t {
  none,    // Or a channel like any other.
  weight,  // The sums are of each colour, of alpha, and of each colour times alpha.
  // The sums are of each colour times alpha, and of alpha. An alpha of 0 counts as next to nothing,
  // so that where all are 0, the colours get their plain mean.
  faint_weight,
  kept,  // Weights that total 0 find edges and blend nothing, so alpha stays as it is.
};

Values weighted_by_opacity(Values pixel) {
  constexpr double faintest = 0x1p-40;
  pixel.back() = max(to_float(pixel.back()), faintest);
  for (Value& colour : std::span(pixel).first(pixel.size() - 1))
    colour = to_float(colour) * pixel.back();
  return pixel;
}

// Applies one blend to one picture.
class Blender {
 public:
  Blender(const Picture& input, const Blend& recipe)
      : input_(input),
        recipe_(recipe),
        type_(input.layout.format.type),
        top_(full_scale(type_)),
        channels_(input.layout.format.channel_count()),
        alpha_(alpha_role()),
        arithmetic_(arithmetic()) {
    if (alpha_ == AlphaRole::weight && arithmetic_ == Arithmetic::real && !is_float(type_) &&
        recipe.is_a_plain_mean)
      alpha_ = AlphaRole::faint_weight;
  }

  Picture apply(graph::Graph& graph) {
    if (recipe_.whole_total) {
      reciprocal_ = graph.add_formula(
          {*recipe_.whole_total}, 2, [divisor = recipe_.divisor](auto total, auto parts) {
            std::ranges::copy(ir::reciprocal_parts(divisor * total[0]), parts.begin());
          });
    }
    graph::StageId from = input_.stage();
    if (alpha_ == AlphaRole::weight || (arithmetic_ != Arithmetic::narrow && !is_float(type_))) {
      from = map_pixels(graph, recipe_.name + ".terms", from,
                        [&](const Values& pixel) { return terms_of(pixel); });
    }
    Layout layout = input_.layout;
    for (const SumPass& pass : recipe_.passes) {
      const auto results = [&](graph::StageBuilder& stage, const Values& sums) {
        return &pass == &recipe_.passes.back() ? pixel_of(stage, sums) : sums;
      };
      graph::StageBuilder stage(graph, pass.name, pass.size);
      const graph::StageId made = stage.finish(results(stage, pass.sums(stage, from)));
      if (pass.gpu_sums) {
        graph::StageBuilder other(graph, pass.name, pass.size);
        const Values sums = pass.gpu_sums(other, pass.gpu_reads_samples ? input_.stage() : from);
        other.finish_for_gpu(made, results(other, sums), pass.gpu_reads_samples);
      }
      from = made;
      layout.width = pass.size.width.whole();
      layout.height = pass.size.height.whole();
    }
    return {layout, {from}};
  }

 private:
  AlphaRole alpha_role() const {
    if (!has_straight_alpha(input_)) return AlphaRole::none;
    return recipe_.total == 0 ? AlphaRole::kept : AlphaRole::weight;
  }

  bool has_offset() const { return recipe_.offset.is_variable() || recipe_.offset.number != 0; }

  // What to add to a whole sum before dividing it and rounding down.
  double bias() const {
    const double half = recipe_.rounding == Rounding::nearest ? 0.5 : 0;
    return std::floor((recipe_.offset.number * top_ + half) * recipe_.divisor);
  }

  Arithmetic arithmetic() const {
    const bool weighted = alpha_ == AlphaRole::weight;
    if (is_float(type_) || !recipe_.whole_magnitude || recipe_.adjust ||
        recipe_.offset.is_variable() ||
        (weighted && (has_offset() || recipe_.total != recipe_.divisor))) {
      return Arithmetic::real;
    }
    const double largest = *recipe_.whole_magnitude * top_ * (weighted ? top_ : 1);
    if (largest + std::abs(bias()) + recipe_.divisor < 0x1p30) return Arithmetic::narrow;
    return has_offset() ? Arithmetic::real : Arithmetic::wide;
  }

  Values terms_of(const Values& pixel) const {
    if (alpha_ == AlphaRole::faint_weight) return weighted_by_opacity(pixel);
    Values terms;
    const auto add = [&](const auto& as_number) {
      for (const Value sample : pixel) terms.push_back(as_number(sample));
      for (int c = 0; alpha_ == AlphaRole::weight && c < channels_ - 1; ++c) {
        terms.push_back(as_number(pixel[c]) * as_number(pixel.back()));
      }
    };
    if (arithmetic_ != Arithmetic::real) add(std::identity{});
    if (arithmetic_ != Arithmetic::narrow) add(ir::to_float);
    return terms;
  }

  Values pixel_of(graph::StageBuilder& stage, const Values& sums) const {
    Values pixel;
    for (int c = 0; c < channels_; ++c) {
      if (arithmetic_ != Arithmetic::real) {
        pixel.push_back(exact_sample(sums, c));
        continue;
      }
      Value result = real_result(stage, sums, c);
      if (recipe_.adjust) result = recipe_.adjust(result, to_float(stage.pixel(input_.stage())[c]));
      pixel.push_back(rounded(result));
    }
    if (alpha_ == AlphaRole::kept) pixel.back() = stage.pixel(input_.stage()).back();
    return pixel;
  }

  Value divided(graph::StageBuilder& stage, Value sum) const {
    const graph::Number total = recipe_.whole_total.value_or(graph::Number{1});
    if (!recipe_.whole_total || (total.is_constant() && !stage.graph().is_pinned())) {
      return divide_by_constant(sum, recipe_.divisor * total.value);
    }
    const Value small = sum * stage.argument(ir::Type::f32, reciprocal_[1], {0, 1});
    return fma(sum, stage.argument(ir::Type::f32, reciprocal_[0], {0, 1}), small);
  }

  // Alpha is averaged whatever the weights total, so an opaque image stays opaque.
  Value real_result(graph::StageBuilder& stage, const Values& sums, int c) const {
    const Value alpha = sums[channels_ - 1];
    const bool weighted = alpha_ == AlphaRole::weight;
    const bool is_faint = alpha_ == AlphaRole::faint_weight;
    if ((weighted || is_faint) && c == channels_ - 1)
      return divide_by_constant(alpha, recipe_.total);
    Value result =
        is_faint ? sums[c] * (recipe_.total / recipe_.divisor / alpha) : divided(stage, sums[c]);
    if (weighted) {
      const Value mean = sums[channels_ + c] / alpha;
      result = select(equal(alpha, 0), result, mean * (recipe_.total / recipe_.divisor));
    }
    if (has_offset()) result = result + number_value(*result.builder, recipe_.offset) * top_;
    return result;
  }

  Value rounded(Value value) const {
    if (!recipe_.lifts_halves || is_float(type_)) return graph::quantize(value, type_);
    return to_int(clamp(fma(value, 1 + 0x1p-22, 0.5), 0, top_ + 0.75));
  }

  Value exact_sample(const Values& sums, int c) const {
    const auto whole = [&](int index) {
      if (arithmetic_ == Arithmetic::narrow) return Whole{sums[index], std::nullopt};
      return Whole{sums[index], sums[sums.size() / 2 + index]};
    };
    const Value plain = exact_mean(whole(c));
    if (alpha_ != AlphaRole::weight || c == channels_ - 1) return plain;
    const Whole alpha = whole(channels_ - 1);
    return select(equal(approximate(alpha), 0), plain,
                  quotient(whole(channels_ + c), alpha, recipe_.rounding, top_));
  }

  Value exact_mean(const Whole& sum) const {
    const double divisor = recipe_.divisor;
    if (!sum.estimate) {
      return graph::quantize(floor_div(sum.low_bits + bias(), static_cast<int>(divisor)), type_);
    }
    ir::Builder& builder = *sum.low_bits.builder;
    const Whole constant{builder.constant(ir::Type::i32, std::fmod(divisor, 0x1p32)),
                         builder.constant(ir::Type::f32, divisor)};
    return quotient(sum, constant, recipe_.rounding, top_);
  }

  const Picture& input_;
  const Blend& recipe_;
  SampleType type_;
  int top_;
  int channels_;
  AlphaRole alpha_;
  Arithmetic arithmetic_;
  std::vector<graph::Number> reciprocal_;  // Of the whole divisor, if that follows the size.
};

}  // namespace

SumPass window_pass(std::string name, graph::Extent size, Window window) {
  return {std::move(name), std::move(size),
          [window = std::move(window)](graph::StageBuilder& stage, graph::StageId from) {
            return weighted_sum(stage, from, window);
          }};
}

void add_byte_sums(SumPass& pass) {
  pass.gpu_reads_samples = true;
  pass.gpu_sums = [sums = pass.sums](graph::StageBuilder& stage, graph::StageId from) {
    Values whole = sums(stage, from);
    std::ranges::transform(whole, whole.begin(), ir::to_float);
    return whole;
  };
}

bool blends_bytes(const Picture& input) {
  return input.layout.format.type == SampleType::u8 && !has_straight_alpha(input);
}

Picture blend(graph::Graph& graph, const Picture& input, const Blend& recipe) {
  return recipe.passes.empty() ? input : Blender(input, recipe).apply(graph);
}

}  // namespace gaso::filters
