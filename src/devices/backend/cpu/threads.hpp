// The threads that share work on the CPU.
#pragma once

#include <cstdint>
#include <functional>

namespace gaso::cpu {

// The threads that a run uses. It is 1 after a fork, if the parent had started any.
int thread_count();
// For the whole process, from now on. 0 stands for one thread for each core.
void limit_threads(int most);

// Calls `work` with each number below `count`, on up to `count` threads, and waits.
void in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work);

}  // namespace gaso::cpu
