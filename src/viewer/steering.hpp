// What the mouse, the keys and a controller do to the view.
#pragma once

#include "viewer/stage.hpp"
#include "viewer/turntable.hpp"

namespace gaso::viewer {

// Commands go by the letter typed, so that they are the same in every keyboard layout.
inline bool was_typed(const scene::Input& input, std::string_view letters) {
  return input.typed.find_first_of(letters) != std::string::npos;
}
bool was_pressed(const scene::Input& input, scene::Button button);

class Steering {
 public:
  // `pose` is null unless a model is shown. Then it moves in place of the stage.
  void update(const scene::Input& input, float seconds, bool mouse_is_free, Stage& stage,
              Pose* pose);

 private:
  enum class Drag : std::uint8_t { none, line, main, shift };

  Drag drag_ = Drag::none;
};

}  // namespace gaso::viewer
