// Which named metadata gives away more than its owner expects. The names are those of XMP's
// properties, PNG's text, OpenEXR's attributes and a video's tags.
#pragma once

#include <optional>
#include <string_view>

#include "gaso/metadata.hpp"

namespace gaso {

// Unless one is chosen, a file that is written over itself keeps all that it has.
inline MetadataPolicy policy_for(std::optional<MetadataPolicy> chosen, bool in_place) {
  return chosen.value_or(in_place ? MetadataPolicy::all : MetadataPolicy::safe);
}

// Whether it tells where a picture was taken, or with which very camera.
bool is_private_name(std::string_view name);
// Whether it may hold a copy of the pixels as they were.
bool is_preview_name(std::string_view name);

inline constexpr std::string_view privacy_note =
    "the place and the camera's serial numbers are left out; --metadata all keeps them";

}  // namespace gaso
