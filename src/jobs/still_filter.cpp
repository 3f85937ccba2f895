#include "jobs/still_filter.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/in_place.hpp"
#include "base/lists.hpp"
#include "engine/advice.hpp"
#include "engine/backends.hpp"
#include "engine/chain_time.hpp"
#include "engine/saving.hpp"
#include "engine/strips.hpp"
#include "filters/thumbnail.hpp"
#include "pictures/formats.hpp"

namespace gaso::jobs {

namespace fs = std::filesystem;

namespace {

// Encoders then keep little in memory.
constexpr std::size_t bytes_of_a_huge_picture = 192 << 20;

// With `fast=true` a GPU's pixels may differ, and which files reach it is a matter of timing.
bool allows_estimates(const Pipeline& pipeline) {
  return std::ranges::any_of(chain::flattened(pipeline.calls().list), [](const chain::Call& call) {
    return call.arguments.has("fast") && call.arguments["fast"].text != "false";
  });
}

std::optional<Device> gpu_for_decoding(const Job& job, const StillWork& work) {
  // A core decodes about so much while a GPU starts, and a fourth of it while the decoder is
  // loaded.
  constexpr std::int64_t bytes_worth_starting = 32 << 20;
  // Smaller files take a thread as long to hand over and wait for as to decode.
  constexpr std::int64_t least_mean_bytes = 256 << 10;
  const std::int64_t for_a_thread = work.jpeg_bytes / work.threads;
  if (work.jpeg_files < 2 * std::int64_t{work.threads} || for_a_thread < bytes_worth_starting / 4)
    return {};
  if (job.device) return job.device->kind == Device::Kind::cuda ? job.device : std::nullopt;
  if (for_a_thread < bytes_worth_starting || work.jpeg_bytes < least_mean_bytes * work.jpeg_files ||
      allows_estimates(job.pipeline))
    return {};
  return Device::cuda();
}

}  // namespace

struct StillFilter::Picture {
  const OutputFiles& outputs;
  bool make_folders = false;
  std::size_t index = 0;
  std::string name;
  std::optional<StillSource> source;
  SaveOptions saving;
  std::map<std::string, Image> results;         // Of a whole run,
  std::map<std::string, engine::Saving> files;  // or of one in strips.
  StillNotes notes;
};

StillFilter::StillFilter(const Request& request, const Job& job, const StillWork& work)
    : request_(request),
      job_(job),
      work_(work),
      saving_(save_options(request)),
      shrinking_(job.pipeline, job.values),
      gpu_(gpu_for_decoding(job, work)),
      lanes_(work.threads) {
  // The host's threads go on with the first files meanwhile, since their pixels are the same.
  if (gpu_) lanes_.start_decoder(*gpu_);
}

Program StillFilter::program_for(const Layout& layout, const std::vector<double>& shrunk,
                                 std::size_t index, bool on_gpu, const std::string& file) {
  const bool differs = on_gpu && !job_.device;
  const auto cache =
      programs_.get({differs, !shrunk.empty(), engine::needs_clip(job_.pipeline) ? file : ""}, [&] {
        return std::make_shared<engine::ProgramCache>(
            engine::with_name_of(file, shrunk.empty() ? job_.pipeline : shrinking_.pipeline()),
            engine::ProgramCache::Options{
                differs ? gpu_ : job_.device, job_.options, {.runs = work_.pictures}, false});
      });
  if (shrunk.empty() && (job_.values.empty() || layout.frames > 1)) return cache->get(layout);
  engine::Variants::Values values = job_.values;
  std::ranges::copy(job_.chance.numbers(),
                    std::back_inserter(values[std::string(Chance::variable)]));
  values[std::string(Chance::variable)].back() = static_cast<double>(index);
  if (!shrunk.empty()) values[std::string(filters::shrunk_variable)] = shrunk;
  return cache->general(layout, values);
}

bool StillFilter::is_gpu_ready() const { return is_warm_ && lanes_.can_decode(); }

void StillFilter::warm_up(const StillSource& source) {
  std::call_once(warming_starts_, [&] {
    warming_ =
        std::async(std::launch::async, [this, layout = source.layout(), shrunk = source.shrunk()] {
          try {
            program_for(layout, shrunk, 0, true, "");
            is_warm_ = true;
          } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the host goes on, and reports
                                    // what it finds.
          }
        });
  });
}

StillNotes StillFilter::run(const std::string& name, const OutputFiles& outputs, bool make_folders,
                            std::size_t index) {
  const auto replaces_input = [&](const auto& entry) { return is_in_place(name, entry.second); };
  StillSource::Ways ways{shrinking_, is_gpu_ready() ? &lanes_ : nullptr,
                         std::ranges::any_of(outputs, replaces_input)};
  const auto filtered = [&](Picture& picture) {
    times_.time("read", [&] { picture.source.emplace(name, job_.axes, ways); });
    if (gpu_ && picture.source->suits_gpu()) warm_up(*picture.source);
    filter(picture);
  };
  Picture picture{outputs, make_folders, index, name};
  try {
    filtered(picture);
  } catch (const Error&) {
    if (ways.gpu == nullptr || job_.device) throw;
    // The GPU was not asked for. If the host can do what it could not, as for lack of memory, it
    // does the rest too.
    ways.gpu = nullptr;
    picture.files.clear();
    filtered(picture);
    is_warm_ = false;
  }
  return write(picture);
}

StillNotes StillFilter::run(Input given, const OutputFiles& outputs) {
  Picture picture{.outputs = outputs, .name = request_.input};
  picture.source.emplace(std::move(given));
  filter(picture);
  return write(picture);
}

bool StillFilter::is_kept(const std::string& file) const {
  return request_.skip_existing && would_replace(file);
}

void StillFilter::filter(Picture& picture) {
  StillSource& source = picture.source.value();
  picture.saving = saving_;
  picture.saving.metadata = source.metadata();
  const Program program = times_.time("compile", [&] {
    return program_for(source.layout(), source.shrunk(), picture.index, source.is_on_gpu(),
                       picture.name);
  });
  if (const auto advice = engine::advice_on(program); advice && !has_advised_.exchange(true))
    request_.note({*advice});
  std::vector<Variable> variables = job_.variables();
  std::array chance = job_.chance.numbers();
  chance.back() = static_cast<double>(picture.index);
  variables.back().list = chance;
  if (!source.shrunk().empty()) variables.emplace_back(filters::shrunk_variable, source.shrunk());
  const bool in_strips = source.rows() != nullptr && engine::can_run_in_strips(program);
  for (const auto& [name, file] : picture.outputs) {
    const Layout& layout =
        name.empty() ? program.output_layout() : program.further_outputs().at(name);
    if (picture.make_folders) make_folder_of(file);
    if (!is_kept(file)) check_save(layout, file, picture.saving);
    if (!in_strips) {
      Image& result = picture.results[name] = Image(layout);
      if (!name.empty()) variables.emplace_back(name, result);
    } else if (!is_kept(file)) {
      const bool is_huge =
          std::max(packed_size(layout), packed_size(source.layout())) >= bytes_of_a_huge_picture;
      picture.files.try_emplace(name, layout, file, picture.saving, is_huge);
    }
  }
  if (in_strips) {
    filter_in_strips(picture, program, variables);
  } else {
    const ConstView samples = times_.time("read", [&] { return source.samples(); });
    times_.time(source.is_on_gpu() ? "on GPU" : "filter", [&] {
      if (program.device().kind == Device::Kind::cuda)
        return lanes_.run(program, samples, picture.results[""], variables);
      Runner runner = program.runner();
      runner.run(samples, picture.results[""], variables);
      runner.wait();
    });
  }
  picture.notes.input = source.finish();
  picture.source.reset();  // Its memory is free again before the results are encoded.
}

void StillFilter::filter_in_strips(Picture& picture, const Program& program, Variables variables) {
  constexpr std::int64_t bytes_for_a_core = 2 << 20;
  StillSource& source = picture.source.value();
  const int cores = std::max(engine::cpu_width().threads / work_.threads, 1);
  engine::StripJob job{.rows_at_once = source.rows()->rows_at_once(),
                       .strip_bytes = bytes_for_a_core * std::min(cores, 8),
                       .reads_ahead = cores > 1 && !source.rows()->uses_all_threads(),
                       .writes_behind = cores > 1};
  std::atomic<double> in_line = 0;  // The seconds in which filtering waits for the files.
  const auto timed = [&](std::string_view stage, bool is_beside, auto work) {
    const Stopwatch watch;
    times_.time(stage, work);
    if (!is_beside) in_line += watch.seconds();
  };
  job.read = [&](lower::Span columns, lower::Span rows, const View& to) {
    if (request_.is_stopped()) fail("interrupted");
    timed("read", job.reads_ahead,
          [&] { source.read({columns.begin, rows.begin, columns.size(), rows.size()}, to); });
  };
  for (const auto& entry : picture.outputs) {
    job.write[entry.first] = [&, file = picture.files.find(entry.first)](const ConstView& rows) {
      if (file != picture.files.end())
        timed("write", job.writes_behind, [&] { file->second.write(rows); });
    };
  }
  const Stopwatch watch;
  times_.add("filter", 0);
  engine::run_in_strips(program, variables, job);
  times_.add("filter", watch.seconds() - in_line);
}

StillNotes StillFilter::write(Picture& picture) {
  for (const auto& entry : picture.outputs) {
    const auto started = picture.files.find(entry.first);
    if (started == picture.files.end() &&
        (!picture.results.contains(entry.first) || is_kept(entry.second)))
      continue;
    const auto finish = [&] {
      return started != picture.files.end()
                 ? started->second.commit()
                 : save(picture.results[entry.first], entry.second, picture.saving);
    };
    for (const std::string& note : times_.time("write", finish))
      find_or_add(picture.notes.output, note);
  }
  return std::move(picture.notes);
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
