// Pipelines, programs and runners.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <list>

#include "base/error.hpp"
#include "base/files.hpp"
#include "bindings.hpp"
#include "chain/call.hpp"
#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "gate.hpp"
#include "mentions.hpp"
#include "reach.hpp"
#include "reports.hpp"
#include "running.hpp"

namespace gaso::python {
namespace {

using Inputs = std::map<std::string, Layout>;
using Unlocked = nb::call_guard<Working>;

CUstream_st* stream_of(std::uintptr_t handle) { return reinterpret_cast<CUstream_st*>(handle); }

nb::list steps_of(const Pipeline& pipeline) {
  nb::list steps;
  for (const chain::Call& call : pipeline.calls().list) {
    steps.append(nb::make_tuple(to_python(chain::to_text(call)), call.filter->summary));
  }
  return steps;
}

engine::Code code_named(std::string_view name) {
  if (name == "ir") return engine::Code::ir;
  if (name == "cuda") return engine::Code::cuda;
  if (name == "llvm") return engine::Code::llvm;
  if (name == "glsl") return engine::Code::glsl;
  fail<UsageError>("emit must be 'ir', 'cuda', 'llvm' or 'glsl', but is '{}'", name);
}

nb::str explain(const Pipeline& pipeline, const Layout& input, int device, const Inputs& inputs,
                std::string_view emit) {
  cli::PlanReport report;
  {
    const Working working;
    if (emit.empty()) {
      report.plan = engine::explain(pipeline, input, device_numbered(device), {.inputs = inputs});
    } else {
      report.code = engine::emit(pipeline, input, device_numbered(device), {.inputs = inputs},
                                 code_named(emit));
    }
  }
  return to_python(cli::as_text(report));
}

nb::tuple reach(const Pipeline& pipeline, const Layout& input) {
  std::array<Reach, 2> found;
  {
    const Working working;
    found = reach_of(pipeline, input);
  }
  return nb::make_tuple(nb::make_tuple(found[0].margin, found[0].period),
                        nb::make_tuple(found[1].margin, found[1].period));
}

bool reads_colour_tags(const Pipeline& pipeline) {
  return std::ranges::any_of(chain::flattened(pipeline.calls().list), [](const chain::Call& call) {
    return call.filter->reads_colour_tags;
  });
}

nb::list files(const Pipeline& pipeline) {
  nb::list names;
  for (const std::string& name : chain::files_of(pipeline.calls().list))
    names.append(to_python(name));
  return names;
}

// The package makes `sources` and `values` for this call alone, so no other thread changes them.
void run(SharedRunner& runner, nb::handle sources, const Samples& target, const nb::dict& values,
         bool continues) {
  const Program& program = runner.program();
  Work work{{}, packed_like(target.to_write(), program.output_layout()), {}, continues};
  const auto add_input = [&](nb::handle source) {
    work.inputs.emplace_back(nb::cast<const Samples&>(source).to_read());
  };
  if (nb::isinstance<nb::list>(sources)) {
    for (const nb::handle source : nb::borrow<nb::list>(sources)) add_input(source);
  } else {
    add_input(sources);
  }
  std::list<std::vector<double>> lists;
  for (const auto [key, value] : values) {
    const std::string_view name = nb::borrow<nb::str>(key).c_str();
    if (!nb::isinstance<Samples>(value)) {
      work.variables.emplace_back(name, lists.emplace_back(nb::cast<std::vector<double>>(value)));
      continue;
    }
    const auto& samples = nb::cast<const Samples&>(value);
    const auto output = program.further_outputs().find(std::string(name));
    if (output == program.further_outputs().end()) {
      work.variables.emplace_back(name, ConstView(samples.to_read()));
    } else {
      work.variables.emplace_back(name, packed_like(samples.to_write(), output->second));
    }
  }
  const Working working;
  runner.run(work);
}

}  // namespace

void bind_pipelines(nb::module_& module) {
  module.def("read_chain_file", [](const std::filesystem::path& path) {
    return to_python(read_text_file(path, Limit::chain_bytes));
  });
  nb::class_<Contents>(module, "Contents")
      .def("__init__",
           [](Contents* self, const nb::bytes& data) {
             new (self) Contents{std::make_shared<const std::string>(data.c_str(), data.size())};
           })
      .def("data",
           [](const Contents& self) { return nb::bytes(self.bytes->data(), self.bytes->size()); });
  nb::class_<Pipeline>(module, "Chain")
      .def_static("parse",
                  [](const nb::bytes& text, const std::filesystem::path& folder) {
                    return Pipeline::parse({text.c_str(), text.size()}, folder);
                  })
      .def("then", [](const Pipeline& self, const Pipeline& next) { return self | next; })
      .def("steps", steps_of)
      .def("files", files)
      .def("roles", roles_of)
      .def("holding", holding)
      .def("output_layout", engine::result_of, Unlocked())
      .def("reads_colour_tags", reads_colour_tags)
      .def("explain", explain)
      .def("reach", reach)
      .def(
          "programs",
          [](const Pipeline& self, int device, const Inputs& inputs) {
            return std::make_unique<SharedPrograms>(self, device_numbered(device),
                                                    CompileOptions{.inputs = inputs})
                .release();
          },
          Unlocked(), nb::rv_policy::take_ownership);
  nb::class_<SharedPrograms>(module, "Programs")
      .def("get", &SharedPrograms::get, Unlocked())
      .def("keeps_coming", &SharedPrograms::keeps_coming);
  nb::class_<SharedProgram>(module, "Program")
      .def_prop_ro("output",
                   [](const SharedProgram& self) { return self.program().output_layout(); })
      .def_prop_ro("further_outputs",
                   [](const SharedProgram& self) { return self.program().further_outputs(); })
      .def_prop_ro("variables",
                   [](const SharedProgram& self) { return self.program().variables(); })
      .def_prop_ro("plan", &SharedProgram::plan)
      .def_prop_ro("is_general", &SharedProgram::is_general)
      .def_prop_ro("scratch_bytes",
                   [](const SharedProgram& self) { return self.program().scratch_bytes(); })
      .def("is_capturing",
           [](const SharedProgram& self, std::uintptr_t stream) {
             return self.is_capturing(stream_of(stream));
           })
      .def(
          "runner",
          [](const SharedProgram& self, std::uintptr_t stream) {
            return std::make_unique<SharedRunner>(self, stream_of(stream)).release();
          },
          Unlocked(), nb::rv_policy::take_ownership);
  nb::class_<SharedRunner>(module, "Runner")
      .def("run", run)
      .def("wait", &SharedRunner::wait, Unlocked())
      .def_prop_ro("scratch_bytes", &SharedRunner::scratch_bytes)
      .def_prop_ro("serves_a_graph", &SharedRunner::serves_a_graph);
}

}  // namespace gaso::python
