#pragma once

#include <cstdint>

namespace gaso {

float half_to_float(std::uint16_t bits);
// Rounds to nearest, ties to even.
std::uint16_t float_to_half(float value);

}  // namespace gaso
