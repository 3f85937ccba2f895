#pragma once

#include <gmock/gmock.h>

#include <string_view>
#include <vector>

#include "gaso/error.hpp"
#include "image/layout.hpp"
#include "image/samples.hpp"

namespace gaso::test {

Layout layout_of(int width, int height, std::string_view format, int frames = 1);
// Samples in the order of frame, row, column and channel. Not for subsampled YUV.
Image image_of(const Layout& layout, const std::vector<double>& samples);
std::vector<double> samples_of(const ConstView& image);

// Whether shapes and samples agree to the bit, taking all NaNs as one. Names the first that differ.
testing::AssertionResult identical(const ConstView& actual, const ConstView& expected);

// Matches a function that throws a `Kind` whose message contains `part`.
template <class Kind = Error>
auto fails_with(const std::string& part) {
  return testing::ThrowsMessage<Kind>(testing::HasSubstr(part));
}

}  // namespace gaso::test
