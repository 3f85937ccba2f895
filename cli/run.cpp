#include "run.hpp"

namespace gaso::cli {

void run(const Request& request) {
  const Job job(request);
  if (is_files_job(request)) return run_files(request, job);
  run_still(request, job);
}

}  // namespace gaso::cli
