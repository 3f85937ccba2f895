#include <nlohmann/json.hpp>

#include "reports.hpp"

namespace gaso::cli {
namespace {

using Json = nlohmann::ordered_json;

// A file's name, and so a stage's, need not be valid UTF-8.
std::string printed(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json json_of(const Layout& layout) {
  return {{"width", layout.width},
          {"height", layout.height},
          {"format", layout.format.name()},
          {"frames", layout.frames}};
}

Json json_of(const engine::KernelReport& kernel) {
  Json stages = Json::array();
  for (const engine::StageReport& stage : kernel.stages) {
    stages.push_back({{"name", stage.name},
                      {"width", stage.width},
                      {"height", stage.height},
                      {"channels", stage.channels},
                      {"placement", stage.placement}});
  }
  Json json{{"schedule", kernel.schedule},
            {"bytes_read", kernel.bytes_read},
            {"bytes_written", kernel.bytes_written},
            {"tile_bytes", kernel.tile_bytes},
            {"stages", stages}};
  if (const auto& code = kernel.machine_code) {
    json["machine_code"] = {
        {"architecture", code->architecture}, {"registers", code->registers},
        {"spill_bytes", code->spill_bytes},   {"shared_bytes", code->shared_bytes},
        {"widest_load", code->widest_load},   {"widest_store", code->widest_store}};
    if (code->occupancy) json["machine_code"]["occupancy"] = *code->occupancy;
  }
  return json;
}

}  // namespace

std::string as_json(const PlanReport& report) {
  const engine::Explanation& plan = report.plan;
  Json json{{"device", plan.device.name()},
            {"input", json_of(plan.input)},
            {"output", json_of(plan.output)},
            {"launches", plan.kernels.size()},
            {"temporary_bytes", plan.temporary_bytes},
            {"kernels", Json::array()}};
  for (const auto& kernel : plan.kernels) json["kernels"].push_back(json_of(kernel));
  for (const auto& [place, description, ran, detail] : plan.passes) {
    json["passes"].push_back(
        {{"place", place}, {"description", description}, {"ran", ran}, {"detail", detail}});
  }
  if (!report.reason.empty()) json["reason"] = report.reason;
  if (!report.code.empty()) json["code"] = report.code;
  return printed(json);
}

std::string as_json(const BenchReport& report) {
  return printed({{"device", report.device.name()},
                  {"input", json_of(report.input)},
                  {"ms", report.timing.ms},
                  {"copy_ms", report.timing.copy_ms},
                  {"launches", report.timing.launches},
                  {"compile_ms", report.timing.compile_ms}});
}

std::string as_json(const std::vector<engine::DeviceReport>& devices) {
  Json list = Json::array();
  for (const auto& [device, description, problem] : devices) {
    list.push_back({{"name", device.name()},
                    {"available", problem.empty()},
                    {"description", description},
                    {"problem", problem}});
  }
  return printed(list);
}

}  // namespace gaso::cli
