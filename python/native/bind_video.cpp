// Video files, and streams of frames.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

#include "base/files.hpp"
#include "bindings.hpp"
#include "engine/chain_time.hpp"
#include "gaso/cuda/stream.hpp"
#include "gaso/video.hpp"
#include "gate.hpp"
#include "jobs/frames/frame_picker.hpp"
#include "jobs/frames/frame_server.hpp"
#include "jobs/frames/picture_reader.hpp"
#include "jobs/input.hpp"
#include "jobs/video_job.hpp"
#include "pictures/formats.hpp"

namespace gaso::python {
namespace {

// Such as a TIFF of several pages, of which FFmpeg would read the first.
bool is_picture_file(const std::filesystem::path& path) {
  if (path == "-" || is_stream(path) || jobs::holds_video(path, true)) return false;
  return pictures::find_codec_for_content(read_file(path, pictures::signature_bytes)) != nullptr;
}

// The package lets one thread at a time use each of the objects here.
using NamedNumbers = std::map<std::string, std::vector<double>>;
using NamedImages = std::map<std::string, Samples>;
using Fraction = std::pair<int, int>;

std::vector<Variable> variables_from(const NamedNumbers& numbers, const NamedImages& images = {}) {
  std::vector<Variable> variables;
  for (const auto& [name, list] : numbers) variables.emplace_back(name, list);
  for (const auto& [name, samples] : images)
    variables.emplace_back(name, ConstView(samples.to_read()));
  return variables;
}

Samples samples_of(const std::shared_ptr<Image>& image) { return {{image->view(), "hwc"}, image}; }

nb::list as_timed_samples(std::vector<TimedFrame> frames) {
  nb::list list;
  for (auto& [image, time] : frames)
    list.append(nb::make_tuple(samples_of(std::make_shared<Image>(std::move(image))), time));
  return list;
}

class VideoReader {
 public:
  VideoReader(const std::filesystem::path& path, double start, std::optional<std::int64_t> count,
              const Pipeline& pipeline, int device, NamedNumbers numbers)
      : numbers_(std::move(numbers)) {
    const nb::gil_scoped_release released;
    const video::ReadOptions options{.start = start, .frames = count};
    reader_ = is_picture_file(path)
                  ? jobs::open_picture_reader(jobs::as_file_name(path), Axes::hwc, {25, 1}, options)
                  : video::open_reader(path, options);
    shown_.emplace(pipeline, stream(), device_numbered(device),
                   engine::options_for_clip(stream(), {path}));
    shown_->set(variables_from(numbers_));
  }

  const video::Stream& stream() const { return reader_->stream(); }

  // The next result's bytes, layout and time in seconds; or None at the end.
  nb::object read() {
    while (ready_.empty() && !ended_) filter_one();
    if (ready_.empty()) return nb::none();
    auto* held = new video::Frame(std::move(ready_.front().first));
    const nb::capsule owner(held,
                            [](void* frame) noexcept { delete static_cast<video::Frame*>(frame); });
    const double seconds = ready_.front().second;
    ready_.pop_front();
    const Layout& layout = held->view.layout;
    const nb::ndarray<nb::numpy, std::uint8_t> memory(
        const_cast<std::byte*>(held->view.planes[0].data), {packed_size(layout)}, owner);
    return nb::make_tuple(memory, layout, Traits{layout.format, layout.tags, {}}, seconds);
  }

  nb::list notes() const { return as_messages(reader_->notes()); }

  nb::list problems() const {
    nb::list list;
    for (const std::string& damage : reader_->problems().damage) list.append(as_message(damage));
    if (reader_->problems().cut_off) list.append("it is cut off");
    return list;
  }

 private:
  void filter_one() {
    std::optional<video::Frame> frame;
    {
      // Not `Working`, since a pipe may keep it waiting for ever.
      const nb::gil_scoped_release released;
      frame = reader_->read();
    }
    const Working working;
    const auto keep = [&](video::Frame result) {
      const double seconds = shown_->seconds_of(result);
      if (result.view.device != Device::cpu()) {
        Image image(result.view.layout);
        shown_->runner().copy_out(result.view, image);
        result = video::frame_of(std::move(image));
      }
      ready_.emplace_back(std::move(result), seconds);
    };
    ended_ = !frame;
    frame ? shown_->push(*frame, keep) : shown_->flush(keep);
  }

  NamedNumbers numbers_;
  std::unique_ptr<video::Reader> reader_;
  std::optional<jobs::ShownFrames> shown_;
  std::deque<std::pair<video::Frame, double>> ready_;
  bool ended_ = false;
};

struct IndexedVideo {
  explicit IndexedVideo(video::Source source) : picker(std::move(source)) {}

  jobs::FramePicker picker;
  NamedNumbers numbers;
  Layout batch;
};

void bind_indexed_video(nb::module_& module) {
  nb::class_<IndexedVideo>(module, "Video")
      .def(
          "__init__",
          [](IndexedVideo* self, const std::filesystem::path& path,
             const std::optional<nb::bytes>& bytes) {
            video::Source source{path};
            if (bytes)
              source.bytes = std::make_shared<const std::string>(bytes->c_str(), bytes->size());
            const Working working;
            new (self) IndexedVideo(std::move(source));
          },
          nb::arg(), nb::arg().none())
      .def("times",
           [](IndexedVideo& self) {
             std::vector<double> times(self.picker.finder().size());
             for (std::int64_t number = 0; double& time : times)
               time = self.picker.finder().seconds_of(number++);
             return times;
           })
      .def_prop_ro(
          "rate",
          [](IndexedVideo& self) { return self.picker.finder().stream().frame_rate.value(); })
      .def("take_problems",
           [](IndexedVideo& self) { return as_messages(self.picker.finder().take_problems()); })
      .def("prepare",
           [](IndexedVideo& self, const std::vector<std::int64_t>& indices,
              const Pipeline& pipeline, int device, NamedNumbers numbers) {
             self.numbers = std::move(numbers);
             {
               const Working working;
               const std::vector<Variable> variables = variables_from(self.numbers);
               self.batch =
                   self.picker.prepare(indices, pipeline, device_numbered(device), variables);
             }
             return std::pair(self.batch, Traits{self.batch.format, self.batch.tags, {}});
           })
      .def("fill", [](IndexedVideo& self, const Samples& target) {
        const Working working;
        self.picker.fill(packed_like(target.to_write(), self.batch));
      });
}

void bind_frame_streams(nb::module_& module) {
  nb::class_<FrameStream>(module, "Stream")
      .def("__init__",
           [](FrameStream* self, const Pipeline& pipeline, Fraction rate, int device,
              const std::filesystem::path& source) {
             new (self) FrameStream(
                 pipeline.stream({{rate.first, rate.second}, device_numbered(device), source}));
           })
      .def("push",
           [](FrameStream& self, const Samples& frames, const NamedNumbers& numbers,
              const NamedImages& images, const std::vector<double>& times) {
             std::vector<TimedFrame> ready;
             {
               const Working working;
               const std::vector<Variable> variables = variables_from(numbers, images);
               ready = self.push(frames.to_read(), variables, times);
             }
             return as_timed_samples(std::move(ready));
           })
      .def("flush", [](FrameStream& self) {
        std::vector<TimedFrame> ready;
        {
          const Working working;
          ready = self.flush();
        }
        return as_timed_samples(std::move(ready));
      });
  module.def("follows_time", engine::follows_time);
  module.def(
      "wait_for_stream",
      [](int device, std::uintptr_t stream) {
        cuda::StreamRef(cuda::Context::primary(cuda::Device(device)),
                        reinterpret_cast<CUstream_st*>(stream))
            .synchronize();
      },
      nb::call_guard<Working>());
}

void bind_video_writer(nb::module_& module) {
  nb::class_<VideoWriter>(module, "VideoWriter")
      .def(
          "__init__",
          [](VideoWriter* self, const std::filesystem::path& path, Fraction rate,
             const std::string& codec, std::optional<double> crf, const std::string& preset,
             const std::vector<std::string>& options, bool replace) {
            new (self) VideoWriter(
                path, {{rate.first, rate.second}, codec, crf, preset, options, replace});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def(
          "write", [](VideoWriter& self, const Samples& frames) { self.write(frames.to_read()); },
          nb::call_guard<Working>())
      .def(
          "abandon", [](VideoWriter& self) { const VideoWriter ended(std::move(self)); },
          nb::call_guard<Working>())
      .def("close", [](VideoWriter& self) {
        std::vector<std::string> notes;
        {
          const Working working;
          notes = self.close();
        }
        return as_messages(notes);
      });
}

}  // namespace

void bind_video(nb::module_& module) {
  nb::class_<VideoReader>(module, "VideoReader")
      .def(nb::init<const std::filesystem::path&, double, std::optional<std::int64_t>,
                    const Pipeline&, int, NamedNumbers>(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("read", &VideoReader::read)
      .def("notes", &VideoReader::notes)
      .def("problems", &VideoReader::problems)
      .def_prop_ro("rate",
                   [](const VideoReader& self) { return self.stream().frame_rate.value(); });
  bind_indexed_video(module);
  bind_frame_streams(module);
  bind_video_writer(module);
  const std::string_view capsule = jobs::frame_server_capsule;
  module.attr(capsule.substr(capsule.rfind('.') + 1).data()) =
      nb::capsule(reinterpret_cast<void*>(&jobs::serve_frames), jobs::frame_server_capsule);
}

}  // namespace gaso::python
