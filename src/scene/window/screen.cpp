#include "gaso/scene/screen.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "base/error.hpp"
#include "scene/canvas_state.hpp"
#include "scene/window/events.hpp"
#include "scene/window/window.hpp"

namespace gaso::scene {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

ScreenOptions checked(const ScreenOptions& options) {
  if (!(options.dead_zone >= 0 && options.dead_zone < 1)) {
    fail<UsageError>("a dead zone is from 0 to under 1, not {}", options.dead_zone);
  }
  if (options.size.x < 1 || options.size.y < 1) {
    fail<UsageError>("a screen cannot be {}x{}", options.size.x, options.size.y);
  }
  return options;
}

}  // namespace

struct Screen::State {
  explicit State(const ScreenOptions& given)
      : options(checked(given)),
        window(options.window ? std::make_unique<Window>(options) : nullptr),
        graphics(window ? window->graphics() : Graphics()),
        events(window ? std::make_unique<Events>(options.dead_zone) : nullptr),
        canvas(graphics, window ? window->size() : options.size, options.samples) {}

  void update(const Loop& loop) {
    if (loop.update) loop.update(input, loop.step);
    forget_changes(input);
  }

  void run_frame_in_window(const Loop& loop, Seconds elapsed) {
    const Clock::time_point start = Clock::now();
    const Events::News news = events->gather(input, window->pixels_in_unit());
    if (news.is_closed) stopping = true;
    if (canvas.size() != window->size()) canvas = Canvas(graphics, window->size(), options.samples);
    steps_owed += std::min(elapsed.count(), 0.25) / loop.step;
    for (; steps_owed >= 1 && !stopping; steps_owed -= 1) update(loop);
    if (stopping) return;
    if (loop.draw) loop.draw(canvas);
    if (news.needs_repainting || !canvas.state().is_presented) window->show(canvas);
    // A hidden window or a virtual display does not make the swap wait. This is a little short of
    // a frame, so as not to miss one where it does.
    if (options.vsync)
      std::this_thread::sleep_until(start + Seconds(0.9 * window->refresh_seconds()));
  }

  ScreenOptions options;
  std::unique_ptr<Window> window;
  Graphics graphics;
  std::unique_ptr<Events> events;
  Canvas canvas;
  Input input;
  double steps_owed = 0;
  std::atomic<bool> stopping = false;
};

Screen::Screen(const ScreenOptions& options) : state_(std::make_unique<State>(options)) {}
Screen::~Screen() = default;

const Graphics& Screen::graphics() const { return state_->graphics; }
Canvas& Screen::canvas() { return state_->canvas; }

void Screen::set_title(const std::string& title) {
  if (state_->window) state_->window->set_title(title);
}

void Screen::run(const Loop& loop) {
  if (!(loop.step >= 1e-6F))
    fail<UsageError>("a loop's step is at least 1e-6 seconds, not {}", loop.step);
  state_->stopping = false;
  state_->steps_owed = state_->window ? 1 : 0;  // No frame is drawn before the first update.
  Clock::time_point last = Clock::now();
  for (std::int64_t frame = 0; !state_->stopping && (!loop.frames || frame < *loop.frames);
       ++frame) {
    if (state_->window) {
      const Clock::time_point now = Clock::now();
      state_->run_frame_in_window(loop, now - std::exchange(last, now));
    } else {
      state_->update(loop);
      if (loop.draw && !state_->stopping) loop.draw(state_->canvas);
    }
  }
}

void Screen::stop() { state_->stopping = true; }

}  // namespace gaso::scene
