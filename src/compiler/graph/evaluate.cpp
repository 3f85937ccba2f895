#include "graph/evaluate.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/half.hpp"
#include "graph/timeline.hpp"
#include "graph/variables.hpp"
#include "image/memory.hpp"
#include "image/samples.hpp"
#include "ir/interpreter.hpp"
#include "ir/ops.hpp"
#include "tasks/host.hpp"

namespace gaso::graph {
namespace {

// One frame of a stage, interleaved.
struct Samples {
  Size size;
  std::size_t channels = 0;
  std::vector<std::uint32_t> bits;
  Image array;  // In place of `bits`, for counts and sums.

  std::uint32_t at(int x, int y, int channel) const {
    return bits[(static_cast<std::size_t>(y) * size.width + x) * channels + channel];
  }
};

Size size_at(const Stage& stage, const CallNumbers& numbers, int frame) {
  if (!stage.varying_size) return stage.size;
  const auto length = [&](const Number& number) {
    const int slot = numbers.slot_of(number.variable, number.component);
    return static_cast<int>(number.is_constant() ? number.constant : numbers.number(slot, frame));
  };
  return {length((*stage.varying_size)[0]), length((*stage.varying_size)[1])};
}

Samples read_source(const Stage& stage, int first_channel, const ConstView& view, int frame) {
  Samples samples{channel_size(view.layout, first_channel), stage.channels.size()};
  for (int y = 0; y < samples.size.height; ++y) {
    for (int x = 0; x < samples.size.width; ++x) {
      for (const ir::Channel& channel : stage.channels) {
        const double sample = read_sample(view, x, y, first_channel + channel.index, frame);
        samples.bits.push_back(channel.type == ir::Type::f32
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

Samples compute_stage(const Stage& stage, const std::vector<Samples>& done, int frame,
                      const CallNumbers& numbers) {
  std::vector<std::uint32_t> uniforms;
  uniforms.reserve(stage.body.uniforms.size());
  for (const ir::Uniform& uniform : stage.body.uniforms) {
    const int slot = numbers.slot_of(uniform.variable, uniform.component);
    uniforms.push_back(numbers.bits_of(uniform, slot, frame));
  }
  const auto load = [&](const ir::Node& node, int x, int y) -> std::uint32_t {
    const Samples& from = done[node.immediate];
    x = ir::apply_border(node.border, x, from.size.width);
    y = ir::apply_border(node.border, y, from.size.height);
    return x < 0 || y < 0 ? 0 : from.at(x, y, node.channel);
  };
  ir::Interpreter interpreter(stage.body, std::move(uniforms), load);
  Samples samples{size_at(stage, numbers, frame), stage.channels.size()};
  for (int y = 0; y < samples.size.height; ++y) {
    for (int x = 0; x < samples.size.width; ++x) {
      const std::span<const std::uint32_t> pixel = interpreter.run(x, y, frame);
      for (const ir::Channel& channel : stage.channels) {
        check_promises(stage, channel, pixel[channel.index]);
        samples.bits.push_back(pixel[channel.index]);
      }
    }
  }
  return samples;
}

void write_frame(const Graph& graph, const Picture& picture, const std::vector<Samples>& done,
                 const View& output, int frame) {
  if (is_measurement(picture.layout.format.type)) {
    View one = output;
    one.layout.frames = 1;
    for (int index = 0; index < one.layout.format.plane_count(); ++index) {
      one.planes[index].data = one.planes[index].row(0, frame);
    }
    return copy_on_host(done[picture.stage()].array, one);
  }
  int first_channel = 0;
  for (const StageId id : picture.stages) {
    const Stage& stage = graph[id];
    for (int y = 0; y < stage.size.height; ++y) {
      for (int x = 0; x < stage.size.width; ++x) {
        for (const ir::Channel& channel : stage.channels) {
          write_sample(output, x, y, first_channel + channel.index, frame,
                       ir::number_of(channel.type, done[id].at(x, y, channel.index)));
        }
      }
    }
    first_channel += static_cast<int>(stage.channels.size());
  }
}

Samples compute_task(const Graph& graph, const Stage& stage, const std::vector<Samples>& done) {
  std::vector<Image> images;
  std::vector<tasks::Plane> planes;
  const auto add_image = [&](const Stage& of) {
    const View view = images.emplace_back(Layout{of.size.width, of.size.height, *of.stored_as});
    planes.insert(planes.end(), view.planes.begin(),
                  view.planes.begin() + view.layout.format.plane_count());
    return view;
  };
  for (const StageId input : stage.inputs()) {
    const View view = add_image(graph[input]);
    write_frame(graph, {view.layout, {input}}, done, view, 0);
  }
  const View result = add_image(stage);
  const std::shared_ptr<void> scratch = allocate_on_host(tasks::host_scratch_bytes(*stage.task()));
  tasks::run_on_host(*stage.task(), planes, 1, static_cast<std::byte*>(scratch.get()),
                     tasks::one_by_one);
  if (!is_measurement(result.layout.format.type)) return read_source(stage, 0, result, 0);
  return {.array = std::move(images.back())};
}

// `images` is one view of the whole batch, or one for each frame.
Image evaluate_frames(const Graph& graph, std::span<const ConstView> images, int frames,
                      Variables variables) {
  ensure(graph.external_stage() == nullptr, "the interpreter cannot run a CUDA kernel");
  const Signature signature = signature_of(graph);
  CallNumbers numbers(signature, frames);
  numbers.set(variables, frames, graph.varies(graph.input()) ? images : images.first(0));
  Layout layout = graph.output().layout;
  if (graph.varies(graph.input())) layout.frames = frames;
  Image output(layout);
  Timeline timeline(signature, frames, layout.frames,
                    [](const Layout& kept) { return noise_image(kept); });
  std::vector<Samples> done(graph.size());
  for (int step = 0; step < timeline.steps(); ++step, timeline.advance()) {
    const int frame = timeline.frame_among(frames);
    numbers.set_time(frame, timeline.time());
    const auto view_of = [&](const Stage& stage) {
      if (const auto* constant = stage.as<Stage::Constant>()) return constant->image->view();
      const int port = stage.as<Stage::Input>()->port;
      if (const Image* earlier = timeline.input(port)) return earlier->view();
      if (port > 0) return input_view(graph.inputs()[port].name, variables);
      return images[images.size() > 1 ? frame : 0];
    };
    for (StageId id = 0; id < graph.size(); ++id) {
      const Stage& stage = graph[id];
      if (stage.task()) {
        done[id] = compute_task(graph, stage, done);
      } else if (stage.is_computed()) {
        done[id] = compute_stage(stage, done, frame, numbers);
      } else {
        const ConstView source = view_of(stage);
        done[id] = read_source(stage, graph.source_of(id).second, source,
                               source.layout.frames > 1 ? frame : 0);
      }
    }
    for (int port = 0; port < std::ssize(graph.outputs()); ++port) {
      const auto& [name, picture] = graph.outputs()[port];
      Image* own = port == 0 ? &output : timeline.output(port);
      const View view = own != nullptr ? own->view() : output_view(name, variables);
      write_frame(graph, picture, done, view, timeline.frame_among(view.layout.frames));
    }
  }
  return output;
}

}  // namespace

Image evaluate(const Graph& graph, const ConstView& input, Variables variables) {
  check_view(input, "the input");
  ensure(same_shape(input.layout, graph.input().layout), "the graph is for another input");
  return evaluate_frames(graph, {&input, 1}, input.layout.frames, variables);
}

Image evaluate(const Graph& graph, std::span<const ConstView> images, Variables variables) {
  ensure(graph.varies(graph.input()), "the graph is not for a list");
  return evaluate_frames(graph, images, static_cast<int>(images.size()), variables);
}

}  // namespace gaso::graph
