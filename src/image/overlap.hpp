#pragma once

#include <string_view>

#include "gaso/image.hpp"

namespace gaso {

bool may_overlap(const ConstView& a, const ConstView& b);

// Throws UsageError if writing `to` could destroy samples of `from`, or its own. Views that lie
// side by side in one image pass; those that interleave irregularly may not.
void check_writable(const ConstView& to, std::string_view role, const ConstView& from);

}  // namespace gaso
