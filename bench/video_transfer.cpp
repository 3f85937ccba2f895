// Times 4K frames from host memory, through a GPU and back, beside plain copies of pinned memory.
//
//   video_transfer [CHAIN [FORMAT]]
#include <fmt/format.h>

#include <cstdio>
#include <exception>

#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/memory.hpp"
#include "image/samples.hpp"
#include "jobs/frames/pump.hpp"
#include "jobs/frames/stopwatch.hpp"

namespace {

using namespace gaso;

constexpr int warming = 50;
constexpr int timed = 1000;

// Takes no time itself: it gives a few frames of noise over and over.
class Repeater final : public video::Reader {
 public:
  Repeater(const Layout& layout, const video::MemoryPool& memory) {
    stream_.layout = layout;
    for (int seed = 0; seed < 8; ++seed) {
      const std::shared_ptr<void> samples = memory.take(packed_size(layout));
      const View view = packed_view(samples.get(), layout);
      copy_on_host(noise_image(layout, seed), view);
      frames_.push_back({view, samples});
    }
  }

  std::optional<video::Frame> read() override {
    if (given_ == warming + timed) return std::nullopt;
    return frames_[given_++ % frames_.size()];
  }

 private:
  std::vector<video::Frame> frames_;
  std::size_t given_ = 0;
};

class Timer final : public video::Writer {
 public:
  void write(const video::Frame&) override {
    if (++written_ == warming) watch_ = {};
    seconds = watch_.seconds();
  }
  void finish() override {}
  std::filesystem::path keep_partial() override { return {}; }

  double seconds = 0;

 private:
  int written_ = 0;
  jobs::Stopwatch watch_;
};

double time_frames(const jobs::VideoChain& chain, const Layout& layout, bool pinned) {
  const auto lane = jobs::make_lane(Device::cuda(), [](std::string_view, double) {});
  Repeater reader(layout, pinned ? lane->input_memory() : video::MemoryPool());
  Timer timer;
  jobs::pump(reader, chain, *lane, timer);
  return timer.seconds;
}

double time_copies(std::size_t bytes_up, std::size_t bytes_down) {
  const cuda::Context context = cuda::Context::primary();
  const cuda::Stream up(context), down(context);
  cuda::PinnedBuffer<std::byte> host_in(context, bytes_up), host_out(context, bytes_down);
  cuda::Buffer<std::byte> device_in(context, bytes_up), device_out(context, bytes_down);
  const auto time = [&](int count) {
    const jobs::Stopwatch watch;
    for (int i = 0; i < count; ++i) {
      if (bytes_up > 0) cuda::copy_async(host_in, device_in, up);
      if (bytes_down > 0) cuda::copy_async(device_out, host_out, down);
    }
    context.synchronize();
    return watch.seconds();
  };
  time(warming);
  return time(timed);
}

void compare(const Pipeline& pipeline, const Layout& layout) {
  const jobs::VideoChain chain(pipeline, {.layout = layout});
  const std::size_t up = packed_size(layout), down = packed_size(chain.output().layout);
  const double copies = time_copies(up, down);
  fmt::print("| `{}` on 3840x2160 {} | Frames a second | GB/s up | Share of the copies |\n",
             pipeline.text(), layout.format.name());
  fmt::print("|---|---|---|---|\n");
  const auto row = [&](const char* name, double seconds) {
    fmt::print("| {} | {:.0f} | {:.1f} | {:.0f}% |\n", name, timed / seconds,
               static_cast<double>(up) * timed / seconds / 1e9, 100 * copies / seconds);
  };
  row("Pinned copies, up only", time_copies(up, 0));
  row("Pinned copies, up and down at once", copies);
  row("gaso, frames read or decoded into pinned memory", time_frames(chain, layout, true));
  row("gaso, frames that must first be copied there", time_frames(chain, layout, false));
}

}  // namespace

int main(int count, char** words) {
  try {
    compare(Pipeline::parse(count > 1 ? words[1] : "unsharp(1)"),
            {3840, 2160, Format::parse(count > 2 ? words[2] : "yuv420p")});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
