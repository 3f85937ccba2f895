#include "scene/window/window.hpp"

#include <SDL.h>

#include <atomic>

#include "base/error.hpp"
#include "scene/canvas_state.hpp"

namespace gaso::scene {
namespace {

constexpr Uint32 subsystems = SDL_INIT_VIDEO | SDL_INIT_GAMECONTROLLER;

// SDL has one queue of events for all windows.
std::atomic<bool> is_open = false;

struct Resources {
  Resources() {
    // CUDA and the gl device meet OpenGL through EGL, which cannot share a thread with GLX.
    SDL_SetHint(SDL_HINT_VIDEO_X11_FORCE_EGL, "1");
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    SDL_SetHint(SDL_HINT_JOYSTICK_ALLOW_BACKGROUND_EVENTS, "1");
    if (SDL_InitSubSystem(subsystems) != 0) fail("cannot open a window: {}", SDL_GetError());
  }
  Resources(const Resources&) = delete;
  Resources& operator=(const Resources&) = delete;
  ~Resources() {
    if (context != nullptr) SDL_GL_DeleteContext(context);
    if (window != nullptr) SDL_DestroyWindow(window);
    SDL_QuitSubSystem(subsystems);
  }

  SDL_Window* window = nullptr;
  SDL_GLContext context = nullptr;
};

// With nothing better, SDL makes windows that no one can see.
void check_display() {
  const std::string_view driver = SDL_GetCurrentVideoDriver();
  if (SDL_GetHint(SDL_HINT_VIDEODRIVER) != nullptr || (driver != "offscreen" && driver != "dummy"))
    return;
  fail("cannot open a window: there is no display; set DISPLAY or WAYLAND_DISPLAY");
}

}  // namespace

Window::Window(const ScreenOptions& options) {
  if (is_open)
    fail<UsageError>("a window is already open; destroy its Screen before making another");
  const auto resources = std::make_shared<Resources>();
  check_display();
  SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_ES);
  SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
  SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 0);
  for (const SDL_GLattr channel : {SDL_GL_RED_SIZE, SDL_GL_GREEN_SIZE, SDL_GL_BLUE_SIZE}) {
    SDL_GL_SetAttribute(channel, 8);
  }
  SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 0);
  native_ = resources->window = SDL_CreateWindow(
      options.title.c_str(), SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, options.size.x,
      options.size.y, SDL_WINDOW_OPENGL | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
  if (native_ != nullptr) resources->context = SDL_GL_CreateContext(native_);
  if (resources->context == nullptr) {
    fail(
        "cannot open a window with OpenGL ES 3: {}; install the GPU's driver, or on Debian "
        "libgles2 and libgl1-mesa-dri",
        SDL_GetError());
  }
  SDL_GL_SetSwapInterval(options.vsync ? 1 : 0);
  graphics_.emplace(std::make_shared<Graphics::State>(gl::current_binding(), resources));
  is_open = true;
}

Window::~Window() {
  SDL_HideWindow(native_);
  is_open = false;
}

glm::ivec2 Window::size() const {
  glm::ivec2 pixels;
  SDL_GL_GetDrawableSize(native_, &pixels.x, &pixels.y);
  return {std::max(pixels.x, 1), std::max(pixels.y, 1)};
}

float Window::pixels_in_unit() const {
  int units = 1;
  SDL_GetWindowSize(native_, &units, nullptr);
  return static_cast<float>(size().x) / std::max(units, 1);
}

double Window::refresh_seconds() const {
  SDL_DisplayMode mode{};
  SDL_GetCurrentDisplayMode(SDL_GetWindowDisplayIndex(native_), &mode);
  return 1.0 / (mode.refresh_rate > 0 ? mode.refresh_rate : 60);
}

void Window::set_title(const std::string& title) { SDL_SetWindowTitle(native_, title.c_str()); }

void Window::show(Canvas& canvas) {
  canvas.state().present();
  SDL_GL_SwapWindow(native_);
}

}  // namespace gaso::scene
