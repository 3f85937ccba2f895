// A job with several outputs, as one job for each. Each video has its own encoder, format and
// sound, and so its own pass over the input.
#pragma once

#include <vector>

#include "jobs/job.hpp"

namespace gaso::jobs {

struct Branch {
  Request request;
  Job job;  // Its chain ends where that output is written.
};

// Throws unless each `output($name)` has a file of its own, and no other name has one.
void check_further_outputs(const Request& request, const Job& job);

// One that would replace the input comes last.
std::vector<Branch> branches_of(const Request& request, const Job& job);
// Throws if the input can be read only once, or a file is in the way of a later branch.
void check_can_run_apart(const std::vector<Branch>& branches);

}  // namespace gaso::jobs
