#include "base/privacy.hpp"

#include "base/text.hpp"

namespace gaso {

bool is_private_name(std::string_view name) {
  const std::string last = lower_case(name.substr(name.find_last_of(":.") + 1));
  return last == "city" || last == "state" || last == "loci" || last.ends_with("xyz") ||
         last.starts_with("country") || last == "provincestate" ||
         has_any_part(lower_case(name), {"gps", "location", "latitude", "longitude", "longtitude",
                                         "altitude", "serial", "camera.identifier"});
}

bool is_preview_name(std::string_view name) {
  return has_any_part(lower_case(name), {"thumbnail", "preview", "makernote", "pageinfo"});
}

}  // namespace gaso
