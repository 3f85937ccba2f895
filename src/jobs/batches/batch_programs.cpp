#include "jobs/batches/batch_programs.hpp"

#include <future>

#include "base/error.hpp"

namespace gaso::jobs {
namespace {

Program compiled_for_lists(const Pipeline& pipeline, const Format& format, Device device,
                           int capacity, std::optional<jpeg::Kernels>& decoder) {
  if (format.is_yuv())
    fail<UsageError>("pictures are decoded to gray or RGB, not {}", format.name());
  const bool is_cuda = device.kind == Device::Kind::cuda;
  auto kernels = is_cuda ? jpeg::start_loading_kernels(device.index) : std::future<jpeg::Kernels>();
  Layout layout{any_size, any_size, format, is_cuda ? capacity : 1};
  if (format.has_alpha()) layout.tags.alpha = Alpha::straight;
  Program program = pipeline.compile(layout, device);
  if (!program.further_outputs().empty())
    fail<UsageError>("a batch has one result, so its chain cannot have output($NAME)");
  if (is_cuda) decoder = kernels.get();
  return program;
}

}  // namespace

BatchPrograms::BatchPrograms(const Pipeline& pipeline, const Format& format, Device device,
                             int capacity)
    : pipeline_(pipeline),
      conversion_(Pipeline::parse(fmt::format("convert({})", format.name()))),
      images_(compiled_for_lists(pipeline, format, device, capacity, decoder_)) {}

graph::Graph BatchPrograms::graph_of_masks(const Format& format) const {
  return engine::build_graph(pipeline_, {any_size, any_size, format, images_.input_layout().frames},
                             DiskCache::from_environment(), {}, nullptr, {.masks = this->format()});
}

Program BatchPrograms::masks(const Format& format) {
  return masks_.get(format, [&] {
    const graph::Graph graph = graph_of_masks(format);
    const auto variants = std::make_shared<engine::Variants>(
        pipeline_, CompileOptions{}, images_.state().backend, this->format());
    return engine::program_of(variants->for_lists(graph), variants,
                              engine::with_size(graph.input().layout, {any_size, any_size}));
  });
}

std::shared_ptr<const graph::Graph> BatchPrograms::moves() {
  return moves_.get(
      0, [&] { return std::make_shared<const graph::Graph>(graph_of_masks({Channels::gray})); });
}

}  // namespace gaso::jobs
