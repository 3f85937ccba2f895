#include "jobs/files/file_list.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "base/text.hpp"
#include "jobs/input.hpp"
#include "jobs/video_job.hpp"
#include "pictures/formats.hpp"
#include "video/video.hpp"

namespace gaso::jobs {
namespace {

namespace fs = std::filesystem;

// Cameras' raw files, which start as a TIFF does.
constexpr std::array raw_extensions{".3fr", ".arw", ".cr2", ".dcr", ".dng", ".erf", ".iiq",
                                    ".kdc", ".mos", ".nef", ".nrw", ".pef", ".sr2", ".srw"};

// Further pictures that no codec reads.
constexpr std::array foreign_extensions{".cr3", ".crw", ".orf",  ".raf", ".rw2", ".rwl",
                                        ".x3f", ".tga", ".pcx",  ".hdr", ".ico", ".jxr",
                                        ".xcf", ".psb", ".fits", ".dcm"};

bool names_unreadable_picture(const fs::path& path) {
  const std::string extension = extension_of(path);
  return std::ranges::count(raw_extensions, extension) +
             std::ranges::count(foreign_extensions, extension) >
         0;
}

const pictures::Codec* format_by_content(const fs::path& path) {
  std::string start;
  try {
    start = read_file(path, pictures::signature_bytes);
  } catch (const Error&) {
    return nullptr;
  }
  // A text may well start as a PNM file does.
  if (start.size() < pictures::signature_bytes || start.starts_with('P')) return nullptr;
  return pictures::find_codec_for_content(start);
}

bool is_animation(const fs::path& path) {
  try {
    return holds_video(as_file_name(path), false);
  } catch (const Error&) {
    return false;  // Its turn will come to report that.
  }
}

// A name that promises a picture or a video is believed, so that a broken one is reported.
std::optional<ListedFile> classify(const fs::path& root, const std::string& name) {
  const fs::path path = root / name;
  std::error_code unknown;
  if (fs::is_other(path, unknown) || std::ranges::count(raw_extensions, extension_of(path)) > 0)
    return {};
  if (video::names_video(path)) return ListedFile{.name = name, .is_video = true};
  if (pictures::find_codec_for_name(path) != nullptr) {
    return ListedFile{.name = name, .is_video = video::can_hold_video(path) && is_animation(path)};
  }
  if (const pictures::Codec* format = format_by_content(path)) {
    return ListedFile{.name = name, .unnamed_format = format};
  }
  return {};
}

// Removes the digits that it starts with, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  while (digits.starts_with('0')) digits.remove_prefix(1);
  return digits;
}

bool comes_before(const ListedFile& first, const ListedFile& second) {
  std::string_view a = first.name;
  std::string_view b = second.name;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
    } else {
      if (a.front() != b.front()) return a < b;
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a != b ? a < b : first.name < second.name;
}

// Counts what is left out, and remembers one of each type.
class LeftOut {
 public:
  void add(const fs::path& path) {
    constexpr std::size_t most_examples = 5;
    ++count_;
    std::string& example = examples_[extension_of(path)];
    if (example.empty() || path.string() < example) example = path.string();
    if (examples_.size() > most_examples) examples_.erase(std::prev(examples_.end()));
  }

  void note(std::vector<std::string>& notes, std::string_view why) const {
    if (count_ == 0) return;
    std::string names;
    for (const auto& [type, name] : examples_) {
      names += fmt::format("{}'{}'", names.empty() ? "" : ", ", name);
    }
    const std::size_t more = count_ - examples_.size();
    notes.push_back(fmt::format("left out as {}: {}{}", why, names,
                                more > 0 ? fmt::format(" and {} more", more) : ""));
  }

 private:
  std::size_t count_ = 0;
  std::map<std::string, std::string> examples_;
};

}  // namespace

FileList list_files(const std::string& name, const std::vector<fs::path>& avoided) {
  // A glob finds hidden files only if it asks for them.
  const bool skips_hidden = is_folder(name);
  std::vector<ListedFile> files;
  LeftOut hidden;
  LeftOut others;
  LeftOut unreadable;
  FileList list{walk_files(name, avoided, [&](const fs::path& root, const std::string& found) {
    if (skips_hidden && fs::path(found).filename().string().starts_with('.')) {
      hidden.add(root / found);
    } else if (std::optional<ListedFile> file = classify(root, found)) {
      files.push_back(std::move(*file));
    } else {
      (names_unreadable_picture(found) ? unreadable : others).add(root / found);
    }
  })};
  unreadable.note(list.unreadable, "a picture of a kind that gaso cannot read");
  if (files.empty()) {
    if (!list.unreadable.empty()) throw Error(list.unreadable.front());
    if (!list.errors.empty()) throw Error(list.errors.front());
    if (skips_hidden) fail("the folder '{}' holds no pictures or videos", name);
    fail("there is no such file as '{}', and no picture or video matches it", name);
  }
  std::ranges::sort(files, comes_before);
  list.files = std::move(files);
  others.note(list.notes, "not a picture or video that gaso reads");
  hidden.note(list.notes, "hidden");
  return list;
}

FileList list_one_file(const fs::path& path) {
  if (std::error_code unknown; !fs::exists(path, unknown)) {
    fail("cannot read '{}': there is no such file or folder", path.string());
  }
  const std::string name = path.filename().string();
  FileList list{{.root = path.parent_path()}};
  list.files.push_back(classify(list.root, name).value_or(ListedFile{name}));
  return list;
}

}  // namespace gaso::jobs
