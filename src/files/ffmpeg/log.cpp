#include "log.hpp"

#include <array>
#include <cstdio>
#include <map>
#include <mutex>
#include <utility>

#include "library.hpp"

namespace gaso::ffmpeg {
namespace {

const void* owner_of(void* context) {
  const AVClass* type = context != nullptr ? *static_cast<const AVClass**>(context) : nullptr;
  if (type == avcodec_get_class()) return static_cast<AVCodecContext*>(context)->opaque;
  if (type == avformat_get_class()) return static_cast<AVFormatContext*>(context)->opaque;
  return nullptr;
}

// FFmpeg has one callback for the whole process, and other users' `opaque` may point anywhere.
struct Logs {
  static Logs& all() {
    static Logs logs;
    return logs;
  }

  Logs() { av_log_set_callback(record); }
  ~Logs() { av_log_set_callback(av_log_default_callback); }

  static void record(void* context, int level, const char* format, va_list arguments) {
    constexpr std::size_t most_lines = 16;
    if (level > AV_LOG_ERROR) return;
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    std::string line = text.data();
    line.erase(line.find_last_not_of(" .\n") + 1);
    const std::lock_guard lock(all().mutex);
    const auto log = all().lines.find(owner_of(context));
    if (log == all().lines.end() || line.empty() || log->second.size() == most_lines) return;
    log->second.push_back(std::move(line));
  }

  std::mutex mutex;
  std::map<const void*, std::vector<std::string>> lines;
};

}  // namespace

Log::Log() {
  const std::lock_guard lock(Logs::all().mutex);
  Logs::all().lines[this];
}

Log::~Log() {
  const std::lock_guard lock(Logs::all().mutex);
  Logs::all().lines.erase(this);
}

std::vector<std::string> Log::take() {
  const std::lock_guard lock(Logs::all().mutex);
  return std::exchange(Logs::all().lines[this], {});
}

std::string Log::cause(int code) {
  const std::vector<std::string> lines = take();
  return lines.empty() ? error_text(code) : lines.front();
}

}  // namespace gaso::ffmpeg
