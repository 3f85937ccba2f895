#include "engine/variants.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/chain_time.hpp"
#include "engine/program_state.hpp"
#include "graph/timeline.hpp"
#include "image/memory.hpp"

namespace gaso::engine {
namespace {

constexpr std::size_t most_variants = 32;
constexpr Size typical_photograph{4000, 3000};
// A GPU's tiles must fit its shared memory, and those that do at this size do at smaller ones too.
constexpr Size large_photograph{8192, 6144};

bool resamples(const lower::Summary& summary) {
  return std::ranges::any_of(summary.accesses, [](const lower::Access& access) {
    return access.axes[0].coordinate.table != nullptr || access.axes[1].coordinate.table != nullptr;
  });
}

bool passes_guards(const graph::Signature& signature, Size size, const Variants::Values& values) {
  graph::CallNumbers numbers(signature);
  const std::vector<Variable> variables = variables_of(values);
  if (!values.empty()) numbers.read(variables, 1);
  return numbers.compute(0, size);
}

}  // namespace

std::vector<Variable> variables_of(const Variants::Values& values) {
  std::vector<Variable> variables;
  for (const auto& [name, numbers] : values) variables.emplace_back(name, numbers);
  return variables;
}

Compiled::Compiled(lower::Plan made, const lower::Backend& backend, const DiskCache& cache)
    : plan(std::move(made)) {
  if (backend.device() == Device::cpu()) {
    // A result whose size varies is checked when it is made, and may go to its file in strips.
    const bool varies = !plan.signature.results.empty() && plan.signature.results[0].varies();
    check_host_memory(plan.temporary_bytes + graph::history_bytes(plan.signature) +
                      (varies ? 0 : packed_size(plan.output)));
  }
  for (const lower::Kernel& kernel : plan.kernels) {
    for (const lower::Buffer& buffer : kernel.buffers) {
      if (!buffer.image || constants.contains(buffer.image.get())) continue;
      Image& copied = constants[buffer.image.get()] = allocate(buffer.image->layout(), backend);
      backend.copy(*buffer.image, copied);
    }
  }
  executable = backend.compile(plan, cache);
}

// Not a copy of the pipeline, which would own the cache that owns this.
Variants::Variants(const Pipeline& pipeline, CompileOptions options,
                   std::shared_ptr<const lower::Backend> backend, std::optional<Format> masks)
    : pipeline_(Pipeline() | pipeline),
      options_(std::move(options)),
      backend_(std::move(backend)),
      target_(backend_->target()),
      masks_(masks) {
  check_runs_frame_by_frame(pipeline, options_.inputs.contains(filters::clip_marker));
}

graph::Graph Variants::graph_for(const Layout& input, const graph::Example& example) const {
  std::map<std::string, Layout> further = options_.inputs;
  // One image of a batch takes its own frame of each.
  for (auto& [name, layout] : further) layout.frames = input.frames == 1 ? 1 : layout.frames;
  return build_graph(
      pipeline_, input, DiskCache::from_environment(), further, nullptr,
      {example.sizes, example.values, 1, masks_, target_.compiles_quickly && input.frames == 1});
}

std::shared_ptr<const Compiled> Variants::known(const Layout& input, const Values& values) {
  const Layout guessed = with_guessed_tags(input);
  for (auto place = newest_first_.begin(); place != newest_first_.end(); ++place) {
    const lower::Plan& plan = (*place)->plan;
    const Size size{input.width, input.height};
    const auto follows_names = [](const graph::Extent& result) {
      return result.width.follows_names || result.height.follows_names;
    };
    if (values.empty() && std::ranges::any_of(plan.signature.results, follows_names)) continue;
    if (with_size(plan.input, size) != guessed || !passes_guards(plan.signature, size, values))
      continue;
    newest_first_.splice(newest_first_.begin(), newest_first_, place);
    return *place;
  }
  return nullptr;
}

std::shared_ptr<const Compiled> Variants::find(const Layout& input, const Values& values) {
  check_layout(input, "the input");
  std::unique_lock lock(mutex_);
  if (auto found = known(input, values)) return found;
  lock.unlock();
  const graph::Graph graph = graph_for(input, {graph::Sizes::general, values});
  passes_guards(graph::signature_of(graph), graph[0].size, values);  // Refuses before compiling.
  const auto made =
      std::make_shared<const Compiled>(plan(graph), *backend_, DiskCache::from_environment());
  lock.lock();
  if (auto found = known(input, values)) return found;  // Another thread's.
  if (newest_first_.size() == most_variants) newest_first_.pop_back();
  return newest_first_.emplace_front(made);
}

std::shared_ptr<const Compiled> Variants::for_lists(const graph::Graph& graph) {
  // If it serves only one size, each image will have a plan of its own, with this one's code.
  if (graph.is_pinned()) return find(with_frames(graph.input().layout, 1));
  return std::make_shared<const Compiled>(make_plan_for(graph, target_, options_.fuse), *backend_,
                                          DiskCache::from_environment());
}

lower::Plan Variants::plan(const graph::Graph& graph) {
  return make_plan_for(graph, target_, options_.fuse,
                       std::bind_front(&Variants::schedule_for, this));
}

lower::Schedule Variants::schedule_for(const lower::Analysis& analysis,
                                       const lower::ScheduleOptions& options) {
  const std::string structure = lower::structure_of(analysis);
  const std::string key = fmt::format("{} {}", structure, options.use_tiles);
  return schedules_.get(key, [&] {
    const Size size = analysis.target.tiles_must_fit ? large_photograph : typical_photograph;
    Layout typical = analysis.graph.input().layout;
    typical.width = size.width + typical.width % 2;
    typical.height = size.height + typical.height % 2;
    if (std::ranges::any_of(analysis.summaries, resamples)) {
      try {
        const graph::Graph graph = graph_for(typical, {graph::Sizes::general});
        const lower::Analysis other(graph, analysis.target, options.fuse_filters);
        if (lower::structure_of(other) == structure) return lower::choose_schedule(other, options);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the chain may not take that size.
      }
    }
    return lower::choose_schedule(analysis, options);
  });
}

}  // namespace gaso::engine
