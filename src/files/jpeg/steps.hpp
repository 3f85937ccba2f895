// The decoder as the list of its kernels. A batch launches each once.
#pragma once

#include "jpeg/kernels/find_blocks.hpp"
#include "jpeg/kernels/paint.hpp"
#include "jpeg/kernels/transform.hpp"

namespace gaso::jpeg {

template <class... Steps>
struct StepList {
  static constexpr int count = sizeof...(Steps);

  // Calls `visit.operator()<Step>(index)` for each, in order.
  template <class Visit>
  static void for_each(Visit visit) {
    int index = 0;
    (visit.template operator()<Steps>(index++), ...);
  }
};

using Steps = StepList<MakeLookups, Synchronise, Stitch, IndexBlocks, Transform, Paint>;

}  // namespace gaso::jpeg
