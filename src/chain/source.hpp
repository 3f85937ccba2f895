#pragma once

#include <string>
#include <string_view>

#include "filters/folder.hpp"
#include "filters/literal.hpp"

namespace gaso::chain {

// A chain's text, kept so that later errors can point into it.
struct Source {
  std::string text;
  filters::Folder folder;
  std::string file;  // Empty unless it was read from one.
};

// `message`, then the line that holds `place` with a mark under it.
std::string annotate(const Source& source, filters::Place place, std::string_view message);

}  // namespace gaso::chain
