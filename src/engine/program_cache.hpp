#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "base/recent.hpp"
#include "engine/devices.hpp"
#include "engine/variants.hpp"

namespace gaso::engine {

// One pipeline's programs, for any number of threads.
//
// A new size takes a general plan that is already loaded. A size that is worth it gets specialised
// code; see graph::Sizes.
class ProgramCache {
 public:
  struct Options {
    std::optional<Device> device;  // If absent, it is chosen for each layout.
    CompileOptions compile;
    Workload workload;
    // Specialised code is made for the first layout, and for one that keeps coming. It does not
    // repay its compiling where each run also decodes and encodes a file.
    bool specialises = true;
  };

  ProgramCache(Pipeline pipeline, Options options);

  Program get(const Layout& layout);
  // For a chain whose result has a size that `values` decide. They are those of one image.
  Program general(const Layout& layout, const Variants::Values& values = {});
  // Counts a call, as `get` does, for a caller that holds a general program itself. If it returns
  // true, `get` has a specialised one to give.
  bool keeps_coming(const Layout& layout);

 private:
  Device device_for(const Layout& layout, const Variants::Values& values = {});
  graph::Graph graph_for(const Layout& layout, const Variants::Values& values = {}) const;

  const Pipeline pipeline_;
  const Options options_;
  Recent<std::pair<int, Format>, Device> devices_{16};  // By the logarithm of the pixels.
  Recent<Device, std::shared_ptr<Variants>> variants_{2};
  Recent<Layout, Program> specialised_{8};
  std::mutex mutex_;
  std::optional<Layout> latest_;
  int calls_in_a_row_ = 0;
};

}  // namespace gaso::engine

// For each device and each set of further inputs.
struct gaso::Pipeline::Caches : Recent<std::pair<Device, std::map<std::string, Layout>>,
                                       std::shared_ptr<engine::ProgramCache>> {
  Caches() : Recent(4) {}
};
