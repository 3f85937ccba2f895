#include "jobs/files/file_walk.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <clocale>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "base/files.hpp"
#include "jobs/files/numbered_name.hpp"

namespace gaso::jobs {
namespace {

namespace fs = std::filesystem;
using Visit = std::function<void(const fs::path&, const std::string&)>;

constexpr std::string_view any_folders = "**";

bool has_wildcards(std::string_view name) {
  return name.find_first_of("*?") != std::string_view::npos ||
         name.find(']', name.find('[')) != std::string_view::npos;
}

bool is_there(const fs::path& path) {
  std::error_code unknown;
  return fs::exists(fs::symlink_status(path, unknown));
}

bool is_same(const fs::path& a, const fs::path& b) {
  std::error_code unknown;
  return fs::equivalent(a, b, unknown);
}

// While it lives, `?` and `[...]` on this thread match a character and not a byte.
class Utf8Scope {
 public:
  Utf8Scope() = default;
  Utf8Scope(const Utf8Scope&) = delete;
  Utf8Scope& operator=(const Utf8Scope&) = delete;
  ~Utf8Scope() {
    uselocale(before_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before_ = uselocale(utf8_);
};

// The parts of a glob that are left to match.
using Parts = std::span<const std::string>;

bool matches(const std::string& part, const std::string& name) {
  return part == name || fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

class Walker {
 public:
  Walker(const std::string& name, std::vector<fs::path> avoided, const Visit& visit)
      : avoided_(std::move(avoided)), visit_(visit) {
    if (is_folder(name)) {
      walk_.root = name;
      whole_folder_ = true;
      parts_ = {std::string(any_folders), "*"};
    } else if (auto numbered = NumberedName::parse(name); numbered && is_plain(*numbered, name)) {
      walk_.root = numbered->folder();
      numbered_ = std::move(numbered);
      parts_ = {"*"};
    } else {
      split_glob(name);
    }
  }

  Walk run() {
    const Utf8Scope utf8;
    enter("", {Parts(parts_)});
    return std::move(walk_);
  }

 private:
  static bool is_plain(const NumberedName& numbered, const std::string& name) {
    const fs::path& folder = numbered.folder();
    return fs::path(name).filename().string().find_first_of("*?") == std::string::npos &&
           (is_folder(folder) || !has_wildcards(folder.string()));
  }

  // The root is as much as exists under its very name, brackets and all.
  void split_glob(const fs::path& glob) {
    for (const fs::path& part : glob) {
      if (parts_.empty() && (is_folder(walk_.root / part) || !has_wildcards(part.string()))) {
        walk_.root /= part;
      } else {
        parts_.push_back(part.empty() ? std::string(any_folders) : part.string());
      }
    }
    if (parts_.empty() || parts_.back() == any_folders) parts_.emplace_back("*");
  }

  bool is_wanted(const std::string& name, const std::vector<Parts>& globs) const {
    if (numbered_) return numbered_->number_of(name).has_value();
    return whole_folder_ || std::ranges::any_of(globs, [&](Parts parts) {
             return parts.size() == 1 && matches(parts.front(), name);
           });
  }

  static std::vector<Parts> globs_inside(const std::string& name, const std::vector<Parts>& globs) {
    std::vector<Parts> inside;
    for (const Parts parts : globs) {
      if (parts.front() == any_folders) {
        if (!name.starts_with('.')) inside.push_back(parts);
      } else if (parts.size() > 1 && matches(parts.front(), name)) {
        inside.push_back(parts.subspan(1));
      }
    }
    return inside;
  }

  // `**` may also stand for no folder at all.
  static void add_skips(std::vector<Parts>& globs) {
    for (std::size_t index = 0; index < globs.size(); ++index) {
      if (globs[index].front() != any_folders) continue;
      const Parts rest = globs[index].subspan(1);
      if (std::ranges::count(globs, rest.size(), &Parts::size) == 0) globs.push_back(rest);
    }
  }

  void enter(const fs::path& relative, std::vector<Parts> globs) {
    fs::path folder = relative.empty() ? walk_.root : walk_.root / relative;
    if (folder.empty()) folder = ".";
    const auto is_this = [&](const fs::path& other) { return is_same(other, folder); };
    if (!relative.empty() && std::ranges::any_of(avoided_, is_this)) return;
    if (std::ranges::any_of(above_, is_this)) {
      walk_.notes.push_back(fmt::format("'{}' leads back to a folder above it, and is not followed",
                                        folder.string()));
      return;
    }
    add_skips(globs);
    above_.push_back(folder);
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      const std::string name = entry->path().filename().string();
      std::error_code unknown;
      if (!entry->is_directory(unknown)) {
        if (is_wanted(name, globs)) visit_(walk_.root, (relative / name).string());
      } else if (std::vector<Parts> inside = globs_inside(name, globs); !inside.empty()) {
        enter(relative / name, std::move(inside));
      }
    }
    above_.pop_back();
    if (!error) return;
    walk_.errors.push_back(
        fmt::format("cannot read the folder '{}': {}", folder.string(), error.message()));
  }

  std::vector<fs::path> avoided_;
  const Visit& visit_;
  std::vector<std::string> parts_;
  std::optional<NumberedName> numbered_;
  bool whole_folder_ = false;
  std::vector<fs::path> above_;
  Walk walk_;
};

}  // namespace

bool names_many_files(const std::string& name) {
  if (is_folder(name)) return true;
  return !is_there(name) && (has_wildcards(name) || NumberedName::parse(name));
}

Walk walk_files(const std::string& name, const std::vector<fs::path>& avoided, const Visit& visit) {
  return Walker(name, avoided, visit).run();
}

}  // namespace gaso::jobs
