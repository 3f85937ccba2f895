// A function of gaso/filters.hpp writes its call as chain text, so the two cannot differ in their
// checks, and an error has a line to point into.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "filters/registry.hpp"
#include "gaso/arguments.hpp"

namespace gaso::detail {
namespace {

std::string checked_name(const std::string& name) {
  if (is_word(name)) return name;
  fail<UsageError>("'{}' is not a name; use letters, digits and _, starting with a letter", name);
}

bool is_left_out(const filters::Parameter& parameter, const std::string& text) {
  return !parameter.required() && (text.empty() || text == "[]" || text == parameter.fallback ||
                                   text == fmt::format("[{}]", parameter.fallback));
}

}  // namespace

Word word_at(std::size_t index, std::initializer_list<std::string_view> words) {
  return {index < words.size() ? words.begin()[index] : "unknown"};
}

Written::Written(double number) : text(filters::to_text(number)) {}
Written::Written(std::string_view string) : text(filters::in_quotes(string)) {}
Written::Written(const VariableName& variable) : text("$" + checked_name(variable.name)) {}
Written::Written(const Uniform& range)
    : text(fmt::format("uniform({}, {})", range.low, range.high)) {}
Written::Written(const std::vector<Pipeline>& chains) {
  for (const Pipeline& chain : chains) text += (text.empty() ? "" : ", ") + chain.text();
}
Written::Written(const KeptName& kept) : text(checked_name(kept.name)) {}

Pipeline call(std::string_view filter, std::initializer_list<Given> given,
              const std::vector<ShaderArgument>& others) {
  const std::vector<filters::Parameter>& parameters = filters::find_filter(filter).parameters;
  std::vector<std::string> arguments;
  bool by_place = true;
  for (const auto& [name, value] : given) {
    const auto parameter = std::ranges::find(parameters, name, &filters::Parameter::name);
    if (is_left_out(*parameter, value.text)) continue;
    // An option has its name, unless it stands where the filter has no required parameter.
    by_place =
        by_place && parameter - parameters.begin() == std::ssize(arguments) &&
        (parameter->required() ||
         (!parameters[0].required() && parameter->fallback.empty() && parameter->choices.empty()));
    arguments.push_back(by_place ? value.text : fmt::format("{}={}", name, value.text));
  }
  for (const auto& [name, value] : others) {
    arguments.push_back(fmt::format("{}={}", checked_name(name), Written(value).text));
  }
  return Pipeline::parse(fmt::format("{}({})", filter, fmt::join(arguments, ", ")));
}

}  // namespace gaso::detail
