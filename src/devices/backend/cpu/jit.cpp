#include "backend/cpu/jit.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <bit>

#include "backend/cpu/emit.hpp"
#include "backend/cpu/fingerprint.hpp"
#include "base/error.hpp"
#include "base/half.hpp"
#include "base/hash.hpp"

namespace gaso::cpu {
namespace {

namespace orc = llvm::orc;

// The code is already vectorised and shared; it needs only tidying and hoisting.
constexpr std::string_view passes =
    "function(early-cse,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg)";

void check(llvm::Error error) {
  if (error) fail("cannot make code for this CPU: {}", llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

void start_llvm() {
  static const bool failed =
      llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter();
  if (failed) fail("cannot make code for this CPU: LLVM was built without support for it");
}

std::unique_ptr<llvm::TargetMachine> machine_for(const Processor& processor) {
  start_llvm();
  orc::JITTargetMachineBuilder builder{llvm::Triple(llvm::sys::getProcessTriple())};
  builder.setCPU(processor.name).setFeatures(processor.features);
  builder.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  builder.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return checked(builder.createTargetMachine());
}

void optimize(llvm::Module& module, llvm::TargetMachine& machine) {
  ensure(!llvm::verifyModule(module, &llvm::errs()), "the CPU back end made invalid LLVM IR");
  module.setTargetTriple(machine.getTargetTriple().str());
  module.setDataLayout(machine.createDataLayout());
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(calls);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  llvm::ModulePassManager manager;
  check(builder.parsePassPipeline(manager, passes));
  manager.run(module, modules);
}

std::string text_of(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, nullptr);
  return text;
}

// For the cache's key. Printing text would take most of the time of a load from the cache.
std::string bitcode_of(const llvm::Module& module) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::WriteBitcodeToFile(module, stream);
  return bytes;
}

// Called by code for processors that cannot convert halves themselves.
float extend_half(_Float16 value) { return half_to_float(std::bit_cast<std::uint16_t>(value)); }
_Float16 truncate_to_half(float value) { return std::bit_cast<_Float16>(float_to_half(value)); }

}  // namespace

Processor Processor::host() {
  const llvm::StringMap<bool> found = llvm::sys::getHostCPUFeatures();
  std::vector<std::string> features;
  for (const auto& feature : found)
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  std::ranges::sort(features);
  Processor processor{llvm::sys::getHostCPUName().str(), llvm::join(features, ",")};
  if (found.lookup("avx2")) processor.vector_bytes = found.lookup("avx512bw") ? 64 : 32;
  processor.has_permute = found.lookup("avx2");
  processor.has_byte_permute = found.lookup("avx512vbmi");
  processor.has_fma = found.lookup("fma") || !llvm::Triple(llvm::sys::getProcessTriple()).isX86();
  return processor;
}

std::string emit_llvm(const lower::Plan& plan, const Processor& processor) {
  const auto machine = machine_for(processor);
  std::string text;
  for (const lower::Kernel& kernel : plan.kernels) {
    if (kernel.task) continue;
    for (const lower::Phase& phase : kernel.phases) {
      llvm::LLVMContext context;
      const auto module = emit_phase(context, kernel, phase, processor);
      optimize(*module, *machine);
      text += text_of(*module) + '\n';
    }
  }
  return text;
}

// Owns the memory of the code that it loads. It is started only once there is some.
class Loader::Linker {
 public:
  Routines link(const std::string& object);

 private:
  std::mutex mutex_;
  std::unique_ptr<orc::LLJIT> jit_;
  int linked_ = 0;
};

Routines Loader::Linker::link(const std::string& object) {
  const std::scoped_lock lock(mutex_);
  if (!jit_) {
    start_llvm();
    jit_ = checked(orc::LLJITBuilder().setPlatformSetUp(orc::setUpInactivePlatform).create());
  }
  orc::LLJIT& jit = *jit_;
  auto created = jit.createJITDylib(std::to_string(linked_++));
  check(created.takeError());
  orc::JITDylib& library = *created;
  const auto symbol = [](auto* function) {
    return orc::ExecutorSymbolDef(orc::ExecutorAddr::fromPtr(function),
                                  llvm::JITSymbolFlags::Exported);
  };
  check(library.define(
      orc::absoluteSymbols({{jit.mangleAndIntern("__extendhfsf2"), symbol(&extend_half)},
                            {jit.mangleAndIntern("__truncsfhf2"), symbol(&truncate_to_half)}})));
  check(jit.addObjectFile(library, llvm::MemoryBuffer::getMemBufferCopy(object)));
  return {checked(jit.lookup(library, "group")).toPtr<RoutineFunction>(),
          checked(jit.lookup(library, "pixel")).toPtr<RoutineFunction>()};
}

Loader::Loader(const Processor& processor, const DiskCache& cache, LoadedRoutines& loaded)
    : processor_(processor), cache_(cache), loaded_(loaded), linker_(std::make_shared<Linker>()) {}

Routines Loader::load(const lower::Kernel& kernel, const lower::Phase& phase) const {
  return loaded_.get(fingerprint_of(kernel, phase, processor_),
                     [&] { return emit_and_load(kernel, phase); });
}

// Phases whose tables differ may still have the same code.
Routines Loader::emit_and_load(const lower::Kernel& kernel, const lower::Phase& phase) const {
  llvm::LLVMContext context;
  const auto module = emit_phase(context, kernel, phase, processor_);
  const std::string key =
      fmt::format("llvm {} {} {} {} {}\n{}", LLVM_VERSION_STRING, llvm::sys::getProcessTriple(),
                  processor_.name, processor_.features, passes, bitcode_of(*module));
  return loaded_.get(digest(key), [&] {
    Routines routines = linker_->link(cache_.get_or_make(key, [&] {
      const auto machine = machine_for(processor_);
      optimize(*module, *machine);
      return checked(orc::SimpleCompiler(*machine)(*module))->getBuffer().str();
    }));
    routines.memory = linker_;
    return routines;
  });
}

}  // namespace gaso::cpu
