#include "jobs/files/file_reports.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <new>
#include <utility>

#include "base/error.hpp"

namespace gaso::jobs {

void FileReports::add_failure(const std::string& file, const std::exception& error) {
  const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  std::string message = lacks_memory ? "out of memory; try a lower --jobs" : error.what();
  const std::string quoted = fmt::format("'{}'", file);
  if (message.find(quoted) == std::string::npos) message = quoted + ": " + message;

  const std::lock_guard lock(mutex_);
  ++failures_;
  only_usage_ = only_usage_ && dynamic_cast<const UsageError*>(&error) != nullptr;
  // Further lines show the place in the chain or shader, which need not be repeated.
  const std::size_t details = std::min(message.find('\n'), message.size());
  if (std::exchange(last_details_, message.substr(details)) == message.substr(details)) {
    message.resize(details);
  }
  request_.say(MessageKind::error, message);
}

void FileReports::add_notes(const std::string& file, const std::vector<std::string>& notes) {
  const std::lock_guard lock(mutex_);
  for (const std::string& note : notes) {
    Files& files = notes_[note];
    if (files.count++ == 0 || file < files.first) files.first = file;
  }
}

void FileReports::throw_if_any_failed(std::size_t files, const FileList& list) const {
  std::vector<std::string> causes;
  if (failures_ > 0) causes.push_back(fmt::format("{} of {} failed", failures_, files));
  if (!list.errors.empty()) causes.emplace_back("not every folder could be read");
  for (const std::string& left_out : list.unreadable)
    causes.push_back(left_out + "; convert those first, or name only the others with a glob");
  if (causes.empty()) return;
  const std::string summary = fmt::to_string(fmt::join(causes, "; "));
  // Then it is the command that is wrong, and not the files.
  if (failures_ > 0 && failures_ == files && only_usage_) throw UsageError(summary);
  throw Error(summary);
}

std::vector<std::string> FileReports::notes() const {
  std::vector<std::string> lines;
  lines.reserve(notes_.size());
  for (const auto& [note, files] : notes_) {
    const std::string others = files.count > 1 ? fmt::format(" and {} more", files.count - 1) : "";
    lines.push_back(fmt::format("'{}'{}: {}", files.first, others, note));
  }
  return lines;
}

}  // namespace gaso::jobs
