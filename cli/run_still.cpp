#include <cstdio>

#include "base/error.hpp"
#include "input.hpp"
#include "run.hpp"
#include "still_filter.hpp"

namespace gaso::cli {

void run_still(const Request& request, const Job& job) {
  StillFilter filter(request, job);
  check_names_one_file(request.output);
  if (!request.extension.empty()) {
    fail<UsageError>("--ext is for an OUTPUT that is a folder; end its name in / if it is one");
  }
  if (request.skip_existing && keeps_existing_output(request)) return;
  filter.check(request.output);
  const StillNotes notes = filter.run(request.input, request.output);
  print_notes(notes.input);
  print_notes(filter.idle_options(is_lossy(request.output)));
  print_notes(notes.output);
  if (request.stats) std::fputs(filter.times().report(1, "file").c_str(), stderr);
}

}  // namespace gaso::cli
