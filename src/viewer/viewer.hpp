#pragma once

#include <functional>
#include <future>
#include <thread>

#include "jobs/frames/channel.hpp"
#include "viewer/gui.hpp"
#include "viewer/steering.hpp"

namespace gaso::viewer {

struct Options {
  // One of these two.
  std::shared_ptr<Clip> clip;
  std::filesystem::path model;
  Recipe recipe;
  std::function<void(const std::string&)> print;   // Takes the chain as tuned.
  std::function<void(const std::string&)> report;  // Takes each new error and note.
};

// The window of `gaso view`. It never waits for a chain: the last good picture stays meanwhile.
class Viewer {
 public:
  Viewer(scene::Screen& screen, Options options);
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  ~Viewer();

  scene::Loop loop();
  // Whether the canvas shows all that has been asked for.
  bool is_at_rest() const { return !work_.valid() && !is_stale_ && redraws_ == 0; }
  const std::string& error() const { return error_; }
  const Timing& timing() const { return timing_; }
  // The text of the bar at the bottom: the pixel under the pointer.
  const std::string& probe() const { return probe_; }

 private:
  void update(const scene::Input& input, float seconds);
  void lay_out();
  void show_controls(const scene::Input& input, float seconds);
  void take_commands(const scene::Input& input);
  void keep_time(float seconds);
  void order_work();
  void take_result(Result result);
  void set_error(const std::string& error);
  bool has_time() const;

  void draw(scene::Canvas& canvas);
  void draw_bar(scene::Canvas& canvas) const;
  void draw_error(scene::Canvas& canvas) const;

  scene::Screen& screen_;
  Options options_;
  scene::Font font_;
  scene::Font fixed_font_;
  Gui gui_;
  Stage stage_;
  Steering steering_;
  std::optional<Turntable> turntable_;
  Pose pose_;
  std::optional<std::pair<Pose, scene::Rect>> shot_;

  Chain chain_;
  Watch watch_;
  Order order_{.reload = true};  // What the next work is to do.
  bool is_stale_ = true;
  float busy_seconds_ = 0;
  Timing timing_;
  bool playing_ = false;
  double played_seconds_ = 0;  // Of the frame that shows.

  std::string error_;
  std::vector<std::string> notes_;
  std::string probe_;
  std::string summary_;
  int longest_side_ = 0;
  bool shows_panel_ = true;
  glm::ivec2 size_{0};
  int redraws_ = 0;

  Previewer previewer_;
  std::future<Result> work_;
  jobs::Channel<std::packaged_task<Result()>> tasks_{1};
  // One thread does all work, since glibc keeps freed pictures in a heap for each thread.
  std::jthread worker_;
};

}  // namespace gaso::viewer
