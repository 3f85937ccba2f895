#include "cuda/find_nvrtc.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shared_library.hpp"

namespace gaso::cuda::detail {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

constexpr std::array<std::string_view, 2> library_names{"libnvrtc.so.13", "libnvrtc.so.12"};

void add_found_in(const Paths& folders, Paths& found) {
  for (const fs::path& folder : folders) {
    for (const std::string_view name : library_names) {
      if (is_file(folder / name)) found.push_back(fs::absolute(folder / name));
    }
  }
}

// Two files of one name could not both be loaded, since each asks for its companion by name alone.
Paths first_of_each_name(const Paths& found) {
  Paths firsts;
  for (const fs::path& file : found) {
    if (std::ranges::count(firsts, file.filename(), &fs::path::filename) == 0)
      firsts.push_back(file);
  }
  return firsts;
}

Paths paths_in(const std::string& list) {
  Paths paths;
  // A relative entry would load code from wherever the program happens to be run.
  for (const std::string_view path : split(list, ":")) {
    if (path.starts_with('/')) paths.emplace_back(path);
  }
  return paths;
}

Paths toolkit_folders(const SearchPlaces& places) {
  Paths homes = paths_in(places.variable("CUDA_HOME"));
  homes.push_back(places.root / "usr/local/cuda");
  Paths folders;
  for (const fs::path& home : homes) folders.insert(folders.end(), {home / "lib64", home / "lib"});
  return folders;
}

Paths python_prefixes(const SearchPlaces& places) {
  Paths prefixes = paths_in(places.variable("VIRTUAL_ENV") + ":" + places.variable("CONDA_PREFIX"));
  for (const fs::path& folder : paths_in(places.variable("PATH"))) {
    if (is_file(folder / "python3")) prefixes.push_back((folder / "..").lexically_normal());
  }
  for (const fs::path& home : paths_in(places.variable("HOME")))
    prefixes.push_back(home / ".local");
  prefixes.insert(prefixes.end(), {places.root / "usr/local", places.root / "usr"});
  return prefixes;
}

Paths python_folders(const SearchPlaces& places) {
  Paths sites = paths_in(places.variable("PYTHONPATH"));
  // The package's module is one folder below its site, whose environment need not be active.
  if (places.own_file.is_absolute() && places.own_file.extension() == ".so") {
    sites.insert(sites.begin(), places.own_file.parent_path().parent_path());
  }
  for (const fs::path& prefix : python_prefixes(places)) {
    Paths versions;
    std::error_code ignored;
    for (const fs::path& entry : fs::directory_iterator(prefix / "lib", ignored)) {
      if (entry.filename().string().starts_with("python3")) versions.push_back(entry);
    }
    std::ranges::sort(versions);
    for (const fs::path& version : versions) {
      sites.insert(sites.end(), {version / "site-packages", version / "dist-packages"});
    }
  }
  Paths folders;
  for (const fs::path& site : sites) {
    folders.insert(folders.end(), {site / "nvidia/cu13/lib", site / "nvidia/cuda_nvrtc/lib"});
  }
  return folders;
}

fs::path file_of_this_code() {
  Dl_info info{};
  return dladdr(&library_names, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

}  // namespace

SearchPlaces SearchPlaces::of_this_process() {
  return {[](const char* name) {
            const char* value = std::getenv(name);
            return std::string(value != nullptr ? value : "");
          },
          SharedLibrary::locate, "/", file_of_this_code()};
}

Paths find_nvrtcs(const SearchPlaces& places) {
  Paths found;
  if (const fs::path chosen = places.variable("GASO_NVRTC"); !chosen.empty()) {
    if (is_file(chosen)) return {fs::absolute(chosen)};
    add_found_in({chosen}, found);
    if (!found.empty()) return found;
    fail("GASO_NVRTC is '{}', where there is no NVRTC; set it to the path of {}, or unset it",
         chosen.string(), library_names.front());
  }
  for (const std::string_view name : library_names) {
    if (const auto file = places.on_loader_path(name)) found.push_back(*file);
  }
  add_found_in(toolkit_folders(places), found);
  add_found_in(python_folders(places), found);
  if (!found.empty()) return first_of_each_name(found);
  fail(
      "compiling for CUDA needs NVRTC 12 or 13, which was not found; run "
      "'pip install nvidia-cuda-nvrtc', install the CUDA toolkit, or set GASO_NVRTC to the path "
      "of {}",
      library_names.front());
}

}  // namespace gaso::cuda::detail
