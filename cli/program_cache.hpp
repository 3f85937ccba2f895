#pragma once

#include <future>
#include <list>
#include <mutex>
#include <utility>

#include "job.hpp"

namespace gaso::cli {

// A job's programs for the layouts met most recently. Threads that want the same one wait for a
// single compilation.
class ProgramCache {
 public:
  explicit ProgramCache(const Job& job) : job_(job) {}

  // How many images will share the start of a GPU. Call it before `get`.
  void expect(std::int64_t images) { images_ = images; }
  Program get(const Layout& layout);

 private:
  const Job& job_;
  std::int64_t images_ = 1;
  std::mutex mutex_;
  std::list<std::pair<Layout, std::shared_future<Program>>> newest_first_;
};

}  // namespace gaso::cli
