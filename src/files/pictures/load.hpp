#pragma once

#include <string_view>

#include "gaso/io.hpp"

namespace gaso::pictures {

// What `load` gives for a file at `path` that holds these bytes.
Image load_bytes(std::string_view bytes, const std::filesystem::path& path,
                 const LoadOptions& options);

}  // namespace gaso::pictures
