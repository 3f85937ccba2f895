#include "shader/glsl.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <glslang/build_info.h>

#include <algorithm>
#include <array>
#include <cstring>

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "shader/diagnostics.hpp"
#include "shader/intrinsics.hpp"
#include "shader/many_constants.hpp"
#include "shader/tokens.hpp"

namespace gaso::shader {
namespace {

// Raise this when a change to this file alters what some shader compiles to.
constexpr int revision = 3;

// The rules to read a shader by. glslang refuses old versions and their built-ins only when told
// that SPIR-V is the target, so it is not told, and the text needs no rewriting.
struct Language {
  int version = 0;
  EProfile profile = ENoProfile;
  bool vulkan = false;
};

// Drivers accept more than a shader declares, and a shader without #version may rely on its host
// to add one. So there are several languages to try, the most literal first.
std::vector<Language> languages_for(const Source& source) {
  constexpr Language newest{460, ECompatibilityProfile};
  if (source.dialect == Dialect::shadertoy) return {{300, EEsProfile}, newest};
  if (source.dialect != Dialect::plain) return {newest};
  const std::optional<Version> version = version_of(source.text);
  if (!version) return {{120}, {100}, newest, {320, EEsProfile}};

  constexpr std::array known{100, 110, 120, 130, 140, 150, 300, 310, 320,
                             330, 400, 410, 420, 430, 440, 450, 460};
  const int number = version->number;
  if (std::ranges::find(known, number) == known.end()) {
    source.reject(version->line, "unknown #version; use GLSL 110 to 460, or ES 100 to 320");
  }
  if (number == 100) return {{number}};
  if (version->es && number < 310) return {{number, EEsProfile}};
  if (version->es) return {{number, EEsProfile}, {number, EEsProfile, true}};
  if (number < 150) return {{number}, newest};
  if (number < 450) return {{number, ECompatibilityProfile}};
  return {{number, ECompatibilityProfile}, {number, ECoreProfile, true}};
}

// The language is given to glslang directly. It would refuse a #version that follows a comment in
// ES, as it often does in WebGL's shaders, or one that disagrees with the language.
std::string without_version(const std::string& text) {
  std::string blanked = text;
  if (const std::optional<Version> version = version_of(text)) {
    const auto first = blanked.begin() + (version->directive.data() - text.data());
    std::replace_if(
        first, first + std::ssize(version->directive), [](char c) { return c != '\n'; }, ' ');
  }
  return blanked;
}

std::string whole_text(const Source& source) {
  if (source.dialect == Dialect::plain) return without_version(source.text);
  return fmt::format("{}\n#line 1\n{}\n{}", source.prologue, without_version(source.text),
                     source.epilogue);
}

// The words outside every bracket, each once. A global's first such mention is its declaration.
std::string global_names(std::string_view preprocessed) {
  std::string names;
  std::set<std::string_view> seen;
  int depth = 0;
  for (const std::string_view token : tokens_of(preprocessed)) {
    if (token == "{" || token == "(") ++depth;
    if (token == "}" || token == ")") --depth;
    if (depth == 0 && is_word(token) && seen.insert(token).second) (names += token) += ' ';
  }
  return names;
}

// A cache entry: a line of the declared names, then the words.
std::string entry_of(const glslang::TIntermediate& tree, std::string_view preprocessed,
                     const Source& source) {
  std::string entry = global_names(preprocessed) + '\n';
  std::vector<unsigned> words;
  spv::SpvBuildLogger logger;
  glslang::SpvOptions options;
  options.generateDebugInfo = true;
  const TakenConstants constants = take_constants(tree);
  glslang::GlslangToSpv(tree, words, &logger, &options);
  if (const std::string log = logger.getAllMessages(); log.find("Missing") != std::string::npos) {
    source.reject(0, fmt::format("uses something that is not supported yet ({})",
                                 log.substr(0, log.find('\n'))));
  }
  restore_constants(words, constants);
  entry.append(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(unsigned));
  return entry;
}

// Gives a cache entry, or else fills `log`.
std::optional<std::string> try_language(const Source& source, Language language, std::string& log) {
  const EShLanguage stage = source.dialect == Dialect::compute ? EShLangCompute : EShLangFragment;
  const std::string text = whole_text(source);
  const char* characters = text.c_str();
  glslang::TShader shader(stage);
  glslang::TShader expanded(stage);
  for (glslang::TShader* one : {&shader, &expanded}) {
    one->setStrings(&characters, 1);
    if (!language.vulkan) continue;
    one->setEnvInput(glslang::EShSourceGlsl, EShLangFragment, glslang::EShClientVulkan, 100);
    one->setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_0);
    one->setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_0);
    one->setAutoMapBindings(true);
    one->setAutoMapLocations(true);
  }
  const auto messages = static_cast<EShMessages>(EShMsgRelaxedErrors | EShMsgSuppressWarnings);
  if (!shader.parse(GetDefaultResources(), language.version, language.profile,
                    /*forceDefaultVersionAndProfile=*/true, /*forwardCompatible=*/false,
                    messages)) {
    log = shader.getInfoLog();
    return std::nullopt;
  }
  std::string preprocessed;
  glslang::TShader::ForbidIncluder no_includes;
  expanded.preprocess(GetDefaultResources(), language.version, language.profile,
                      /*forceDefaultVersionAndProfile=*/true, /*forwardCompatible=*/false, messages,
                      &preprocessed, no_includes);
  check_intrinsics(preprocessed, source);
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(messages)) {
    log = program.getInfoLog();
    return std::nullopt;
  }
  return entry_of(*program.getIntermediate(stage), preprocessed, source);
}

std::string compile(const Source& source) {
  check_lengths(source);
  static const bool started = glslang::InitializeProcess();
  ensure(started, "glslang starts");

  // The language that got furthest is most likely the one that the author meant.
  std::optional<Diagnostic> furthest;
  for (const Language language : languages_for(source)) {
    std::string log;
    if (auto entry = try_language(source, language, log)) return std::move(*entry);
    const Diagnostic error = first_error(log);
    if (!furthest || error.line == 0 || error.line > furthest->line) furthest = error;
    if (error.line == 0) break;
  }
  report(source, *furthest);
}

}  // namespace

Spirv compile_glsl(const Source& source, const DiskCache& cache) {
  const std::string key = fmt::format(
      "spirv {} glslang {}.{}.{}\n{}{}{}", revision, GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR,
      GLSLANG_VERSION_PATCH, source.prologue, source.text, source.epilogue);
  const std::string entry = cache.get_or_make(key, [&] { return compile(source); });

  Spirv spirv;
  const std::size_t start = entry.find('\n') + 1;
  spirv.declared = words_of(entry.substr(0, start));
  spirv.words.resize((entry.size() - start) / sizeof(std::uint32_t));
  std::memcpy(spirv.words.data(), &entry[start], spirv.words.size() * sizeof(std::uint32_t));
  return spirv;
}

}  // namespace gaso::shader
