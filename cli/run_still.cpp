#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "input.hpp"
#include "run.hpp"

namespace gaso::cli {
namespace {

// Finds what is wrong with the output whatever the image, before the input is even read.
SaveOptions checked_output(const Request& request) {
  SaveOptions options;
  options.quality = request.quality.value_or(options.quality);
  check_names_one_file(request.output);
  check_save({.width = 1, .height = 1}, request.output, options);
  if (!request.replace && would_replace(request.output)) {
    fail("'{}' already exists; add -y to replace it", request.output);
  }
  options.replace = request.replace;
  return options;
}

// For what was asked for and had no effect.
std::vector<std::string> idle_options(const Request& request, const Job& job) {
  std::vector<std::string> notes;
  if (request.chain && job.pipeline.text().empty()) {
    notes.emplace_back("the chain has no filters, so the image is only copied");
  }
  const std::string extension =
      lower_case(std::filesystem::path(request.output).extension().string());
  if (request.quality && extension != ".jpg" && extension != ".jpeg") {
    notes.emplace_back("--quality has no effect, since the output is not a JPEG");
  }
  return notes;
}

}  // namespace

void run_still(const Request& request, const Job& job) {
  const SaveOptions saving = checked_output(request);
  Input input(request.input, job.axes);
  const Device device = job.device_for(input.layout()).device;
  const Program program = job.pipeline.compile(input.layout(), device, job.options);
  check_save(program.output_layout(), request.output, saving);

  const std::vector<Variable> variables = job.settings.variables();
  const Image result = program(input.samples(), variables);
  const std::vector<std::string> unsaved = save(result, request.output, saving);
  print_notes(input.notes());
  print_notes(idle_options(request, job));
  print_notes(unsaved);
}

}  // namespace gaso::cli
