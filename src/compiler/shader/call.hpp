// Runs a function's blocks symbolically. Calls are inlined.
#pragma once

#include <map>

#include "shader/context.hpp"

namespace gaso::shader {

// Paths that have left a block, and wait for the translation to reach their next.
struct Waiting {
  std::map<int, Paths> at;  // By the place of the block.
  Paths returning;

  Paths take(int place);
};

// Counts one level of calls or loops while it lives, and rejects too many.
class Nesting {
 public:
  Nesting(Context& context, int line);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --context_.depth; }

 private:
  Context& context_;
};

// Runs the blocks from `first` up to `end` for the paths that wait at them. A loop that starts
// among them is run as a whole, unless it is the one that starts at `current_loop`.
void run_blocks(Context& context, const Function& function, int first, int end, Waiting& waiting,
                int current_loop = -1);

// Runs the loop that starts at block `header`, unrolled or as an IR loop, and adds the paths that
// leave it to `waiting`. It is in loop.cpp.
void run_loop(Context& context, const Function& function, int header, Path entry, Waiting& waiting);

// The path after the function, whose parameters are already set. `passed` holds the result.
Path run_function(Context& context, const Function& function, Path path);

}  // namespace gaso::shader
