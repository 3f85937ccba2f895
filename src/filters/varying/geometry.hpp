// The filters that change an image's size, where a size or a place is known only at each call.
#pragma once

#include "filters/registry.hpp"

namespace gaso::filters::varying {

graph::Picture crop(const Context& context, const graph::Picture& input,
                    const Arguments& arguments);
graph::Picture center_crop(const Context& context, const graph::Picture& input,
                           const Arguments& arguments);
graph::Picture resize(const Context& context, const graph::Picture& input,
                      const Arguments& arguments);
graph::Picture letterbox(const Context& context, const graph::Picture& input,
                         const Arguments& arguments);

}  // namespace gaso::filters::varying
