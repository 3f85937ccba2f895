#include "cuda/nvrtc.hpp"

#include "base/error.hpp"
#include "base/shared_library.hpp"

namespace gaso::cuda::detail {

namespace fs = std::filesystem;

Nvrtc::Nvrtc(const fs::path& file) try {
  const SharedLibrary library(file);
  const auto require = [&](const char* symbol, auto& function) {
    if (!library.bind(symbol, function)) fail("{} has no {}", file.string(), symbol);
  };
#define GASO_REQUIRE(member, symbol, ...) require(#symbol, member);
  GASO_NVRTC_CALLS(GASO_REQUIRE)
#undef GASO_REQUIRE
  require("nvrtcGetErrorString", error_name);
  check(get_version(&version.major, &version.minor), "giving its version");
  int count = 0;
  check(count_architectures(&count), "listing its architectures");
  architectures.resize(count);
  check(get_architectures(architectures.data()), "listing its architectures");

  // NVRTC asks the loader for this by name alone, which fails off the loader's path unless it is
  // loaded already.
  const fs::path builtins =
      fs::canonical(file).replace_filename("libnvrtc-builtins.so." + version.name());
  if (fs::exists(builtins)) SharedLibrary{builtins};
} catch (const std::runtime_error& error) {
  fail("NVRTC cannot be loaded ({}); reinstall it, or set GASO_NVRTC to the path of another",
       error.what());
}

void Nvrtc::check(int result, const char* doing) const {
  if (result != 0) fail("NVRTC failed with {} while {}", error_name(result), doing);
}

}  // namespace gaso::cuda::detail
