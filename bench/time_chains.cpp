// Checks and times many chains in one process, for survey.py.
//
//   time_chains DEVICE [--once] < CASES
//
// Each line of CASES has a width, a height, a count of frames, a format, `noise` or the file of a
// picture, which is mirrored to fill that size, and a chain. Each gives a line of JSON. A line that
// starts with `>STEM` leaves the first frames of its input and result in STEM.in.npy and
// STEM.out.npy. `--once` only runs them, which suits a profiler.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <iostream>
#include <map>
#include <optional>
#include <thread>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/benchmark.hpp"
#include "engine/build_graph.hpp"
#include "engine/devices.hpp"
#include "gaso/io.hpp"
#include "image/samples.hpp"
#include "lower/summary.hpp"

namespace {

using namespace gaso;

struct Case {
  Layout layout;
  std::string stem;
  std::string content;
  std::string chain;
  std::optional<Program> program;
  std::optional<Program> reference;  // Unfused, and on the CPU if the chain can run there.
  double compile_ms = 0;
  std::string problem;
};

std::vector<Case> read_cases() {
  std::vector<Case> cases;
  while (!(std::cin >> std::ws).eof()) {
    Case& next = cases.emplace_back();
    std::string format;
    if (std::cin.peek() == '>') std::cin.ignore() >> next.stem;
    std::cin >> next.layout.width >> next.layout.height >> next.layout.frames >> format >>
        next.content;
    if (!std::getline(std::cin >> std::ws, next.chain)) fail("cannot read case {}", cases.size());
    next.layout.format = Format::parse(format);
  }
  return cases;
}

void compile(Case& one, Device device, bool with_reference) try {
  const auto begin = std::chrono::steady_clock::now();
  const Pipeline pipeline = Pipeline::parse(one.chain);
  one.program = pipeline.compile(one.layout, device);
  one.compile_ms =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - begin).count();
  const bool runs_on_cpu = one.chain.find("cuda_kernel") == std::string::npos &&
                           engine::problem_with(Device::cpu()).empty();
  const Device other = runs_on_cpu ? Device::cpu() : device;
  if (with_reference) one.reference = pipeline.compile(one.layout, other, {.fuse = false});
} catch (const std::exception& error) {
  one.problem = error.what();
}

Image input_of(const Case& one) {
  if (one.content == "noise") return noise_image(one.layout);
  const Pipeline conversion = Pipeline::parse(
      fmt::format("pad(0, 0, {0}, {1}, border=symmetric) | crop(0, 0, {0}, {1}) | convert({2})",
                  one.layout.width, one.layout.height, one.layout.format.name()));
  const Image frame = conversion(load(one.content));
  Image frames(one.layout);
  for (int index = 0; index < one.layout.frames; ++index)
    copy_on_host(frame, frames_of(frames.view(), index));
  return frames;
}

// Of 32 bits each, with every stage computed once. Narrow integers share a register.
double operations_of(const Case& one, Device device) {
  const graph::Graph graph =
      engine::build_graph(Pipeline::parse(one.chain), one.layout, DiskCache::from_environment());
  const lower::Analysis analysis(graph, engine::backend_for(device)->target());
  const int fewest_bytes = analysis.target.has_vector_lanes ? 1 : 2;
  double operations = 0;
  for (graph::StageId id = 0; id < graph.size(); ++id) {
    if (!analysis.live[id]) continue;
    const lower::Summary& summary = analysis.summaries[id];
    const bool has_floats =
        std::ranges::count(summary.body->nodes, ir::Type::f32, &ir::Node::type) > 0;
    const int bytes =
        has_floats ? 4 : std::max(bytes_of(analysis.buffers[id].storage), fewest_bytes);
    operations += summary.work * graph[id].size.width * graph[id].size.height * bytes / 4;
  }
  return operations * graph.output().layout.frames;
}

bool are_equal(const Image& a, const Image& b) {
  return std::memcmp(a.view().planes[0].data, b.view().planes[0].data, packed_size(a.layout())) ==
         0;
}

// Fixes the draws, and gives the further outputs a place in `images`.
std::vector<Variable> variables_for(const Program& program, std::vector<Image>& images) {
  std::vector<Variable> variables{Chance(1)};
  for (const auto& [name, layout] : program.further_outputs())
    variables.emplace_back(name, images.emplace_back(allocate(layout, program.device())));
  return variables;
}

class Timer {
 public:
  explicit Timer(Device device) : device_(device) {}

  void run(const Case& one) {
    const auto [on_host, input] = input_for(one);
    Image output = allocate(one.program->output_layout(), device_);
    std::vector<Image> further;
    const std::vector<Variable> variables = variables_for(*one.program, further);
    Runner runner = one.program->runner();
    runner.run(input, output, variables);
    if (!one.reference) return;
    const Image result = copy_to(Device::cpu(), output);
    // Estimates are a GPU's own.
    if (one.chain.find("fast=true") == std::string::npos) {
      const Image expected = (*one.reference)(one.reference->device() == device_ ? input : on_host,
                                              variables_for(*one.reference, further));
      if (!are_equal(result, copy_to(Device::cpu(), expected)))
        fail("its pixels differ from those of the unfused chain");
    }
    if (!one.stem.empty()) {
      save(frames_of(on_host, 0), one.stem + ".in.npy");
      save(frames_of(result.view(), 0), one.stem + ".out.npy");
    }
    const std::size_t bytes = packed_size(one.layout) + packed_size(output.layout());
    if (!copies_.contains(bytes)) copies_[bytes] = engine::copy_ms(device_, bytes);
    fmt::print(R"({{"ms": {:.4g}, "copy_ms": {:.4g}, "operations": {:.4g}, "launches": {}, )"
               R"("compile_ms": {:.0f}}})"
               "\n",
               engine::median_ms(device_, [&] { runner.run(input, output, variables); }),
               copies_[bytes], operations_of(one, device_), one.program->launches(),
               one.compile_ms);
  }

 private:
  std::pair<ConstView, ConstView> input_for(const Case& one) {
    const std::string key = describe(one.layout) + one.content;
    if (!inputs_.contains(key)) {
      Image image = input_of(one);
      Image there = copy_to(device_, image);
      inputs_.emplace(key, std::pair{std::move(image), std::move(there)});
    }
    const auto& [on_host, on_device] = inputs_.at(key);
    return {on_host, on_device};
  }

  Device device_;
  std::map<std::string, std::pair<Image, Image>> inputs_;
  std::map<std::size_t, double> copies_;  // The time for each count of bytes.
};

}  // namespace

int main(int count, char** words) try {
  if (count < 2) fail("usage: time_chains DEVICE [--once] < CASES");
  const Device device = Device::parse(words[1]);
  std::vector<Case> cases = read_cases();
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t index = next++; index < cases.size(); index = next++)
        compile(cases[index], device, count == 2);
    });
  }
  threads.clear();
  Timer timer(device);
  for (const Case& one : cases) {
    try {
      if (!one.problem.empty()) fail("{}", one.problem);
      timer.run(one);
    } catch (const Error& error) {
      std::string message = error.what();
      std::ranges::replace_if(
          message, [](char c) { return c < ' ' || c == '"' || c == '\\'; }, ' ');
      fmt::print("{{\"problem\": \"{}\"}}\n", message);
    }
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
