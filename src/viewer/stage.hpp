#pragma once

#include <array>
#include <optional>
#include <string>

#include "gaso/scene.hpp"
#include "viewer/previewer.hpp"

namespace gaso::viewer {

// The pictures before and after the chain, each on its side of a line, with one zoom and pan.
class Stage {
 public:
  explicit Stage(const scene::Graphics& graphics);

  void set_area(scene::Rect area) { area_ = area; }
  scene::Rect area() const { return area_; }
  // Throws if one is too large for a texture.
  void show(const Picture& before, const Picture& after);
  bool is_empty() const { return !sides_[1].texture; }
  const Layout& layout() const { return sides_[1].picture.samples.view.layout; }

  // Pixels of the screen to one of the result.
  float zoom() const;
  void zoom_by(float factor, glm::vec2 about);
  void pan(glm::vec2 pixels);
  void fit();

  // The share of the area's width that shows what was before.
  float split = 0.5F;
  bool is_split = true;
  bool is_at_line(glm::vec2 point) const;

  // The place and the samples under a point; empty if there is no pixel.
  std::string probe(glm::vec2 point) const;
  void draw(scene::Canvas& canvas, const scene::Font& font) const;

 private:
  struct Side {
    Picture picture;
    scene::Texture texture;

    glm::vec2 natural_size() const;
  };
  struct Placement {
    glm::vec2 corner;
    glm::vec2 scale;
  };

  glm::vec2 middle() const;
  int line() const;
  Placement place(const Side& side) const;
  void draw_side(scene::Canvas& canvas, const Side& side, int left, int right) const;

  scene::Graphics graphics_;
  std::array<Side, 2> sides_;
  scene::Texture checks_;
  scene::Rect area_;
  std::optional<float> zoom_;  // It fits until the user zooms.
  glm::vec2 centre_{0};        // What is in the middle, from the result's, as a share of its size.
};

}  // namespace gaso::viewer
