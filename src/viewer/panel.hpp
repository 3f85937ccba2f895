// The controls. Each function is called within a frame of the Gui.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "gaso/scene/geometry.hpp"
#include "viewer/previewer.hpp"

namespace gaso::viewer {

struct PanelContent {
  std::span<Knob> knobs;
  int longest_side = 0;  // Of the input, which bounds the sliders of places and sizes.
  std::span<const std::string> notes;
  bool shows_model = false;
  bool has_time = false;
};

struct PanelActions {
  bool turned = false;
  std::optional<std::size_t> moving;  // The knob that is being dragged.
  bool print = false;
};

PanelActions show_panel(scene::Rect area, const PanelContent& content);
// Returns the time that the user has asked for, if any.
std::optional<double> show_transport(scene::Rect area, const Timing& timing, bool& playing);

}  // namespace gaso::viewer
