#include "tasks/host.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "tasks/job.hpp"
#include "tasks/network/runner.hpp"

namespace gaso::tasks {

void one_by_one(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  for (std::int64_t index = 0; index < count; ++index) body(index);
}

std::int64_t host_scratch_bytes(const Task& task, int frames) {
  if (const auto* network = std::get_if<Network>(&task.operation))
    return network->on_host->scratch_bytes();
  std::int64_t most = 0;
  for (const Part& part : task.parts) {
    const auto needed = [&](const auto& operation) { return scratch_bytes(operation, part); };
    most = std::max(most, std::visit(needed, task.operation));
  }
  return round_up(most, 64) * frames;
}

void run_on_host(const Task& task, std::span<const Plane> planes, int frames, std::byte* scratch,
                 ForEach for_each) {
  if (const auto* network = std::get_if<Network>(&task.operation)) {
    for (int frame = 0; frame < frames; ++frame)
      network->on_host->run(planes, frame, scratch, for_each);
    return;
  }
  // Below this, waking another thread takes longer than the work.
  constexpr std::int64_t least_pixels_for_threads = 1 << 15;
  const Plane room{scratch, 0, host_scratch_bytes(task)};
  for (std::size_t index = 0; index < task.parts.size(); ++index) {
    const Part& part = task.parts[index];
    const bool small =
        std::int64_t{part.size.width} * part.size.height * frames < least_pixels_for_threads;
    const Job job{.part = part,
                  .source = planes[index],
                  .result = planes[task.parts.size() + part.result_plane],
                  .scratch = room,
                  .frames = frames,
                  .spread = small ? one_by_one : for_each};
    const auto run_part = [&](const auto& operation) {
      if constexpr (requires { run(operation, job); }) run(operation, job);
    };
    std::visit(run_part, task.operation);
  }
}

}  // namespace gaso::tasks
