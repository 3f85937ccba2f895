#pragma once

#include "base/disk_cache.hpp"
#include "filters/time.hpp"
#include "gaso/pipeline.hpp"
#include "graph/graph.hpp"
#include "shader/pass_report.hpp"
#include "shader/setting.hpp"

namespace gaso::engine {

inline Layout with_size(Layout layout, Size size) {
  layout.width = size.width;
  layout.height = size.height;
  return layout;
}

inline Layout with_frames(Layout layout, int frames) {
  layout.frames = frames;
  return layout;
}

struct ShaderReports {
  std::vector<shader::PassReport> passes;
  std::vector<std::vector<shader::Setting>> settings;  // For each call of the chain.
  std::vector<filters::Feed> feeds;
};

// Applies each filter in turn to an input of this layout. `cache` keeps compiled shaders.
// A layout of `any_size` gives a general graph, whose example is a small photograph.
graph::Graph build_graph(const Pipeline& pipeline, const Layout& input, const DiskCache& cache,
                         const std::map<std::string, Layout>& further_inputs = {},
                         ShaderReports* reports = nullptr, const graph::Example& example = {});

Layout result_of(const Pipeline& pipeline, const Layout& input,
                 const std::map<std::string, Layout>& further_inputs = {});

}  // namespace gaso::engine
