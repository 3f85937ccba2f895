// What the commands print: text.cpp for people, json.cpp for programs.
#pragma once

#include <string>
#include <vector>

#include "engine/benchmark.hpp"
#include "engine/devices.hpp"
#include "engine/explain.hpp"

namespace gaso::cli {

struct PlanReport {
  engine::Explanation plan;
  std::string reason;  // For the device, if it was not named.
  std::string code;    // If it was asked for.
};

struct BenchReport {
  Device device;
  Layout input;
  engine::Timing timing;
};

std::string as_text(const PlanReport& report);
std::string as_text(const BenchReport& report);
std::string as_text(const std::vector<engine::DeviceReport>& devices);

std::string as_json(const PlanReport& report);
std::string as_json(const BenchReport& report);
std::string as_json(const std::vector<engine::DeviceReport>& devices);

}  // namespace gaso::cli
