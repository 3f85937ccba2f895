#include "shader/shadertoy.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/frame_variables.hpp"
#include "shader/arguments.hpp"
#include "shader/frame_counter.hpp"

namespace gaso::shader {
namespace {

using ir::Builder;
using ir::Values;

constexpr int channel_count = 4;

// Rows are counted upwards, so a difference down the image changes its sign.
constexpr std::string_view prologue = R"(
precision highp float;
precision highp int;
uniform vec3 iResolution;
uniform float iTime;
uniform float iTimeDelta;
uniform float iFrameRate;
uniform int iFrame;
uniform vec4 iMouse;
uniform vec4 iDate;
uniform float iSampleRate;
uniform float iChannelTime[4];
uniform vec3 iChannelResolution[4];
uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;
out vec4 gaso_result;
#define HW_PERFORMANCE 1
#define iGlobalTime iTime
#define texture2D texture
#define dFdy(value) (-dFdy(value))
)";

constexpr std::string_view epilogue = R"(
#line 0
void main() { vec4 color = vec4(0.0); mainImage(color, gl_FragCoord.xy); gaso_result = color; }
)";

Values resolution_of(Builder& builder, Size size) {
  return {to_float(builder.extent(0, size.width)), to_float(builder.extent(1, size.height)),
          builder.real(1)};
}

// Takes the further channels out of the call's arguments.
std::array<std::optional<Texture>, channel_count> take_channels(graph::Graph& graph, Call& call) {
  std::array<std::optional<Texture>, channel_count> channels{texture_of(graph, *call.input)};
  for (int index = 0; index < channel_count; ++index) {
    const std::string name = fmt::format("iChannel{}", index);
    const auto given = std::ranges::find(call.arguments, name, &Argument::name);
    if (given != call.arguments.end()) {
      if (index == 0) reject(call, *given, "is the filter's input; it takes no file");
      if (!given->image) reject(call, *given, "is a sampler; give it a file");
      channels[index] = texture_of(graph, given->image());
      channels[index]->border = ir::Border::wrap;
      call.arguments.erase(given);
    }
    if (channels[index]) channels[index]->upside_down = true;
  }
  return channels;
}

void add_numbers(Host& host, Size size, FrameCounter& counter) {
  const auto add_constants = [&](const char* name, std::size_t count, float value) {
    host.numbers[name] = [=](Builder& builder) { return Values(count, builder.real(value)); };
  };
  add_constants("iMouse", 4, 0);
  add_constants("iSampleRate", 1, 44100);
  const auto clock = [](Builder& builder, int component) {
    const graph::Number number{0, std::string(graph::seconds_variable), component, 2};
    return graph::value_of(builder, number, ir::Type::f32);
  };
  host.numbers["iTime"] = [=](Builder& builder) { return Values{clock(builder, 0)}; };
  host.numbers["iTimeDelta"] = [=](Builder& builder) { return Values{clock(builder, 1)}; };
  host.numbers["iFrameRate"] = [=](Builder& builder) { return Values{1 / clock(builder, 1)}; };
  host.numbers["iChannelTime"] = [=](Builder& builder) {
    return Values(channel_count, clock(builder, 0));
  };
  host.numbers["iDate"] = [=](Builder& builder) {
    return Values{builder.real(2000), builder.real(0), builder.real(1), clock(builder, 0)};
  };
  host.numbers["iFrame"] = [&](Builder& builder) { return Values{counter.count(builder)}; };
  host.numbers["iResolution"] = [=](Builder& builder) { return resolution_of(builder, size); };
  host.numbers["gl_FragCoord"] = [=](Builder& builder) {
    const ir::Value row = builder.extent(1, size.height) - 1 - builder.y();
    return Values{to_float(builder.x()) + 0.5, to_float(row) + 0.5, builder.real(0.5),
                  builder.real(1)};
  };
}

}  // namespace

graph::Picture apply_shadertoy(graph::Graph& graph, Call call, const DiskCache& cache) {
  const auto channels = take_channels(graph, call);
  const Size size{call.output.width, call.output.height};
  FrameCounter counter(graph, call.output.frames);
  call.source.dialect = Dialect::shadertoy;
  call.source.prologue = prologue;
  call.source.epilogue = epilogue;
  call.input.reset();
  add_numbers(call.host, size, counter);
  bool reads_input = false;
  for (int index = 0; index < channel_count; ++index) {
    if (!channels[index]) continue;
    call.host.textures[fmt::format("iChannel{}", index)] = [&, index] {
      reads_input = reads_input || index == 0;
      return *channels[index];
    };
  }
  call.host.numbers["iChannelResolution"] = [&](Builder& builder) {
    Values sizes;
    for (const std::optional<Texture>& channel : channels) {
      const Values one =
          channel ? resolution_of(builder, channel->size) : Values(3, builder.real(0));
      sizes.insert(sizes.end(), one.begin(), one.end());
    }
    return sizes;
  };

  graph::StageBuilder stage(graph, call.source.name, size);
  Values color = color_of(stage, graph, call, compile_glsl(call.source, cache));
  // The site ignores alpha, so shaders leave anything in it.
  color[3] = stage.real(1);
  if (const auto& alpha = channels[0]->rgba[3]; alpha && reads_input) {
    const Values sides = resolution_of(stage, size);
    const ir::Value u = (to_float(stage.x()) + 0.5) / sides[0];
    color[3] = stage.sample(*alpha, u, (to_float(stage.y()) + 0.5) / sides[1], ir::Border::clamp);
  }
  return {call.output, {stage.finish(samples_of(color, call.output.format))}};
}

}  // namespace gaso::shader
