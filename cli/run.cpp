#include "run.hpp"

namespace gaso::cli {

void run(const Request& request) {
  const Job job(request);
  run_still(request, job);
}

}  // namespace gaso::cli
