#include "gaso/cuda/compile.hpp"

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "cuda/compilers.hpp"
#include "cuda/find_nvrtc.hpp"
#include "gaso/cuda/error.hpp"

namespace gaso::cuda {
namespace {

namespace fs = std::filesystem;
using detail::Nvrtc;

// Found once, so that the identity is that of the libraries that are loaded.
const detail::Compilers& compilers() {
  static const detail::Compilers found(find_nvrtcs(detail::SearchPlaces::of_this_process()));
  return found;
}

bool sets_architecture(const std::string& flag) {
  return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture");
}

std::vector<std::string> all_flags(const detail::Compiler& compiler,
                                   std::vector<std::string> flags) {
  if (std::ranges::none_of(flags, sets_architecture)) flags.push_back("-arch=" + compiler.target);
  flags.emplace_back("--ptxas-options=-v");
  // NVRTC's own cache starts the driver, and a hit in it would skip the assembler's report.
  if (compiler.nvrtc->version >= Version{12, 9}) flags.emplace_back("--no-cache");
  return flags;
}

struct DestroyProgram {
  const Nvrtc* nvrtc;
  void operator()(void* program) const { nvrtc->destroy(&program); }
};
using Program = std::unique_ptr<void, DestroyProgram>;

Program create_program(const Nvrtc& nvrtc, const std::string& source,
                       const SourceOptions& options) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : options.headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  void* created = nullptr;
  nvrtc.check(nvrtc.create(&created, source.c_str(), options.name.c_str(),
                           static_cast<int>(names.size()), texts.data(), names.data()),
              "reading the source");
  Program program(created, {&nvrtc});
  for (const std::string& name : options.names) {
    nvrtc.check(nvrtc.add_name(created, name.c_str()), "adding a name");
  }
  return program;
}

template <class GetSize, class Get>
std::string read_bytes(const Program& program, GetSize get_size, Get get) {
  const Nvrtc& nvrtc = *program.get_deleter().nvrtc;
  std::size_t size = 0;
  nvrtc.check(get_size(program.get(), &size), "giving its output");
  std::string bytes(size, '\0');
  if (size != 0) nvrtc.check(get(program.get(), bytes.data()), "giving its output");
  return bytes;
}

template <class GetSize, class Get>
std::string read_text(const Program& program, GetSize get_size, Get get) {
  std::string text = read_bytes(program, get_size, get);
  std::erase(text, '\0');
  return text;
}

// Returns the log.
std::string run_compiler(const Nvrtc& nvrtc, const Program& program,
                         const std::vector<std::string>& flags, const std::string& name) {
  std::vector<const char*> pointers(flags.size());
  std::ranges::transform(flags, pointers.begin(), &std::string::c_str);
  const int result = nvrtc.compile(program.get(), static_cast<int>(flags.size()), pointers.data());
  std::string log = read_text(program, nvrtc.log_size, nvrtc.log);
  if (result == detail::nvrtc_compilation_failed || result == detail::nvrtc_invalid_option) {
    throw CompileError(name + " does not compile", log);
  }
  if (result != 0) fail("NVRTC failed on {} with {}: {}", name, nvrtc.error_name(result), log);
  return log;
}

}  // namespace

Compiled compile(std::string_view source, Architecture architecture, const SourceOptions& options) {
  if (source.find('\0') != std::string_view::npos) {
    fail<UsageError>("{} holds a zero byte; save it as UTF-8 text", options.name);
  }
  const detail::Compiler compiler = compilers().choose(architecture, options.driver);
  const Nvrtc& nvrtc = *compiler.nvrtc;
  const Program program = create_program(nvrtc, std::string(source), options);
  Compiled compiled;
  compiled.log = run_compiler(nvrtc, program, all_flags(compiler, options.flags), options.name);
  compiled.cubin = read_bytes(program, nvrtc.cubin_size, nvrtc.cubin);
  compiled.ptx = read_text(program, nvrtc.ptx_size, nvrtc.ptx);
  for (const std::string& name : options.names) {
    const char* symbol = nullptr;
    nvrtc.check(nvrtc.lowered_name(program.get(), name.c_str(), &symbol), "mangling a name");
    compiled.symbols[name] = symbol;
  }
  return compiled;
}

std::optional<std::string> why_no_nvrtc() {
  try {
    compilers().first();
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

Version nvrtc_version() { return compilers().first().version; }

Version nvrtc_version_for(Architecture architecture, std::optional<Version> driver) {
  return compilers().choose(architecture, driver).nvrtc->version;
}

std::string nvrtc_identity() {
  std::string identity;
  std::error_code ignored;
  for (const fs::path& file : compilers().files()) {
    identity += fmt::format("{} {} {};", fs::canonical(file, ignored).string(),
                            fs::file_size(file, ignored),
                            fs::last_write_time(file, ignored).time_since_epoch().count());
  }
  return identity;
}

}  // namespace gaso::cuda
