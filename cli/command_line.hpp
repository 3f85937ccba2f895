#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gaso::cli {

enum class Command : std::uint8_t { print, run, explain, bench, filters, devices };

// What was typed, not yet interpreted.
struct Request {
  Command command = Command::print;
  std::string text;  // For `print`: the help or the version.
  std::string input;
  std::string output;
  std::optional<std::string> chain;
  std::vector<std::string> settings;
  std::string device = "auto";
  std::string layout = "hwc";
  std::string emit;
  std::string filter;
  std::optional<int> quality;
  std::optional<int> jobs;
  std::string extension;
  bool skip_existing = false;
  bool stats = false;
  bool no_fuse = false;
  bool replace = false;
  bool json = false;
};

// Throws UsageError.
Request parse_command_line(int count, const char* const* words);

}  // namespace gaso::cli
