// A stage cannot write to places of its choice. So one stage computes what each thread would write,
// and at each place the next looks up the thread that writes there.
#pragma once

#include <span>

#include "shader/compute/invocations.hpp"

namespace gaso::shader {

// One execution of a store, by all threads, into their group's own block of places.
struct Store {
  const Instruction* site = nullptr;
  std::array<ir::Value, 2> place;  // These and `reached` are known for every thread.
  ir::Value reached;
  ir::Value wanted;  // The rest of the condition, which may depend on pixels.
  int first_component = 0;
  ir::Values values;
};

// Places from `first` on, in each group's `block`, which lie side by side in a stage.
struct Region {
  int first = 0;
  Size block;
};

// What the place at the pixel of `stage` holds after the stores, if it held `before`.
ir::Values after_stores(const Context& context, std::span<const Store> stores, const Region& region,
                        ir::Builder& stage, ir::Values before);
// Likewise, but each place computes its own value, and so needs no stage of the threads. That takes
// stores which do the same work, as those that fill a tile two by two do.
std::optional<ir::Values> after_alike_stores(const Context& context, std::span<const Store> stores,
                                             const Region& region, ir::Builder& stage,
                                             ir::Values before);

// The pixel of `out_image`, if the stores fill each block as more threads would have: each repeats
// the first, one whole rectangle of threads further on.
std::optional<ir::Values> after_repeated_stores(const Context& context,
                                                std::span<const Store> stores, ir::Builder& stage);

}  // namespace gaso::shader
