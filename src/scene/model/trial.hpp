#pragma once

#include <cstddef>
#include <functional>

namespace gaso::scene {

// Work that is tried in a copy of this process, with limits on its memory and time.
// It guards against accidents, and is no sandbox.
class Trial {
 public:
  // False if the work crashes or runs out of time. What it throws is thrown here as an Error.
  // If no process can be made, the work is trusted.
  static bool survives(const std::function<void(Trial&)>& work);

  // Raises the limits, for that much more input.
  void allow_for(std::size_t bytes);

 private:
  Trial();

  std::size_t bytes_at_start_ = 0;
  std::size_t input_bytes_ = 0;
};

}  // namespace gaso::scene
