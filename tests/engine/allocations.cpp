#include "allocations.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace {
std::atomic<long> allocations = 0;
}  // namespace

#ifdef __SANITIZE_ADDRESS__
// The sanitizer owns `operator new`, and reports every allocation here.
extern "C" __attribute__((visibility("default"))) void __sanitizer_malloc_hook(
    const volatile void*, std::size_t) {  // NOLINT(*-identifier*)
  ++allocations;
}
#else
void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* block = std::malloc(bytes == 0 ? 1 : bytes)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
#endif

long gaso::test::count_allocations(const std::function<void()>& work) {
  const long before = allocations;
  work();
  return allocations - before;
}
