#include "shader/intrinsics.hpp"

#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "base/error.hpp"
#include "shader/tokens.hpp"

namespace gaso::shader {
namespace {

// `words` go from spirv_instruction to the end of its declaration.
void check_instruction(std::span<const std::string_view> words, const Source& source) {
  const auto place_of = [&](std::string_view word) {
    return std::ranges::find(words, word) - words.begin();
  };
  const auto qualifiers_end = place_of(")");
  const auto id = place_of("id") + 2;
  const long code = id < qualifiers_end && place_of("set") > qualifiers_end
                        ? std::strtol(std::string(words[id]).c_str(), nullptr, 0)
                        : 0;
  if (code < spv::OpSDot || code > spv::OpSUDotAccSat) {
    source.reject(0,
                  "this spirv_instruction is not supported yet; only the integer dot products "
                  "are, whose ids are 4450 to 4455");
  }
  // Anywhere else, a literal would be taken for the number of some value.
  const auto parameters = words.subspan(qualifiers_end);
  const auto literal = std::ranges::find(parameters, "spirv_literal");
  const int values = code >= spv::OpSDotAccSat ? 3 : 2;
  if (literal != parameters.end() && std::count(parameters.begin(), literal, ",") != values) {
    source.reject(0, fmt::format("the first {} parameters of this dot product are values, and only "
                                 "the next may be spirv_literal",
                                 values));
  }
  if (place_of("void") < std::ssize(words)) {
    source.reject(0, "a dot product cannot be void; declare it as int or uint");
  }
}

}  // namespace

void check_intrinsics(std::string_view preprocessed, const Source& source) {
  if (preprocessed.find("GL_EXT_spirv_intrinsics") == std::string_view::npos) return;
  constexpr std::array others{
      "spirv_type",     "spirv_storage_class", "spirv_execution_mode",  "spirv_execution_mode_id",
      "spirv_decorate", "spirv_decorate_id",   "spirv_decorate_string", "spirv_by_reference"};
  const std::vector<std::string_view> words = tokens_of(preprocessed);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (std::ranges::find(others, *word) != others.end()) {
      source.reject(0, fmt::format("{} is not supported yet", *word));
    }
    if (*word == "spirv_instruction") {
      check_instruction({word, std::find(word, words.end(), ";")}, source);
    }
  }
}

}  // namespace gaso::shader
