#include "jobs/frames/lane.hpp"
#include "jobs/frames/stopwatch.hpp"

namespace gaso::jobs {
namespace {

class CpuLane final : public Lane {
 public:
  CpuLane(Device device, AddTime add_time) : device_(device), add_time_(std::move(add_time)) {}

  Device device() const override { return device_; }
  video::MemoryPool input_memory() const override { return {}; }

  void use(const Program& program) override {
    runner_ = program.runner();
    output_ = program.output_layout();
  }

  Started start(const video::Frame& frame, Variables variables) override {
    const Stopwatch watch;
    const std::shared_ptr<void> samples = results_.take(packed_size(output_));
    const View result = packed_view(samples.get(), output_);
    runner_->run(frame.view, result, variables);
    add_time_("filter", watch.seconds());
    return {result, samples};
  }

 private:
  Device device_;
  AddTime add_time_;
  video::MemoryPool results_;
  std::optional<Runner> runner_;
  Layout output_;
};

}  // namespace

std::unique_ptr<Lane> make_lane(Device device, AddTime add_time) {
  if (device.memory() != Device::cpu()) return make_cuda_lane(device.index, std::move(add_time));
  return std::make_unique<CpuLane>(device, std::move(add_time));
}

}  // namespace gaso::jobs
