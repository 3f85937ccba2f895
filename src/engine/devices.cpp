#include "engine/devices.hpp"

#include "backend/cuda/compile.hpp"
#include "base/error.hpp"
#include "engine/backends.hpp"

namespace gaso::engine {
namespace {

DeviceReport report_gpu(int index) {
  DeviceReport report{Device::cuda(index)};
  try {
    const cuda::Properties card = cuda::Device(index).properties();
    report.description =
        fmt::format("{}, {}, {} multiprocessors, {} GiB", card.name, card.architecture.name(),
                    card.multiprocessors, (card.memory + (1 << 29)) >> 30);
    gpu::check_can_run(card);
  } catch (const Error& error) {
    report.problem = error.what();
  }
  return report;
}

}  // namespace

std::vector<DeviceReport> list_devices() {
  std::vector reports{report_cpu()};
  for (int index = 0; index < std::max(1, cuda::device_count()); ++index) {
    reports.push_back(report_gpu(index));
  }
  reports.push_back(report_gl());
  return reports;
}

std::string problem_with(Device device) {
  if (device.kind == Device::Kind::gl) return report_gl().problem;
  return (device.kind == Device::Kind::cpu ? report_cpu() : report_gpu(device.index)).problem;
}

}  // namespace gaso::engine
