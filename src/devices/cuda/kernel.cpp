#include "gaso/cuda/kernel.hpp"

#include <numeric>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "cuda/extents.hpp"
#include "cuda/kernel_state.hpp"
#include "cuda/ownership.hpp"

namespace gaso::cuda {
namespace {

using detail::describe;
using detail::FunctionAttribute;
using detail::In;
using detail::Result;
using State = Kernel::State;

detail::Parameters ask_for_parameters(const detail::Driver& driver, CUfunc_st* function) {
  if (driver.function_parameter.raw == nullptr) return std::nullopt;
  std::vector<detail::Parameter> parameters;
  for (detail::Parameter next;; parameters.push_back(next)) {
    const Result result =
        driver.function_parameter.raw(function, parameters.size(), &next.offset, &next.size);
    if (result == Result::invalid_value) return parameters;
    driver.function_parameter.check(result);
  }
}

std::size_t parameter_bytes(const std::vector<detail::Parameter>& parameters) {
  return parameters.empty() ? 0 : parameters.back().offset + parameters.back().size;
}

void check_argument_bytes(const State& kernel, std::size_t bytes) {
  const std::size_t limit = kernel.context.properties().max_argument_bytes;
  if (bytes <= limit) return;
  fail<UsageError>(
      "the arguments of kernel '{}' take {} bytes and the device allows {}; pass the "
      "large ones in a Buffer",
      kernel.name, bytes, limit);
}

void check_arguments(const State& kernel, std::span<const std::size_t> sizes) {
  if (!kernel.parameters)
    return check_argument_bytes(kernel, std::reduce(sizes.begin(), sizes.end()));
  const auto& parameters = *kernel.parameters;
  if (sizes.size() != parameters.size()) {
    fail<UsageError>("kernel '{}' takes {} argument{}, not {}", kernel.name, parameters.size(),
                     parameters.size() == 1 ? "" : "s", sizes.size());
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == parameters[i].size) continue;
    fail<UsageError>(
        "argument {} of kernel '{}' has {} bytes and its parameter has {}; cast it to "
        "the parameter's type",
        i + 1, kernel.name, sizes[i], parameters[i].size);
  }
}

void check_shape(const State& kernel, const Launch& shape) {
  const Properties& device = kernel.context.properties();
  const Extent block = shape.block;
  if (block.empty() || !detail::fits(block, device.max_block) ||
      block.width * block.height * block.depth > kernel.max_threads) {
    fail<UsageError>(
        "kernel '{}' cannot run in blocks of {} threads; use 1 to {} in all, within {}",
        kernel.name, describe(block), kernel.max_threads, describe(device.max_block));
  }
  if (!detail::fits(shape.grid, device.max_grid)) {
    fail<UsageError>(
        "kernel '{}' cannot run on a grid of {} blocks; the most is {}, so give each "
        "thread more work",
        kernel.name, describe(shape.grid), describe(device.max_grid));
  }
}

std::size_t max_dynamic_shared(const State& kernel) {
  return kernel.context.properties().max_shared_per_block - kernel.resources.shared_bytes;
}

// Raises the limit all the way, so that no thread can lower it under another's launch.
void allow_shared(const detail::Driver& driver, const State& kernel, std::size_t bytes) {
  if (bytes <= kernel.allowed_shared_bytes.load(std::memory_order_acquire)) return;
  const std::size_t most = max_dynamic_shared(kernel);
  if (bytes > most) {
    fail<UsageError>(
        "kernel '{}' cannot have {} bytes of dynamic shared memory; the device leaves "
        "it {}",
        kernel.name, bytes, most);
  }
  driver.function_set_attribute(kernel.function.get(), FunctionAttribute::max_dynamic_shared_bytes,
                                static_cast<int>(most));
  kernel.allowed_shared_bytes.store(most, std::memory_order_release);
}

Result start_early(const detail::Driver& driver, const State& kernel, const Launch& shape,
                   const StreamRef& stream, void** pointers, void** packed) {
  const auto sides = [](Extent extent) {
    return std::array{static_cast<unsigned>(extent.width), static_cast<unsigned>(extent.height),
                      static_cast<unsigned>(extent.depth)};
  };
  const detail::LaunchAttribute attribute{detail::programmatic_stream_serialization, {1}};
  const detail::LaunchConfig config{
      sides(shape.grid), sides(shape.block), static_cast<unsigned>(shape.shared_bytes),
      stream.native(),   &attribute,         1};
  return driver.launch_with.raw(&config, kernel.function.get(), pointers, packed);
}

void start(const State& kernel, const Launch& shape, const StreamRef& stream, void** pointers,
           void** packed, bool early) {
  if (kernel.context.native() != stream.context().native()) {
    detail::check_same_context(kernel.context, stream.context(), "kernel '" + kernel.name + "'");
  }
  check_shape(kernel, shape);
  if (shape.grid.empty()) return;
  const In driver(kernel.context);
  allow_shared(*driver, kernel, shape.shared_bytes);
  const auto& [grid, block, shared_bytes] = shape;
  const Result result = early
                            ? start_early(*driver, kernel, shape, stream, pointers, packed)
                            : driver->launch.raw(kernel.function.get(), grid.width, grid.height,
                                                 grid.depth, block.width, block.height, block.depth,
                                                 shared_bytes, stream.native(), pointers, packed);
  if (result != Result::success) {
    detail::throw_driver_error(*driver, early ? driver->launch_with.symbol : driver->launch.symbol,
                               result, fmt::format("kernel '{}' was not started", kernel.name));
  }
}

}  // namespace

Launch cover(Extent size, Extent block, std::size_t shared_bytes) {
  if (block.empty()) fail<UsageError>("a block of {} threads covers nothing", describe(block));
  return {{ceil_div(size.width, block.width), ceil_div(size.height, block.height),
           ceil_div(size.depth, block.depth)},
          block,
          shared_bytes};
}

Kernel::State::State(Context owner, std::shared_ptr<CUfunc_st> native, std::string kernel_name,
                     detail::Parameters known)
    : context(std::move(owner)),
      function(std::move(native)),
      name(std::move(kernel_name)),
      parameters(std::move(known)) {
  const In driver(context);
  const auto attribute = [&](FunctionAttribute which) {
    int value = 0;
    driver->function_attribute(&value, which, function.get());
    return value;
  };
  resources.registers = attribute(FunctionAttribute::registers);
  resources.shared_bytes = attribute(FunctionAttribute::shared_bytes);
  resources.stack_bytes = attribute(FunctionAttribute::local_bytes);
  max_threads = attribute(FunctionAttribute::max_threads_per_block);
  allowed_shared_bytes = attribute(FunctionAttribute::max_dynamic_shared_bytes);
  if (!parameters) parameters = ask_for_parameters(*driver, function.get());
  if (parameters) check_argument_bytes(*this, parameter_bytes(*parameters));
}

Kernel::Kernel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Kernel Kernel::borrow(const Context& context, CUfunc_st* native, std::string name) {
  return Kernel(
      std::make_shared<State>(context, detail::borrowed(native), std::move(name), std::nullopt));
}

void Kernel::launch_pointers(const Launch& shape, const StreamRef& stream,
                             std::span<const std::size_t> sizes, void** pointers) const {
  check_arguments(state(), sizes);
  start(state(), shape, stream, pointers, nullptr, launches_early_);
}

void Kernel::launch_packed(const Launch& shape, const StreamRef& stream,
                           std::span<const std::byte> arguments) const {
  const State& kernel = state();
  std::size_t size = kernel.parameters ? parameter_bytes(*kernel.parameters) : arguments.size();
  // A struct of the arguments may end in padding, which the kernel's parameters do not.
  if (arguments.size() < size || arguments.size() > round_up(size, 16)) {
    fail<UsageError>("kernel '{}' takes {} bytes of arguments, padding included, not {}",
                     kernel.name, size, arguments.size());
  }
  check_argument_bytes(kernel, size);
  std::array<void*, 5> packed{reinterpret_cast<void*>(detail::launch_buffer_pointer),
                              const_cast<std::byte*>(arguments.data()),
                              reinterpret_cast<void*>(detail::launch_buffer_size), &size, nullptr};
  start(kernel, shape, stream, nullptr, size != 0 ? packed.data() : nullptr, launches_early_);
}

Kernel Kernel::launching_early() const {
  const Properties& device = context().properties();
  Kernel copy = *this;
  // An older driver cannot capture such a launch in a graph.
  copy.launches_early_ = device.architecture.major >= 9 && device.driver >= Version{12, 3};
  return copy;
}

Occupancy Kernel::occupancy(int block_threads, std::size_t dynamic_shared_bytes) const {
  const State& kernel = state();
  const Properties& device = kernel.context.properties();
  if (block_threads < 1 || block_threads > device.max_threads_per_block) {
    fail<UsageError>("a block has 1 to {} threads, not {}", device.max_threads_per_block,
                     block_threads);
  }
  int blocks = 0;
  if (block_threads <= max_block_threads() && dynamic_shared_bytes <= max_dynamic_shared(kernel)) {
    const In driver(kernel.context);
    allow_shared(*driver, kernel, dynamic_shared_bytes);
    driver->occupancy(&blocks, native(), block_threads, dynamic_shared_bytes);
  }
  return {blocks, blocks * ceil_div(block_threads, 32), device.threads_per_multiprocessor / 32};
}

Resources Kernel::resources() const { return state().resources; }
int Kernel::max_block_threads() const { return static_cast<int>(state().max_threads); }
const std::string& Kernel::name() const { return state().name; }
const Context& Kernel::context() const { return state().context; }
CUfunc_st* Kernel::native() const { return state().function.get(); }

const Kernel::State& Kernel::state() const {
  if (!state_) detail::used_after_move();
  return *state_;
}

}  // namespace gaso::cuda
