// How objects call the driver in their own context, and how they are destroyed there.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "cuda/driver.hpp"
#include "gaso/cuda/context.hpp"

namespace gaso::cuda::detail {

// The driver, with a context current for as long as this lives: `In(context)->allocate(...)`.
class In {
 public:
  explicit In(const Context& context) : driver_(&context.device().driver()), current_(context) {}
  const Driver* operator->() const { return driver_; }
  const Driver& operator*() const { return *driver_; }

 private:
  const Driver* driver_;
  ScopedContext current_;
};

// Runs `destroy` with the context current, on whichever thread drops the last owner.
struct Destroyer {
  Context context;
  std::function<void(const Driver&)> destroy;

  void operator()(const void* native) const noexcept;
};

template <class Native, class Destroy>
std::shared_ptr<Native> own(const Context& context, Native* native, Destroy destroy) {
  return {native, Destroyer{context, std::move(destroy)}};
}

// For a handle that one call destroys: `own(context, stream, &Driver::stream_destroy)`.
template <class Native>
std::shared_ptr<Native> own(const Context& context, Native* native, Call<Native*> Driver::* call) {
  return own(context, native, [=](const Driver& driver) { (driver.*call).raw(native); });
}

// Throws unless a stream of the context `stream` can take `what`, which is of `owner`.
void check_same_context(const Context& owner, const Context& stream, std::string_view what);

[[noreturn]] void used_after_move();

}  // namespace gaso::cuda::detail
