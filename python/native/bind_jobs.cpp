// Whole jobs, from file to file.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>

#include "bindings.hpp"
#include "gaso/run.hpp"
#include "gate.hpp"
#include "pictures/formats.hpp"

namespace gaso::python {
namespace {

struct Job : RunOptions {
  std::atomic<bool> stopped = false;
};

using Files = std::map<std::string, std::filesystem::path>;
using Ratio = std::optional<std::pair<int, int>>;

std::optional<Rational> rational_of(const Ratio& ratio) {
  return ratio ? std::optional(Rational{ratio->first, ratio->second}) : std::nullopt;
}

// For the options whose types Python does not have.
void set_the_rest(Job& job, const std::optional<std::string>& device, const std::string& axes,
                  std::optional<int> metadata, const Ratio& rate, const Ratio& pixel_aspect,
                  const Files& inputs, const Files& outputs) {
  if (device) job.device = Device::parse(*device);
  job.axes = pictures::axes_named(axes);
  if (metadata) job.metadata = static_cast<MetadataPolicy>(*metadata);
  job.rate = rational_of(rate);
  job.pixel_aspect = rational_of(pixel_aspect);
  job.inputs = {inputs.begin(), inputs.end()};
  job.outputs = {outputs.begin(), outputs.end()};
}

nb::list run_job(Job& job, const std::filesystem::path& input, const std::filesystem::path& output,
                 const Pipeline& pipeline) {
  job.should_stop = [&job] { return job.stopped.load(); };
  std::vector<std::string> notes;
  {
    const Working working;
    notes = gaso::run(input, output, pipeline, job);
  }
  return as_messages(notes);
}

}  // namespace

void bind_jobs(nb::module_& module) {
  const auto maybe = [] { return nb::arg().none(); };
  nb::class_<Job>(module, "Job")
      .def(nb::init())
      .def_rw("values", &Job::values)
      .def_rw("replace", &Job::replace)
      .def_rw("skip_existing", &Job::skip_existing)
      .def_rw("accept_loss", &Job::accept_loss)
      .def_rw("seed", &Job::seed, maybe())
      .def_rw("quality", &Job::quality, maybe())
      .def_rw("bilevel", &Job::bilevel)
      .def_rw("ext", &Job::extension)
      .def_rw("jobs", &Job::jobs, maybe())
      .def_rw("codec", &Job::codec)
      .def_rw("crf", &Job::crf, maybe())
      .def_rw("preset", &Job::preset)
      .def_rw("encoder_options", &Job::encoder_options)
      .def_rw("start", &Job::start)
      .def_rw("end", &Job::end, maybe())
      .def_rw("duration", &Job::duration, maybe())
      .def_rw("audio", &Job::audio)
      .def_rw("frames", &Job::frames, maybe())
      .def_rw("drop", &Job::drop)
      .def_rw("upright", &Job::upright)
      .def_rw("nvdec", &Job::nvdec)
      .def("set_the_rest", set_the_rest, maybe(), nb::arg(), maybe(), maybe(), maybe(), nb::arg(),
           nb::arg())
      .def("run", run_job)
      .def("stop", [](Job& job) { job.stopped = true; });
}

}  // namespace gaso::python
