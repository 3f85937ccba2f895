#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "base/recent.hpp"
#include "engine/devices.hpp"
#include "engine/planner.hpp"
#include "lower/backend.hpp"

namespace gaso::engine {

// One pipeline's programs, for any number of threads.
//
// A new size is only planned: its graph is general, so it has the code that is already loaded, with
// other tables and arguments. A size that is worth it gets specialised code; see graph::Sizes.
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

  struct Found {
    Program program;
    bool is_general = false;
  };

  ProgramCache(Pipeline pipeline, Options options);

  Found get(const Layout& layout);
  // Counts a call, as `get` does, for a caller that holds a general program itself. If it returns
  // true, `get` has a specialised one to give.
  bool keeps_coming(const Layout& layout);

 private:
  struct Compiler {
    std::shared_ptr<const lower::Backend> backend;
    lower::Target target;
  };

  Program compile(const Layout& layout, graph::Sizes sizes);

  Planner planner_;
  const Options options_;
  Recent<Device, Compiler> compilers_{2};
  Recent<Layout, Program> specialised_{8};
  Recent<Layout, Program> general_{16};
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
