#pragma once

#include <memory>
#include <optional>
#include <string>

#include "gaso/scene/screen.hpp"

struct SDL_Window;  // NOLINT(readability-identifier-naming)

namespace gaso::scene {

// SDL's window. It is hidden when this goes, and destroyed with the last share in its graphics.
class Window {
 public:
  explicit Window(const ScreenOptions& options);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  const Graphics& graphics() const { return *graphics_; }
  // In pixels, of which there may be several to one of the mouse's units.
  glm::ivec2 size() const;
  float pixels_in_unit() const;
  // Between two of the display's frames.
  double refresh_seconds() const;
  void set_title(const std::string& title);
  void show(Canvas& canvas);

 private:
  SDL_Window* native_ = nullptr;
  std::optional<Graphics> graphics_;
};

}  // namespace gaso::scene
