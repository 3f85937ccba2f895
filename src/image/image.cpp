#include "gaso/image.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "image/layout.hpp"
#include "image/memory.hpp"

namespace gaso {
namespace {

// They spare page faults, and the misses of a window that spans many rows. Refusal does no harm.
void advise_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (bytes < 2 * huge_page || std::align(huge_page, huge_page, data, bytes) == nullptr) return;
  madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace

void check_host_memory(std::size_t bytes) {
  if (const std::size_t most = limit_of(Limit::memory); bytes > most) {
    fail(
        "out of memory: {} MiB are needed on the host, and the limit is {}; use a smaller image or "
        "fewer frames, or set GASO_MAX_MEMORY",
        bytes >> 20, most >> 20);
  }
}

std::shared_ptr<void> allocate_on_host(std::size_t bytes) {
  check_host_memory(bytes);
  constexpr std::size_t cache_line = 64;
  void* data = nullptr;
  if (posix_memalign(&data, cache_line, bytes == 0 ? 1 : bytes) != 0) {
    fail("out of memory: cannot allocate {} MiB on the host", bytes >> 20);
  }
  advise_huge_pages(data, bytes);
  return {data, [](void* block) { std::free(block); }};
}

View packed_view(void* data, const Layout& layout, Device device) {
  return aligned_view(data, layout, device, 1);
}

ConstView packed_view(const void* data, const Layout& layout, Device device) {
  return packed_view(const_cast<void*>(data), layout, device);
}

std::size_t packed_size(const Layout& layout) { return aligned_size(layout, 1); }

Image::Image(const Layout& layout) : owner_(allocate_on_host(packed_size(layout))) {
  view_ = packed_view(owner_.get(), layout);
}

Image::Image(const View& view, std::shared_ptr<void> owner)
    : view_(view), owner_(std::move(owner)) {}

Image::Image(Image&& other) noexcept
    : view_(std::exchange(other.view_, {})), owner_(std::move(other.owner_)) {}

Image& Image::operator=(Image&& other) noexcept {
  view_ = std::exchange(other.view_, {});
  owner_ = std::move(other.owner_);
  return *this;
}

}  // namespace gaso
