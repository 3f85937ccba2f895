#include "gaso/cuda/module.hpp"

#include "base/error.hpp"
#include "cuda/kernel_state.hpp"
#include "cuda/ownership.hpp"
#include "gaso/cuda/error.hpp"

namespace gaso::cuda {

using detail::Driver;
using detail::In;
using detail::Result;

struct Module::State {
  Context context;
  std::shared_ptr<CUmod_st> native;
  std::optional<detail::KernelTable> kernels;  // Unknown for an adopted module.
  std::map<std::string, std::string> symbols;
  std::string log;

  // NVRTC names a variable by its address, as "&name".
  std::string symbol_for(const std::string& name) const {
    for (const std::string& key : {name, "&" + name}) {
      if (const auto found = symbols.find(key); found != symbols.end()) return found->second;
    }
    return name;
  }
};

namespace {

// Through the linker rather than cuModuleLoadData, because only that hands back the cubin.
Compiled assemble(const Context& context, std::string ptx) {
  using enum detail::JitOption;
  constexpr std::size_t log_size = 1 << 16;
  std::string notes(log_size + 1, '\0');
  std::string errors(log_size + 1, '\0');
  std::array options{info_log, info_log_size, error_log, error_log_size, verbose};
  std::array<void*, options.size()> values{notes.data(), reinterpret_cast<void*>(log_size),
                                           errors.data(), reinterpret_cast<void*>(log_size),
                                           reinterpret_cast<void*>(1)};
  const auto check = [&](const auto& call, Result result) {
    if (result == Result::success) return;
    errors.resize(errors.find('\0'));
    if (errors.empty() || result == Result::unsupported_ptx_version) call.fail(result, errors);
    throw CompileError("the PTX does not compile", errors);
  };

  const In driver(context);
  CUlinkState_st* link = nullptr;
  driver->link_create(options.size(), options.data(), values.data(), &link);
  const auto owner = own(context, link, &Driver::link_destroy);
  check(driver->link_add, driver->link_add.raw(link, detail::jit_input_ptx, ptx.data(),
                                               ptx.size() + 1, "module.ptx", 0, nullptr, nullptr));
  void* cubin = nullptr;
  std::size_t size = 0;
  check(driver->link_complete, driver->link_complete.raw(link, &cubin, &size));
  return {.cubin = {static_cast<const char*>(cubin), size},
          .log = notes.substr(0, notes.find('\0'))};
}

[[noreturn]] void no_such_kernel(std::string_view name, const detail::KernelTable& kernels) {
  std::string known;
  for (const auto& kernel : kernels) known += (known.empty() ? ", only " : ", ") + kernel.first;
  fail<UsageError>(
      "the module has no kernel '{}'{}; declare it extern \"C\" __global__, or list it "
      "in SourceOptions::names",
      name, known);
}

}  // namespace

Module::Module(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Module Module::load(const Context& context, Compiled compiled) {
  if (compiled.cubin.empty() && !compiled.ptx.empty()) {
    Compiled assembled = assemble(context, std::move(compiled.ptx));
    compiled.cubin = std::move(assembled.cubin);
    compiled.log += assembled.log;
  }
  detail::KernelTable kernels = detail::read_kernels(compiled.cubin);
  CUmod_st* native = nullptr;
  In(context)->module_load(&native, compiled.cubin.data());
  return Module(std::make_shared<State>(State{context, own(context, native, &Driver::module_unload),
                                              std::move(kernels), std::move(compiled.symbols),
                                              std::move(compiled.log)}));
}

Module Module::from_source(const Context& context, std::string_view source,
                           const SourceOptions& options) {
  SourceOptions for_this_driver = options;
  for_this_driver.driver = context.properties().driver;
  return load(context, compile(source, context.properties().architecture, for_this_driver));
}

Module Module::from_ptx(const Context& context, std::string_view ptx) {
  return load(context, assemble(context, std::string(ptx)));
}

Module Module::from_cubin(const Context& context, std::string_view cubin) {
  return load(context, {.cubin = std::string(cubin)});
}

Module Module::adopt(const Context& context, CUmod_st* native) {
  return Module(
      std::make_shared<State>(State{context, own(context, native, &Driver::module_unload)}));
}

Kernel Module::kernel(std::string_view name) const {
  const State& module = state();
  const std::string symbol = module.symbol_for(std::string(name));
  detail::Parameters parameters;
  if (module.kernels) {
    const auto found = module.kernels->find(symbol);
    if (found == module.kernels->end()) no_such_kernel(name, *module.kernels);
    parameters = found->second;
  }
  const In driver(module.context);
  CUfunc_st* function = nullptr;
  const Result result = driver->module_function.raw(&function, native(), symbol.c_str());
  if (result == Result::not_found) no_such_kernel(name, {});
  driver->module_function.check(result);
  return Kernel(std::make_shared<Kernel::State>(module.context,
                                                std::shared_ptr<CUfunc_st>(module.native, function),
                                                std::string(name), std::move(parameters)));
}

DeviceSpan<std::byte> Module::symbol_bytes(std::string_view name, std::size_t element) const {
  const In driver(context());
  void* data = nullptr;
  std::size_t size = 0;
  const std::string symbol = state().symbol_for(std::string(name));
  const Result result = driver->module_global.raw(&data, &size, native(), symbol.c_str());
  if (result == Result::not_found) {
    fail<UsageError>(
        "the module has no variable '{0}'; declare it __device__ or __constant__ "
        "outside any namespace, or list \"&{0}\" in SourceOptions::names",
        name);
  }
  driver->module_global.check(result);
  if (size % element != 0) {
    fail<UsageError>(
        "variable '{}' has {} bytes, which is no whole number of {}-byte elements; ask "
        "for its own type",
        name, size, element);
  }
  return {static_cast<std::byte*>(data), size};
}

const std::string& Module::log() const { return state().log; }
const Context& Module::context() const { return state().context; }
CUmod_st* Module::native() const { return state().native.get(); }

CUmod_st* Module::release() && {
  const Module gone = std::move(*this);
  detail::disown(gone.state().native);
  return gone.native();
}

const Module::State& Module::state() const {
  if (!state_) detail::used_after_move();
  return *state_;
}

}  // namespace gaso::cuda
