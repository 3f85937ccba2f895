#include "jobs/stage_times.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gaso::jobs {

void StageTimes::add(std::string_view stage, Seconds time) {
  const std::lock_guard lock(mutex_);
  for (auto& [name, sum] : stages_) {
    if (name != stage) continue;
    sum += time;
    return;
  }
  stages_.emplace_back(stage, time);
}

std::string StageTimes::report(std::int64_t count, std::string_view unit) const {
  const std::lock_guard lock(mutex_);
  const double whole = Seconds(Clock::now() - start_).count();
  std::string text = fmt::format("{} {}{} in {:.3f} s, {:.1f} a second\n", count, unit,
                                 count == 1 ? "" : "s", whole, count / whole);
  text += fmt::format("  {:10}{:>10}{:>12}{:>12}\n", "stage", "seconds",
                      fmt::format("ms a {}", unit), "of the run");
  for (const auto& [name, sum] : stages_) {
    text += fmt::format("  {:10}{:10.3f}{:12.2f}{:11.0f}%\n", name, sum.count(),
                        1e3 * sum.count() / std::max<std::int64_t>(count, 1),
                        100 * sum.count() / whole);
  }
  text.pop_back();
  return text;
}

}  // namespace gaso::jobs
