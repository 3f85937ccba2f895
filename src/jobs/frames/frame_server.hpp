// Any frame of a filtered clip, for a host such as VapourSynth that asks in any order and from many
// threads. Its plug-in includes this header and links nothing of gaso's, so every call is virtual.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "gaso/image.hpp"

namespace gaso::jobs {

struct ServedClip {
  Layout layout;  // Planar, with the tags of its first frame.
  Rational rate;  // 0 if it varies.
  std::int64_t frames = 0;
};

class FrameServer {
 public:
  // The frames of the input that one result may need.
  struct Sources {
    std::int64_t first = 0;
    std::int64_t own = 0;  // The one that shows at the result's time.
    std::int64_t last = 0;
  };
  // A view must last until `make` returns.
  using Fetch = std::function<ConstView(std::int64_t number)>;

  virtual ~FrameServer() = default;

  virtual const ServedClip& result() const = 0;
  // If so, each result needs one frame, and calls run side by side. If not, they take turns, and
  // cost least in order.
  virtual bool treats_frames_apart() const = 0;
  virtual Sources sources_of(std::int64_t number) const = 0;
  // The samples depend on the number alone, and not on earlier calls. Returns their tags.
  virtual Tags make(std::int64_t number, const Fetch& fetch, const View& to) = 0;
};

// `device` is a name such as "cuda", or "auto".
std::unique_ptr<FrameServer> serve_frames(const std::string& chain, const ServedClip& input,
                                          const std::string& device, std::uint64_t seed);

// The Python module offers that function as a capsule of this name. Raise its number with any
// change to a type above, or to one that they hold.
inline constexpr const char* frame_server_capsule = "gaso._native.frame_server_1";

}  // namespace gaso::jobs
