#include "base/privacy.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/text.hpp"

namespace gaso {
namespace {

bool mentions_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(parts, [&](auto part) { return lower.find(part) != lower.npos; });
}

}  // namespace

bool is_private_name(std::string_view name) {
  const std::string last = lower_case(name.substr(name.find_last_of(":.") + 1));
  return last == "city" || last == "state" || last == "loci" || last.ends_with("xyz") ||
         last.starts_with("country") || last == "provincestate" ||
         mentions_any(name, {"gps", "location", "latitude", "longitude", "longtitude", "altitude",
                             "serial", "camera.identifier"});
}

bool is_preview_name(std::string_view name) {
  return mentions_any(name, {"thumbnail", "preview", "makernote", "pageinfo"});
}

}  // namespace gaso
