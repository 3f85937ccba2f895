#pragma once

#include <mutex>

#include "jobs/request.hpp"

namespace gaso::jobs {

// Reports one count for as long as it lives. Any thread may use it.
class Progress {
 public:
  Progress(const Request& request, std::string_view unit, std::optional<std::int64_t> total)
      : request_(request), count_{unit, 0, total} {
    report();
  }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    count_.finished = true;
    report();
  }

  void advance() {
    const std::scoped_lock lock(mutex_);
    ++count_.done;
    report();
  }

 private:
  void report() const {
    if (request_.on_progress) request_.on_progress(count_);
  }

  const Request& request_;
  std::mutex mutex_;
  RunProgress count_;
};

}  // namespace gaso::jobs
