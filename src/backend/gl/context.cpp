#include "backend/gl/context.hpp"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/shared_library.hpp"

namespace gaso::gl {
namespace {

// clang-format off
#define GASO_EGL_FUNCTIONS(F) \
  F(BindAPI) F(ChooseConfig) F(CreateContext) F(GetCurrentContext) \
  F(GetCurrentDisplay) F(GetCurrentSurface) F(GetError) F(GetProcAddress) F(Initialize) \
  F(MakeCurrent) F(QueryAPI) F(QueryString)
// clang-format on

struct Egl {
#define GASO_DECLARE(name) decltype(&::egl##name) name = nullptr;  // NOLINT(bugprone-macro-*)
  GASO_EGL_FUNCTIONS(GASO_DECLARE)
#undef GASO_DECLARE

  template <class Function>
  bool find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(GetProcAddress(name));
    return function != nullptr;
  }
};

constexpr std::string_view advice =
    "install the GPU's driver, or on Debian libegl1 and libgl1-mesa-dri";

Egl load_egl() {
  try {
    const SharedLibrary library("libEGL.so.1");
    Egl egl;
#define GASO_BIND(name) \
  if (!library.bind("egl" #name, egl.name)) fail("it lacks egl" #name);
    GASO_EGL_FUNCTIONS(GASO_BIND)
#undef GASO_BIND
    return egl;
  } catch (const Error& error) {
    fail("libEGL cannot be loaded ({}); {}", error.what(), advice);
  }
}

bool lists(const char* extensions, std::string_view name) {
  return extensions != nullptr && std::string_view(extensions).find(name) != std::string_view::npos;
}

// Those that need no window system, GPUs before software.
std::vector<EGLDisplay> displays_of(const Egl& egl) {
  const char* extensions = egl.QueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  PFNEGLGETPLATFORMDISPLAYEXTPROC display_of = nullptr;
  PFNEGLQUERYDEVICESEXTPROC list_devices = nullptr;
  PFNEGLQUERYDEVICESTRINGEXTPROC string_of_device = nullptr;
  if (!egl.find("eglGetPlatformDisplayEXT", display_of)) return {};
  std::vector<EGLDisplay> displays;
  if (lists(extensions, "EGL_EXT_platform_device") &&
      egl.find("eglQueryDevicesEXT", list_devices) &&
      egl.find("eglQueryDeviceStringEXT", string_of_device)) {
    std::vector<EGLDeviceEXT> devices(64);
    EGLint count = 0;
    list_devices(std::ssize(devices), devices.data(), &count);
    devices.resize(count);
    std::ranges::stable_partition(devices, [&](EGLDeviceEXT device) {
      return !lists(string_of_device(device, EGL_EXTENSIONS), "EGL_MESA_device_software");
    });
    for (EGLDeviceEXT device : devices) {
      displays.push_back(display_of(EGL_PLATFORM_DEVICE_EXT, device, nullptr));
    }
  }
  if (lists(extensions, "EGL_MESA_platform_surfaceless")) {
    displays.push_back(display_of(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr));
  }
  return displays;
}

EGLContext make_context(const Egl& egl, EGLDisplay display) {
  constexpr std::array wanted{EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                              EGL_OPENGL_ES3_BIT, EGL_NONE};
  constexpr std::array version{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  if (!egl.Initialize(display, nullptr, nullptr) ||
      !lists(egl.QueryString(display, EGL_EXTENSIONS), "EGL_KHR_surfaceless_context") ||
      !egl.ChooseConfig(display, wanted.data(), &config, 1, &count) || count == 0) {
    return EGL_NO_CONTEXT;
  }
  const EGLenum former_api = egl.QueryAPI();
  egl.BindAPI(EGL_OPENGL_ES_API);
  EGLContext context = egl.CreateContext(display, config, EGL_NO_CONTEXT, version.data());
  egl.BindAPI(former_api);
  return context;
}

struct Driver {
  Driver();

  Egl egl = load_egl();
  Api api;
  EGLDisplay display = EGL_NO_DISPLAY;
  EGLContext context = EGL_NO_CONTEXT;
  pid_t process = getpid();
  std::recursive_mutex mutex;
  std::atomic<bool> shut_down = false;
};

// Never destroyed: objects with static lifetime ask it whether they may still call the driver.
Driver& driver() {
  static Driver& started = *new Driver;
  return started;
}

Driver::Driver() {
  for (EGLDisplay candidate : displays_of(egl)) {
    display = candidate;
    context = make_context(egl, display);
    if (context != EGL_NO_CONTEXT) break;
  }
  if (context == EGL_NO_CONTEXT) fail("EGL has no device with OpenGL ES 3; {}", advice);
  // Those of ES 3.1 may be missing, and are then not called.
#define GASO_FIND(name) egl.find("gl" #name, api.name);
  GASO_GL_FUNCTIONS(GASO_FIND)
#undef GASO_FIND
  // This runs before the handlers that the driver has just registered.
  std::atexit([] { driver().shut_down = true; });
}

}  // namespace

Current::Current() {
  Driver& shared = driver();
  if (shared.shut_down) fail("the OpenGL driver has shut down");
  if (shared.process != getpid()) {
    fail("gl cannot be used in a process forked from one that had started it; spawn workers");
  }
  lock_ = std::unique_lock(shared.mutex);
  const Egl& egl = shared.egl;
  former_context_ = egl.GetCurrentContext();
  if (former_context_ == shared.context) return;
  former_api_ = egl.QueryAPI();
  former_display_ = former_context_ == EGL_NO_CONTEXT ? shared.display : egl.GetCurrentDisplay();
  former_draw_ = egl.GetCurrentSurface(EGL_DRAW);
  former_read_ = egl.GetCurrentSurface(EGL_READ);
  egl.BindAPI(EGL_OPENGL_ES_API);
  if (egl.MakeCurrent(shared.display, EGL_NO_SURFACE, EGL_NO_SURFACE, shared.context)) return;
  const EGLint error = egl.GetError();
  egl.BindAPI(former_api_);
  fail(
      "EGL could not make its context current (error {:#x}); if this thread has a GLX context, "
      "call gaso from another",
      error);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has already started the driver.
Current::~Current() {
  const Driver& shared = driver();
  if (former_context_ == shared.context) return;
  shared.egl.MakeCurrent(former_display_, former_draw_, former_read_, former_context_);
  shared.egl.BindAPI(former_api_);
}

const Api& api() { return driver().api; }

int integer_of(GLenum name) {
  GLint value = 0;
  api().GetIntegerv(name, &value);
  return value;
}

std::string string_of(GLenum name) {
  const GLubyte* text = api().GetString(name);
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

void check(std::string_view action) {
  const GLenum error = api().GetError();
  if (error == GL_NO_ERROR) return;
  if (error == GL_OUT_OF_MEMORY) fail("OpenGL could not {}: it is out of memory", action);
  fail("OpenGL could not {}: error {:#x}", action, error);
}

Object::Object(Object&& other) noexcept
    : name_(std::exchange(other.name_, 0)), destroy_(other.destroy_) {}

Object& Object::operator=(Object&& other) noexcept {
  std::swap(name_, other.name_);
  std::swap(destroy_, other.destroy_);
  return *this;
}

Object::~Object() {
  if (name_ == 0) return;
  try {
    const Current current;
    destroy_(1, &name_);
  } catch (const Error&) {
    return;  // The driver has shut down, or is the parent process's.
  }
}

}  // namespace gaso::gl
