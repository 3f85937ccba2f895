#include <algorithm>

#include "base/files.hpp"
#include "gaso/io.hpp"
#include "jobs/run.hpp"
#include "jobs/still_filter.hpp"
#include "jobs/video_options.hpp"

namespace gaso::jobs {

void run_still(const Request& request, const Job& job, const std::function<Input()>& make) {
  StillFilter filter(request, job);
  const OutputFiles outputs = request.all_outputs();
  for (const auto& [name, file] : outputs) check_names_one_file(file);
  const auto exists = [](const auto& entry) { return would_replace(entry.second); };
  if (request.skip_existing && std::ranges::all_of(outputs, exists) &&
      keeps_existing_output(request, request.output))
    return;
  for (const auto& entry : outputs) {
    if (request.skip_existing && exists(entry)) continue;
    // What is wrong with an output whatever the image.
    check_save({1, 1, {Channels::gray}}, entry.second, {.quality = request.quality});
    keeps_existing_output(request, entry.second);
  }
  const StillNotes notes = make ? filter.run(make(), outputs) : filter.run(request.input, outputs);
  request.note(notes.input);
  request.note(filter.idle_options(has_a_lossy_file(outputs)));
  request.note(notes.output);
  if (request.stats) request.say(MessageKind::status, filter.times().report(1, "file"));
  note_idle_video_options(request);
}

}  // namespace gaso::jobs
