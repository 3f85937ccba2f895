// The job loop for a library's caller, who gets its messages as a result or an exception.
#include <mutex>

#include "base/error.hpp"
#include "base/naming_file.hpp"
#include "jobs/run.hpp"

namespace gaso {

std::vector<std::string> run(const std::filesystem::path& input,
                             const std::filesystem::path& output, const Pipeline& pipeline,
                             const RunOptions& options) {
  constexpr int most_errors_shown = 10;
  std::mutex mutex;
  std::vector<std::string> notes;
  std::string errors;
  int error_count = 0;
  jobs::Request request{options, input.string(), output.string()};
  request.on_message = [&](MessageKind kind, const std::string& text) {
    const std::scoped_lock lock(mutex);
    if (kind == MessageKind::note) notes.push_back(text);
    if (kind == MessageKind::error && error_count++ < most_errors_shown) errors += '\n' + text;
    if (options.on_message) options.on_message(kind, text);
  };
  request.on_progress = [&](const RunProgress& progress) {
    const std::scoped_lock lock(mutex);
    if (options.on_progress) options.on_progress(progress);
  };
  request.should_stop = [&] {
    const std::scoped_lock lock(mutex);
    return options.should_stop && options.should_stop();
  };
  rewording([&] { jobs::run(request, pipeline); },
            [&](const Error& error) { return error.what() + errors; });
  return notes;
}

}  // namespace gaso
