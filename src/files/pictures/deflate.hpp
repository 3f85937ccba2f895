// zlib streams, whole and in memory.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace gaso::pictures {

// Nothing unpacks to more than this many times its size.
inline constexpr std::size_t best_deflate_ratio = 1032;

// Favours speed over the last few percent.
std::string deflated(std::string_view bytes);
// Blocks that may be joined to others in one stream, since none is marked as the last.
std::string deflated_piece(std::string_view bytes);
// Nothing if the stream is damaged, or unpacks to more than `most` bytes.
std::optional<std::string> inflated(std::string_view stream, std::size_t most);

}  // namespace gaso::pictures
