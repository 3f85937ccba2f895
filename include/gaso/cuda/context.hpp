#pragma once

#include <memory>
#include <utility>

#include "gaso/cuda/device.hpp"
#include "gaso/cuda/native.hpp"

namespace gaso::cuda {

// A share in a context. Every object made in it holds one too, so the context outlives them.
// No call needs it to be current, and none changes which context is.
class Context {
 public:
  // The context that the CUDA runtime and PyTorch use. As with them, it lasts until exit.
  static Context primary(const Device& device = Device());
  // A context of its own, destroyed with the last share.
  static Context create(const Device& device = Device());
  // Takes over a context from cuCtxCreate.
  static Context adopt(const Device& device, CUctx_st* native);
  // The caller keeps `native` alive for as long as anything made in it.
  static Context borrow(const Device& device, CUctx_st* native);

  const Device& device() const { return state().device; }
  const Properties& properties() const { return state().properties; }
  CUctx_st* native() const { return state().native.get(); }

  std::size_t free_memory() const;
  // Waits for the work of every stream.
  void synchronize() const;

 private:
  struct State {
    Device device;
    Properties properties;
    std::shared_ptr<CUctx_st> native;
  };

  Context(const Device& device, std::shared_ptr<CUctx_st> native);
  [[noreturn]] static void moved_from();
  const State& state() const {
    if (!state_) moved_from();
    return *state_;
  }

  std::shared_ptr<const State> state_;
};

// Makes a context current on this thread, for calls to the driver, the runtime or their libraries,
// and then restores the caller's. The context must outlive it.
class ScopedContext {
 public:
  explicit ScopedContext(const Context& context);
  ScopedContext(const ScopedContext&) = delete;
  ScopedContext& operator=(const ScopedContext&) = delete;
  ~ScopedContext();

 private:
  const detail::Driver* pushed_on_ = nullptr;
};

namespace detail {

struct MoveOnly {
  MoveOnly() = default;
  MoveOnly(MoveOnly&&) = default;
  MoveOnly& operator=(MoveOnly&&) = default;
};

// Stops `owner` from destroying its handle.
void disown(const std::shared_ptr<void>& owner);

// Points to `native` and owns nothing.
template <class Native>
std::shared_ptr<Native> borrowed(Native* native) {
  return {std::shared_ptr<void>(), native};
}

// A native handle and the context that it belongs to.
template <class Native>
class Handle {
 public:
  const Context& context() const { return context_; }
  Native* native() const { return native_.get(); }

 protected:
  Handle(Context context, std::shared_ptr<Native> native)
      : context_(std::move(context)), native_(std::move(native)) {}

  // The caller now destroys the handle, and keeps its context alive until then.
  [[nodiscard]] Native* release() && {
    const Handle gone = std::move(*this);
    disown(gone.native_);
    return gone.native();
  }

 private:
  Context context_;
  std::shared_ptr<Native> native_;
};

}  // namespace detail
}  // namespace gaso::cuda
