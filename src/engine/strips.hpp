// Running a program on an image that comes, and whose results go, a few rows at a time.
#pragma once

#include <functional>
#include <map>

#include "gaso/program.hpp"
#include "lower/coordinates.hpp"

namespace gaso::engine {

struct StripJob {
  // `to` has those rows, and is as wide as the image. Each call's rows lie below the last one's.
  std::function<void(lower::Span columns, lower::Span rows, const View& to)> read;
  int rows_at_once = 1;  // It is best to read up to a multiple of this.
  // By the name of each output, with "" for the program's own. Each is given all its rows in order.
  std::map<std::string, std::function<void(const ConstView& rows)>> write;

  std::int64_t strip_bytes = 4 << 20;
  // Whether the next strip is read, and the last one written, while one is filtered.
  bool reads_ahead = false;
  bool writes_behind = false;
};

// Whether its input is one interleaved frame, and its results have one frame and no subsampling.
bool can_run_in_strips(const Program& program);
// The results are those of a whole run. On the CPU only the rows that are in use take memory; any
// other device holds whole images, and the host only strips. `variables` have no outputs.
void run_in_strips(const Program& program, Variables variables, const StripJob& job);

}  // namespace gaso::engine
