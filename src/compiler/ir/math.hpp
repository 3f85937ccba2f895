// Functions of f32 values, written out as IR operations so that every device gives the same bits.
// Zeros, infinities and NaN give what the C library gives, except where noted. The errors are the
// limits that the tests hold them to.
#pragma once

#include "ir/builder.hpp"

namespace gaso::ir {

// Exact.
Value trunc(Value x);
Value ceil(Value x);
Value copysign(Value magnitude, Value sign);
// x · 2^exponent, for an i32 exponent. A denormal result may be rounded twice.
Value ldexp(Value x, Value exponent);

// Within 2 ULP.
Value exp(Value x);
Value exp2(Value x);
Value log(Value x);
Value log2(Value x);
// Within 2 + |y| ULP. A negative x gives NaN, unless y is a whole constant. Small whole and half
// constants become products and square roots.
Value pow(Value x, Value y);

// Within 0.016%, for x from 2^-100 to 2^100 and a constant y from 0 to 1.
Value rough_pow(Value x, double y);

// Within 2 ULP for |x| up to 10^5, within 10^-6 up to 10^8, and never beyond -1 and 1.
// The sine and tangent of -0 are +0.
Value sin(Value x);
Value cos(Value x);
// Within 5 ULP for |x| up to 10^5.
Value tan(Value x);

// Within 3 ULP.
Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);
Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);

}  // namespace gaso::ir
