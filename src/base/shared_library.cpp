#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso {
namespace {

namespace fs = std::filesystem;

// The program's run path, LD_LIBRARY_PATH and the system's folders.
std::vector<fs::path> loader_folders() {
  const std::unique_ptr<void, int (*)(void*)> program(dlopen(nullptr, RTLD_LAZY), dlclose);
  Dl_serinfo size{};
  if (!program || dlinfo(program.get(), RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof size + 1, size);
  if (dlinfo(program.get(), RTLD_DI_SERINFO, storage.data()) != 0) return {};
  const Dl_serpath* entries = storage.front().dls_serpath;
  std::vector<fs::path> folders(size.dls_cnt);
  for (std::size_t i = 0; i < folders.size(); ++i) folders[i] = entries[i].dls_name;
  return folders;
}

// Every version of ldconfig's cache keeps its paths as strings that end in a zero.
std::optional<fs::path> locate_in_loader_cache(std::string_view name) {
  std::ifstream cache("/etc/ld.so.cache", std::ios::binary);
  const std::string suffix = fmt::format("/{}", name);
  for (std::string text; std::getline(cache, text, '\0');) {
    if (text.starts_with('/') && text.ends_with(suffix) && is_file(text)) return text;
  }
  return std::nullopt;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail("{}", dlerror());
}

std::optional<fs::path> SharedLibrary::locate(std::string_view name) {
  for (const fs::path& folder : loader_folders()) {
    if (is_file(folder / name)) return folder / name;
  }
  return locate_in_loader_cache(name);
}

fs::path SharedLibrary::own_folder() {
  Dl_info info{};
  void* entry = nullptr;
  dladdr1(reinterpret_cast<void*>(&loader_folders), &info, &entry, RTLD_DL_LINKMAP);
  // The program itself has no name among the loader's entries.
  const std::string_view name = entry != nullptr ? static_cast<link_map*>(entry)->l_name : "";
  std::error_code unknown;
  const fs::path folder =
      fs::canonical(name.empty() ? "/proc/self/exe" : name, unknown).parent_path();
  return fs::is_directory(folder / "gaso", unknown) ? folder / "gaso" : folder;
}

void* SharedLibrary::address_of(const char* symbol) const { return dlsym(handle_, symbol); }

}  // namespace gaso
