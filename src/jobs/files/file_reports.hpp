#pragma once

#include <cstddef>
#include <exception>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "jobs/files/file_list.hpp"
#include "jobs/request.hpp"

namespace gaso::jobs {

// What a run over many files has to say. Any thread may use it.
class FileReports {
 public:
  explicit FileReports(const Request& request) : request_(request) {}

  // It is told at once, with the file's name.
  void add_failure(const std::string& file, const std::exception& error);
  // These are kept for the end, since most files have the same ones.
  void add_notes(const std::string& file, const std::vector<std::string>& notes);

  std::vector<std::string> notes() const;
  std::size_t failures() const { return failures_; }
  void throw_if_any_failed(std::size_t files, const FileList& list) const;

 private:
  struct Files {
    std::string first;
    std::size_t count = 0;
  };

  const Request& request_;
  std::mutex mutex_;
  std::map<std::string, Files> notes_;
  std::string last_details_;
  std::size_t failures_ = 0;
  bool only_usage_ = true;
};

}  // namespace gaso::jobs
