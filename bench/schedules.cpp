// Times the schedule that the cost model chose beside its neighbours, which shows where the model
// is wrong. Each neighbour differs in one placement, one group's shape, or one kernel's block.
//
//   schedules DEVICE WIDTH HEIGHT FRAMES FORMAT CHAIN
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <thread>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/benchmark.hpp"
#include "engine/build_graph.hpp"
#include "engine/program_state.hpp"
#include "image/samples.hpp"
#include "lower/schedule.hpp"

namespace {

using namespace gaso;
using lower::Placement;
using lower::Schedule;

std::string describe(const graph::Graph& graph, const Schedule& schedule) {
  std::string text;
  for (const lower::KernelSchedule& kernel : schedule) {
    text += fmt::format("[{}x{}/{}:", kernel.block.width, kernel.block.height, kernel.threads);
    for (const lower::PhaseSchedule& phase : kernel.phases) {
      text += fmt::format(" {} {}{}x{}", graph[phase.stage].name, phase.slides ? "slide " : "",
                          phase.shape.width, phase.shape.height);
    }
    text += "]";
  }
  return text;
}

void add_other_placements(const lower::Analysis& analysis, std::vector<Schedule>& schedules) {
  std::vector chosen(analysis.graph.size(), Placement::memory);
  for (const lower::KernelSchedule& kernel : schedules.front()) {
    for (const lower::PhaseSchedule& phase : kernel.phases) {
      if (&phase != &kernel.phases.back()) chosen[phase.stage] = Placement::tile;
      for (const graph::StageId id : phase.inlined) chosen[id] = Placement::inlined;
    }
  }
  for (graph::StageId id = 0; id < analysis.graph.size(); ++id) {
    if (!analysis.can_fuse(id)) continue;
    for (const Placement placement : {Placement::memory, Placement::tile, Placement::inlined}) {
      std::vector placements = chosen;
      placements[id] = placement;
      const Schedule other = lower::schedule_with(analysis, placements);
      if (placement != chosen[id] && !other.empty()) schedules.push_back(other);
    }
  }
}

Size scaled(Size size, Size halves) {
  return {size.width * halves.width / 2, size.height * halves.height / 2};
}

void add_other_shapes(const lower::Analysis& analysis, std::vector<Schedule>& schedules) {
  const Schedule chosen = schedules.front();
  const auto add = [&](std::size_t index, const auto& change) {
    Schedule other = chosen;
    lower::KernelSchedule& kernel = other[index];
    change(kernel);
    const bool shapes_fit =
        std::ranges::all_of(kernel.phases, [&](const lower::PhaseSchedule& phase) {
          return phase.shape.width > 0 && phase.shape.height > 0 &&
                 (phase.shape.width == 1 || !analysis.channelwise[phase.stage]);
        });
    const Size last = kernel.phases.back().shape;
    if (shapes_fit && kernel.block.width % last.width == 0 &&
        kernel.block.height % last.height == 0) {
      schedules.push_back(other);
    }
  };
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    const bool one_group_a_thread =
        analysis.target.block_threads > 1 && chosen[index].phases.size() == 1;
    for (const Size halves : {Size{1, 2}, {4, 2}, {2, 1}, {2, 4}, {4, 1}, {1, 4}, {1, 1}}) {
      for (std::size_t phase = 0; phase < chosen[index].phases.size(); ++phase) {
        add(index, [&](lower::KernelSchedule& kernel) {
          kernel.phases[phase].shape = scaled(kernel.phases[phase].shape, halves);
          if (one_group_a_thread) kernel.block = scaled(kernel.block, halves);
        });
      }
      add(index, [&](lower::KernelSchedule& kernel) {
        kernel.block = scaled(kernel.block, halves);
        if (one_group_a_thread) kernel.threads = kernel.threads * halves.width * halves.height / 4;
      });
    }
    const int pixels = chosen[index].phases[0].shape.width * chosen[index].phases[0].shape.height;
    for (const int width : analysis.target.group_widths) {
      for (const int height : analysis.target.group_heights) {
        if (!one_group_a_thread || width * height > 16 || width * height > 4 * pixels) continue;
        for (const int across : {8, 32}) {
          add(index, [&](lower::KernelSchedule& kernel) {
            kernel.phases[0].shape = {width, height};
            kernel.phases[0].slides = false;
            kernel.block = {across * width, kernel.threads / across * height};
          });
        }
      }
    }
    if (chosen[index].phases.back().slides) {
      add(index, [](lower::KernelSchedule& kernel) {
        kernel.block = {kernel.block.width * 4, kernel.block.height / 4};
      });
    }
    if (one_group_a_thread || analysis.target.block_threads == 1) continue;
    add(index, [](lower::KernelSchedule& kernel) { kernel.threads /= 2; });
    add(index, [](lower::KernelSchedule& kernel) { kernel.threads *= 2; });
  }
}

std::vector<std::optional<Program>> compile_all(const lower::Analysis& analysis, Device device,
                                                const std::vector<Schedule>& schedules) {
  std::vector<std::optional<Program>> programs(schedules.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t index = next++; index < schedules.size(); index = next++) {
        programs[index] =
            engine::compile(lower::make_plan(analysis, schedules[index]),
                            engine::backend_for(device), DiskCache::from_environment());
      }
    });
  }
  threads.clear();
  return programs;
}

void compare(Device device, const Layout& layout, const char* chain) {
  const graph::Graph graph =
      engine::build_graph(Pipeline::parse(chain), layout, DiskCache::from_environment());
  const lower::Analysis analysis(graph, engine::backend_for(device)->target());
  std::vector<Schedule> schedules{lower::choose_schedule(analysis, {})};
  add_other_placements(analysis, schedules);
  add_other_shapes(analysis, schedules);
  const auto programs = compile_all(analysis, device, schedules);

  const Image input = copy_to(device, noise_image(layout));
  const Image expected = copy_to(Device::cpu(), (*programs[0])(input));
  Image output = allocate(expected.layout(), device);
  Image actual(expected.layout());
  std::vector<std::pair<double, std::size_t>> times;
  for (std::size_t index = 0; index < programs.size(); ++index) {
    Runner runner = programs[index]->runner();
    times.emplace_back(engine::median_ms(device, [&] { runner.run(input, output); }), index);
  }
  std::ranges::sort(times);
  fmt::print("{} through {}\n", describe(layout), chain);
  for (const auto& [ms, index] : std::span(times).first(std::min<std::size_t>(times.size(), 3))) {
    programs[index]->runner().run(input, output);
    copy(output, actual);
    if (std::memcmp(actual.view().planes[0].data, expected.view().planes[0].data,
                    packed_size(actual.layout())) != 0) {
      fail("{} gives other pixels", describe(graph, schedules[index]));
    }
  }
  for (const auto& [ms, index] : times) {
    fmt::print("{} {:8.3f} ms {}\n", index == 0 ? '*' : ' ', ms, describe(graph, schedules[index]));
  }
}

}  // namespace

int main(int count, char** words) try {
  if (count != 7) fail("usage: schedules DEVICE WIDTH HEIGHT FRAMES FORMAT CHAIN");
  compare(Device::parse(words[1]),
          {std::stoi(words[2]), std::stoi(words[3]), Format::parse(words[5]), std::stoi(words[4])},
          words[6]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
