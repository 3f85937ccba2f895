#include "measure.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <optional>
#include <thread>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/benchmark.hpp"
#include "engine/build_graph.hpp"
#include "gaso/pipeline.hpp"
#include "image/layout.hpp"
#include "image/samples.hpp"

namespace gaso::cliffs {
namespace {

constexpr int row_alignment = 32;

// Wide enough for a shifted view, of subsampled planes too.
Layout widened(Layout layout) {
  layout.width += 2;
  return layout;
}

View view_in(std::byte* data, const Layout& layout, Memory memory, Device device) {
  if (memory == Memory::packed) return packed_view(data, layout, device);
  if (memory == Memory::aligned) return aligned_view(data, layout, device, row_alignment);
  View view = aligned_view(data, widened(layout), device, row_alignment);
  view.layout = layout;
  for (int channel = 0; channel < layout.format.channel_count(); ++channel) {
    const ChannelPlace place = place_of(layout.format, channel);
    const int pixel_bytes = place.step * sample_bytes(layout.format.type);
    if (place.offset == 0) view.planes[place.plane].data += pixel_bytes;
  }
  return view;
}

// Noise of one sample type that grows on demand, since making it anew would take most of the run.
class Pool {
 public:
  View view(const Layout& layout, Memory memory, Device device) {
    const std::size_t bytes = aligned_size(widened(layout), row_alignment);
    if (bytes > bytes_) grow(bytes, layout.format.type, device);
    return view_in(image_.view().planes[0].data, layout, memory, device);
  }

 private:
  void grow(std::size_t bytes, SampleType type, Device device) {
    const Layout block{4096, 509, {Channels::gray, type}};
    Layout whole = block;
    whole.frames = static_cast<int>(bytes / packed_size(block) + 1);
    image_ = {};
    image_ = allocate(whole, device);
    bytes_ = packed_size(whole);
    const Image noise = copy_to(device, noise_image(block));
    for (int frame = 0; frame < whole.frames; ++frame) {
      copy(noise, packed_view(image_.view().planes[0].row(0, frame), block, device));
    }
  }

  Image image_;
  std::size_t bytes_ = 0;
};

struct Compiled {
  std::optional<Program> program;
  std::optional<Program> unfused;
  std::int64_t temporary_bytes = 0;
  std::string problem;
};

std::vector<Compiled> compile_all(const std::vector<Workload>& workloads, Device device) {
  std::vector<Compiled> compiled(workloads.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < workloads.size(); index = next++) {
      const Workload& workload = workloads[index];
      Compiled& result = compiled[index];
      try {
        const Pipeline pipeline = Pipeline::parse(workload.chain);
        result.program = pipeline.compile(workload.layout, device, {.fuse = workload.fuse});
        result.unfused = pipeline.compile(workload.layout, device, {.fuse = false});
        const graph::Graph graph =
            engine::build_graph(pipeline, workload.layout, DiskCache::from_environment());
        const lower::Target target = engine::backend_for(device)->target();
        result.temporary_bytes = lower::make_plan(graph, target, workload.fuse).temporary_bytes;
      } catch (const Error& error) {
        result.problem = error.what();
      }
    }
  };
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  return compiled;
}

// The last rows of the last frame, whose addresses are the first to go wrong.
Image last_rows(ConstView view) {
  const Layout whole = view.layout;
  view.layout.frames = 1;
  view.layout.height = std::min(whole.height, 64 + whole.height % 2);
  for (int plane = 0; plane < whole.format.plane_count(); ++plane) {
    const int skipped = plane_rows(whole, plane) - plane_rows(view.layout, plane);
    view.planes[plane].data = view.planes[plane].row(skipped, whole.frames - 1);
  }
  return copy_to(Device::cpu(), view);
}

void check(const Program& unfused, const ConstView& input, const ConstView& output) {
  const Image aligned = copy_to(input.device, input);
  const Image expected = last_rows(unfused(aligned));
  const Image actual = last_rows(output);
  if (std::memcmp(actual.view().planes[0].data, expected.view().planes[0].data,
                  packed_size(actual.layout())) != 0) {
    fail("its pixels differ from those of the unfused chain on a fresh image");
  }
}

struct Pools {
  std::map<SampleType, Pool> inputs;
  Pool outputs;
};

// A workload whose pixels have been checked. Its views last until the pools are next used.
struct Trial {
  Trial(const Workload& workload, const Compiled& compiled, Pools& pools, Device device)
      : input(pools.inputs[workload.layout.format.type].view(workload.layout, workload.memory,
                                                             device)),
        output(pools.outputs.view(compiled.program->output_layout(), workload.memory, device)),
        runner(compiled.program->runner()),
        temporary_bytes(compiled.temporary_bytes) {
    start();
    runner.wait();
    check(*compiled.unfused, input, output);
  }

  void start() { runner.run(input, output); }

  Measurement taking(double ms) const {
    const auto bytes = static_cast<double>(packed_size(input.layout) + packed_size(output.layout));
    return {.ms = ms, .bytes = bytes, .memory = bytes + static_cast<double>(temporary_bytes)};
  }

  ConstView input;
  View output;
  Runner runner;
  std::int64_t temporary_bytes;
};

}  // namespace

std::vector<Outcome> measure(const std::vector<Comparison>& pairs, Device device) {
  std::vector<Workload> workloads;
  const auto index_of = [&](const Workload& workload) {
    return static_cast<std::size_t>(std::ranges::find(workloads, workload) - workloads.begin());
  };
  for (const Comparison& pair : pairs) {
    for (const Workload& workload : {pair.base, pair.changed}) {
      if (index_of(workload) == workloads.size()) workloads.push_back(workload);
    }
  }
  const std::vector<Compiled> compiled = compile_all(workloads, device);
  const auto trial_of = [&](const Workload& workload, Pools& pools) {
    const Compiled& programs = compiled[index_of(workload)];
    if (!programs.problem.empty()) fail("{}", programs.problem);
    return Trial(workload, programs, pools, device);
  };

  Pools for_bases;
  Pools for_changes;
  std::vector<Outcome> outcomes;
  for (const Comparison& pair : pairs) {
    Outcome& outcome = outcomes.emplace_back();
    try {
      Trial base = trial_of(pair.base, for_bases);
      Trial changed = trial_of(pair.changed, for_changes);
      const std::vector<double> ms =
          engine::medians_ms(device, {[&] { base.start(); }, [&] { changed.start(); }});
      outcome.base = base.taking(ms[0]);
      outcome.changed = changed.taking(ms[1]);
    } catch (const Error& error) {
      outcome.problem = error.what();
    }
  }
  return outcomes;
}

}  // namespace gaso::cliffs
