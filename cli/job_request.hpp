// From the text of the options to what the library takes.
#pragma once

#include "command_line.hpp"

namespace gaso::cli {

Pipeline read_chain(const Request& request);
// Its messages and progress go to standard error.
jobs::Request job_request(const Request& request);

}  // namespace gaso::cli
