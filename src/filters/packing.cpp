// Numbers as 24-bit fixed point in the colours of 8-bit pixels.
#include <cmath>

#include "base/error.hpp"
#include "filters/pictures.hpp"
#include "filters/precise.hpp"
#include "filters/registry.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

constexpr int last_code = (1 << 24) - 1;

Precise precise_constant(ir::Builder& builder, double number) {
  const auto head = static_cast<float>(number);
  return {builder.real(head), builder.real(static_cast<float>(number - head))};
}

// A code has as many bits as a float, so one float's rounding would reach the next code.
Precise scaled(const Precise& a, double factor) {
  const Precise by = precise_constant(*a.head.builder, factor);
  const Precise part = product(a, by.head);
  return normalised({part.head, part.tail + a.head * by.tail});
}

Value code_of(Value number, double low, double high) {
  // A little wider than the range, which a float may not hold exactly.
  const Value kept = clamp(number, std::nextafter(static_cast<float>(low), -INFINITY),
                           std::nextafter(static_cast<float>(high), INFINITY));
  const Precise above = normalised(sum(exactly(kept), precise_constant(*number.builder, -low)));
  const Precise steps = scaled(above, last_code / (high - low));
  const Value whole = floor(clamp(steps.head, -1, last_code + 1));
  const Value rounds_up = steps.tail >= 0.5 - (steps.head - whole);
  return clamp(to_int(whole) + to_int(rounds_up), 0, last_code);
}

Value number_of(Value code, double low, double high) {
  const Precise above = scaled(exactly(to_float(code)), (high - low) / last_code);
  const Value number = normalised(sum(above, precise_constant(*code.builder, low))).head;
  return select(equal(code, last_code), code.builder->real(static_cast<float>(high)), number);
}

// The samples are no longer a picture's, so its tags are dropped.
Picture holding(const Picture& input, const Format& format, graph::StageId stage) {
  return {{input.layout.width, input.layout.height, format, input.layout.frames}, {stage}};
}

Picture pack24(const Context& context, const Picture& input, const Arguments& arguments) {
  const Format& format = input.layout.format;
  if (format.channels != Channels::gray) {
    fail<UsageError>(
        "pack24 holds one number in each pixel, but {} has {}; put convert(gray32f) "
        "before it",
        format.name(), format.channel_count());
  }
  const auto pack = [&](const Values& pixel) {
    const Value code = code_of(graph::to_level(pixel[0], format.type), arguments.number("min"),
                               arguments.number("max"));
    return Values{code >> 16, (code >> 8) & 255, code & 255, code.builder->integer(255)};
  };
  return holding(input, {Channels::rgba}, map_pixels(context.graph, "pack24", input.stage(), pack));
}

Picture unpack24(const Context& context, const Picture& input, const Arguments& arguments) {
  const Format& format = input.layout.format;
  if (is_gray(format) || format.is_yuv() || format.type != SampleType::u8) {
    fail<UsageError>("unpack24 reads 8-bit red, green and blue, as pack24 writes them, not {}",
                     format.name());
  }
  const auto unpack = [&](const Values& pixel) {
    const Values rgb = converted(pixel, format, {Channels::rgb});
    const Value code = rgb[0] * 65536 + rgb[1] * 256 + rgb[2];
    return Values{number_of(code, arguments.number("min"), arguments.number("max"))};
  };
  return holding(input, {Channels::gray, SampleType::f32},
                 map_pixels(context.graph, "unpack24", input.stage(), unpack));
}

// Within these limits no part of a step is a denormal, which GPUs may flush.
void check_range(const Arguments& arguments) {
  if (arguments.number("max") - arguments.number("min") >= 1e-12) return;
  arguments.reject("max", "max must be above min, by 1e-12 or more");
}

Parameter end_of_range(std::string_view name, std::string_view help) {
  return {.name = name, .help = help, .low = -1e18, .high = 1e18};
}

}  // namespace

std::vector<Filter> packing_filters() {
  const std::vector range{end_of_range("min", "The number that code 0 stands for."),
                          end_of_range("max", "The number that code 16777215 stands for.")};
  return {
      {.name = "pack24",
       .summary = "Stores one channel as 24-bit fixed point in the colours of opaque rgba8.",
       .parameters = range,
       .example = "convert(gray32f) | pack24(0, 1)",
       .apply = pack24,
       .check = check_range,
       .takes_yuv = true},
      {.name = "unpack24",
       .summary = "Turns what pack24 wrote back into gray32f.",
       .parameters = range,
       .example = "unpack24(0, 1)",
       .apply = unpack24,
       .check = check_range,
       .takes_yuv = true},
  };
}

}  // namespace gaso::filters
