// Readers and writers that keep their frames in memory.
#pragma once

#include <functional>

#include "gaso/program.hpp"
#include "support/images.hpp"
#include "video/video.hpp"

namespace gaso::test {

inline video::Frame noise_at(const Layout& layout, std::int64_t time) {
  const auto image = std::make_shared<const Image>(noise_image(layout, time));
  return {image->view(), image, time};
}

// Gives `noise_at` for each layout in turn.
class NoiseReader final : public video::Reader {
 public:
  explicit NoiseReader(std::vector<Layout> layouts) : layouts_(std::move(layouts)) {
    stream_.layout = layouts_.front();
  }

  std::optional<video::Frame> read() override {
    if (next_ == std::ssize(layouts_)) return std::nullopt;
    if (before_read) before_read(next_);
    const std::int64_t time = next_++;
    return noise_at(layouts_[time], time);
  }

  std::function<void(std::int64_t)> before_read;

 private:
  std::vector<Layout> layouts_;
  std::int64_t next_ = 0;
};

class KeepingWriter final : public video::Writer {
 public:
  void write(const video::Frame& frame) override {
    if (before_write) before_write(std::ssize(images));
    images.push_back(copy_to(Device::cpu(), frame.view));
    times.push_back(frame.time);
  }
  void finish() override {}
  std::filesystem::path keep_partial() override { return {}; }

  std::function<void(std::int64_t)> before_write;
  std::vector<Image> images;
  std::vector<std::int64_t> times;
};

}  // namespace gaso::test
