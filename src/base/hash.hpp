#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gaso {

// The same on every machine and in every run. Not proof against a deliberate collision.
// 128 bits as 32 hexadecimal digits, enough to stand for the bytes.
std::string digest(std::string_view bytes);

// The same on every machine and in every release, since random draws come from it.
std::uint64_t hash_of(std::span<const std::uint64_t> words);

}  // namespace gaso
