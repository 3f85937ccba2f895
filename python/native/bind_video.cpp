// Video files, a frame at a time.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>

#include "base/files.hpp"
#include "bindings.hpp"
#include "jobs/frames/picture_reader.hpp"
#include "jobs/frames/video_chain.hpp"
#include "jobs/input.hpp"
#include "jobs/video_job.hpp"
#include "pictures/formats.hpp"
#include "video/video.hpp"

namespace gaso::python {
namespace {

// Such as a TIFF of several pages, of which FFmpeg would read the first.
bool is_picture_file(const std::filesystem::path& path) {
  if (path == "-" || is_stream(path) || jobs::holds_video(path, true)) return false;
  return pictures::find_codec_for_content(read_file(path, pictures::signature_bytes)) != nullptr;
}

// It releases the GIL without `Working`, since a pipe may keep it waiting for ever.
class VideoReader {
 public:
  VideoReader(const std::filesystem::path& path, double start, std::optional<std::int64_t> count) {
    const nb::gil_scoped_release released;
    const video::ReadOptions options{.start = start, .frames = count};
    reader_ = is_picture_file(path)
                  ? jobs::open_picture_reader(jobs::as_file_name(path), Axes::hwc, {25, 1}, options)
                  : video::open_reader(path, options);
  }

  const video::Stream& stream() const { return reader_->stream(); }

  // The frame, its time in seconds and whether it is film; or None at the end.
  nb::object read() {
    std::optional<video::Frame> frame;
    {
      const nb::gil_scoped_release released;
      frame = reader_->read();
    }
    if (!frame) return nb::none();
    View view{frame->view.layout, {}, frame->view.device};
    for (std::size_t i = 0; i < view.planes.size(); ++i) {
      const auto& plane = frame->view.planes[i];
      view.planes[i] = {const_cast<std::byte*>(plane.data), plane.row_stride, plane.frame_stride};
    }
    const auto ticks = static_cast<double>(frame->time);
    return nb::make_tuple(Samples{{view, "hwc"}, frame->owner}, ticks * stream().time_base.value(),
                          frame->is_film);
  }

  nb::list problems() const {
    nb::list list;
    for (const std::string& damage : reader_->problems().damage) list.append(as_message(damage));
    if (reader_->problems().cut_off) list.append("it is cut off");
    return list;
  }

 private:
  std::unique_ptr<video::Reader> reader_;
};

}  // namespace

void bind_video(nb::module_& module) {
  nb::class_<VideoReader>(module, "VideoReader")
      .def(nb::init<const std::filesystem::path&, double, std::optional<std::int64_t>>(), nb::arg(),
           nb::arg(), nb::arg().none())
      .def("read", &VideoReader::read)
      .def("problems", &VideoReader::problems)
      .def_prop_ro("rate", [](const VideoReader& self) { return self.stream().frame_rate.value(); })
      .def_prop_ro("upright", [](const VideoReader& self) {
        return to_python(jobs::upright(self.stream()).text());
      });
}

}  // namespace gaso::python
