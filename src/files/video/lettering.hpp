// Subtitles and text as pictures. libass draws them, and is loaded when first needed.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "video/video.hpp"

namespace gaso::video {

// Subtitles in Advanced SubStation Alpha, in the pieces that Matroska stores.
struct Script {
  struct Event {
    std::string line;        // From its place in the file to its text, without its times.
    std::int64_t start = 0;  // In milliseconds from the start of the file.
    std::int64_t duration = 0;
  };
  struct Font {
    std::string name;
    std::string bytes;
  };

  std::string header;
  std::vector<Event> events;
  std::vector<Font> fonts;
};

// The file's stream of subtitles with that number, counting from 0, and the fonts attached to it.
Script read_subtitles(const Source& source, int stream);

class Lettering {
 public:
  struct Area {
    int left = 0;
    int top = 0;
    int right = 0;
    int bottom = 0;
  };

  // The layout of what is drawn over a picture: rgba8 of its size, in sRGB.
  static Layout layer_for(const Layout& picture);

  Lettering(const Script& script, const Layout& picture);
  Lettering(const Lettering&) = delete;
  Lettering& operator=(const Lettering&) = delete;
  ~Lettering();

  void replace_events(const Script::Event& event);
  // Returns whether the layer has changed.
  bool draw(std::int64_t milliseconds);
  // Its samples change with the next call of `draw`.
  const Frame& layer() const { return layer_; }
  // The part of the layer that is not transparent.
  const Area& drawn() const { return drawn_; }

 private:
  struct State;

  std::unique_ptr<State> state_;
  View canvas_;
  Frame layer_;
  Area drawn_;
  bool is_stale_ = true;
};

}  // namespace gaso::video
