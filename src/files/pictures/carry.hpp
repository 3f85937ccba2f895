// Which of an input's metadata an output gets.
#pragma once

#include "pictures/codec.hpp"

namespace gaso::pictures {

struct Carried {
  Metadata::Content metadata;
  bool withheld = false;             // The policy kept back a place or a serial number.
  std::vector<std::string> dropped;  // A note for each thing that the format has no room for.
};

// What the policy allows, is true of a picture of `layout`, and fits in the named format.
Carried carry(Metadata::Content given, MetadataPolicy policy, const Layout& layout,
              std::string_view format, const MetadataRoom& room);

}  // namespace gaso::pictures
