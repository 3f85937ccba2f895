#include "jobs/stage_times.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gaso::jobs {

void StageTimes::add(std::string_view stage, double seconds) {
  const std::lock_guard lock(mutex_);
  for (auto& [name, sum] : stages_) {
    if (name != stage) continue;
    sum += seconds;
    return;
  }
  stages_.emplace_back(stage, seconds);
}

std::string StageTimes::report(std::int64_t count, std::string_view unit) const {
  const std::lock_guard lock(mutex_);
  const double whole = whole_.seconds();
  std::string text = fmt::format("{} {}{} in {:.3f} s, {:.1f} a second\n", count, unit,
                                 count == 1 ? "" : "s", whole, count / whole);
  text += fmt::format("  {:10}{:>10}{:>12}{:>12}\n", "stage", "seconds",
                      fmt::format("ms a {}", unit), "of the run");
  for (const auto& [name, sum] : stages_) {
    text += fmt::format("  {:10}{:10.3f}{:12.2f}{:11.0f}%\n", name, sum,
                        1e3 * sum / std::max<std::int64_t>(count, 1), 100 * sum / whole);
  }
  text.pop_back();
  return text;
}

}  // namespace gaso::jobs
