#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jobs/frames/stopwatch.hpp"

namespace gaso::jobs {

// Where the time of a run went, for --stats. Any thread may use it.
class StageTimes {
 public:
  // Stages are reported in the order in which they were first added.
  void add(std::string_view stage, double seconds);

  // Returns what `work` does, and counts the time that it takes, even if it throws.
  template <class Work>
  decltype(auto) time(std::string_view stage, Work&& work) {
    add(stage, 0);
    const Timer timer{*this, stage};
    return std::forward<Work>(work)();
  }

  // A table of the times up to now. `unit` is a singular, such as "frame".
  std::string report(std::int64_t count, std::string_view unit) const;

 private:
  struct Timer {
    ~Timer() { times.add(stage, watch.seconds()); }

    StageTimes& times;
    std::string_view stage;
    Stopwatch watch;
  };

  const Stopwatch whole_;
  mutable std::mutex mutex_;
  std::vector<std::pair<std::string, double>> stages_;
};

}  // namespace gaso::jobs
