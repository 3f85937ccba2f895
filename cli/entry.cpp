#include "entry.hpp"

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "base/error.hpp"
#include "base/files.hpp"
#include "commands.hpp"

namespace {

constexpr int failed = 1;
constexpr int wrong_usage = 2;

void print(const std::string& text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader such as `head` may stop early on purpose.
  if (written || errno == EPIPE) return;
  gaso::fail("cannot write to standard output: {}", std::generic_category().message(errno));
}

int report(const char* message, int status) {
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

}  // namespace

int gaso::cli::run_command(int count, const char* const* words) {
  gaso::report_write_signals_as_errors();
  try {
    print(gaso::cli::perform(gaso::cli::parse_command_line(count, words)));
    return 0;
  } catch (const gaso::UsageError& error) {
    return report(error.what(), wrong_usage);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use a smaller image or fewer frames", failed);
  } catch (const std::exception& error) {
    return report(error.what(), failed);
  }
}
