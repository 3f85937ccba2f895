#include "engine/shipment.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <cstring>
#include <thread>

#include "gaso/error.hpp"
#include "image/samples.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

// Its device is more host memory. The crossing with that number fails.
class HostCarrier final : public engine::Carrier {
 public:
  explicit HostCarrier(std::atomic<int>& until_failure) : until_failure_(until_failure) {}

  std::byte* memory() override { return memory_.data(); }
  void upload(std::byte* to, std::size_t bytes) override { cross(to, memory(), bytes); }
  void download(const std::byte* from, std::size_t bytes) override { cross(memory(), from, bytes); }

 private:
  void cross(std::byte* to, const std::byte* from, std::size_t bytes) {
    if (--until_failure_ == 0) throw Error("the bus failed");
    ASSERT_LE(bytes, memory_.size());
    std::memcpy(to, from, bytes);
  }

  std::atomic<int>& until_failure_;
  std::vector<std::byte> memory_ = std::vector<std::byte>(engine::most_parcel_bytes);
};

// The run copies one frame at a time, and takes `delay` over the last.
bool comes_back(const Layout& layout, int until_failure = 0, std::chrono::milliseconds delay = {}) {
  const Image input = noise_image(layout);
  Image from = noise_image(layout, 7);
  Image to = noise_image(layout, 8);
  Image output = noise_image(layout, 9);
  const auto compute = [&](engine::Pace& pace) {
    for (int frame = 0; frame < layout.frames; ++frame) {
      pace.await_input(std::int64_t{frame + 1} * layout.height);
      if (frame == layout.frames - 1) std::this_thread::sleep_for(delay);
      copy(frames_of(from.view(), frame), frames_of(to.view(), frame));
      pace.has_output(std::int64_t{frame + 1} * layout.height);
    }
  };
  std::atomic<int> left = until_failure;
  engine::carry_out({{{input, from}}, compute, {{to, output}}},
                    [&](std::int64_t) { return std::make_shared<HostCarrier>(left); });
  return identical(output, input);
}

TEST(Shipments, MoveEachParcelWhenItIsDue) {
  for (const char* format : {"rgb8", "yuv420p", "nv12"})
    EXPECT_TRUE(comes_back(layout_of(731, 547, format, 5))) << format;
  EXPECT_TRUE(comes_back(layout_of(2'500'001, 2, "gray8")));
  EXPECT_TRUE(comes_back(layout_of(1, 1, "gray8")));
}

TEST(Shipments, OutlastASlowRun) {
  EXPECT_TRUE(comes_back(layout_of(731, 547, "rgb8", 3), 0, std::chrono::milliseconds(20)));
}

TEST(Shipments, EndIfAParcelFails) {
  for (const int crossing : {1, 2, 5, 8})
    EXPECT_THROW(comes_back(layout_of(731, 547, "gray8", 4), crossing), Error) << crossing;
}

}  // namespace
}  // namespace gaso::test
