#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "gaso/metadata.hpp"

namespace gaso::cli {

enum class Command : std::uint8_t { print, run, explain, bench, filters, devices, view, render };

struct VideoRequest {
  std::string codec;
  std::string crf;
  std::string preset;
  std::vector<std::string> encoder_options;  // Each is KEY=VALUE.
  std::string start;
  std::optional<std::int64_t> frames;
  std::string rate;
  std::string pixel_aspect;
  std::vector<std::string> drop;
  bool upright = true;
  bool no_nvdec = false;
};

struct SceneRequest {
  std::string size = "1280x720";
  std::string background;
  double angle = 30;
  double elevation = 20;
};

// What was typed, not yet interpreted.
struct Request {
  Command command = Command::print;
  std::string text;  // For `print`: the help or the version.
  std::string input;
  std::string output;
  std::optional<std::string> chain;
  std::vector<std::string> settings;
  std::vector<std::string> further_inputs;
  std::vector<std::string> further_outputs;
  std::string device = "auto";
  std::string layout = "hwc";
  std::string emit;
  std::string filter;
  std::optional<int> quality;
  std::optional<MetadataPolicy> metadata;
  std::optional<int> jobs;
  std::string extension;
  VideoRequest video;
  SceneRequest scene;
  bool accept_loss = false;
  bool skip_existing = false;
  bool stats = false;
  bool no_fuse = false;
  bool replace = false;
  bool json = false;
};

// Throws UsageError.
Request parse_command_line(int count, const char* const* words);

}  // namespace gaso::cli
