#include "jobs/still_filter.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/lists.hpp"
#include "pictures/formats.hpp"

namespace gaso::jobs {

namespace fs = std::filesystem;

StillFilter::StillFilter(const Request& request, const Job& job, std::int64_t pictures, int threads)
    : request_(request),
      job_(job),
      saving_(save_options(request)),
      programs_(job.programs(pictures)),
      decoding_(pictures / threads) {}

StillNotes StillFilter::run(const std::string& name, const OutputFiles& outputs, bool make_folders,
                            std::size_t index) {
  const auto on_gpu = std::bind_front(&GpuDecoding::decode, &decoding_);
  return run(times_.time("read", [&] { return Input(name, job_.axes, on_gpu); }), outputs,
             make_folders, index);
}

StillNotes StillFilter::run(Input given, const OutputFiles& outputs, bool make_folders,
                            std::size_t index) {
  const auto is_kept = [&](const std::string& file) {
    return request_.skip_existing && would_replace(file);
  };
  StillNotes notes;
  SaveOptions saving = saving_;
  std::map<std::string, Image> results;
  {
    Input input = std::move(given);  // Its memory is free again before the results are encoded.
    notes.input = input.notes();
    saving.metadata = input.metadata();
    const Program program = times_.time("compile", [&] { return programs_->get(input.layout()); });
    std::vector<Variable> variables = job_.variables();
    std::array chance = job_.chance.numbers();
    chance.back() = static_cast<double>(index);
    variables.back().list = chance;
    for (const auto& [name, file] : outputs) {
      const Layout& layout =
          name.empty() ? program.output_layout() : program.further_outputs().at(name);
      if (make_folders) make_folder_of(file);
      if (!is_kept(file)) check_save(layout, file, saving);
      if (!name.empty()) variables.emplace_back(name, results[name] = Image(layout));
    }
    const ConstView samples = times_.time("read", [&] { return input.samples(); });
    results[""] = times_.time("filter", [&] {
      Image result = program(samples, variables);
      return samples.device == Device::cpu() ? std::move(result) : copy_to(Device::cpu(), result);
    });
    decoding_.follow(program.device());
  }
  for (const auto& entry : outputs) {
    if (is_kept(entry.second)) continue;
    const auto write = [&] { return save(results[entry.first], entry.second, saving); };
    for (const std::string& note : times_.time("write", write)) find_or_add(notes.output, note);
  }
  return notes;
}

std::vector<std::string> StillFilter::idle_options(bool any_output_is_lossy) const {
  std::vector<std::string> notes;
  if (request_.has_chain && job_.pipeline.text().empty()) {
    notes.emplace_back("the chain has no filters, so the image is only copied");
  }
  if (request_.quality && !any_output_is_lossy) {
    notes.emplace_back("--quality has no effect, since the output is not in a lossy format");
  }
  return notes;
}

bool has_a_lossy_file(const OutputFiles& outputs) {
  return std::ranges::any_of(outputs, [](const auto& entry) {
    const pictures::Codec* codec = pictures::find_codec_for_name(entry.second);
    return codec != nullptr && codec->lossy;
  });
}

void make_folder_of(const fs::path& file) {
  std::error_code error;
  if (file.has_parent_path()) fs::create_directories(file.parent_path(), error);
  if (error) fail("cannot make the folder '{}': {}", file.parent_path().string(), error.message());
}

}  // namespace gaso::jobs
