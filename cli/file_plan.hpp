#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "file_list.hpp"
#include "numbered_name.hpp"

namespace gaso::cli {

// Whether OUTPUT is a folder, or ends in a slash.
bool names_a_folder(const std::string& output);

// Which file of a run over many goes where.
class FilePlan {
 public:
  // Throws if a file would be lost or replaced unasked. Changes nothing.
  explicit FilePlan(const Request& request);

  // All that was found, of which `pending` are the indices that are not skipped.
  const FileList& list() const { return list_; }
  std::span<const std::size_t> pending() const { return pending_; }
  std::filesystem::path input(std::size_t index) const;
  std::filesystem::path output(std::size_t index) const;
  // Whether --ext names a type of picture and there are only videos, or the other way round.
  bool extension_is_idle() const;

 private:
  bool takes_extension(const ListedFile& file) const;
  void choose_destination(const Request& request);
  void choose_pending(const Request& request);
  void check_outputs_are_apart() const;

  FileList list_;
  std::vector<std::size_t> pending_;
  std::filesystem::path folder_;
  std::string extension_;  // With its dot, or empty to keep each file's.
  std::optional<NumberedName> numbered_input_;
  std::optional<NumberedName> numbered_output_;
};

}  // namespace gaso::cli
