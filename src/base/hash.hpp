#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gaso {

// The same on every machine and in every run. Not proof against a deliberate collision.
std::uint64_t hash_bytes(std::string_view bytes);
// 128 bits as 32 hexadecimal digits, enough to stand for the bytes.
std::string digest(std::string_view bytes);

}  // namespace gaso
