#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "jobs/request.hpp"

namespace gaso::cli {

enum class Command : std::uint8_t { print, run, explain, bench, filters, devices, view, render };

struct SceneRequest {
  std::string size = "1280x720";
  std::string background;
  double angle = 30;
  double elevation = 20;
};

// What was typed. That which needs no further reading is in `job` already.
struct Request {
  Command command = Command::print;
  std::string text;  // For `print`: the help or the version.
  jobs::Request job;
  std::optional<std::string> chain;
  std::vector<std::string> settings;
  std::vector<std::string> further_inputs;
  std::vector<std::string> further_outputs;
  std::string device = "auto";
  std::string layout = "hwc";
  std::string start;
  std::string end;
  std::string duration;
  std::string rate;
  std::string pixel_aspect;
  std::string emit;
  std::string filter;
  SceneRequest scene;
  bool json = false;
};

// Throws UsageError.
Request parse_command_line(int count, const char* const* words);

}  // namespace gaso::cli
