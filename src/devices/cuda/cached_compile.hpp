#pragma once

#include <fmt/ranges.h>

#include "base/disk_cache.hpp"
#include "gaso/cuda/compile.hpp"

namespace gaso::cuda {

// Only the cubin, or else the PTX. The source must include no file but the options' headers.
inline Compiled compile_cached(const std::string& source, Architecture architecture,
                               const SourceOptions& options, const DiskCache& cache) {
  std::string key =
      fmt::format("nvrtc {} {} {} {}\n", nvrtc_identity(), architecture.name(),
                  options.driver.value_or(Version{}).name(), fmt::join(options.flags, " "));
  for (const auto& [name, text] : options.headers) key += text;
  std::string code = cache.get_or_make(key + source, [&] {
    const Compiled made = compile(source, architecture, options);
    return made.cubin.empty() ? made.ptx : made.cubin;
  });
  Compiled compiled;
  (code.starts_with("\177ELF") ? compiled.cubin : compiled.ptx).swap(code);
  return compiled;
}

}  // namespace gaso::cuda
