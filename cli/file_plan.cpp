#include "file_plan.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "media/formats.hpp"
#include "video/video.hpp"

namespace gaso::cli {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code unknown;
  return fs::is_regular_file(path, unknown);
}

// One name for a file, however it is reached.
fs::path true_name(const fs::path& path) {
  std::error_code unknown;
  const fs::path whole = fs::absolute(path);
  fs::path resolved = fs::weakly_canonical(whole, unknown);
  return unknown ? whole : resolved;
}

std::string checked_extension(const Request& request) {
  if (request.extension.empty()) return "";
  std::string extension = request.extension;
  if (!extension.starts_with('.')) extension.insert(0, ".");
  if (fs::path("name" + extension).extension() != extension) {
    fail<UsageError>("--ext takes an extension such as png, not '{}'", request.extension);
  }
  if (!video::names_video("name" + extension)) media::codec_for_name("name" + extension);
  return extension;
}

// Empty if a picture can be written under the name that it has.
std::string_view needed_extension(const ListedFile& file) {
  const media::Codec* named =
      media::find_codec_for_extension(fs::path(file.name).extension().string());
  const media::Codec* format = named != nullptr ? named : file.unnamed_format;
  if (format == nullptr) return "";
  if (format->encode == nullptr) return ".png";
  return named != nullptr ? "" : format->extensions.front();
}

}  // namespace

bool names_a_folder(const std::string& output) {
  return output.ends_with('/') || is_folder(output);
}

FilePlan::FilePlan(const Request& request) : extension_(checked_extension(request)) {
  choose_destination(request);
  if (names_many_files(request.input)) {
    list_ = list_files(request.input, folder_);
    if (!is_folder(request.input)) numbered_input_ = NumberedName::parse(request.input);
  } else {
    list_ = list_one_file(request.input);
  }
  const auto video = std::ranges::find_if(list_.files, &ListedFile::is_video);
  if (numbered_output_ && video != list_.files.end()) {
    fail<UsageError>("'{}' is a video, and only pictures are numbered; write to a folder",
                     (list_.root / video->name).string());
  }
  choose_pending(request);
  check_outputs_are_apart();
}

void FilePlan::choose_destination(const Request& request) {
  if (request.output.empty()) fail<UsageError>("a file's name is empty");
  folder_ = request.output;
  if (!names_a_folder(request.output)) {
    numbered_output_ = NumberedName::parse(request.output);
    if (numbered_output_) {
      if (!extension_.empty()) fail<UsageError>("--ext is for an OUTPUT that is a folder");
      media::codec_for_name(request.output);
      folder_ = numbered_output_->folder();
    } else if (media::find_codec_for_extension(folder_.extension().string()) != nullptr ||
               is_stream(folder_)) {
      fail<UsageError>(
          "'{}' stands for many files, and '{}' for one; write to a folder, such as out/, or to "
          "numbered files, such as out/%04d.png",
          request.input, request.output);
    }
  }
  for (fs::path path = folder_; path.has_relative_path(); path = path.parent_path()) {
    if (is_file(path)) fail("cannot write into '{}': it is a file, not a folder", path.string());
  }
}

bool FilePlan::takes_extension(const ListedFile& file) const {
  return !extension_.empty() && file.is_video == video::names_video("name" + extension_);
}

bool FilePlan::extension_is_idle() const {
  return !extension_.empty() && std::ranges::none_of(list_.files, [&](const ListedFile& file) {
    return takes_extension(file);
  });
}

fs::path FilePlan::input(std::size_t index) const { return list_.root / list_.files[index].name; }

fs::path FilePlan::output(std::size_t index) const {
  const ListedFile& file = list_.files[index];
  if (numbered_output_) {
    const auto own = numbered_input_ ? numbered_input_->number_of(file.name) : std::nullopt;
    return numbered_output_->path(own.value_or(index + 1));
  }
  fs::path path = folder_ / file.name;
  std::string_view extension = takes_extension(file) ? extension_ : std::string_view();
  if (extension.empty() && !file.is_video) extension = needed_extension(file);
  // What follows its last dot may be all that tells it from others, as in scan.001.
  if (file.unnamed_format != nullptr) return path += extension;
  return extension.empty() ? path : path.replace_extension(extension);
}

void FilePlan::choose_pending(const Request& request) {
  std::size_t existing = 0;
  std::size_t first_existing = 0;
  pending_.reserve(list_.files.size());
  for (std::size_t index = 0; index < list_.files.size(); ++index) {
    const bool exists = is_file(output(index));
    if (exists && existing++ == 0) first_existing = index;
    if (!exists || !request.skip_existing) pending_.push_back(index);
  }
  if (existing == 0 || request.skip_existing || request.replace) return;
  check_outputs_are_apart();
  fail("'{}' already exists{}; add -y to replace what exists, or --skip-existing to keep it",
       output(first_existing).string(),
       existing > 1 ? fmt::format(", as do {} more of the outputs", existing - 1) : "");
}

void FilePlan::check_outputs_are_apart() const {
  // Only hashes are kept, so that a long list takes little memory.
  std::vector<std::pair<std::size_t, std::size_t>> hashes;
  hashes.reserve(pending_.size());
  for (const std::size_t index : pending_) {
    hashes.emplace_back(fs::hash_value(true_name(output(index))), index);
  }
  std::ranges::sort(hashes);
  const auto other_writer = [&](const fs::path& path, std::size_t index) {
    const fs::path name = true_name(path);
    const std::size_t hash = fs::hash_value(name);
    for (auto at = std::ranges::lower_bound(hashes, std::pair(hash, std::size_t{0}));
         at != hashes.end() && at->first == hash; ++at) {
      if (at->second != index && true_name(output(at->second)) == name) return at->second;
    }
    return index;
  };
  for (const std::size_t index : pending_) {
    if (const std::size_t other = other_writer(output(index), index); other != index) {
      fail(
          "'{}' and '{}' would both be written to '{}'; rename one, or choose among them with a "
          "glob",
          input(index).string(), input(other).string(), output(index).string());
    }
  }
  for (std::size_t index = 0; index < list_.files.size(); ++index) {
    if (const std::size_t other = other_writer(input(index), index); other != index) {
      fail("the result of '{}' would replace '{}', which is another input; write to another folder",
           input(other).string(), input(index).string());
    }
  }
}

}  // namespace gaso::cli
