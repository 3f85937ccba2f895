#include "jobs/frames/lane.hpp"
#include "jobs/frames/stopwatch.hpp"

namespace gaso::jobs {
namespace {

class CpuLane final : public Lane {
 public:
  CpuLane(Device device, AddTime add_time) : device_(device), add_time_(std::move(add_time)) {}

  Device device() const override { return device_; }
  video::MemoryPool input_memory() const override { return {}; }

  void start(engine::ClipRunner& runner, const video::Frame* frame, const Take& take) override {
    Stopwatch watch;
    const auto emit = [&](const video::Frame& result) {
      add_time_("filter", watch.seconds());
      take({result});
      watch = {};
    };
    frame != nullptr ? runner.push(*frame, emit) : runner.flush(emit);
    add_time_("filter", watch.seconds());
  }

 private:
  Device device_;
  AddTime add_time_;
};

}  // namespace

std::unique_ptr<Lane> make_lane(Device device, AddTime add_time) {
  if (device.memory() != Device::cpu()) return make_cuda_lane(device.index, std::move(add_time));
  return std::make_unique<CpuLane>(device, std::move(add_time));
}

}  // namespace gaso::jobs
