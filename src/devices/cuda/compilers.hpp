#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "cuda/nvrtc.hpp"

namespace gaso::cuda::detail {

struct Compiler {
  const Nvrtc* nvrtc = nullptr;
  // Such as "sm_90"; or "compute_90" for a card that NVRTC does not know, whose driver finishes it.
  std::string target;
};

// The NVRTCs of one machine, each loaded when it is first needed. Any thread may use it.
class Compilers {
 public:
  explicit Compilers(std::vector<std::filesystem::path> files) : files_(std::move(files)) {}

  const std::vector<std::filesystem::path>& files() const { return files_; }
  // These throw if there is none, with each one's fault.
  const Nvrtc& first() const;
  Compiler choose(Architecture architecture, std::optional<Version> driver) const;

 private:
  const Nvrtc& load(const std::filesystem::path& file) const;

  std::vector<std::filesystem::path> files_;
  mutable std::mutex mutex_;
  mutable std::map<std::filesystem::path, Nvrtc> loaded_;
};

}  // namespace gaso::cuda::detail
