#pragma once

#include <map>

#include "engine/variants.hpp"
#include "gaso/program.hpp"

namespace gaso {

namespace engine {
class HostLink;
}

struct Program::State {
  bool takes_list() const { return input.width == any_size; }

  std::shared_ptr<const lower::Backend> backend;
  std::shared_ptr<engine::HostLink> host_link;  // On a GPU.
  Layout input;
  Layout output;
  std::map<std::string, Layout> further_outputs;
  std::shared_ptr<const engine::Compiled> compiled;
  std::shared_ptr<engine::Variants> variants;  // For the calls that fail its guards.
  bool is_general = false;                     // If so, its runners take other sizes too.
};

namespace engine {

// For that layout, which may be of `any_size`.
Program program_of(std::shared_ptr<const Compiled> compiled, std::shared_ptr<Variants> variants,
                   const Layout& input, const Variants::Values& values = {});
// For the plan's own example.
Program compile(lower::Plan plan, std::shared_ptr<const lower::Backend> backend,
                const DiskCache& cache);
// `graph` is the pipeline's for `input`.
Program compile(const Pipeline& pipeline, const Layout& input, const graph::Graph& graph,
                std::shared_ptr<const lower::Backend> backend, const CompileOptions& options);

Image allocate(const Layout& layout, const lower::Backend& backend);
Runner make_runner(std::shared_ptr<const Program::State> program, CUstream_st* stream);

}  // namespace engine
}  // namespace gaso
