#include "graph/evaluate.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/half.hpp"
#include "graph/variables.hpp"
#include "image/samples.hpp"
#include "ir/interpreter.hpp"
#include "ir/ops.hpp"

namespace gaso::graph {
namespace {

// The bits of one frame of a stage, interleaved.
using Samples = std::vector<std::uint32_t>;

std::size_t index_of(const Stage& stage, int x, int y, int channel) {
  return (static_cast<std::size_t>(y) * stage.size.width + x) * stage.channels.size() + channel;
}

Samples read_source(const Stage& stage, const ConstView& view, int frame) {
  Samples samples;
  for (int y = 0; y < stage.size.height; ++y) {
    for (int x = 0; x < stage.size.width; ++x) {
      for (const ir::Channel& channel : stage.channels) {
        const double sample = read_sample(view, x, y, stage.first_channel + channel.index, frame);
        samples.push_back(channel.type == ir::Type::f32
                              ? std::bit_cast<std::uint32_t>(static_cast<float>(sample))
                              : static_cast<std::uint32_t>(sample));
      }
    }
  }
  return samples;
}

// Schedules rely on what a stage says of its values, so the reference checks it.
void check_promises(const Stage& stage, const ir::Channel& channel, std::uint32_t bits) {
  const double number = ir::number_of(channel.type, bits);
  const bool kept =
      std::isnan(number)
          ? channel.bounds.may_be_nan()
          : number >= channel.bounds.low && number <= channel.bounds.high &&
                (!stage.holds_halves || half_to_float(float_to_half(number)) == number);
  if (!kept) broken_invariant(fmt::format("{} cannot hold its value {}", stage.name, number));
}

Samples compute_stage(const Graph& graph, const Stage& stage, const std::vector<Samples>& done,
                      int frame, Variables variables) {
  std::vector<std::uint32_t> uniforms;
  uniforms.reserve(stage.body.uniforms.size());
  for (const ir::Uniform& uniform : stage.body.uniforms) {
    uniforms.push_back(bits_of(uniform, variables));
  }
  const auto load = [&](const ir::Node& node, int x, int y) -> std::uint32_t {
    const Stage& from = graph[node.immediate];
    x = ir::apply_border(node.border, x, from.size.width);
    y = ir::apply_border(node.border, y, from.size.height);
    return x < 0 || y < 0 ? 0 : done[node.immediate][index_of(from, x, y, node.channel)];
  };
  ir::Interpreter interpreter(stage.body, std::move(uniforms), load);
  Samples samples;
  for (int y = 0; y < stage.size.height; ++y) {
    for (int x = 0; x < stage.size.width; ++x) {
      const std::span<const std::uint32_t> pixel = interpreter.run(x, y, frame);
      for (const ir::Channel& channel : stage.channels) {
        check_promises(stage, channel, pixel[channel.index]);
        samples.push_back(pixel[channel.index]);
      }
    }
  }
  return samples;
}

void write_frame(const Graph& graph, const std::vector<Samples>& done, const View& output,
                 int frame) {
  int first_channel = 0;
  for (const StageId id : graph.output().stages) {
    const Stage& stage = graph[id];
    for (int y = 0; y < stage.size.height; ++y) {
      for (int x = 0; x < stage.size.width; ++x) {
        for (const ir::Channel& channel : stage.channels) {
          write_sample(output, x, y, first_channel + channel.index, frame,
                       ir::number_of(channel.type, done[id][index_of(stage, x, y, channel.index)]));
        }
      }
    }
    first_channel += static_cast<int>(stage.channels.size());
  }
}

}  // namespace

Image evaluate(const Graph& graph, const ConstView& input, Variables variables) {
  check_view(input, "the input");
  ensure(same_shape(input.layout, graph.input().layout), "the graph is for another input");
  ensure(graph.external_stage() == nullptr, "the interpreter cannot run a CUDA kernel");
  check_variables(variable_names(graph), variables);
  Image output(graph.output().layout);
  std::vector<Samples> done(graph.size());
  for (int frame = 0; frame < input.layout.frames; ++frame) {
    for (StageId id = 0; id < graph.size(); ++id) {
      const Stage& stage = graph[id];
      if (stage.kind == Stage::Kind::computed) {
        done[id] = compute_stage(graph, stage, done, frame, variables);
      } else {
        done[id] =
            stage.image ? read_source(stage, *stage.image, 0) : read_source(stage, input, frame);
      }
    }
    write_frame(graph, done, output, frame);
  }
  return output;
}

}  // namespace gaso::graph
