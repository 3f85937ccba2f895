#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/in_place.hpp"
#include "base/interrupt.hpp"
#include "jobs/frames/picture_reader.hpp"
#include "jobs/frames/picture_writer.hpp"
#include "jobs/frames/pump.hpp"
#include "jobs/progress.hpp"
#include "jobs/run.hpp"
#include "jobs/stage_times.hpp"
#include "jobs/video_job.hpp"
#include "jobs/video_options.hpp"
#include "pictures/formats.hpp"
#include "pictures/metadata.hpp"

namespace gaso::jobs {
namespace {

Device device_for_video(const Job& job, const VideoChain& chain, const video::Stream& stream) {
  if (job.device) return *job.device;
  // What comes down a pipe is seldom short.
  constexpr std::int64_t unknown_length = 1000;
  const std::int64_t frames = stream.frames == 0 ? unknown_length : stream.frames;
  return engine::choose_device(chain.pipeline(), chain.input(), job.options,
                               {engine::Workload::Data::streamed, frames})
      .device;
}

// Of an extension that is neither, it is the types of video that the error should list.
bool writes_pictures(const Request& request) {
  return !writes_video(request) && pictures::find_codec_for_name(request.output) != nullptr;
}

bool is_annotated_animation(const Request& request) {
  return writes_animated_png(request) &&
         load(request.input).metadata().content()->has_annotations();
}

class VideoRun {
 public:
  VideoRun(const Request& request, const Job& job, std::unique_ptr<video::Reader> frames)
      : request_(request),
        job_(job),
        options_(request),
        to_video_(!writes_pictures(request)),
        reader_(std::move(frames)) {
    if (!reader_) open_input();
    options_.chain.medium_for = [&](const video::Stream& stream) {
      return to_video_ ? video::medium_for(request.output, stream, options_.write)
                       : picture_medium(request.output, stream);
    };
    options_.chain.further_inputs = job.options.inputs;
    chain_.emplace(job.pipeline, reader_->stream(), options_.chain);
    lane_ = make_lane(device_for_video(job, *chain_, reader_->stream()), add_time());
    options_.write.gpu = lane_->decoding();
    if (options_.write.gpu) options_.write.gpu->stream = lane_->stream();
    if (move_decoding_to_gpu()) chain_.emplace(job.pipeline, reader_->stream(), options_.chain);
  }

  void run(const TakeNotes& take_notes) {
    if (request_.defers_signals) interrupt_.emplace();
    const std::unique_ptr<video::Writer> writer =
        to_video_ ? video::open_writer(request_.output, chain_->output(), options_.write)
                  : open_picture_writer(request_, chain_->output());
    check_input_survives(*writer);
    for (const auto* notes : {&reader_->notes(), &chain_->notes(), &writer->notes()}) {
      take_notes ? take_notes(*notes) : request_.note(*notes);
    }
    if (request_.quality && to_video_) request_.note({"--quality is for pictures; use --crf"});
    if (request_.bilevel && to_video_) request_.note({"--bilevel has no effect on a video"});
    const auto early_notes = std::ssize(writer->notes());
    try {
      filter_into(*writer);
      if (must_stop()) fail("interrupted");
      request_.note({writer->notes().begin() + early_notes, writer->notes().end()});
      check_input_was_whole();
      check_input_survives(*writer);
      times_.time("encode", [&] { writer->finish(); });
    } catch (const std::exception& error) {
      const std::string kept = keep_partial(*writer);
      // The signal ends the program before anything that is thrown could be reported.
      if (is_interrupted()) request_.say(MessageKind::error, "interrupted" + kept);
      if (kept.empty()) throw;
      fail("{}{}", error.what(), kept);
    }
    if (request_.stats) tell_stats(*writer);
    if (reader_->problems().damage_count > 0) {
      fail("'{}' is damaged; '{}' is finished with all that could be read", request_.input,
           request_.output);
    }
  }

 private:
  AddTime add_time() { return std::bind_front(&StageTimes::add, &times_); }

  void open_input() {
    const bool from_video = reads_video(request_);
    if (from_video && options_.rate) {
      fail<UsageError>("--rate is for pictures that become a video; a video keeps its timestamps");
    }
    reader_ = times_.time("open", [&] {
      return from_video
                 ? video::open_reader(request_.input, options_.read)
                 : open_picture_reader(request_.input, job_.axes,
                                       options_.rate.value_or(Rational{25, 1}), options_.read);
    });
  }

  // The device is chosen by the first frame, so the file is opened again. A pipe cannot be.
  bool move_decoding_to_gpu() {
    video::ReadOptions options = options_.read;
    options.gpu = lane_->decoding();
    if (!options.gpu || !request_.nvdec || !reader_->stream().origin || request_.input == "-" ||
        is_stream(request_.input)) {
      return false;
    }
    try {
      std::unique_ptr<video::Reader> reader = video::open_reader(request_.input, options);
      if (!reader->decodes_on_gpu()) return false;
      reader_ = std::move(reader);
      return true;
    } catch (const Error&) {
      // What this GPU cannot decode, the CPU already has.
      return false;
    }
  }

  bool is_interrupted() const { return interrupt_ && interrupt_->requested(); }
  bool must_stop() const { return is_interrupted() || request_.is_stopped(); }

  void filter_into(video::Writer& writer) {
    const std::int64_t expected = chain_->output().frames;
    Progress progress(request_, "frames", expected > 0 ? std::optional(expected) : std::nullopt);
    PumpOptions options;
    options.compile = job_.options;
    options.variables = job_.variables();
    options.input = request_.input;
    options.add_time = add_time();
    options.frame_written = [&] {
      ++frames_;
      progress.advance();
    };
    options.note = [&](const std::string& note) { request_.note({note}); };
    options.should_stop = [&] { return must_stop(); };
    pump(*reader_, *chain_, *lane_, writer, options);
  }

  // Some losses show only as the video is read, so this is asked at the end too.
  void check_input_survives(const video::Writer& writer) const {
    if (!options_.write.in_place || request_.accept_loss) return;
    std::vector<std::string> losses;
    if (options_.read.start > 0 || options_.read.has_limit())
      losses.emplace_back("only some of its frames would be kept");
    if (options_.write.policy != MetadataPolicy::none && is_annotated_animation(request_)) {
      losses.emplace_back("its text and metadata are not carried into an animation");
    }
    for (const auto* more : {&reader_->losses(), &chain_->losses(), &writer.losses()}) {
      losses.insert(losses.end(), more->begin(), more->end());
    }
    check_nothing_is_lost(request_.output, losses);
  }

  // Throws unless the result deserves the output's name.
  void check_input_was_whole() const {
    const video::Problems& problems = reader_->problems();
    const std::string& name = request_.input;
    for (const std::string& damage : problems.damage) {
      request_.say(MessageKind::error, fmt::format("'{}' is damaged {}", name, damage));
    }
    if (const std::int64_t more = problems.damage_count - std::ssize(problems.damage); more > 0) {
      request_.say(MessageKind::error, fmt::format("and in {} more places", more));
    }
    if (problems.cut_off) fail("'{}' is cut off after {} frames", name, frames_);
    if (frames_ == 0 && options_.read.end) {
      fail("'{}' has no frame from {} s to {} s", name, options_.read.start, *options_.read.end);
    }
    if (frames_ == 0) fail("'{}' has no frame from {} s on", name, options_.read.start);
    if (problems.damage_count > 0 && request_.output != "-" && would_replace(request_.output)) {
      fail("'{}' is damaged, so '{}' is not replaced", name, request_.output);
    }
  }

  // Returns the end of a message.
  static std::string keep_partial(video::Writer& writer) {
    try {
      const std::string name = writer.keep_partial().string();
      return name.empty() ? "" : fmt::format("; what was written is in '{}'", name);
    } catch (const Error&) {
      return "";
    }
  }

  void tell_stats(const video::Writer& writer) const {
    const std::string text =
        fmt::format("{}\n  decoded by {}, filtered on {}{}", times_.report(frames_, "frame"),
                    reader_->decodes_on_gpu() ? "NVDEC" : "the CPU", lane_->device().name(),
                    writer.takes_gpu_frames() ? ", and handed to FFmpeg there" : "");
    request_.say(MessageKind::status, text);
  }

  const Request& request_;
  const Job& job_;
  VideoOptions options_;
  bool to_video_;
  StageTimes times_;
  // A reader on the GPU uses the lane's stream, and the chain refers to the reader's file.
  std::unique_ptr<Lane> lane_;
  std::unique_ptr<video::Reader> reader_;
  std::optional<VideoChain> chain_;
  std::int64_t frames_ = 0;
  std::optional<DeferredInterrupt> interrupt_;
};

}  // namespace

void run_video(const Request& request, const Job& job, std::unique_ptr<video::Reader> frames,
               const TakeNotes& take_notes) {
  if (request.output == "-") {
    if (isatty(STDOUT_FILENO) != 0) {
      fail<UsageError>("'-' is Y4M video, which a terminal cannot show; pipe it to a program");
    }
  } else if (keeps_existing_output(request, request.output)) {
    return;
  }
  job.check_device();
  VideoRun(request, job, std::move(frames)).run(take_notes);
}

}  // namespace gaso::jobs
