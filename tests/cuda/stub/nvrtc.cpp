// An NVRTC that only says its version and architectures, which the build gives it.
#include <algorithm>
#include <array>

constexpr std::array architectures{ARCHITECTURES};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = MAJOR;
  *minor = 4;
  return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = architectures.size();
  return 0;
}

int nvrtcGetSupportedArchs(int* list) {
  std::ranges::copy(architectures, list);
  return 0;
}

#define FAILS(name) \
  int name() { return 1; }
FAILS(nvrtcCreateProgram)
FAILS(nvrtcDestroyProgram)
FAILS(nvrtcAddNameExpression)
FAILS(nvrtcCompileProgram)
FAILS(nvrtcGetLoweredName)
FAILS(nvrtcGetProgramLogSize)
FAILS(nvrtcGetProgramLog)
FAILS(nvrtcGetPTXSize)
FAILS(nvrtcGetPTX)
FAILS(nvrtcGetCUBINSize)
FAILS(nvrtcGetCUBIN)
FAILS(nvrtcGetErrorString)
}
// NOLINTEND(readability-identifier-naming)
