#include "gaso/cuda/context.hpp"

#include <array>
#include <atomic>

#include "base/error.hpp"
#include "cuda/exit.hpp"
#include "cuda/ownership.hpp"

namespace gaso::cuda {
namespace {

using detail::Driver;
using detail::Result;

std::atomic<bool>& releases_at_exit() {
  static std::atomic<bool> releases = true;
  return releases;
}

// One extra reference to each primary context that was used. Without it, the driver would tear
// the context down whenever no object is alive, and take 200 ms to make it again.
class KeptPrimaries {
 public:
  explicit KeptPrimaries(const Driver& driver) : driver_(driver) {}
  KeptPrimaries(const KeptPrimaries&) = delete;
  KeptPrimaries& operator=(const KeptPrimaries&) = delete;
  ~KeptPrimaries() {
    if (!releases_at_exit()) return;
    for (std::size_t device = 0; device < kept_.size(); ++device) {
      if (kept_[device]) driver_.primary_release.raw(static_cast<int>(device));
    }
  }

  void keep(int device) {
    if (static_cast<std::size_t>(device) >= kept_.size() || kept_[device].exchange(true)) return;
    CUctx_st* context = nullptr;
    if (driver_.primary_retain.raw(&context, device) != Result::success) kept_[device] = false;
  }

 private:
  const Driver& driver_;
  std::array<std::atomic<bool>, 64> kept_{};
};

void check_not_null(const CUctx_st* native) {
  if (native == nullptr) fail<UsageError>("the CUDA context is null; use Context::primary()");
}

}  // namespace

Context::Context(const Device& device, std::shared_ptr<CUctx_st> native)
    : state_(std::make_shared<State>(State{device, device.properties(), std::move(native)})) {}

Context Context::primary(const Device& device) {
  CUctx_st* native = nullptr;
  device.driver().primary_retain(&native, device.native());
  std::shared_ptr<CUctx_st> share(
      native, [device](CUctx_st*) { device.driver().primary_release.raw(device.native()); });
  if (device.driver().keep_primary_contexts) {
    static KeptPrimaries kept(device.driver());
    kept.keep(device.native());
  }
  return {device, std::move(share)};
}

Context Context::create(const Device& device) {
  CUctx_st* native = nullptr;
  device.driver().context_create(&native, 0, device.native());
  Context context = adopt(device, native);
  // Creating a context also makes it current.
  device.driver().context_pop(&native);
  return context;
}

Context Context::adopt(const Device& device, CUctx_st* native) {
  check_not_null(native);
  return {device, {native, [device](CUctx_st* own) { device.driver().context_destroy.raw(own); }}};
}

Context Context::borrow(const Device& device, CUctx_st* native) {
  check_not_null(native);
  return {device, detail::borrowed(native)};
}

std::size_t Context::free_memory() const {
  std::size_t free = 0;
  std::size_t total = 0;
  detail::In(*this)->memory_info(&free, &total);
  return free;
}

void Context::synchronize() const { detail::In(*this)->context_synchronize(); }

void Context::moved_from() { detail::used_after_move(); }

ScopedContext::ScopedContext(const Context& context) {
  const Driver& driver = context.device().driver();
  CUctx_st* current = nullptr;
  driver.context_current(&current);
  if (current == context.native()) return;
  driver.context_push(context.native());
  pushed_on_ = &driver;
}

ScopedContext::~ScopedContext() {
  CUctx_st* popped = nullptr;
  if (pushed_on_ != nullptr) pushed_on_->context_pop.raw(&popped);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a context that was moved from would throw.
void detail::Destroyer::operator()(const void* native) const noexcept {
  if (native == nullptr || !destroy) return;
  // The driver destroys in whichever context is current, which may be another one or none.
  const Driver& driver = context.device().driver();
  CUctx_st* current = nullptr;
  if (driver.context_current.raw(&current) == Result::success && current == context.native()) {
    destroy(driver);
  } else if (driver.context_push.raw(context.native()) == Result::success) {
    destroy(driver);
    driver.context_pop.raw(&current);
  }
  // Otherwise the context or the driver has gone, and has taken the handle with it.
}

void detail::disown(const std::shared_ptr<void>& owner) {
  if (auto* destroyer = std::get_deleter<Destroyer>(owner)) destroyer->destroy = nullptr;
}

void detail::check_same_context(const Context& owner, const Context& stream,
                                std::string_view what) {
  if (owner.native() == stream.native()) return;
  fail<UsageError>("{} and the stream belong to different CUDA contexts; make both in one", what);
}

void detail::keep_primary_contexts_past_exit() { releases_at_exit() = false; }

void detail::used_after_move() {
  fail<UsageError>("a CUDA object was used after it was moved from or released");
}

}  // namespace gaso::cuda
