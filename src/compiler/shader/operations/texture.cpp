// Reading images. Each has one level, so a level of detail, a bias or a gradient changes nothing.
// A read of a picture is a `sample`, and opt::resolve_samples finds those that fall on whole
// pixels.
#include <bit>

#include "base/error.hpp"
#include "opt/passes.hpp"
#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

using ir::Value;
using ir::Values;

Value wrapped(Value index, int extent, ir::Border border) {
  if (border == ir::Border::wrap) return floor_mod(index, extent);
  if (border != ir::Border::symmetric) return clamp(index, 0, extent - 1);
  const Value phase = floor_mod(index, 2 * extent);
  return min(phase, 2 * extent - 1 - phase);
}

class Sampler {
 public:
  Sampler(const Context& context, const Instruction& instruction) : builder_(context.builder) {
    const auto index = context.operand(instruction, 0).at(0).constant();
    if (!index) context.unsupported(instruction.line, "choosing a sampler as the shader runs");
    texture_ = context.textures.at(static_cast<std::size_t>(*index));
  }

  int dimensions() const { return texture_.dimensions; }

  Values size() const {
    Values sizes;
    for (int axis = 0; axis < dimensions(); ++axis) {
      const int extent = extent_along(axis);
      sizes.push_back(is_table() ? builder_.integer(extent) : builder_.extent(axis, extent));
    }
    return sizes;
  }

  // As texelFetch reads it.
  Sampler for_fetching() const {
    Sampler copy = *this;
    copy.texture_.border = texture_.fetches_zero_outside ? ir::Border::zero : ir::Border::clamp;
    copy.texture_.nearest = is_table();
    return copy;
  }

  Value channel(int index, const Values& uv) const {
    const auto& stored = texture_.rgba.at(index);
    if (!stored) return builder_.constant(texture_.type(), texture_.fill[index]);
    if (is_table()) return look_up(*stored, uv, {});
    return builder_.sample(*stored, uv[0], texture_.upside_down ? 1 - uv[1] : uv[1],
                           texture_.border);
  }

  Values at(const Values& uv) const {
    return {channel(0, uv), channel(1, uv), channel(2, uv), channel(3, uv)};
  }

  // `offset` is in pixels, and may be empty.
  Values shifted(const Values& uv, const Values& offset) const {
    if (offset.empty()) return uv;
    const auto shift = [](Value u, Value pixels, Value extent) {
      return u + ir::to_float(pixels) / ir::to_float(extent);
    };
    return each(shift, uv, offset, size());
  }

  Values center_of(const Values& pixel) const {
    const auto center = [](Value index, Value extent) {
      return (ir::to_float(index) + 0.5) / ir::to_float(extent);
    };
    return each(center, pixel, size());
  }

  // The upper left of the four pixels that a bilinear sample would blend.
  Values corner_of(const Values& uv) const {
    const auto corner = [](Value u, Value extent) {
      const Value position = u * ir::to_float(extent) - 0.5;
      return u.builder->make({.op = ir::Op::floor,
                              .type = ir::Type::f32,
                              .immediate = opt::gather_corner,
                              .args = {position.id, ir::none, ir::none}});
    };
    return each(corner, uv, size());
  }

 private:
  // `sample` serves only for what is flat and blended.
  bool is_table() const { return texture_.nearest || dimensions() != 2; }

  int extent_along(int axis) const {
    return std::array{texture_.size.width, texture_.size.height, texture_.depth}.at(axis);
  }

  // Blends along the axes after those for which `texel` has an index.
  Value look_up(const ir::Channel& stored, const Values& uv, Values texel) const {
    const auto axis = static_cast<int>(texel.size());
    if (axis == dimensions()) {
      texel.resize(3, builder_.integer(0));
      const Value row = texel[2] * texture_.size.height + texel[1];
      return builder_.load(stored, texel[0], row, ir::Border::clamp);
    }
    const int extent = extent_along(axis);
    // The limits also turn NaN into a number.
    const Value position = clamp(uv[axis] * extent - (texture_.nearest ? 0 : 0.5), -0x1p24, 0x1p24);
    const auto read = [&](int step) {
      const Value index = wrapped(to_int(floor(position)) + step, extent, texture_.border);
      return look_up(stored, uv, concatenate(texel, {index}));
    };
    const Value first = read(0);
    if (texture_.nearest) return first;
    const Value second = read(1);
    return fma(position - floor(position), second - first, first);
  }

  ir::Builder& builder_;
  Texture texture_;
};

// The offsets among the optional operands that start at `first`; empty if there are none.
Values offsets_of(const Context& context, const Instruction& instruction, int first) {
  if (std::ssize(instruction.operands) <= first) return {};
  const std::uint32_t mask = instruction.operands[first];
  constexpr std::uint32_t offset_bits = std::uint32_t{spv::ImageOperandsConstOffsetMask} |
                                        spv::ImageOperandsOffsetMask |
                                        spv::ImageOperandsConstOffsetsMask;
  if ((mask & offset_bits) == 0) return {};
  // A bias or a level comes before it as one operand, and a gradient as two.
  const int before = std::popcount(mask & 3U) + ((mask & spv::ImageOperandsGradMask) != 0 ? 2 : 0);
  return context.operand(instruction, first + 1 + before);
}

Values sample(const Context& context, const Instruction& instruction, bool projected) {
  const Sampler sampler(context, instruction);
  const Values& given = context.operand(instruction, 1);
  Values uv(given.begin(), given.begin() + sampler.dimensions());
  if (projected) uv = each(divide, uv, Values{given[sampler.dimensions()]});
  return sampler.at(sampler.shifted(uv, offsets_of(context, instruction, 2)));
}

Values fetch(const Context& context, const Instruction& instruction) {
  const Sampler sampler = Sampler(context, instruction).for_fetching();
  const Values center = sampler.center_of(context.operand(instruction, 1));
  return sampler.at(sampler.shifted(center, offsets_of(context, instruction, 2)));
}

Values gather(const Context& context, const Instruction& instruction) {
  const Sampler sampler(context, instruction);
  const Values corner = sampler.corner_of(context.operand(instruction, 1));
  const auto channel = context.operand(instruction, 2)[0].constant();
  ensure(channel.has_value(), "a gather names its channel by a constant");
  const Values offsets = offsets_of(context, instruction, 3);

  constexpr std::array<std::array<int, 2>, 4> order{{{0, 1}, {1, 1}, {1, 0}, {0, 0}}};
  Values result;
  for (std::size_t i = 0; i < order.size(); ++i) {
    // With an offset for each of the four, each is the corner of its own footprint.
    const bool separate = offsets.size() > 2;
    const Values pixel =
        separate ? corner : Values{corner[0] + order[i][0], corner[1] + order[i][1]};
    const Values offset = separate ? Values{offsets[2 * i], offsets[2 * i + 1]} : offsets;
    const Values uv = sampler.shifted(sampler.center_of(pixel), offset);
    result.push_back(sampler.channel(static_cast<int>(*channel), uv));
  }
  return result;
}

}  // namespace

Result translate_texture(Context& context, const Instruction& instruction) {
  switch (instruction.op) {
    case spv::OpImage:
    case spv::OpSampledImage:
      return context.operand(instruction, 0);
    case spv::OpImageSampleImplicitLod:
    case spv::OpImageSampleExplicitLod:
      return sample(context, instruction, false);
    case spv::OpImageSampleProjImplicitLod:
    case spv::OpImageSampleProjExplicitLod:
      return sample(context, instruction, true);
    case spv::OpImageFetch:
      return fetch(context, instruction);
    case spv::OpImageGather:
      return gather(context, instruction);
    case spv::OpImageQuerySizeLod:
      return Sampler(context, instruction).size();
    case spv::OpImageQueryLevels:
      return Values{context.builder.integer(1)};
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader
