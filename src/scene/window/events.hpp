#pragma once

#include <array>
#include <memory>

#include "gaso/scene/input.hpp"

union SDL_Event;  // NOLINT(readability-identifier-naming)

namespace gaso::scene {

// Turns SDL's events into an Input. It needs a Window.
class Events {
 public:
  explicit Events(float dead_zone);
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events();

  struct News {
    bool is_closed = false;
    bool needs_repainting = false;
  };

  // Adds what has happened to `input`.
  News gather(Input& input, float pixels_in_unit);

 private:
  struct Pad;

  void plug(Input& input, int device);
  void handle_controller(Input& input, const SDL_Event& event);

  float dead_zone_;
  std::array<std::unique_ptr<Pad>, std::tuple_size_v<decltype(Input::controllers)>> pads_;
};

// After an update: forgets presses, releases, movement and typing.
void forget_changes(Input& input);

}  // namespace gaso::scene
