#pragma once

#include <functional>

namespace gaso::test {

// How often any thread calls `operator new` while `work` runs.
long count_allocations(const std::function<void()>& work);

}  // namespace gaso::test
