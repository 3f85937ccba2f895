#include "filters/yuv.hpp"

#include <cmath>

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using ir::Value;
using ir::Values;

// In stored numbers.
struct Coding {
  double black = 0;
  double luma_span = 0;
  double neutral = 0;
  double chroma_span = 0;
};

Coding coding_of(const Layout& layout) {
  const Format& format = layout.format;
  // Floats hold 8-bit codes over 255, and semiplanar formats keep their bits at the top.
  const int depth = format.type != SampleType::u16 ? 8 : format.depth == 0 ? 16 : format.depth;
  double step = is_float(format.type) ? 1.0 / 255 : 1;
  if (format.type == SampleType::u16 && format.packing == Packing::semiplanar) {
    step = std::ldexp(1, 16 - depth);
  }
  const double code = std::ldexp(step, depth - 8);
  if (layout.tags.range == Range::limited) return {16 * code, 219 * code, 128 * code, 224 * code};
  const double span = 256 * code - step;
  return {0, span, 128 * code, span};
}

struct LumaWeights {
  double red = 0;
  double blue = 0;
};

LumaWeights weights_of(Matrix matrix) {
  if (matrix == Matrix::bt709) return {0.2126, 0.0722};
  if (matrix == Matrix::bt2020) return {0.2627, 0.0593};
  return {0.299, 0.114};
}

// How chroma is brought to the luma's resolution along one axis.
enum class Upsampling : std::uint8_t { none, nearest, cosited, centred };

Upsampling upsampling_of(bool subsampled, bool cosited, Chroma chroma) {
  if (!subsampled) return Upsampling::none;
  if (chroma == Chroma::nearest) return Upsampling::nearest;
  return cosited ? Upsampling::cosited : Upsampling::centred;
}

// What `upsample` multiplies samples by.
int gain_of(Upsampling upsampling) {
  if (upsampling == Upsampling::centred) return 4;
  return upsampling == Upsampling::cosited ? 2 : 1;
}

// Linear interpolation is a blur of the doubled samples, so its weights do not alternate.
Values upsample(Upsampling upsampling, Value position,
                const std::function<Values(Value, ir::Border)>& read) {
  if (upsampling == Upsampling::none) return read(position, ir::Border::inside);
  Values sums = read(floor_div(position, 2), ir::Border::inside);
  if (upsampling == Upsampling::nearest) return sums;
  const Values after = read(floor_div(position + 1, 2), ir::Border::clamp);
  if (upsampling == Upsampling::cosited) return {sums[0] + after[0], sums[1] + after[1]};
  const Values before = read(floor_div(position - 1, 2), ir::Border::clamp);
  for (int c = 0; c < 2; ++c) sums[c] = (before[c] + after[c]) + sums[c] * 2;
  return sums;
}

struct ChromaSums {
  Value u;
  Value v;
  int gain = 1;
};

ChromaSums chroma_at(graph::Graph& graph, StageBuilder& stage, const Picture& yuv, Chroma chroma) {
  const Channels channels = yuv.layout.format.channels;
  const Siting siting = yuv.layout.tags.siting;
  const Upsampling across =
      upsampling_of(channels != Channels::yuv444, siting != Siting::center, chroma);
  const Upsampling down =
      upsampling_of(channels == Channels::yuv420, siting == Siting::top_left, chroma);

  graph::StageId from = yuv.stages[1];
  if (gain_of(down) > 1) {
    StageBuilder rows(graph, "convert.chroma", {graph[from].size.width, yuv.layout.height});
    from = rows.finish(upsample(down, rows.y(), [&](Value y, ir::Border border) {
      return rows.pixel(from, rows.x(), y, border);
    }));
  }
  const Value y = down == Upsampling::nearest ? floor_div(stage.y(), 2) : stage.y();
  const Values sums = upsample(across, stage.x(), [&](Value x, ir::Border border) {
    return stage.pixel(from, x, y, border);
  });
  return {sums[0], sums[1], gain_of(across) * gain_of(down)};
}

// The level of luma is `sample * scale + offset`.
struct Luma {
  Value sample;
  double scale = 0;
  double offset = 0;
};

Luma luma_at(StageBuilder& stage, const Picture& yuv) {
  const Coding coding = coding_of(yuv.layout);
  const Value sample = to_float(stage.pixel(yuv.stages[0])[0]);
  // Rounded up, so that white reaches 1. Black is 0 exactly, since it is a power of two or is
  // subtracted first.
  auto scale = static_cast<float>(1 / coding.luma_span);
  if (scale * coding.luma_span < 1) scale = std::nextafter(scale, 2.0F);
  if (is_float(yuv.layout.format.type)) return {sample - coding.black, scale, 0};
  return {sample, scale, -coding.black * scale};
}

}  // namespace

Value luma_level(StageBuilder& stage, const Picture& yuv) {
  const Luma luma = luma_at(stage, yuv);
  return fma(luma.sample, luma.scale, luma.offset);
}

Values rgb_levels(graph::Graph& graph, StageBuilder& stage, const Picture& yuv, Chroma chroma) {
  const Coding coding = coding_of(yuv.layout);
  const ChromaSums sums = chroma_at(graph, stage, yuv, chroma);
  const Value u = to_float(sums.u) - coding.neutral * sums.gain;
  const Value v = to_float(sums.v) - coding.neutral * sums.gain;

  const LumaWeights weights = weights_of(yuv.layout.tags.matrix);
  const double green_weight = 1 - weights.red - weights.blue;
  const double red_from_v = 2 * (1 - weights.red) / (coding.chroma_span * sums.gain);
  const double blue_from_u = 2 * (1 - weights.blue) / (coding.chroma_span * sums.gain);

  // Luma comes last, so that pixels which share their chroma share the rest of the work.
  const Luma luma = luma_at(stage, yuv);
  Values levels{fma(v, red_from_v, luma.offset),
                fma(u, -blue_from_u * weights.blue / green_weight,
                    fma(v, -red_from_v * weights.red / green_weight, luma.offset)),
                fma(u, blue_from_u, luma.offset)};
  for (Value& level : levels) level = fma(luma.sample, luma.scale, level);
  return levels;
}

}  // namespace gaso::filters
