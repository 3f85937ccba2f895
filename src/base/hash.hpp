#pragma once

#include <string>
#include <string_view>

namespace gaso {

// The same on every machine and in every run. Not proof against a deliberate collision.
// 128 bits as 32 hexadecimal digits, enough to stand for the bytes.
std::string digest(std::string_view bytes);

}  // namespace gaso
