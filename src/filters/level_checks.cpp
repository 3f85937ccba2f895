#include "filters/level_checks.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "filters/registry.hpp"

namespace gaso::filters {
namespace {

struct Limits {
  std::string_view parameter;
  double low;
  double high;
};

// Ends beyond 0 and 1 lower the contrast.
constexpr std::array<Limits, 3> limits{{{"fill", 0, 1}, {"black", -8, 8}, {"white", -8, 8}}};

}  // namespace

void check_levels(const Filter& filter, const Arguments& arguments, const Format& format) {
  if (is_float(format.type)) return;
  for (const auto& [name, low, high] : limits) {
    if (std::ranges::count(filter.parameters, name, &Parameter::name) == 0) continue;
    if (!arguments.has(name) || arguments[name].is_variable()) continue;
    for (const double level : arguments.numbers(name)) {
      if (level >= low && level <= high) continue;
      arguments.reject(name,
                       fmt::format("{} must be from {} to {} for {}, not {}; it is a level, so "
                                   "divide an 8-bit sample by 255",
                                   name, low, high, format.name(), to_text(level)));
    }
  }
}

}  // namespace gaso::filters
