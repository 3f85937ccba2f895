// Reverses an array in four ways. The kernels are in the header.
#include "3_reverse.hpp"

namespace {

void reverse() {
  const auto module = cuda::Module::from_source(cuda::Context::primary(), reversal::source);
  // Mistakes hide at lengths that do not fill a block or an int4.
  for (const int count : {0, 1, 2, 3, 4, 5, 255, 256, 257, 1026, 4099}) {
    reversal::check_and_time(module, count, 1);
  }
  constexpr int count = (1 << 24) + 1;
  reversal::report(reversal::check_and_time(module, count, 5), count);
}

}  // namespace

int main() { return example::run(reverse, reversal::source); }
