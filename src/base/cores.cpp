#include "base/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>

namespace gaso {

int core_count() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace gaso
