#include "base/error.hpp"
#include "base/files.hpp"
#include "engine/build_graph.hpp"
#include "engine/clip_runner.hpp"
#include "gaso/video.hpp"
#include "image/samples.hpp"
#include "jobs/video_options.hpp"

namespace gaso {

struct VideoWriter::State {
  State(std::filesystem::path file, const jobs::Request& request)
      : path(std::move(file)), options(request) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    try {
      if (writer) writer->keep_partial();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is nobody to tell.
    }
  }

  void open(const ConstView& first) {
    const Rational rate = *options.rate;
    video::Stream stream{engine::with_frames(first.layout, 1), {rate.den, rate.num}, rate};
    options.chain.medium_for = [this](const video::Stream& each) {
      return video::medium_for(path, each, options.write);
    };
    chain.emplace(Pipeline(), stream, options.chain);
    runner.emplace(chain->pipeline(), chain->input(), first.device,
                   engine::options_for_clip(stream, {}));
    fitted = Image(chain->output().layout);
    clock = chain->clock();
    writer = video::open_writer(path, chain->output(), options.write);
  }

  std::filesystem::path path;
  jobs::VideoOptions options;
  std::optional<jobs::VideoChain> chain;
  std::optional<engine::ClipRunner> runner;
  Image fitted;
  jobs::FrameClock clock;
  std::unique_ptr<video::Writer> writer;
  std::int64_t count = 0;
};

VideoWriter::VideoWriter(const std::filesystem::path& path, const VideoWriterOptions& options) {
  jobs::Request request;
  request.rate = options.rate;
  request.codec = options.codec;
  request.crf = options.crf;
  request.preset = options.preset;
  request.encoder_options = options.encoder_options;
  request.replace = options.replace;
  if (path != "-") check_output(path, {.replace = options.replace});
  state_ = std::make_unique<State>(path, request);
}

VideoWriter::VideoWriter(VideoWriter&& other) noexcept = default;
VideoWriter& VideoWriter::operator=(VideoWriter&& other) noexcept = default;
VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const ConstView& frames) {
  if (!state_) fail<UsageError>("the video has been closed");
  State& state = *state_;
  check_view(frames, "the input");
  if (!state.writer) state.open(frames);
  for (int index = 0; index < frames.layout.frames; ++index) {
    state.runner->run({frames_of(frames, index)}, state.fitted);
    state.clock.push({state.fitted, nullptr, state.count++},
                     [&](const video::Frame& frame) { state.writer->write(frame); });
  }
}

std::vector<std::string> VideoWriter::close() {
  const std::unique_ptr<State> state = std::move(state_);
  if (!state) return {};
  if (!state->writer)
    fail<UsageError>("'{}' is not written, since it was given no frames", state->path.string());
  state->writer->finish();
  std::vector<std::string> notes = state->chain->notes();
  std::ranges::copy(std::exchange(state->writer, nullptr)->notes(), std::back_inserter(notes));
  return notes;
}

}  // namespace gaso
