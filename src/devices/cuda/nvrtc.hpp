// The part of nvrtc.h that this library uses.
#pragma once

#include <cstddef>
#include <filesystem>

#include <vector>
#include "gaso/cuda/device.hpp"

// X(member, symbol, parameters...). Each returns an nvrtcResult.
#define GASO_NVRTC_CALLS(X)                                                                \
  X(get_version, nvrtcVersion, int*, int*)                                                 \
  X(count_architectures, nvrtcGetNumSupportedArchs, int*)                                  \
  X(get_architectures, nvrtcGetSupportedArchs, int*)                                       \
  X(create, nvrtcCreateProgram, void**, const char*, const char*, int, const char* const*, \
    const char* const*)                                                                    \
  X(destroy, nvrtcDestroyProgram, void**)                                                  \
  X(add_name, nvrtcAddNameExpression, void*, const char*)                                  \
  X(compile, nvrtcCompileProgram, void*, int, const char* const*)                          \
  X(lowered_name, nvrtcGetLoweredName, void*, const char*, const char**)                   \
  X(log_size, nvrtcGetProgramLogSize, void*, std::size_t*)                                 \
  X(log, nvrtcGetProgramLog, void*, char*)                                                 \
  X(ptx_size, nvrtcGetPTXSize, void*, std::size_t*)                                        \
  X(ptx, nvrtcGetPTX, void*, char*)                                                        \
  X(cubin_size, nvrtcGetCUBINSize, void*, std::size_t*)                                    \
  X(cubin, nvrtcGetCUBIN, void*, char*)

namespace gaso::cuda::detail {

constexpr int nvrtc_invalid_option = 5;
constexpr int nvrtc_compilation_failed = 6;

struct Nvrtc {
  // Throws if the file is not a usable NVRTC.
  explicit Nvrtc(const std::filesystem::path& file);

  void check(int result, const char* doing) const;

#define GASO_DECLARE(member, symbol, ...) int (*member)(__VA_ARGS__) = nullptr;
  GASO_NVRTC_CALLS(GASO_DECLARE)
#undef GASO_DECLARE
  const char* (*error_name)(int) = nullptr;
  Version version;
  std::vector<int> architectures;  // Such as 90, in rising order.
};

}  // namespace gaso::cuda::detail
