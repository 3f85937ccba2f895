// The grammar of chains, which knows nothing of any filter.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "filters/literal.hpp"

namespace gaso::chain {

// What a first line of `#gaso N` may ask for.
inline constexpr int newest_version = 1;

struct WrittenCall {
  std::string name;
  filters::Place place;  // Of the name.
  std::vector<filters::Argument> arguments;
  std::vector<std::vector<WrittenCall>> chains;  // Those among the arguments.
};

// Throws filters::PlacedError.
std::vector<WrittenCall> read_calls(std::string_view text);

}  // namespace gaso::chain
