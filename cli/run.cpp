#include "run.hpp"

#include <fmt/format.h>

#include "video_job.hpp"
#include "video_options.hpp"

namespace gaso::cli {

void run(const Request& request) {
  const Job job(request);
  if (is_table_job(request, job)) return run_table(request, job);
  if (is_video_job(request, job)) return run_video(request, job);
  if (is_files_job(request)) return run_files(request, job);
  run_still(request, job);
  if (const std::vector<std::string> idle = video_options_in(request); !idle.empty()) {
    print_notes({fmt::format("what is for video has no effect here: {}", fmt::join(idle, ", "))});
  }
}

}  // namespace gaso::cli
