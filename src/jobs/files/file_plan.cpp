#include "jobs/files/file_plan.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "jobs/input.hpp"
#include "pictures/formats.hpp"
#include "video/video.hpp"

namespace gaso::jobs {
namespace {

namespace fs = std::filesystem;

std::string checked_extension(const Request& request) {
  if (request.extension.empty()) return "";
  std::string extension = request.extension;
  if (!extension.starts_with('.')) extension.insert(0, ".");
  if (fs::path("name" + extension).extension() != extension) {
    fail<UsageError>("--ext takes an extension such as png, not '{}'", request.extension);
  }
  if (!video::names_video("name" + extension)) pictures::codec_for_name("name" + extension);
  return extension;
}

// Empty if a picture can be written under the name that it has.
std::string_view needed_extension(const ListedFile& file) {
  const pictures::Codec* named = pictures::find_codec_for_name(file.name);
  const pictures::Codec* format = named != nullptr ? named : file.unnamed_format;
  if (format == nullptr) return "";
  if (format->encode == nullptr) return ".png";
  return named != nullptr ? "" : format->extensions.front();
}

}  // namespace

fs::path true_name(const fs::path& path) {
  std::error_code unknown;
  const fs::path whole = fs::absolute(path);
  fs::path resolved = fs::weakly_canonical(whole, unknown);
  return unknown ? whole : resolved;
}

bool names_a_folder(const std::string& output) {
  return output.ends_with('/') || is_folder(output);
}

FilePlan::FilePlan(const Request& request) : extension_(checked_extension(request)) {
  std::vector<fs::path> folders;
  for (const auto& [name, output] : request.all_outputs()) {
    folders.push_back(destinations_.emplace_back(destination_for(request, name, output)).folder);
  }
  if (names_many_files(request.input)) {
    list_ = list_files(request.input, folders);
    if (!is_folder(request.input)) numbered_input_ = NumberedName::parse(request.input);
  } else {
    list_ = list_one_file(request.input);
  }
  const auto video = std::ranges::find_if(list_.files, &ListedFile::is_video);
  const auto is_numbered = [](const Destination& destination) {
    return destination.numbered.has_value();
  };
  if (std::ranges::any_of(destinations_, is_numbered) && video != list_.files.end()) {
    fail<UsageError>("'{}' is a video, and only pictures are numbered; write to a folder",
                     (list_.root / video->name).string());
  }
  choose_pending(request);
  check_outputs_are_apart();
}

FilePlan::Destination FilePlan::destination_for(const Request& request, const std::string& name,
                                                const std::string& output) const {
  Destination to{name, output};
  if (!names_a_folder(output)) {
    to.numbered = NumberedName::parse(output);
    if (to.numbered) {
      if (!extension_.empty()) fail<UsageError>("--ext is for an OUTPUT that is a folder");
      pictures::codec_for_name(output);
      to.folder = to.numbered->folder();
    } else if (pictures::find_codec_for_name(to.folder) != nullptr || is_stream(to.folder)) {
      fail<UsageError>(
          "'{}' stands for many files, and '{}' for one; write to a folder, such as out/, or to "
          "numbered files, such as out/%04d.png",
          request.input, output);
    }
  }
  for (fs::path path = to.folder; path.has_relative_path(); path = path.parent_path()) {
    if (is_file(path)) fail("cannot write into '{}': it is a file, not a folder", path.string());
  }
  return to;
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

OutputFiles FilePlan::outputs(std::size_t index) const {
  OutputFiles files;
  for (const Destination& destination : destinations_)
    files[destination.name] = as_file_name(output(index, destination));
  return files;
}

fs::path FilePlan::output(std::size_t index, const Destination& destination) const {
  const ListedFile& file = list_.files[index];
  if (destination.numbered) {
    const auto own = numbered_input_ ? numbered_input_->number_of(file.name) : std::nullopt;
    return destination.numbered->path(own.value_or(index + 1));
  }
  fs::path path = destination.folder / file.name;
  std::string_view extension = takes_extension(file) ? extension_ : std::string_view();
  if (extension.empty() && !file.is_video) extension = needed_extension(file);
  // What follows its last dot may be all that tells it from others, as in scan.001.
  if (file.unnamed_format != nullptr) return path += extension;
  return extension.empty() ? path : path.replace_extension(extension);
}

void FilePlan::choose_pending(const Request& request) {
  std::size_t existing = 0;
  std::string first_existing;
  pending_.reserve(list_.files.size());
  for (std::size_t index = 0; index < list_.files.size(); ++index) {
    bool lacks_one = false;
    for (const auto& [name, file] : outputs(index)) {
      const bool exists = is_file(file);
      if (exists && existing++ == 0) first_existing = file;
      lacks_one = lacks_one || !exists;
    }
    if (lacks_one || !request.skip_existing) pending_.push_back(index);
  }
  if (existing == 0 || request.skip_existing || request.replace) return;
  check_outputs_are_apart();
  fail("'{}' already exists{}; add -y to replace what exists, or --skip-existing to keep it",
       first_existing,
       existing > 1 ? fmt::format(", as do {} more of the outputs", existing - 1) : "");
}

void FilePlan::check_outputs_are_apart() const {
  // A write is one file's result for one destination.
  const std::size_t ways = destinations_.size();
  const auto target_of = [&](std::size_t write) {
    return output(write / ways, destinations_[write % ways]);
  };
  // Only hashes are kept, so that a long list takes little memory.
  std::vector<std::pair<std::size_t, std::size_t>> hashes;
  hashes.reserve(pending_.size() * ways);
  for (const std::size_t index : pending_) {
    for (std::size_t write = index * ways; write < (index + 1) * ways; ++write) {
      hashes.emplace_back(fs::hash_value(true_name(target_of(write))), write);
    }
  }
  const std::vector in_order = hashes;
  std::ranges::sort(hashes);
  const auto find_write = [&](const fs::path& path,
                              const auto& counts) -> std::optional<std::size_t> {
    const fs::path name = true_name(path);
    const std::size_t hash = fs::hash_value(name);
    for (auto at = std::ranges::lower_bound(hashes, std::pair(hash, std::size_t{0}));
         at != hashes.end() && at->first == hash; ++at) {
      if (counts(at->second) && true_name(target_of(at->second)) == name) return at->second;
    }
    return {};
  };
  for (const auto& entry : in_order) {
    const std::size_t write = entry.second;
    if (const auto other =
            find_write(target_of(write), [&](std::size_t found) { return found != write; })) {
      fail(
          "'{}' and '{}' would both be written to '{}'; rename one, or choose among them with a "
          "glob",
          input(write / ways).string(), input(*other / ways).string(), target_of(write).string());
    }
  }
  for (std::size_t index = 0; index < list_.files.size(); ++index) {
    if (const auto other =
            find_write(input(index), [&](std::size_t found) { return found / ways != index; })) {
      fail("the result of '{}' would replace '{}', which is another input; write to another folder",
           input(*other / ways).string(), input(index).string());
    }
  }
}

}  // namespace gaso::jobs
