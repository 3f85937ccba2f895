#pragma once

#include <map>

#include "gaso/program.hpp"
#include "lower/backend.hpp"

namespace gaso {

namespace engine {
class HostLink;
}

struct Program::State {
  std::shared_ptr<const lower::Backend> backend;
  std::shared_ptr<engine::HostLink> host_link;  // On a GPU.
  lower::Plan plan;
  std::map<const Image*, Image> constants;  // The plan's constant images, on the device.
  std::map<std::string, Layout> further_outputs;
  std::unique_ptr<lower::Executable> executable;
};

namespace engine {

Program compile(lower::Plan plan, std::shared_ptr<const lower::Backend> backend,
                const DiskCache& cache);
Program compile(const graph::Graph& graph, Device device, const CompileOptions& options,
                const DiskCache& cache);

Image allocate(const Layout& layout, const lower::Backend& backend);
Runner make_runner(std::shared_ptr<const Program::State> program, CUstream_st* stream);

}  // namespace engine
}  // namespace gaso
