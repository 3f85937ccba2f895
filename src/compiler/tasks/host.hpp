// Tasks on the host, for the CPU back end and the interpreter alike.
#pragma once

#include <functional>

#include "tasks/task.hpp"

namespace gaso::tasks {

using Plane = BasicPlane<std::byte>;

// Calls `body` with each number below `count`, in any order and on any threads, and waits.
using ForEach = void (*)(std::int64_t count, const std::function<void(std::int64_t)>& body);
void one_by_one(std::int64_t count, const std::function<void(std::int64_t)>& body);

// A multiple of 64.
std::int64_t host_scratch_bytes(const Task& task, int frames = 1);

// `planes` has one for each part, and then the result's. Allocates nothing.
void run_on_host(const Task& task, std::span<const Plane> planes, int frames, std::byte* scratch,
                 ForEach for_each);

}  // namespace gaso::tasks
