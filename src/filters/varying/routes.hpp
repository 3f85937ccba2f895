// Filters on images whose size is known only at each call: those of a list, and what a crop or a
// resize with a `$name` for its size leaves.
#pragma once

#include "filters/registry.hpp"

namespace gaso::filters::varying {

// Whether the call takes or makes such an image.
bool concerns(const Filter& filter, const graph::Graph& graph, const graph::Picture& input,
              const Arguments& arguments);
// Applies such a call, or says why it cannot be done.
graph::Picture route(const Filter& filter, const Context& context, const graph::Picture& input,
                     const Arguments& arguments);
[[noreturn]] void refuse(std::string_view filter);

}  // namespace gaso::filters::varying
