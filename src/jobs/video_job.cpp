// Telling a run on video from one on pictures.
#include "jobs/video_job.hpp"

#include "base/files.hpp"
#include "jobs/files/file_plan.hpp"
#include "jobs/input.hpp"
#include "pictures/formats.hpp"
#include "video/video.hpp"
#include "video/webp_reader.hpp"

namespace gaso::jobs {
namespace {

bool is_animated_png(const std::string& path) {
  // The chunk comes before the pixels, and a profile is all that is ever large there.
  std::string start;
  InputFile file(path);
  file.append_to(start, 4096);
  if (!start.starts_with("\x89PNG")) return false;
  if (start.find("IDAT") == std::string::npos) file.append_to(start, 1 << 20);
  return start.find("acTL") < start.find("IDAT");
}

bool is_batch(const Request& request, const Job& job) {
  return is_noise(request.input) ? Input(request.input, job.axes).layout().frames > 1
                                 : job.axes >= Axes::nhw;
}

}  // namespace

// A pipe cannot be looked into without taking from it.
bool holds_video(const std::string& input, bool wants_video) {
  if (!is_file(input)) {
    return video::names_video(input) || (wants_video && is_stream(input));
  }
  const std::string start = read_file(input, pictures::signature_bytes);
  if (wants_video && (video::is_animated_webp(start) || is_animated_png(input))) return true;
  const pictures::Codec* picture = pictures::find_codec_for_content(start);
  if (picture != nullptr && !start.starts_with("GIF8") && !has_part(start, "avis")) return false;
  return video::is_video_file(input) || (picture == nullptr && video::names_video(input));
}

bool reads_video(const Request& request) {
  if (request.input == "-") return true;
  if (is_noise(request.input) || names_many_files(request.input)) return false;
  const bool wants_video = is_stream(request.input)
                               ? video::names_video(request.output)
                               : writes_video(request) || NumberedName::parse(request.output);
  return holds_video(request.input, wants_video);
}

bool writes_animated_png(const Request& request) {
  return extension_of(request.output) == ".png" && !NumberedName::parse(request.output) &&
         request.frames != 1 && is_file(request.input) && is_animated_png(request.input);
}

bool writes_video(const Request& request) {
  if (writes_animated_png(request)) return true;
  return video::can_hold_video(request.output) &&
         (video::names_video(request.output) || !NumberedName::parse(request.output));
}

bool is_video_job(const Request& request, const Job& job) {
  if (request.input.empty() || request.output.empty() || names_a_folder(request.output)) {
    return false;
  }
  const bool numbered = NumberedName::parse(request.output).has_value();
  if (!is_noise(request.input) && names_many_files(request.input)) {
    return !numbered && writes_video(request);
  }
  return video::names_video(request.output) || reads_video(request) ||
         (is_batch(request, job) && (numbered || writes_video(request)));
}

}  // namespace gaso::jobs
