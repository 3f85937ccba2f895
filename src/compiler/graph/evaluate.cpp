#include "graph/evaluate.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/half.hpp"
#include "graph/timeline.hpp"
#include "graph/variables.hpp"
#include "graph/weight_tables.hpp"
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

ir::Function with_tables_made(ir::Function body, Slots slots) {
  for (std::shared_ptr<const ir::Table>& table : body.tables) {
    if (table->slot >= 0)
      table =
          std::make_shared<ir::Table>(made_table(slots.table_at(table->slot), table->is_weights));
  }
  return body;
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

Samples compute_stage(const Stage& stage, const std::vector<Samples>& done,
                      const CallNumbers& numbers) {
  std::vector<std::uint32_t> uniforms;
  uniforms.reserve(stage.body.uniforms.size());
  for (const ir::Uniform& uniform : stage.body.uniforms) {
    uniforms.push_back(numbers.bits_of(uniform, numbers.place_of(uniform)));
  }
  const auto load = [&](const ir::Node& node, int x, int y) -> std::uint32_t {
    const Samples& from = done[node.immediate];
    x = ir::apply_border(node.border, x, from.size.width);
    y = ir::apply_border(node.border, y, from.size.height);
    return x < 0 || y < 0 ? 0 : from.at(x, y, node.channel);
  };
  const ir::Function body = with_tables_made(stage.body, numbers.slots());
  ir::Interpreter interpreter(body, std::move(uniforms), load);
  Samples samples{numbers.slots()[stage.extent], stage.channels.size()};
  for (int y = 0; y < samples.size.height; ++y) {
    for (int x = 0; x < samples.size.width; ++x) {
      const std::span<const std::uint32_t> pixel = interpreter.run(x, y);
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
  if (is_measurement(picture.layout.format.type) && graph[picture.stage()].task()) {
    return copy_on_host(done[picture.stage()].array, frames_of(output, frame));
  }
  int first_channel = 0;
  for (const StageId id : picture.stages) {
    const Stage& stage = graph[id];
    for (int y = 0; y < done[id].size.height; ++y) {
      for (int x = 0; x < done[id].size.width; ++x) {
        for (const ir::Channel& channel : stage.channels) {
          write_sample(output, x, y, first_channel + channel.index, frame,
                       ir::number_of(channel.type, done[id].at(x, y, channel.index)));
        }
      }
    }
    first_channel += static_cast<int>(stage.channels.size());
  }
}

Samples compute_task(const Graph& graph, const Stage& stage, const std::vector<Samples>& done,
                     Slots slots) {
  const auto& remake = stage.as<Stage::Opaque>()->remake;
  const tasks::Task task = remake ? remake(slots) : *stage.task();
  std::vector<Image> images;
  std::vector<tasks::Plane> planes;
  const auto add_image = [&](const Stage& of) {
    const auto [width, height] = slots[of.extent];
    const View view = images.emplace_back(Layout{width, height, *of.stored_as});
    planes.insert(planes.end(), view.planes.begin(),
                  view.planes.begin() + view.layout.format.plane_count());
    return view;
  };
  for (const StageId input : stage.inputs()) {
    const View view = add_image(graph[input]);
    write_frame(graph, {view.layout, {input}}, done, view, 0);
  }
  const View result = add_image(stage);
  const std::shared_ptr<void> scratch = allocate_on_host(tasks::host_scratch_bytes(task));
  tasks::run_on_host(task, planes, 1, static_cast<std::byte*>(scratch.get()), tasks::one_by_one);
  if (!is_measurement(result.layout.format.type)) return read_source(stage, 0, result, 0);
  return {.array = std::move(images.back())};
}

}  // namespace

Image evaluate(const Graph& graph, const ConstView& input, Variables variables) {
  check_view(input, "the input");
  ensure(same_shape(input.layout, graph.input().layout), "the graph is for another input");
  ensure(graph.external_stage() == nullptr, "the interpreter cannot run a CUDA kernel");
  const int frames = input.layout.frames;
  const Signature signature = signature_of(graph);
  CallNumbers numbers(signature);
  numbers.read(variables, frames);
  const Layout& layout = graph.output().layout;
  Image output(layout);
  Timeline timeline(signature, frames, layout.frames,
                    [](const Layout& kept) { return noise_image(kept); });
  std::vector<Samples> done(graph.size());
  for (int step = 0; step < timeline.steps(); ++step, timeline.advance()) {
    const int frame = timeline.frame_among(frames);
    ensure(numbers.compute(frame, graph[0].size, timeline.time()), "the graph is for other values");
    const auto view_of = [&](const Stage& stage) {
      if (const auto* constant = stage.as<Stage::Constant>()) return constant->image->view();
      const int port = stage.as<Stage::Input>()->port;
      if (const Image* earlier = timeline.input(port)) return earlier->view();
      return port > 0 ? input_view(graph.inputs()[port].name, variables) : input;
    };
    for (StageId id = 0; id < graph.size(); ++id) {
      const Stage& stage = graph[id];
      if (const auto* choice = stage.as<Stage::Choice>()) {
        const Samples& chosen =
            done[choice->options.at(static_cast<std::size_t>(numbers.slots()[choice->which]))];
        done[id] = {chosen.size, chosen.channels, chosen.bits};
      } else if (stage.task()) {
        done[id] = compute_task(graph, stage, done, numbers.slots());
      } else if (stage.is_computed()) {
        done[id] = compute_stage(stage, done, numbers);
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

}  // namespace gaso::graph
