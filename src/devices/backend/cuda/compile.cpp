#include "backend/cuda/compile.hpp"

#include "backend/cuda/emit.hpp"
#include "backend/cuda/external.hpp"
#include "backend/cuda/tasks/pass.hpp"
#include "base/error.hpp"
#include "cuda/cached_compile.hpp"
#include "graph/external.hpp"

namespace gaso::gpu {
namespace {

// The IR places its own FMAs. Warning 177 is about unused variables.
constexpr std::array flags{"--fmad=false", "--diag-suppress=177"};

CompiledKernel compile_external(const graph::External& external, const Card& card) {
  const std::filesystem::path folder = std::filesystem::absolute(external.file).parent_path();
  const cuda::SourceOptions options{.name = external.file,
                                    .flags = {"-I" + folder.string()},
                                    .names = {external.kernel},
                                    .driver = card.driver};
  CompiledKernel compiled{cuda::compile(external_source(external), card.architecture, options)};
  compiled.symbol = compiled.code.symbols.at(external.kernel);
  return compiled;
}

cuda::SourceOptions options_of_generated(std::string_view source, const Card& card) {
  cuda::SourceOptions options{
      .name = "gaso.cu", .flags = {flags.begin(), flags.end()}, .driver = card.driver};
  if (source.starts_with(only_for_hopper)) options.flags.emplace_back("-arch=sm_90a");
  return options;
}

}  // namespace

CompiledKernel compile_cached(const lower::Kernel& kernel, const std::string& source,
                              const Card& card, const DiskCache& cache) {
  // A key could not cover the files that a user's source includes.
  return kernel.external ? compile_external(*kernel.external, card)
                         : compile_cached(source, card, cache);
}

CompiledKernel compile_cached(const std::string& source, const Card& card, const DiskCache& cache) {
  return {
      cuda::compile_cached(source, card.architecture, options_of_generated(source, card), cache),
      std::string(kernel_name)};
}

void check_can_run(const Card& card) {
  if (card.architecture < oldest_architecture) {
    fail("this card is {}, and gaso's kernels need {} or later; use the CPU or gl",
         card.architecture.name(), oldest_architecture.name());
  }
  cuda::nvrtc_version_for(card.architecture, card.driver);
}

bool has_machine_code_for(cuda::Architecture architecture) {
  try {
    check_can_run(architecture);
    return !cuda::compile("", architecture).cubin.empty();
  } catch (const Error&) {
    return false;
  }
}

lower::Target target_for(cuda::Architecture architecture) {
  lower::Target target = lower::gpu_target();
  target.paired_min_max = architecture.major >= 9;
  target.packs_bytes = architecture.major * 10 + architecture.minor >= 86;
  return target;
}

std::string source_of(const lower::Kernel& kernel, Alignment alignment) {
  if (kernel.external) return external_source(*kernel.external);
  return kernel.task ? cuda_source(pass_kernel(kernel)) : emit_cuda(kernel, alignment);
}

CompiledKernel compile_kernel(const lower::Kernel& kernel, const Card& card) {
  if (kernel.external) return compile_external(*kernel.external, card);
  return compile_kernel(source_of(kernel), card);
}

CompiledKernel compile_kernel(const std::string& source, const Card& card) {
  return {cuda::compile(source, card.architecture, options_of_generated(source, card)),
          std::string(kernel_name)};
}

}  // namespace gaso::gpu
