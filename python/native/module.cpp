// gaso._native: the little of the library that the package's Python needs.
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.hpp"
#include "bindings.hpp"
#include "cuda/exit.hpp"
#include "engine/devices.hpp"
#include "entry.hpp"
#include "filters/registry.hpp"
#include "gate.hpp"

#ifdef GASO_CPU
#include "backend/cpu/threads.hpp"
#include "cuda/driver.hpp"
#include "engine/backends.hpp"
#endif

namespace gaso::python {
namespace {

// Makes a Python exception of `bases`, and raises it for each `Thrown` that leaves the module.
template <class Thrown>
nb::object bind_error(nb::module_& module, const std::string& name, const char* doc,
                      nb::handle bases) {
  PyObject* type = PyErr_NewExceptionWithDoc(("gaso." + name).c_str(), doc, bases.ptr(), nullptr);
  if (type == nullptr) nb::raise_python_error();
  module.attr(name.c_str()) = nb::handle(type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* raised) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Thrown& error) {
          PyErr_SetObject(static_cast<PyObject*>(raised), as_message(error.what()).ptr());
        }
      },
      type);
  return nb::borrow(type);
}

const char* name_of(filters::Kind kind) {
  using filters::Kind;
  switch (kind) {
    case Kind::integer:
      return "integer";
    case Kind::number:
      return "number";
    case Kind::boolean:
      return "boolean";
    case Kind::numbers:
      return "numbers";
    case Kind::matrix:
      return "matrix";
    case Kind::text:
      return "text";
    case Kind::file:
      return "file";
    case Kind::image:
      return "image";
    case Kind::format:
      return "format";
    case Kind::name:
      return "name";
    case Kind::chain:
      return "chain";
    case Kind::chains:
      return "chains";
    case Kind::output:
      return "output";
    default:
      return "word";
  }
}

nb::dict describe(const filters::Parameter& parameter) {
  nb::list choices;
  for (const std::string_view choice : parameter.choices) choices.append(choice);
  nb::dict entry;
  entry["name"] = parameter.name;
  entry["kind"] = name_of(parameter.kind);
  entry["help"] = parameter.help;
  entry["accepts"] = to_python(filters::accepted_values(parameter));
  entry["fallback"] = parameter.fallback;
  entry["otherwise"] = parameter.otherwise;
  entry["choices"] = choices;
  entry["variable"] = parameter.variable;
  return entry;
}

nb::list registry() {
  nb::list entries;
  for (const filters::Filter& filter : filters::all_filters()) {
    nb::list parameters;
    for (const auto& parameter : filter.parameters) parameters.append(describe(parameter));
    nb::dict entry;
    entry["name"] = filter.name;
    entry["summary"] = filter.summary;
    entry["parameters"] = parameters;
    entry["others"] = filter.others;
    entry["example"] = filter.example;
    entries.append(entry);
  }
  return entries;
}

nb::list devices() {
  std::vector<engine::DeviceReport> reports;
  {
    const Working working;
    reports = engine::list_devices();
  }
  nb::list list;
  for (const auto& [device, description, problem] : reports) {
    list.append(
        nb::make_tuple(to_python(device.name()), to_python(description), to_python(problem)));
  }
  return list;
}

int run_command(const nb::list& given) {
  std::vector<const char*> words;
  for (const nb::handle word : given) words.push_back(nb::cast<nb::bytes>(word).c_str());
  return cli::run_command(static_cast<int>(words.size()), words.data());
}

void limit_threads([[maybe_unused]] int most) {
#ifdef GASO_CPU
  cpu::limit_threads(most);
#endif
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);  // Caches live until the end.
  cuda::detail::keep_primary_contexts_past_exit();
  const nb::object error = bind_error<Error>(
      module, "Error", "Work that failed: a damaged file, a missing GPU, a full disk.",
      PyExc_RuntimeError);
  bind_error<UsageError>(module, "UsageError",
                         "A request that can never work: a wrong chain, argument, shape or device.",
                         nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  module.attr("version") = GASO_VERSION;
  module.def("registry", registry);
  module.def("devices", devices);
  module.def("device_number", [](std::string_view name) {
    const Device device = Device::parse(name);
    if (device == Device::gl()) return -2;
    return device == Device::cpu() ? -1 : device.index;
  });
  module.def("has_started_cuda", cuda::detail::has_started_driver);
  module.def("run_command", run_command);
  module.def("limit_threads", limit_threads);
  module.def("pause_work", pause_work);
  module.def("resume_work", resume_work);
  bind_images(module);
  bind_traits(module);
  bind_pipelines(module);
  bind_jobs(module);
  bind_batches(module);
  module.def("thread_count", [] { return std::max(engine::cpu_width().threads, 1); });
  bind_video(module);
}

}  // namespace

nb::str as_message(std::string_view text) {
  std::string message = printable(text);
  constexpr auto arguments = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"--metadata all", "metadata=\"all\""},
       {"--accept-loss", "accept_loss=True"},
       {"-y ", "replace=True "},
       {"--skip-existing", "skip_existing=True"},
       {"--pixel-aspect 1:1", "pixel_aspect=1"},
       {"--pixel-aspect", "pixel_aspect"},
       {"--frames 1", "frames=1"},
       {"--no-upright", "upright=False"},
       {"--no-nvdec", "nvdec=False"},
       {"--layout", "layout"},
       {"--device", "device"},
       {"--quality", "quality"},
       {"--bilevel", "bilevel"},
       {"--codec", "codec"},
       {"--crf", "crf"},
       {"--preset", "preset"},
       {"--start", "start"},
       {"--frames", "frames"},
       {"--rate", "rate"},
       {"--drop", "drop"},
       {"--ext", "ext"},
       {"--end", "end"},
       {"--duration", "duration"},
       {"--audio copy", "audio=\"copy\""},
       {"--audio", "audio"},
       {"--jobs", "jobs"}});
  for (const auto& [option, argument] : arguments) {
    // Within quotes, it is part of a name.
    const std::size_t at = (' ' + message).rfind(' ' + std::string(option));
    if (at == std::string::npos ||
        std::count(message.begin() + static_cast<std::ptrdiff_t>(at), message.end(), '\'') % 2 != 0)
      continue;
    message.replace(at, option.size(), argument);
  }
  return to_python(message);
}

nb::str to_python(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (decoded == nullptr) nb::raise_python_error();
  return nb::steal<nb::str>(decoded);
}

}  // namespace gaso::python

NB_MODULE(_native, module) { gaso::python::bind(module); }
