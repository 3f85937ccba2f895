#include "still_filter.hpp"

#include <utility>

#include "media/formats.hpp"

namespace gaso::cli {

namespace fs = std::filesystem;

StillFilter::StillFilter(const Request& request, const Job& job)
    : request_(request), job_(job), saving_(save_options(request)), programs_(job) {}

void StillFilter::check(const fs::path& output) const {
  check_save({1, 1, {Channels::gray}}, output, {.quality = saving_.quality});
  if (!saving_.replace && would_replace(output)) {
    fail("'{}' already exists; add -y to replace it", output.string());
  }
}

StillNotes StillFilter::run(const std::string& name, const fs::path& output, bool make_folder) {
  return run(times_.time("read", [&] { return Input(name, job_.axes); }), output, make_folder);
}

StillNotes StillFilter::run(Input given, const fs::path& output, bool make_folder) {
  StillNotes notes;
  SaveOptions saving = saving_;
  Image result;
  {
    Input input = std::move(given);  // Its memory is free again before the result is encoded.
    notes.input = input.notes();
    saving.metadata = input.metadata();
    const Program program = times_.time("compile", [&] { return programs_.get(input.layout()); });
    if (make_folder) make_folder_of(output);
    check_save(program.output_layout(), output, saving);
    const std::vector<Variable> variables = job_.settings.variables();
    const ConstView samples = times_.time("read", [&] { return input.samples(); });
    result = times_.time("filter", [&] { return program(samples, variables); });
  }
  notes.output = times_.time("write", [&] { return save(result, output, saving); });
  return notes;
}

std::vector<std::string> StillFilter::idle_options(bool any_output_is_lossy) const {
  std::vector<std::string> notes;
  if (request_.chain && job_.pipeline.text().empty()) {
    notes.emplace_back("the chain has no filters, so the image is only copied");
  }
  if (request_.quality && !any_output_is_lossy) {
    notes.emplace_back("--quality has no effect, since the output is not in a lossy format");
  }
  return notes;
}

bool is_lossy(const fs::path& output) {
  const media::Codec* codec = media::find_codec_for_extension(output.extension().string());
  return codec != nullptr && codec->lossy;
}

void make_folder_of(const fs::path& file) {
  std::error_code error;
  if (file.has_parent_path()) fs::create_directories(file.parent_path(), error);
  if (error) fail("cannot make the folder '{}': {}", file.parent_path().string(), error.message());
}

}  // namespace gaso::cli
