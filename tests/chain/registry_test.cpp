#include "filters/registry.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "base/files.hpp"
#include "gaso/pipeline.hpp"

namespace gaso::filters {
namespace {

using testing::HasSubstr;

// How docs/filters.md starts the filter's section.
std::string reference_entry(const Filter& filter) {
  std::string text =
      fmt::format("### {}\n\n`{}`\n\n{}\n", filter.name, signature(filter), filter.summary);
  if (!filter.parameters.empty())
    text += "\n| Parameter | Takes | Default | Meaning |\n|---|---|---|---|\n";
  for (const Parameter& parameter : filter.parameters) {
    text +=
        fmt::format("| `{}` | {}{} | {}{}{} | {} |\n", parameter.name, accepted_values(parameter),
                    parameter.variable ? ", or a `$name`" : "", parameter.fallback,
                    parameter.otherwise, parameter.required() ? "required" : "", parameter.help);
  }
  if (!filter.others.empty()) text += fmt::format("| ... | | | {} |\n", filter.others);
  return text;
}

TEST(Registry, EveryEntryIsSound) {
  std::set<std::string_view> names;
  for (const Filter& filter : all_filters()) {
    SCOPED_TRACE(filter.name);
    EXPECT_TRUE(names.insert(filter.name).second);
    EXPECT_THAT(Pipeline::parse(filter.example).text(), HasSubstr(std::string(filter.name)));
    for (const Parameter& parameter : filter.parameters) {
      EXPECT_THAT(help(filter), HasSubstr(std::string(parameter.help)));
      if (const auto value = default_value(parameter)) {
        EXPECT_NO_THROW(check_value(filter.name, parameter, *value));
      }
    }
  }
  EXPECT_EQ(signature(find_filter("gaussian")), "gaussian(sigma, radius=, border=clamp)");
}

TEST(Registry, TheReferenceAgreesWithIt) {
  const std::string page = read_text_file(GASO_DOCS "/filters.md");
  for (const Filter& filter : all_filters()) {
    const std::string entry = reference_entry(filter);
    EXPECT_TRUE(page.find(entry) != std::string::npos) << "docs/filters.md should have:\n" << entry;
  }
}

}  // namespace
}  // namespace gaso::filters
