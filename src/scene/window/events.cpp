#include "scene/window/events.hpp"

#include <SDL.h>

#include <algorithm>
#include <glm/geometric.hpp>
#include <utility>

namespace gaso::scene {
namespace {

static_assert(static_cast<int>(Key::up) == SDL_SCANCODE_UP &&
              static_cast<int>(Key::f12) == SDL_SCANCODE_F12);
static_assert(static_cast<int>(Button::right) == SDL_CONTROLLER_BUTTON_DPAD_RIGHT);

float beyond(float dead_zone, float travel) {
  return std::clamp((travel - dead_zone) / (1 - dead_zone), 0.0F, 1.0F);
}

void read_axes(Controller& controller, SDL_GameController* pad, float dead_zone) {
  const auto axis = [&](SDL_GameControllerAxis which) {
    return static_cast<float>(SDL_GameControllerGetAxis(pad, which)) / SDL_JOYSTICK_AXIS_MAX;
  };
  // The zone is round, so that a stick near an axis is not drawn to it.
  const auto stick = [&](SDL_GameControllerAxis x, SDL_GameControllerAxis y) {
    const glm::vec2 raw(axis(x), -axis(y));
    const float travel = glm::length(raw);
    return travel > dead_zone ? raw * (beyond(dead_zone, travel) / travel) : glm::vec2(0);
  };
  controller.left_stick = stick(SDL_CONTROLLER_AXIS_LEFTX, SDL_CONTROLLER_AXIS_LEFTY);
  controller.right_stick = stick(SDL_CONTROLLER_AXIS_RIGHTX, SDL_CONTROLLER_AXIS_RIGHTY);
  controller.left_trigger = beyond(dead_zone / 2, axis(SDL_CONTROLLER_AXIS_TRIGGERLEFT));
  controller.right_trigger = beyond(dead_zone / 2, axis(SDL_CONTROLLER_AXIS_TRIGGERRIGHT));
}

void handle_mouse(Mouse& mouse, const SDL_Event& event, float pixels_in_unit) {
  if (event.type == SDL_MOUSEMOTION) {
    const glm::vec2 position = pixels_in_unit * glm::vec2(event.motion.x, event.motion.y);
    if (std::exchange(mouse.inside, true)) mouse.movement += position - mouse.position;
    mouse.position = position;
  } else if (event.type == SDL_MOUSEWHEEL) {
    mouse.wheel += event.wheel.preciseY;
  } else if (event.button.button <= SDL_BUTTON_RIGHT) {
    mouse.set(static_cast<MouseButton>(event.button.button - SDL_BUTTON_LEFT),
              event.type == SDL_MOUSEBUTTONDOWN);
  }
}

}  // namespace

struct Events::Pad {
  SDL_JoystickID id;
  std::unique_ptr<SDL_GameController, decltype(&SDL_GameControllerClose)> native;
};

Events::Events(float dead_zone) : dead_zone_(dead_zone) {
  // An earlier window may have left its events, and taken those that announce the controllers.
  SDL_FlushEvent(SDL_QUIT);
  for (int device = 0; device < SDL_NumJoysticks(); ++device) {
    SDL_Event added{.cdevice = {.type = SDL_CONTROLLERDEVICEADDED, .which = device}};
    SDL_PushEvent(&added);
  }
}

Events::~Events() = default;

void Events::plug(Input& input, int device) {
  const SDL_JoystickID id = SDL_JoystickGetDeviceInstanceID(device);
  const auto free = std::find(pads_.begin(), pads_.end(), nullptr);
  if (free == pads_.end() ||
      std::ranges::any_of(pads_, [&](auto& pad) { return pad && pad->id == id; }))
    return;
  SDL_GameController* native = SDL_GameControllerOpen(device);
  if (native == nullptr) return;
  *free = std::make_unique<Pad>(Pad{id, {native, SDL_GameControllerClose}});
  Controller& controller = input.controllers[free - pads_.begin()];
  const char* name = SDL_GameControllerName(native);
  controller.connected = true;
  controller.name = name != nullptr ? name : "";
}

void Events::handle_controller(Input& input, const SDL_Event& event) {
  const bool is_removal = event.type == SDL_CONTROLLERDEVICEREMOVED;
  const SDL_JoystickID id = is_removal ? event.cdevice.which : event.cbutton.which;
  const auto pad =
      std::ranges::find_if(pads_, [&](auto& other) { return other && other->id == id; });
  if (pad == pads_.end()) return;
  Controller& controller = input.controllers[pad - pads_.begin()];
  if (!is_removal) {
    return controller.set(static_cast<Button>(event.cbutton.button),
                          event.type == SDL_CONTROLLERBUTTONDOWN);
  }
  for (int button = 0; button < SDL_CONTROLLER_BUTTON_MAX; ++button)
    controller.set(static_cast<Button>(button), false);
  controller = {static_cast<const Switches<Button>&>(controller)};
  pad->reset();
}

Events::News Events::gather(Input& input, float pixels_in_unit) {
  News news;
  for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
    switch (event.type) {
      case SDL_QUIT:
        news.is_closed = true;
        break;
      case SDL_WINDOWEVENT:
        news.needs_repainting = true;
        if (event.window.event == SDL_WINDOWEVENT_CLOSE) news.is_closed = true;
        if (event.window.event == SDL_WINDOWEVENT_LEAVE) input.mouse.inside = false;
        break;
      case SDL_KEYDOWN:
      case SDL_KEYUP:
        if (event.key.keysym.scancode > SDL_SCANCODE_RGUI) break;
        input.keys.set(static_cast<Key>(event.key.keysym.scancode), event.type == SDL_KEYDOWN);
        break;
      case SDL_TEXTINPUT:
        input.typed += event.text.text;
        break;
      case SDL_MOUSEMOTION:
      case SDL_MOUSEWHEEL:
      case SDL_MOUSEBUTTONDOWN:
      case SDL_MOUSEBUTTONUP:
        handle_mouse(input.mouse, event, pixels_in_unit);
        break;
      case SDL_CONTROLLERDEVICEADDED:
        plug(input, event.cdevice.which);
        break;
      case SDL_CONTROLLERDEVICEREMOVED:
      case SDL_CONTROLLERBUTTONDOWN:
      case SDL_CONTROLLERBUTTONUP:
        handle_controller(input, event);
        break;
      default:
        break;
    }
  }
  for (std::size_t i = 0; i < pads_.size(); ++i) {
    if (pads_[i]) read_axes(input.controllers[i], pads_[i]->native.get(), dead_zone_);
  }
  return news;
}

void forget_changes(Input& input) {
  input.keys.forget_changes();
  input.typed.clear();
  input.mouse.forget_changes();
  input.mouse.movement = {};
  input.mouse.wheel = 0;
  for (Controller& controller : input.controllers) controller.forget_changes();
}

}  // namespace gaso::scene
