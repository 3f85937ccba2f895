#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gaso::cuda::detail {

// What the search for NVRTC asks of the system. Tests supply their own.
struct SearchPlaces {
  std::function<std::string(const char*)> variable;  // Empty if it is unset.
  std::function<std::optional<std::filesystem::path>(std::string_view)> on_loader_path;
  std::filesystem::path root = "/";
  std::filesystem::path own_file;  // The program or Python module that this code is in.

  static SearchPlaces of_this_process();
};

// The library named by GASO_NVRTC; or else those on the loader's path, in a toolkit and in NVIDIA's
// Python packages, in that order. Throws if there is none.
std::vector<std::filesystem::path> find_nvrtcs(const SearchPlaces& places);

}  // namespace gaso::cuda::detail
