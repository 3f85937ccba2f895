#include "backend/cpu/threads.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace gaso::cpu {
namespace {

struct Pool {
  std::atomic<int> limit = 0;
  std::atomic<bool> started = false;
  // A child inherits oneTBB's locks and its record of threads, but not the threads.
  std::atomic<bool> lost = false;
};

Pool& pool() {
  static Pool state;
  [[maybe_unused]] static const int watching =
      pthread_atfork(nullptr, nullptr, [] { state.lost = state.started.load(); });
  return state;
}

}  // namespace

int thread_count() {
  if (pool().lost) return 1;
  const int cores = tbb::this_task_arena::max_concurrency();
  const int limit = pool().limit;
  return limit > 0 ? std::min(limit, cores) : cores;
}

void limit_threads(int most) { pool().limit = most; }

void in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  const std::int64_t threads = std::min<std::int64_t>(count, thread_count());
  std::atomic<std::int64_t> next = 0;
  const auto take_turns = [&](std::int64_t /*thread*/) {
    for (std::int64_t index = 0; (index = next++) < count;) work(index);
  };
  if (threads <= 1) return take_turns(0);
  pool().started = true;
#ifdef __SANITIZE_THREAD__
  // The sanitizer cannot see how a oneTBB that was built without it hands work over.
  std::vector<std::future<void>> turns(threads);
  for (std::future<void>& turn : turns) turn = std::async(std::launch::async, take_turns, 0);
  for (std::future<void>& turn : turns) turn.get();
#else
  tbb::parallel_for(std::int64_t{0}, threads, take_turns, tbb::simple_partitioner());
#endif
}

}  // namespace gaso::cpu
