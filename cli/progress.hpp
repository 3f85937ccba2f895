#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace gaso::cli {

// A line on standard error with the count, the rate and the time left. It is drawn only on a
// terminal, and erased at the end. Any thread may use it.
class Progress {
 public:
  // `unit` is a plural, such as "frames". The total may be an estimate, or unknown.
  Progress(std::string unit, std::optional<std::int64_t> total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::int64_t count = 1);
  // Prints a message that stays, above the bar, whether or not on a terminal.
  void print(std::string_view line);

 private:
  using Clock = std::chrono::steady_clock;

  void draw();
  void erase();

  const std::string unit_;
  const std::optional<std::int64_t> total_;
  const bool on_terminal_;
  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::int64_t done_ = 0;
  std::optional<Clock::time_point> drawn_;  // When the line on the screen was drawn, if any is.
};

}  // namespace gaso::cli
