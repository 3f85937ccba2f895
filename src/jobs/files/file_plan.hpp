#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/files/file_list.hpp"
#include "jobs/files/numbered_name.hpp"
#include "jobs/request.hpp"

namespace gaso::jobs {

// Whether OUTPUT is a folder, or ends in a slash.
bool names_a_folder(const std::string& output);

// One name for a file, however it is reached.
std::filesystem::path true_name(const std::filesystem::path& path);

// Which file of a run over many goes where.
class FilePlan {
 public:
  // Throws if a file would be lost or replaced unasked. Changes nothing.
  explicit FilePlan(const Request& request);

  // All that was found, of which `pending` are the indices that are not skipped.
  const FileList& list() const { return list_; }
  std::span<const std::size_t> pending() const { return pending_; }
  std::filesystem::path input(std::size_t index) const;
  OutputFiles outputs(std::size_t index) const;
  // Whether --ext names a type of picture and there are only videos, or the other way round.
  bool extension_is_idle() const;

 private:
  // Where one of the chain's outputs goes.
  struct Destination {
    std::string name;
    std::filesystem::path folder;
    std::optional<NumberedName> numbered;
  };

  bool takes_extension(const ListedFile& file) const;
  Destination destination_for(const Request& request, const std::string& name,
                              const std::string& output) const;
  std::filesystem::path output(std::size_t index, const Destination& destination) const;
  void choose_pending(const Request& request);
  void check_outputs_are_apart() const;

  FileList list_;
  std::vector<std::size_t> pending_;
  std::vector<Destination> destinations_;
  std::string extension_;  // With its dot, or empty to keep each file's.
  std::optional<NumberedName> numbered_input_;
};

}  // namespace gaso::jobs
