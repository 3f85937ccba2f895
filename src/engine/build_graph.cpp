#include "engine/build_graph.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "chain/call.hpp"
#include "filters/masks.hpp"
#include "filters/names.hpp"
#include "graph/timeline.hpp"

namespace gaso::engine {

namespace {

// The filters, and what else their graph is built from.
struct Recipe {
  graph::Graph apply(const Layout& input, const graph::Example& example,
                     ShaderReports* reports = nullptr) const;
  graph::Graph for_a_list(const Layout& layout, ShaderReports* reports) const;
  void check_results_keep_their_size(const graph::Graph& graph, bool is_list) const;

  const Pipeline& pipeline;
  const DiskCache& cache;
  const std::map<std::string, Layout>& further_inputs;
  std::optional<Format> masks;
};

graph::Graph Recipe::apply(const Layout& input, const graph::Example& example,
                           ShaderReports* reports) const {
  graph::Graph graph(input, example);
  filters::Names names(graph, further_inputs);
  graph::Picture picture = example.masks ? graph.add_stand_in() : graph.input();
  for (const chain::Call& call : pipeline.calls().list) {
    picture = chain::apply(call, graph, names, picture, cache);
    if (reports != nullptr) reports->settings.push_back(std::exchange(names.settings(), {}));
  }
  if (example.masks)
    picture = filters::moved_mask(graph, graph.input(), graph::Trail(graph[picture.stage()].trail));
  graph.set_output(std::move(picture));
  if (reports != nullptr) {
    reports->passes = names.passes();
    reports->feeds = names.feeds();
  }
  return graph;
}

// The example is the smallest of a few that the chain takes. Prime sides have no special ratios.
graph::Graph Recipe::for_a_list(const Layout& layout, ShaderReports* reports) const {
  constexpr std::array<Size, 3> sizes{{{503, 379}, {4001, 3001}, {16381, 16369}}};
  std::exception_ptr first_error;
  for (const Size size : sizes) {
    try {
      graph::Graph graph =
          apply(with_size(layout, size), {.sizes = graph::Sizes::general, .masks = masks}, reports);
      const graph::Signature signature = graph::signature_of(graph);
      if (size != sizes.back()) graph::CallNumbers(signature).compute(0, size);
      return graph;
    } catch (const UsageError&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  std::rethrow_exception(first_error);
}

// A pinned size looks like a constant, so only another example shows whether the results follow it.
void Recipe::check_results_keep_their_size(const graph::Graph& graph, bool is_list) const {
  if (graph::has_history(graph::signature_of(graph))) {
    fail<UsageError>("a filter that reads earlier frames needs frames of one size{}",
                     is_list ? ", not a list" : "");
  }
  std::optional<graph::Graph> other;
  try {
    const auto [width, height] = graph[0].size;
    const Size size = is_list ? Size{width + width / 3, 2 * height} : graph[0].size;
    if (graph.is_pinned())
      other = apply(with_size(graph.input().layout, size), {graph::Sizes::general, {}, 0.9, masks});
  } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): each call checks its results too.
  }
  for (std::size_t port = 0; port < graph.outputs().size(); ++port) {
    const auto& [name, picture] = graph.outputs()[port];
    if ((is_list && graph.extent_of(picture).varies()) ||
        (other && !same_shape(picture.layout, other->outputs()[port].picture.layout)))
      graph::reject_varying_result(name);
  }
}

}  // namespace

graph::Graph build_graph(const Pipeline& pipeline, const Layout& input, const DiskCache& cache,
                         const std::map<std::string, Layout>& further_inputs,
                         ShaderReports* reports, const graph::Example& example) {
  check_limit(Limit::filters, std::ssize(chain::flattened(pipeline.calls().list)), "a chain");
  const Recipe recipe{pipeline, cache, further_inputs, example.masks};
  const bool is_list = input.width == any_size && input.height == any_size;
  graph::Graph graph =
      is_list ? recipe.for_a_list(input, reports) : recipe.apply(input, example, reports);
  if (is_list || (graph.pins_names() && example.values.empty()))
    recipe.check_results_keep_their_size(graph, is_list);
  return graph;
}

Layout result_of(const Pipeline& pipeline, const Layout& input,
                 const std::map<std::string, Layout>& further_inputs) {
  return build_graph(pipeline, input, DiskCache::from_environment(), further_inputs)
      .output()
      .layout;
}

}  // namespace gaso::engine
