// Which format a file's content or name stands for.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include "pictures/codec.hpp"

namespace gaso::pictures {

// As much of a file as it takes to recognise it.
inline constexpr std::size_t signature_bytes = 32;

// These return null if there is none. The extension may be in any case.
const Codec* find_codec_for_content(std::string_view bytes);
const Codec* find_codec_for_name(const std::filesystem::path& path);

// These throw instead, with the cause and the way out.
const Codec& codec_for_content(std::string_view bytes);
const Codec& codec_for_name(const std::filesystem::path& path);

// Of a .npy array, such as "nchw". Throws UsageError.
Axes axes_named(std::string_view name);

}  // namespace gaso::pictures
