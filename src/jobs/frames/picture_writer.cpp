#include "jobs/frames/picture_writer.hpp"

#include <algorithm>
#include <deque>
#include <future>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "gaso/io.hpp"
#include "image/samples.hpp"
#include "jobs/files/numbered_name.hpp"
#include "jobs/job.hpp"
#include "pictures/write.hpp"

namespace gaso::jobs {
namespace {

namespace fs = std::filesystem;

bool names_an_array(const fs::path& path) { return extension_of(path) == ".npy"; }

std::optional<std::string> what_pictures_lack(const Request& request, const video::Stream& stream) {
  return companions_note(stream, {.drop = request.drop}, "the output");
}

// Numbered from 1. Each picture appears whole, so an early end leaves nothing partial.
class SequenceWriter final : public video::Writer {
 public:
  SequenceWriter(const Request& request, NumberedName names, const video::Stream& stream)
      : names_(std::move(names)),
        options_(save_options(request)),
        skip_existing_(request.skip_existing) {
    std::error_code failure;
    const fs::path folder = names_.folder().empty() ? "." : names_.folder();
    for (const fs::directory_entry& file : fs::directory_iterator(folder, failure)) {
      if (request.replace || skip_existing_) break;
      if (!names_.number_of(file.path().filename().string())) continue;
      fail("'{}' already exists; add -y to replace such files, or --skip-existing to keep them",
           (names_.folder() / file.path().filename()).string());
    }
    const bool made = fs::create_directories(folder, failure);
    try {
      notes_ = check_save(stream.layout, names_.path(1), {.quality = options_.quality});
    } catch (const Error&) {
      if (made) fs::remove(folder, failure);
      throw;
    }
    if (const auto note = what_pictures_lack(request, stream)) lose(*note);
  }

  void write(const video::Frame& frame) override {
    fs::path path = names_.path(++count_);
    if (skip_existing_ && would_replace(path)) return;
    // A picture is encoded on one core, so several are under way.
    wait_until(std::min(core_count(), 16) - 1);
    saving_.push_back(std::async(std::launch::async, [frame, path = std::move(path), this] {
      save(frame.view, path, options_);
    }));
  }

  void finish() override { wait_until(0); }

  fs::path keep_partial() override {
    saving_.clear();
    return {};
  }

 private:
  void wait_until(std::size_t left) {
    for (; saving_.size() > left; saving_.pop_front()) saving_.front().get();
  }

  NumberedName names_;
  SaveOptions options_;
  bool skip_existing_;
  std::int64_t count_ = 0;
  std::deque<std::future<void>> saving_;
};

// Gathers every frame, for `save`.
class BatchWriter final : public video::Writer {
 public:
  BatchWriter(const Request& request, const video::Stream& stream)
      : path_(request.output), options_(save_options(request)) {
    notes_ = check_save(stream.layout, path_, options_);
    if (stream.frames > 1) check_holds_many();
    if (const auto note = what_pictures_lack(request, stream)) lose(*note);
  }

  void write(const video::Frame& frame) override {
    if (!frames_.empty()) check_holds_many();
    copy_on_host(frame.view, frames_.emplace_back(frame.view.layout));
  }

  void finish() override {
    Layout layout = frames_.front().layout();
    layout.frames = static_cast<int>(frames_.size());
    Image batch(layout);
    View next = batch.view();
    next.layout.frames = 1;
    for (; !frames_.empty(); frames_.pop_front()) {
      copy_on_host(frames_.front(), next);
      for (auto& plane : next.planes) plane.data += plane.frame_stride;
    }
    save(batch, path_, options_);
  }

  fs::path keep_partial() override { return {}; }

 private:
  void check_holds_many() const {
    if (names_an_array(path_)) return;
    fail<UsageError>(
        "cannot write '{}': it holds one picture, and the input is a video; number the pictures as "
        "in 'frame%04d{}', or pick one with --start and --frames 1",
        path_.string(), path_.extension().string());
  }

  fs::path path_;
  SaveOptions options_;
  std::deque<Image> frames_;
};

}  // namespace

Medium picture_medium(const std::string& output, const video::Stream& stream) {
  const Format& format = stream.layout.format;
  if (names_an_array(output)) return {.format = format, .is_viewed = false};
  // Every format takes one gray pixel. Whether it takes the real picture is the writer's to say.
  Medium medium = pictures::medium_for({1, 1, {Channels::graya, format.type}}, output);
  const bool has_alpha = format.has_alpha() && medium.format.has_alpha();
  const bool is_gray = format.channels <= Channels::graya;
  medium.format = {pictures::channels_by_count.at((is_gray ? 0 : 2) + (has_alpha ? 1 : 0)),
                   medium.format.type};
  return medium;
}

std::unique_ptr<video::Writer> open_picture_writer(const Request& request,
                                                   const video::Stream& stream) {
  if (!request.codec.empty() || request.crf || !request.preset.empty() ||
      !request.encoder_options.empty()) {
    fail<UsageError>("pictures take --quality, and no codec or encoder's options");
  }
  if (std::optional<NumberedName> names = NumberedName::parse(request.output)) {
    return std::make_unique<SequenceWriter>(request, std::move(*names), stream);
  }
  return std::make_unique<BatchWriter>(request, stream);
}

}  // namespace gaso::jobs
