#pragma once

#include "base/disk_cache.hpp"
#include "gaso/pipeline.hpp"
#include "graph/graph.hpp"
#include "shader/pass_report.hpp"
#include "shader/setting.hpp"

namespace gaso::engine {

struct ShaderReports {
  std::vector<shader::PassReport> passes;
  std::vector<std::vector<shader::Setting>> settings;  // For each call of the chain.
};

// Applies each filter in turn to an input of this layout. `cache` keeps compiled shaders.
graph::Graph build_graph(const Pipeline& pipeline, const Layout& input, const DiskCache& cache,
                         const std::map<std::string, Layout>& further_inputs = {},
                         ShaderReports* reports = nullptr,
                         graph::Sizes sizes = graph::Sizes::specialised);

Layout result_of(const Pipeline& pipeline, const Layout& input,
                 const std::map<std::string, Layout>& further_inputs = {});

}  // namespace gaso::engine
