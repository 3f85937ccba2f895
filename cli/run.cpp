#include "run.hpp"

#include "video_job.hpp"
#include "video_options.hpp"

namespace gaso::cli {

void run(const Request& request) {
  const Job job(request);
  if (is_table_job(request, job)) return run_table(request, job);
  if (is_video_job(request, job)) return run_video(request, job);
  if (is_files_job(request)) return run_files(request, job);
  run_still(request, job);
  note_idle_video_options(request);
}

}  // namespace gaso::cli
