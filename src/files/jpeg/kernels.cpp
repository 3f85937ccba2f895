#include "jpeg/kernels.hpp"

#include <fmt/format.h>

#include "cuda/cached_compile.hpp"
#include "jpeg/steps.hpp"

namespace gaso::jpeg {
namespace {

constexpr std::string_view kernel_prologue = R"(
using namespace gaso::jpeg;
struct Workgroup {
  template <class F> void each(F f) const { f(threadIdx.x); __syncthreads(); }
  template <class F> bool any(F f) const { return __syncthreads_or(f(threadIdx.x)); }
};
)";

constexpr std::string_view kernel_entry = R"(
extern "C" __global__ void __launch_bounds__({0}::threads) jpeg_{0}(Work work, const int* first_groups) {{
  __shared__ {0} step;
  run_step(step, Workgroup{{}}, work, first_groups, blockIdx.x);
}}
)";

}  // namespace

cuda::Compiled compile_kernels(cuda::Architecture architecture, std::optional<cuda::Version> driver,
                               const DiskCache& cache) {
  const cuda::SourceOptions options{.name = "jpeg.cu",
                                    .flags = {"--device-as-default-execution-space"},
                                    .headers =
                                        {
#include "kernel_files.inc"
                                        },
                                    .driver = driver};
  std::string source;
  for (const auto& [name, text] : options.headers) source += fmt::format("#include \"{}\"\n", name);
  source += kernel_prologue;
  Steps::for_each(
      [&]<class Step>(int /*step*/) { source += fmt::format(kernel_entry, Step::name); });
  return cuda::compile_cached(source, architecture, options, cache);
}

Kernels::Kernels(const cuda::Context& context, const DiskCache& cache) {
  const cuda::Properties& card = context.properties();
  const cuda::Module module =
      cuda::Module::load(context, compile_kernels(card.architecture, card.driver, cache));
  Steps::for_each([&]<class Step>(int /*step*/) {
    steps_.push_back(module.kernel(fmt::format("jpeg_{}", Step::name)));
  });
}

std::future<Kernels> start_loading_kernels(int device_index) {
  return std::async(std::launch::async, [device_index] {
    return Kernels(cuda::Context::primary(cuda::Device(device_index)),
                   DiskCache::from_environment());
  });
}

}  // namespace gaso::jpeg
