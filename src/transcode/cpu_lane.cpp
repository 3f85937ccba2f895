#include "transcode/lane.hpp"
#include "transcode/stopwatch.hpp"

namespace gaso::transcode {
namespace {

class CpuLane final : public Lane {
 public:
  explicit CpuLane(AddTime add_time) : add_time_(std::move(add_time)) {}

  Device device() const override { return Device::cpu(); }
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
  AddTime add_time_;
  video::MemoryPool results_;
  std::optional<Runner> runner_;
  Layout output_;
};

}  // namespace

std::unique_ptr<Lane> make_cpu_lane(AddTime add_time) {
  return std::make_unique<CpuLane>(std::move(add_time));
}

}  // namespace gaso::transcode
