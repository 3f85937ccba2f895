// The steps by which a video player leads from a frame's planes to the screen, with the passes of
// mpv shaders at the hook points between them. Where players differ, it follows libplacebo.
#pragma once

#include "filters/registry.hpp"
#include "shader/mpv/file.hpp"

namespace gaso::filters::mpv {

// Reports each pass to the context's names. Throws UsageError if none ran.
graph::Picture play(const Context& context, const graph::Picture& input, const Layout& output,
                    const std::vector<shader::mpv::File>& files);

}  // namespace gaso::filters::mpv
