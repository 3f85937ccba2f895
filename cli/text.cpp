#include <fmt/format.h>

#include <algorithm>

#include "image/layout.hpp"
#include "reports.hpp"

namespace gaso::cli {
namespace {

std::string size_text(std::int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  const auto size = static_cast<double>(bytes);
  if (size < 1e6) return fmt::format("{:.1f} kB", size / 1e3);
  return size < 1e9 ? fmt::format("{:.1f} MB", size / 1e6) : fmt::format("{:.2f} GB", size / 1e9);
}

std::string kernel_text(const engine::KernelReport& kernel, int number) {
  std::string text = fmt::format("\nkernel {}: {}\n  reads {}, writes {}", number, kernel.schedule,
                                 size_text(kernel.bytes_read), size_text(kernel.bytes_written));
  if (kernel.tile_bytes > 0) text += fmt::format(", tiles take {}", size_text(kernel.tile_bytes));
  text += '\n';
  if (const auto& code = kernel.machine_code) {
    text +=
        fmt::format("  {}: {} registers, {} spilled, {} shared", code->architecture,
                    code->registers, size_text(code->spill_bytes), size_text(code->shared_bytes));
    if (code->occupancy) text += fmt::format(", {:.0f}% occupancy", 100 * *code->occupancy);
    text += fmt::format("; loads up to {} B, stores up to {} B\n", code->widest_load,
                        code->widest_store);
  }
  std::size_t width = 0;
  for (const auto& stage : kernel.stages) width = std::max(width, stage.name.size());
  for (const auto& stage : kernel.stages) {
    text += fmt::format("  {:{}}  {:9}  {}x{}x{}\n", stage.name, width, stage.placement,
                        stage.width, stage.height, stage.channels);
  }
  return text;
}

std::string line(std::string_view label, std::string_view value) {
  return fmt::format("{:12} {}\n", label, value);
}

}  // namespace

std::string as_text(const PlanReport& report) {
  if (!report.code.empty()) return report.code;
  const engine::Explanation& plan = report.plan;
  const std::string reason = report.reason.empty() ? "" : " (" + report.reason + ")";
  std::string text = line("device", plan.device.name() + reason) +
                     line("input", describe(plan.input)) + line("output", describe(plan.output)) +
                     line("launches", std::to_string(plan.kernels.size())) +
                     line("temporaries", size_text(plan.temporary_bytes));
  if (!plan.passes.empty()) text += "\npasses\n";
  for (const auto& [place, description, ran, detail] : plan.passes) {
    text += fmt::format("  {}{}{}\n    {} {}\n", place, description.empty() ? "" : "  ",
                        description, ran ? "ran" : "did not run:", detail);
  }
  for (int number = 1; const auto& kernel : plan.kernels) text += kernel_text(kernel, number++);
  return text;
}

std::string as_text(const BenchReport& report) {
  const engine::Timing& timing = report.timing;
  return line("device", report.device.name()) + line("input", describe(report.input)) +
         line("time", fmt::format("{:.3f} ms, {:.0f}% of copy speed", timing.ms,
                                  100 * timing.copy_ms / timing.ms)) +
         line("copy", fmt::format("{:.3f} ms", timing.copy_ms)) +
         line("launches", std::to_string(timing.launches)) +
         line("compile", fmt::format("{:.0f} ms", timing.compile_ms));
}

std::string as_text(const std::vector<engine::DeviceReport>& devices) {
  std::string text;
  for (const auto& [device, description, problem] : devices) {
    text += line(device.name(), problem.empty() ? description : "unavailable: " + problem);
  }
  return text;
}

}  // namespace gaso::cli
