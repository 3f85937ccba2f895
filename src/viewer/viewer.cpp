#include "viewer/viewer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "chain/call.hpp"
#include "image/layout.hpp"
#include "viewer/panel.hpp"
#include "viewer/theme.hpp"

namespace gaso::viewer {
namespace {

using scene::Button;
using scene::Key;
using scene::Rect;

// ImGui may take a frame more to show what an event did.
constexpr int frames_to_settle = 3;
// Work that takes longer is shown as such.
constexpr float patience = 0.3F;

bool is_active(const scene::Input& input) {
  const auto any_of = [](const auto& switches, int count, auto first) {
    for (int i = 0; i < count; ++i) {
      const auto name = static_cast<decltype(first)>(i);
      if (switches.pressed(name) || switches.released(name)) return true;
    }
    return false;
  };
  const auto is_used = [&](const scene::Controller& pad) {
    return any_of(pad, 16, Button::a) || pad.down(Button::left_shoulder) ||
           pad.down(Button::right_shoulder) || pad.left_stick != glm::vec2(0) ||
           pad.right_stick != glm::vec2(0) || pad.left_trigger + pad.right_trigger > 0;
  };
  return !input.typed.empty() || input.keys.down(Key::backspace) ||
         input.mouse.movement != glm::vec2(0) || input.mouse.wheel != 0 ||
         any_of(input.mouse, 3, scene::MouseButton::left) || any_of(input.keys, 256, Key::a) ||
         std::ranges::any_of(input.controllers, is_used);
}

}  // namespace

Viewer::Viewer(scene::Screen& screen, Options options)
    : screen_(screen),
      options_(std::move(options)),
      font_(scene::Font::installed(screen.graphics(), "sans-serif", 13)),
      fixed_font_(scene::Font::installed(screen.graphics(), "monospace", 13)),
      gui_(screen.graphics()),
      stage_(screen.graphics()),
      previewer_(options_.recipe, options_.clip) {
  if (!options_.clip) turntable_.emplace(screen.graphics(), options_.model);
  playing_ = options_.clip && !options_.clip->is_still() && !options_.clip->is_album();
  stage_.is_split = false;
  worker_ = std::jthread([this] {
    while (auto task = tasks_.pop()) (*task)();
  });
}

Viewer::~Viewer() {
  tasks_.close();
  if (options_.clip) options_.clip->stop();
}

scene::Loop Viewer::loop() {
  return {.update = [this](const scene::Input& input, float seconds) { update(input, seconds); },
          .draw = [this](scene::Canvas& canvas) { draw(canvas); }};
}

bool Viewer::has_time() const {
  return timing_.length > 0 || chain_.reads_time || chain_.reads_earlier_frames;
}

void Viewer::update(const scene::Input& input, float seconds) {
  if (is_active(input) || size_ != screen_.canvas().size()) redraws_ = frames_to_settle;
  size_ = screen_.canvas().size();
  if (work_.valid() && work_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    take_result(work_.get());
  if (watch_.has_changed()) order_.reload = is_stale_ = true;
  lay_out();

  // The keys that end typing are still the field's.
  const bool was_typing = gui_.wants_keys();
  show_controls(input, seconds);
  scene::Input for_view = input;
  if (was_typing || gui_.wants_keys()) {
    for_view.keys = {};
    for_view.typed.clear();
  }
  take_commands(for_view);
  steering_.update(for_view, seconds, !gui_.wants_mouse(), stage_, turntable_ ? &pose_ : nullptr);
  const std::string probe = input.mouse.inside ? stage_.probe(input.mouse.position) : "";
  if (std::exchange(probe_, probe) != probe) redraws_ = frames_to_settle;

  keep_time(seconds);
  if (turntable_ && shot_ != std::pair(pose_, stage_.area())) is_stale_ = true;
  if (work_.valid() && busy_seconds_ < patience) {
    busy_seconds_ += seconds;
    if (busy_seconds_ >= patience) redraws_ = frames_to_settle;
  }
  if (is_stale_ && !work_.valid()) order_work();
}

void Viewer::lay_out() {
  stage_.set_area(
      {0, 0, std::max(1, size_.x - (shows_panel_ ? theme::panel_width : 0)),
       std::max(1, size_.y - theme::bar_height - (has_time() ? theme::transport_height : 0))});
}

void Viewer::show_controls(const scene::Input& input, float seconds) {
  const Rect area = stage_.area();
  gui_.begin(input, size_, seconds);
  PanelActions actions;
  if (shows_panel_) {
    actions = show_panel({area.width, 0, theme::panel_width, size_.y},
                         {chain_.knobs, longest_side_, notes_, turntable_.has_value(), has_time()});
  }
  if (has_time()) {
    if (const auto time = show_transport({0, area.height, area.width, theme::transport_height},
                                         timing_, playing_)) {
      order_.seek = time;
      is_stale_ = true;
    }
  }
  gui_.end();
  // What is let go of is compiled in, so that the pixels are those of the printed chain.
  is_stale_ |= actions.turned || (order_.moving && !actions.moving);
  order_.moving = actions.moving;
  if (actions.print) options_.print(as_typed(chain_.pipeline, chain_.knobs));
}

void Viewer::take_commands(const scene::Input& input) {
  if (was_typed(input, "qQ") || input.keys.pressed(Key::escape)) screen_.stop();
  if (was_typed(input, "pP")) options_.print(as_typed(chain_.pipeline, chain_.knobs));
  if (input.keys.pressed(Key::tab)) shows_panel_ = !shows_panel_;
  if (!has_time()) return;
  if (input.keys.pressed(Key::space) || was_pressed(input, Button::a)) playing_ = !playing_;
  const auto seek = [&](double time) {
    order_.seek = time;
    is_stale_ = true;
  };
  const double now = order_.seek.value_or(timing_.time);
  const double leap = timing_.caption.empty() ? 5 : timing_.frame_seconds;
  if (input.keys.pressed(Key::left) || was_pressed(input, Button::down)) seek(now - leap);
  if (input.keys.pressed(Key::right) || was_pressed(input, Button::up)) seek(now + leap);
  if (input.keys.pressed(Key::home)) seek(0);
  if (was_typed(input, ",") || was_pressed(input, Button::left)) {
    playing_ = false;
    seek(now - (timing_.length > 0 ? 1e-5 : timing_.frame_seconds));
  }
  if (was_typed(input, ".") || was_pressed(input, Button::right)) {
    playing_ = false;
    order_.next = is_stale_ = true;
  }
}

// No frame is skipped, since a chain may read earlier ones. A slow chain plays slowly.
void Viewer::keep_time(float seconds) {
  if (!playing_ || !has_time() || !error_.empty()) return;
  played_seconds_ = std::min(played_seconds_ + seconds, timing_.frame_seconds + seconds);
  if (work_.valid() || played_seconds_ < timing_.frame_seconds) return;
  played_seconds_ -= timing_.frame_seconds;
  order_.next = is_stale_ = true;
}

void Viewer::order_work() {
  Order order = std::exchange(order_, {.moving = order_.moving});
  order.knobs = chain_.knobs;
  if (const Rect area = stage_.area(); turntable_ && shot_ != std::pair(pose_, area)) {
    shot_.emplace(pose_, area);
    order.frame = video::frame_of(turntable_->shoot({area.width, area.height}, pose_));
  }
  std::packaged_task task([this, order = std::move(order)] { return previewer_.preview(order); });
  work_ = task.get_future();
  tasks_.push(task);
  is_stale_ = false;
  busy_seconds_ = 0;
}

void Viewer::take_result(Result result) {
  redraws_ = frames_to_settle;
  timing_ = result.timing;
  if (result.watch) watch_ = std::move(*result.watch);
  if (result.chain) {
    carry_over(chain_.knobs, result.chain->knobs);
    if (chain_.pipeline.calls().list.empty())
      stage_.is_split = !result.chain->pipeline.calls().list.empty();
    playing_ |= result.chain->reads_time && !has_time();
    chain_ = std::move(*result.chain);
  }
  if (turntable_) std::ranges::copy(turntable_->notes(), std::back_inserter(result.notes));
  for (const std::string& note : result.notes) {
    if (std::ranges::count(notes_, note) == 0) options_.report("note: " + note);
  }
  notes_ = std::move(result.notes);
  try {
    if (result.after || (result.before && stage_.is_empty())) {
      stage_.show(*result.before, result.after.value_or(*result.before));
      const Layout& input = result.before->samples.view.layout;
      longest_side_ = std::max(input.width, input.height);
      summary_ = fmt::format("{}   {:.2f} ms on {}", describe(stage_.layout()), result.milliseconds,
                             result.device.name());
    }
  } catch (const Error& error) {
    result.error = error.what();
  }
  set_error(result.error);
}

void Viewer::set_error(const std::string& error) {
  if (std::exchange(error_, error) != error && !error.empty()) options_.report("error: " + error);
}

void Viewer::draw(scene::Canvas& canvas) {
  if (redraws_ == 0 && canvas.size() == size_) return;
  redraws_ = canvas.size() == size_ ? redraws_ - 1 : 1;
  canvas.clear(theme::panel);
  stage_.draw(canvas, font_);
  draw_bar(canvas);
  if (!error_.empty()) draw_error(canvas);
  gui_.draw(canvas);
}

void Viewer::draw_bar(scene::Canvas& canvas) const {
  const Rect bar{0, size_.y - theme::bar_height, stage_.area().width, theme::bar_height};
  const float top = (theme::bar_height - font_.line_height()) / 2;
  canvas.draw(fixed_font_.sprites(probe_, {12, top}, {theme::text}), {.viewport = bar});
  const bool is_busy = work_.valid() && busy_seconds_ >= patience;
  const std::string state = is_busy ? "working..."
                            : stage_.is_empty()
                                ? ""
                                : fmt::format("{}   {:.0f}%", summary_, 100 * stage_.zoom());
  const float left = bar.width - 12 - font_.measure(state).x;
  if (left < 24 + fixed_font_.measure(probe_).x) return;
  canvas.draw(font_.sprites(state, {left, top}, {is_busy ? theme::accent : theme::faint}),
              {.viewport = bar});
}

void Viewer::draw_error(scene::Canvas& canvas) const {
  constexpr float margin = 16;
  const Rect area = stage_.area();
  const scene::TextOptions text{theme::text, std::max(area.width - 4 * margin, margin)};
  const std::string message = error_.substr(0, 4000);
  const glm::vec2 size(area.width - 2 * margin, fixed_font_.measure(message, text).y + 2 * margin);
  const glm::vec2 corner(margin, std::max(margin, area.height - margin - size.y));
  std::vector<scene::Sprite> sprites{box(corner, size, {0.13F, 0.04F, 0.05F, 0.92F}),
                                     box(corner, {4, size.y}, theme::alarm)};
  std::ranges::move(fixed_font_.sprites(message, corner + margin, text),
                    std::back_inserter(sprites));
  canvas.draw(sprites, {.viewport = area});
}

}  // namespace gaso::viewer
