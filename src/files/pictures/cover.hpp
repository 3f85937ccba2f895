// A picture inside a video file, which may be a photograph with all that its camera wrote.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gaso/metadata.hpp"

namespace gaso::pictures {

// The picture encoded again without what the policy withholds, or nothing if it can be copied.
std::optional<std::string> cover_under_policy(std::string_view bytes, MetadataPolicy policy);

}  // namespace gaso::pictures
