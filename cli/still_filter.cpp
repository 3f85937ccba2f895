#include "still_filter.hpp"

#include <utility>

#include "media/formats.hpp"

namespace gaso::cli {

namespace fs = std::filesystem;

void check_nothing_is_lost(const Input& input, const fs::path& from, const fs::path& to) {
  const Metadata::Content* content = input.metadata().content();
  std::error_code unknown;
  if (content != nullptr && content->animated && fs::equivalent(from, to, unknown)) {
    fail("'{}' is animated, and would be replaced by its first picture; write to another file",
         from.string());
  }
}

StillFilter::StillFilter(const Request& request, const Job& job)
    : request_(request), job_(job), programs_(job) {
  saving_.quality = request.quality.value_or(saving_.quality);
  saving_.replace = request.replace && !request.skip_existing;
  if (saving_.quality < 1 || saving_.quality > 100) {
    fail<UsageError>("--quality is {}, and must be from 1 to 100", saving_.quality);
  }
}

void StillFilter::check(const fs::path& output) const {
  check_save({1, 1, {Channels::gray}}, output, {.quality = saving_.quality});
  if (!saving_.replace && would_replace(output)) {
    fail("'{}' already exists; add -y to replace it", output.string());
  }
}

StillNotes StillFilter::run(const std::string& name, const fs::path& output, bool make_folder) {
  Input input = times_.time("read", [&] { return Input(name, job_.axes); });
  check_nothing_is_lost(input, name, output);
  return run(std::move(input), output, make_folder);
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
    check_save(program.output_layout(), output, saving_);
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
