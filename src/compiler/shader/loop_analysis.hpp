// What can be known of a loop from one round of it, made with every variable unknown.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shader/path.hpp"

namespace gaso::shader {

inline constexpr int most_counted_rounds = 1 << 20;

// A variable that is `first + step * round`, exactly.
struct Progression {
  double first = 0;
  double step = 0;
};

struct LoopFacts {
  enum class Kind : std::uint8_t {
    counted,    // It runs `rounds` times.
    bounded,    // It runs `rounds` times at most.
    unbounded,  // It runs as often as each pixel needs.
    endless,    // Nothing that decides whether it repeats ever changes.
    too_long,   // It certainly runs more than most_counted_rounds times.
  };

  Kind kind = Kind::unbounded;
  int rounds = 0;
  int size = 0;   // Nodes that one round would add if the loop were unrolled.
  int picks = 0;  // Further ones that it runs only if rolled, such as to index an array.
  std::vector<std::optional<Progression>> progressions;  // For each carried value.
};

// `loop` is still open. It repeats with the values `next` if `decisions` all hold.
LoopFacts analyse_loop(const ir::OpenLoop& loop, const ir::Values& next,
                       std::span<const Decision> decisions);

}  // namespace gaso::shader
