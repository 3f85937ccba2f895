#include "cuda/compilers.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"

namespace gaso::cuda::detail {

const Nvrtc& Compilers::load(const std::filesystem::path& file) const {
  const std::scoped_lock lock(mutex_);
  return loaded_.try_emplace(file, file).first->second;
}

const Nvrtc& Compilers::first() const {
  for (const std::filesystem::path& file : files_) {
    try {
      return load(file);
    } catch (const Error&) {
      if (&file == &files_.back()) throw;
    }
  }
  broken_invariant("there is no NVRTC to choose from");
}

Compiler Compilers::choose(Architecture architecture, std::optional<Version> driver) const {
  const int card = architecture.major * 10 + architecture.minor;
  std::vector<std::string> faults;
  std::optional<Compiler> through_ptx;
  bool wants_older = false;
  for (const std::filesystem::path& file : files_) {
    try {
      const Nvrtc& nvrtc = load(file);
      const auto above = std::ranges::upper_bound(nvrtc.architectures, card);
      const bool is_too_new = driver && nvrtc.version.major > driver->major;
      wants_older |=
          nvrtc.version.major > 12 && (is_too_new || above == nvrtc.architectures.begin());
      if (is_too_new) {
        fail("NVRTC {} makes code that this driver, for CUDA {}, cannot load", nvrtc.version.name(),
             driver->name());
      }
      if (above == nvrtc.architectures.begin()) {
        fail("NVRTC {} cannot compile for {}, only for sm_{}", nvrtc.version.name(),
             architecture.name(), fmt::join(nvrtc.architectures, " sm_"));
      }
      if (above[-1] == card) return {&nvrtc, architecture.name()};
      // Unlike machine code, PTX needs a driver that is as new as its compiler.
      if (driver && nvrtc.version > *driver) {
        fail("NVRTC {} does not know {}, and its PTX is too new for this driver",
             nvrtc.version.name(), architecture.name());
      }
      if (!through_ptx) through_ptx = {&nvrtc, fmt::format("compute_{}", above[-1])};
    } catch (const Error& error) {
      faults.emplace_back(error.what());
    }
  }
  if (through_ptx) return *through_ptx;
  fail("{}; {}", fmt::join(faults, "; "),
       wants_older && driver.value_or(Version{12, 0}).major >= 12
           ? "run 'pip install nvidia-cuda-nvrtc-cu12', or set GASO_NVRTC to an NVRTC 12"
           : "update the driver, or set GASO_NVRTC to another version");
}

}  // namespace gaso::cuda::detail
