// Everything for standard error goes through here, since messages quote names and files.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string_view>

#include "gaso/run.hpp"

namespace gaso::cli {

void print_message(MessageKind kind, std::string_view text);

// A job's messages and, below them, a line with its count, its rate and the time left. That line is
// drawn only on a terminal, and erased at the end. Any thread may use it.
class Console {
 public:
  Console();

  void print(MessageKind kind, std::string_view text);
  void show(const RunProgress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  void draw();
  void erase();

  const bool on_terminal_;
  std::mutex mutex_;
  RunProgress progress_;
  Clock::time_point start_;
  std::optional<Clock::time_point> drawn_;  // When the line on the screen was drawn, if any is.
};

}  // namespace gaso::cli
