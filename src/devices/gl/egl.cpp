#include "gl/egl.hpp"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"

namespace gaso::gl {
namespace {

// clang-format off
#define GASO_EGL_FUNCTIONS(F) \
  F(BindAPI) F(ChooseConfig) F(CreateContext) F(DestroyContext) F(GetCurrentContext) \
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
  return extensions != nullptr && has_part(extensions, name);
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

const Egl& loaded() {
  static const Egl egl = load_egl();
  return egl;
}

// In a forked child, the exit handlers of NVIDIA's driver release what the parent still uses, and
// the parent aborts. So such a child ends before it reaches them.
void guard_against_exit_of_children(EGLDisplay display) {
  if (!lists(loaded().QueryString(display, EGL_VENDOR), "NVIDIA")) return;
  static const pid_t owner = getpid();
  const auto end_if_child = [](int status, void*) {
    if (getpid() == owner) return;
    std::fflush(nullptr);
    _exit(status);
  };
  [[maybe_unused]] static const int registered = on_exit(end_if_child, nullptr);
}

}  // namespace

Binding create_context() {
  for (EGLDisplay display : displays_of(loaded())) {
    EGLContext context = make_context(loaded(), display);
    if (context == EGL_NO_CONTEXT) continue;
    guard_against_exit_of_children(display);
    return {.api = EGL_OPENGL_ES_API, .display = display, .context = context};
  }
  fail("EGL has no device with OpenGL ES 3; {}", advice);
}

void destroy_context(const Binding& binding) {
  // One that is current would live on.
  if (is_current(binding)) restore({.api = binding.api}, binding);
  loaded().DestroyContext(binding.display, binding.context);
}

Binding current_binding() {
  const Egl& egl = loaded();
  return {egl.QueryAPI(), egl.GetCurrentDisplay(), egl.GetCurrentSurface(EGL_DRAW),
          egl.GetCurrentSurface(EGL_READ), egl.GetCurrentContext()};
}

bool is_current(const Binding& binding) { return loaded().GetCurrentContext() == binding.context; }

void make_current(const Binding& binding) {
  if (is_current(binding)) return;
  const Egl& egl = loaded();
  const EGLenum former_api = egl.QueryAPI();
  egl.BindAPI(binding.api);
  if (egl.MakeCurrent(binding.display, binding.draw, binding.read, binding.context)) return;
  const EGLint error = egl.GetError();
  egl.BindAPI(former_api);
  fail(
      "EGL could not make its context current (error {:#x}); either another thread still has it, "
      "or this one has a GLX context and gaso must be called from another",
      error);
}

void restore(const Binding& former, const Binding& used) {
  if (former.context == used.context) return;
  loaded().MakeCurrent(former.context == EGL_NO_CONTEXT ? used.display : former.display,
                       former.draw, former.read, former.context);
  loaded().BindAPI(former.api);
}

Function address_of(const char* name) { return loaded().GetProcAddress(name); }

}  // namespace gaso::gl
