#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "gaso/io.hpp"
#include "pictures/codec.hpp"

namespace gaso::pictures {

// Is asked before the codec, and gives nothing for a file that it leaves to that.
using OtherDecoder = std::function<std::optional<Decoded>(std::string_view bytes)>;

// As in EXIF.
int orientation_of(const Decoded& decoded);

// Replaces `bytes`. A file of another kind, or one that memory cannot hold, is refused unread.
void read_picture_file(const std::filesystem::path& path, std::string& bytes);

// What `load` gives for a file at `path` that holds these bytes.
Image load_bytes(std::string_view bytes, const std::filesystem::path& path,
                 const LoadOptions& options, const OtherDecoder& other = {});

}  // namespace gaso::pictures
