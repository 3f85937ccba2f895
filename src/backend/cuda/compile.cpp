#include "backend/cuda/compile.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <thread>

#include "backend/cuda/emit.hpp"
#include "backend/cuda/external.hpp"
#include "backend/cuda/whole/pass.hpp"
#include "graph/external.hpp"

namespace gaso::gpu {
namespace {

// The IR places its own FMAs. Warning 177 is about unused variables.
constexpr std::array flags{"--fmad=false", "--diag-suppress=177"};

CompiledKernel compile_external(const graph::External& external, cuda::Architecture architecture) {
  const std::filesystem::path folder = std::filesystem::absolute(external.file).parent_path();
  const cuda::SourceOptions options{
      .name = external.file, .flags = {"-I" + folder.string()}, .names = {external.kernel}};
  CompiledKernel compiled{cuda::compile(external_source(external), architecture, options)};
  compiled.symbol = compiled.code.symbols.at(external.kernel);
  return compiled;
}

std::string generated_source(const lower::Kernel& kernel, Alignment alignment = {}) {
  return kernel.task ? cuda_source(pass_kernel(kernel)) : emit_cuda(kernel, alignment);
}

cuda::Compiled compile_generated(const std::string& source, cuda::Architecture architecture) {
  return cuda::compile(source, architecture,
                       {.name = "gaso.cu", .flags = {flags.begin(), flags.end()}});
}

}  // namespace

CompiledKernel compile_cached(const lower::Kernel& kernel, Alignment alignment,
                              cuda::Architecture architecture, const DiskCache& cache) {
  // A key could not cover the files that a user's source includes.
  if (kernel.external) return compile_external(*kernel.external, architecture);
  std::string key = fmt::format("nvrtc {} {}", cuda::nvrtc_identity(), architecture.name());
  for (const char* flag : flags) key += fmt::format(" {}", flag);
  CompiledKernel compiled{{}, std::string(kernel_name)};
  const std::string source = generated_source(kernel, alignment);
  compiled.code.cubin = cache.get_or_make(
      key + '\n' + source, [&] { return compile_generated(source, architecture).cubin; });
  return compiled;
}

lower::Target target_for(cuda::Architecture architecture) {
  return {.kind = Device::Kind::cuda,
          .paired_min_max = architecture.major >= 9,
          .packs_bytes = architecture.major * 10 + architecture.minor >= 86};
}

std::string source_of(const lower::Kernel& kernel) {
  return kernel.external ? external_source(*kernel.external) : generated_source(kernel);
}

CompiledKernel compile_kernel(const lower::Kernel& kernel, cuda::Architecture architecture) {
  if (kernel.external) return compile_external(*kernel.external, architecture);
  return {compile_generated(generated_source(kernel), architecture), std::string(kernel_name)};
}

std::vector<CompiledKernel> compile_plan(const lower::Plan& plan, cuda::Architecture architecture,
                                         const DiskCache& cache) {
  std::vector<CompiledKernel> compiled(plan.kernels.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < compiled.size(); index = next++) {
      compiled[index] = compile_cached(plan.kernels[index], {}, architecture, cache);
    }
  };
  const std::size_t threads =
      std::min<std::size_t>(compiled.size(), std::thread::hardware_concurrency());
  std::vector<std::future<void>> others;
  while (others.size() + 1 < threads) others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
  return compiled;
}

}  // namespace gaso::gpu
