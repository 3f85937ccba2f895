#include "gaso/cuda/compile.hpp"

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "cuda/find_nvrtc.hpp"
#include "cuda/nvrtc.hpp"
#include "gaso/cuda/error.hpp"

namespace gaso::cuda {
namespace {

namespace fs = std::filesystem;
using detail::Nvrtc;

// Found once, so that the identity is that of the library that is loaded.
const fs::path& nvrtc_file() {
  static const fs::path file = find_nvrtc(detail::SearchPlaces::of_this_process());
  return file;
}

const Nvrtc& nvrtc() {
  static const Nvrtc loaded(nvrtc_file());
  return loaded;
}

void check_supported(Architecture architecture) {
  int count = 0;
  nvrtc().check(nvrtc().count_architectures(&count), "listing its architectures");
  std::vector<int> supported(count);
  nvrtc().check(nvrtc().get_architectures(supported.data()), "listing its architectures");
  if (std::ranges::count(supported, architecture.major * 10 + architecture.minor) != 0) return;
  std::string names;
  for (const int number : supported) names += fmt::format(" sm_{}", number);
  fail("NVRTC {} cannot compile for {}, only for{}; set GASO_NVRTC to another version",
       nvrtc().version.name(), architecture.name(), names);
}

std::vector<std::string> all_flags(Architecture architecture, std::vector<std::string> flags) {
  const auto sets_architecture = [](const std::string& flag) {
    return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture");
  };
  if (std::ranges::none_of(flags, sets_architecture)) {
    check_supported(architecture);
    flags.push_back("-arch=" + architecture.name());
  }
  flags.emplace_back("--ptxas-options=-v");
  // NVRTC's own cache starts the driver, and a hit in it would skip the assembler's report.
  if (nvrtc().version >= Version{12, 9}) flags.emplace_back("--no-cache");
  return flags;
}

struct DestroyProgram {
  void operator()(void* program) const { nvrtc().destroy(&program); }
};
using Program = std::unique_ptr<void, DestroyProgram>;

Program create_program(const std::string& source, const SourceOptions& options) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : options.headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  void* created = nullptr;
  nvrtc().check(nvrtc().create(&created, source.c_str(), options.name.c_str(),
                               static_cast<int>(names.size()), texts.data(), names.data()),
                "reading the source");
  Program program(created);
  for (const std::string& name : options.names) {
    nvrtc().check(nvrtc().add_name(created, name.c_str()), "adding a name");
  }
  return program;
}

template <class GetSize, class Get>
std::string read_bytes(const Program& program, GetSize get_size, Get get) {
  std::size_t size = 0;
  nvrtc().check(get_size(program.get(), &size), "giving its output");
  std::string bytes(size, '\0');
  if (size != 0) nvrtc().check(get(program.get(), bytes.data()), "giving its output");
  return bytes;
}

template <class GetSize, class Get>
std::string read_text(const Program& program, GetSize get_size, Get get) {
  std::string text = read_bytes(program, get_size, get);
  std::erase(text, '\0');
  return text;
}

// Returns the log.
std::string run_compiler(const Program& program, const std::vector<std::string>& flags,
                         const std::string& name) {
  std::vector<const char*> pointers(flags.size());
  std::ranges::transform(flags, pointers.begin(), &std::string::c_str);
  const int result =
      nvrtc().compile(program.get(), static_cast<int>(flags.size()), pointers.data());
  std::string log = read_text(program, nvrtc().log_size, nvrtc().log);
  if (result == detail::nvrtc_compilation_failed || result == detail::nvrtc_invalid_option) {
    throw CompileError(name + " does not compile", log);
  }
  if (result != 0) fail("NVRTC failed on {} with {}: {}", name, nvrtc().error_name(result), log);
  return log;
}

}  // namespace

Compiled compile(std::string_view source, Architecture architecture, const SourceOptions& options) {
  if (source.find('\0') != std::string_view::npos) {
    fail<UsageError>("{} holds a zero byte; save it as UTF-8 text", options.name);
  }
  const Program program = create_program(std::string(source), options);
  Compiled compiled;
  compiled.log = run_compiler(program, all_flags(architecture, options.flags), options.name);
  compiled.cubin = read_bytes(program, nvrtc().cubin_size, nvrtc().cubin);
  compiled.ptx = read_text(program, nvrtc().ptx_size, nvrtc().ptx);
  for (const std::string& name : options.names) {
    const char* symbol = nullptr;
    nvrtc().check(nvrtc().lowered_name(program.get(), name.c_str(), &symbol), "mangling a name");
    compiled.symbols[name] = symbol;
  }
  return compiled;
}

std::optional<std::string> why_no_nvrtc() {
  try {
    nvrtc();
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

Version nvrtc_version() { return nvrtc().version; }

std::string nvrtc_identity() {
  std::error_code ignored;
  const fs::path& file = nvrtc_file();
  return fmt::format("{} {} {}", fs::canonical(file, ignored).string(),
                     fs::file_size(file, ignored),
                     fs::last_write_time(file, ignored).time_since_epoch().count());
}

}  // namespace gaso::cuda
