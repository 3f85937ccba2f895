#pragma once

#include <memory>

#include "gaso/scene.hpp"

struct ImGuiContext;

namespace gaso::viewer {

// Connects Dear ImGui to a screen's input and canvas.
class Gui {
 public:
  explicit Gui(const scene::Graphics& graphics);

  // ImGui's functions may be called between these two.
  void begin(const scene::Input& input, glm::ivec2 size, float seconds);
  void end();
  bool wants_mouse() const;
  bool wants_keys() const;
  // What the last `end` left.
  void draw(scene::Canvas& canvas) const;

 private:
  std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context_;
  scene::Texture glyphs_;
};

}  // namespace gaso::viewer
