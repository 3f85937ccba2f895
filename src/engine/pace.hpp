// Lets a run start before all of its input has come, and give up its output in parts.
#pragma once

#include <cstdint>
#include <limits>

#include "gaso/program.hpp"

namespace gaso::engine {

// Rows are counted from the top of the first frame, through all frames.
class Pace {
 public:
  static constexpr std::int64_t all_rows = std::numeric_limits<std::int64_t>::max();

  virtual ~Pace() = default;
  // How many parts are worth a launch of their own.
  virtual int steps() const = 0;
  // Waits until the input has at least so many rows, and returns how many it has.
  virtual std::int64_t await_input(std::int64_t rows) = 0;
  virtual void has_output(std::int64_t rows) = 0;
};

// As Runner::run, and it waits. A program that cannot work in parts awaits the whole input.
void run_at_pace(Runner& runner, const ConstView& input, const View& output, Variables variables,
                 Pace& pace);

}  // namespace gaso::engine
