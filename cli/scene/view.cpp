#include <cstdio>

#include "base/files.hpp"
#include "base/text.hpp"
#include "console.hpp"
#include "gaso/scene/model.hpp"
#include "job_request.hpp"
#include "jobs/files/file_plan.hpp"
#include "jobs/frames/picture_reader.hpp"
#include "jobs/input.hpp"
#include "jobs/job.hpp"
#include "jobs/video_job.hpp"
#include "scene/commands.hpp"
#include "viewer/viewer.hpp"

namespace gaso::cli {
namespace {

viewer::Footage footage_of(const std::string& input, Axes axes) {
  const bool is_one_file = !jobs::is_noise(input) && !jobs::names_many_files(input);
  const bool is_pipe = input == "-" || is_stream(input);
  if (input == "-" || (is_one_file && jobs::holds_video(input, !is_pipe))) {
    return {[=](const video::ReadOptions& options) { return video::open_reader(input, options); },
            !is_pipe};
  }
  // Numbered pictures are a film.
  std::vector<std::string> names;
  if (!is_one_file && !jobs::is_noise(input) &&
      (is_folder(input) || !jobs::NumberedName::parse(input))) {
    for (const jobs::ListedFile& file : jobs::list_files(input).files) names.push_back(file.name);
  }
  const Rational rate = names.empty() ? Rational{25, 1} : Rational{1, 2};
  return {[=](const video::ReadOptions& options) {
            return jobs::open_picture_reader(input, axes, rate, options);
          },
          !is_pipe, std::move(names)};
}

}  // namespace

void view(const Request& request) {
  viewer::Options options;
  options.recipe.read_chain = [request] { return read_chain(request); };
  // A mistake in a file can be mended while the window is open, but not one in the command.
  Request checked = request;
  if (request.chain && request.chain->size() > 1 && request.chain->starts_with('@')) {
    options.recipe.chain_file = request.chain->substr(1);
    read_text_file(options.recipe.chain_file, Limit::chain_bytes);
    checked.chain.reset();
  }
  const jobs::Job job(job_request(checked), read_chain(checked));
  job.check_device();
  options.recipe.device = job.device;
  options.recipe.options = job.options;
  options.recipe.variables = job.variables();
  options.print = [](const std::string& text) {
    std::puts(printable(text).c_str());
    std::fflush(stdout);
  };
  options.report = [](std::string_view line) { print_message(MessageKind::status, line); };
  if (scene::Model::is_named_by(request.job.input)) {
    options.model = request.job.input;
  } else {
    options.clip = std::make_shared<viewer::Clip>(footage_of(request.job.input, job.axes));
  }

  scene::Screen screen(
      {.title = request.job.input + " - gaso", .size = size_in(request), .samples = 1});
  viewer::Viewer viewer(screen, std::move(options));
  screen.run(viewer.loop());
}

}  // namespace gaso::cli
