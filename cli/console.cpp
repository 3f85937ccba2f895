#include "console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"

namespace gaso::cli {
namespace {

constexpr std::chrono::milliseconds redraw_interval{100};
constexpr const char* clear_line = "\r\x1b[K";

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string clock_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(seconds, 1e9));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void print_message(MessageKind kind, std::string_view text) {
  const char* label = kind == MessageKind::note    ? "note: "
                      : kind == MessageKind::error ? "error: "
                                                   : "";
  std::fputs((label + printable(text) + '\n').c_str(), stderr);
}

Console::Console() : on_terminal_(can_redraw()) {}

void Console::show(const RunProgress& progress) {
  if (!on_terminal_) return;
  const std::lock_guard lock(mutex_);
  progress_ = progress;
  if (progress.done == 0) start_ = Clock::now();
  if (progress.finished) return erase();
  if (!drawn_ || Clock::now() - *drawn_ >= redraw_interval) draw();
}

void Console::print(MessageKind kind, std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase();
  print_message(kind, text);
  draw();
}

void Console::draw() {
  const auto [unit, done, total, finished] = progress_;
  if (done == 0 || finished) return;
  drawn_ = Clock::now();
  const double elapsed = std::max(std::chrono::duration<double>(*drawn_ - start_).count(), 1e-6);
  const double rate = done / elapsed;
  // A line that reaches the last column wraps, and can then not be redrawn.
  const int columns = terminal_columns() - 1;
  std::string line;
  if (total && done <= *total) {
    line = fmt::format("{:3}%  {}/{} {}  {:.1f}/s  {} left", 100 * done / *total, done, *total,
                       unit, rate, clock_time((*total - done) / rate));
    constexpr int bar = 24;
    const auto filled = static_cast<int>(bar * done / *total);
    if (std::ssize(line) + bar + 3 <= columns) {
      line = fmt::format("[{:#<{}}{:.<{}}] {}", "", filled, "", bar - filled, line);
    }
  } else {
    line = fmt::format("{} {}  {:.1f}/s  {} so far", done, unit, rate, clock_time(elapsed));
  }
  std::fputs((clear_line + line.substr(0, columns)).c_str(), stderr);
}

void Console::erase() {
  if (std::exchange(drawn_, std::nullopt)) std::fputs(clear_line, stderr);
}

}  // namespace gaso::cli
