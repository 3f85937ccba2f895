#include "jobs/frames/pump.hpp"

#include <atomic>
#include <chrono>
#include <future>

#include "base/error.hpp"
#include "chain/call.hpp"
#include "image/layout.hpp"
#include "jobs/frames/channel.hpp"
#include "jobs/frames/stopwatch.hpp"

namespace gaso::jobs {
namespace {

// Enough to ride out uneven stages, and for a GPU to upload, filter and download at once.
// A decoder on the GPU keeps surfaces for these, and for one in the hands of each stage.
constexpr std::size_t frames_before_filter = 2;
constexpr std::size_t frames_after_filter = 3;

// Thrown through the runner once nothing takes its results any more.
struct WriterLeft : std::exception {};

class Pump {
 public:
  Pump(video::Reader& reader, const VideoChain& chain, Lane& lane, video::Writer& writer,
       const PumpOptions& options)
      : reader_(reader), chain_(chain), lane_(lane), writer_(writer), options_(options) {}

  void run() {
    reader_.prefer_memory(lane_.input_memory());
    if (writer_.takes_gpu_frames()) lane_.keep_results();
    // Each end of a channel closes it on leaving, which ends the stages on both sides.
    std::future<void> writing = start(&Pump::write_all, [&] { filtered_.close(); });
    std::future<void> filtering, reading;
    try {
      filtering = start(&Pump::filter_all, [&] { close_all(); });
      reading = start(&Pump::read_all, [&] { decoded_.close(); });
    } catch (...) {
      close_all();
      throw;
    }
    while (writing.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (options_.should_stop && options_.should_stop()) stop_reading();
    }
    stop_reading();
    for (std::future<void>* stage : {&writing, &filtering, &reading}) stage->get();
  }

 private:
  template <class Close>
  std::future<void> start(void (Pump::*stage)(), Close close) {
    return std::async(std::launch::async, [=, this] {
      try {
        (this->*stage)();
      } catch (...) {
        close();
        throw;
      }
      close();
    });
  }

  void close_all() {
    decoded_.close();
    filtered_.close();
  }

  void stop_reading() {
    stopped_ = true;
    reader_.stop();
  }

  void add_time(std::string_view stage, const Stopwatch& watch) const {
    if (options_.add_time) options_.add_time(stage, watch.seconds());
  }

  void read_all() {
    while (!stopped_) {
      const Stopwatch watch;
      std::optional<video::Frame> frame = reader_.read();
      add_time("decode", watch);
      if (!frame || !decoded_.push(*frame)) break;
    }
  }

  void filter_all() {
    try {
      for (std::int64_t count = 0; std::optional<video::Frame> frame = decoded_.pop(); ++count) {
        prepare(frame->view, count);
        frame->view.layout = *layout_;
        runner_ ? lane_.start(*runner_, &*frame, hand_on_) : hand_on_({std::move(*frame)});
      }
      end_clip();
    } catch (const WriterLeft&) {  // NOLINT(bugprone-empty-catch): its own failure is thrown.
    }
  }

  void end_clip() {
    if (!runner_) return;
    lane_.start(*runner_, nullptr, hand_on_);
    runner_->wait();
    runner_.reset();
  }

  // Compiles, unless the frame is like the one before.
  void prepare(const ConstView& frame, std::int64_t count) {
    const Layout layout = chain_.layout_of(frame);
    if (layout == layout_) return;
    if (layout_ && !same_shape(layout, *layout_) && !std::exchange(changed_, true) &&
        options_.note) {
      options_.note(fmt::format(
          "the video changes from {} to {} after {} frames; the output stays {}",
          describe(*layout_), describe(layout), count, describe(chain_.output().layout)));
    }
    end_clip();
    layout_ = layout;
    const Pipeline pipeline = chain_.pipeline_for(frame);
    if (pipeline.calls().list.empty() && frame.device == Device::cpu() &&
        !writer_.takes_gpu_frames() && options_.variables.empty())
      return;
    const Stopwatch watch;
    engine::ClipOptions clip = engine::options_for_clip(stream_, {options_.input});
    clip.compile = options_.compile;
    clip.first_frame = count;
    clip.stream = lane_.stream();
    runner_.emplace(pipeline, layout, lane_.device(), std::move(clip));
    runner_->set({options_.variables.data(), options_.variables.size()});
    add_time("compile", watch);
    if (const auto advice = runner_->advice(); advice && count == 0 && options_.note)
      options_.note(*advice);
  }

  void write_all() {
    FrameClock clock = chain_.clock();
    const FrameClock::Emit write = [&](const video::Frame& frame) {
      const Stopwatch watch;
      writer_.write(frame);
      add_time("encode", watch);
      if (options_.frame_written) options_.frame_written();
    };
    while (std::optional<Started> filtered = filtered_.pop()) {
      if (filtered->wait) std::exchange(filtered->wait, nullptr)();
      video::Frame& frame = filtered->frame;
      frame.view.layout = chain_.output().layout;
      clock.push(frame, write);
    }
    clock.finish(write);
    if (clock.has_repeated_or_dropped() && options_.note) {
      options_.note(
          "the output has one frame rate, so frames were repeated or dropped to keep the length");
    }
  }

  video::Reader& reader_;
  const VideoChain& chain_;
  Lane& lane_;
  video::Writer& writer_;
  const PumpOptions& options_;
  const video::Stream stream_ = reader_.stream();  // A copy, since another thread reads.
  Channel<video::Frame> decoded_{frames_before_filter};
  Channel<Started> filtered_{frames_after_filter};
  const Lane::Take hand_on_ = [this](Started started) {
    if (!filtered_.push(started)) throw WriterLeft();
  };
  std::atomic<bool> stopped_ = false;
  std::optional<Layout> layout_;
  std::optional<engine::ClipRunner> runner_;  // Empty while frames are only copied.
  bool changed_ = false;
};

}  // namespace

void pump(video::Reader& reader, const VideoChain& chain, Lane& lane, video::Writer& writer,
          const PumpOptions& options) {
  Pump(reader, chain, lane, writer, options).run();
}

}  // namespace gaso::jobs
