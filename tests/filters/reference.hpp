// The definitions of docs/filters.md in plain float64, sharing no code with the filters.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "gaso/image.hpp"

namespace gaso::test {

// One frame of unrounded samples, interleaved. NaN stands for one that may be anything.
struct Expected {
  Layout layout;
  std::vector<double> samples;
  bool exact = false;  // Whether integer results must equal the rounded samples.
};

// A chain and what it should give.
struct Definition {
  std::string chain;
  std::function<Expected(const Image&)> expect;
};

using Numbers = std::vector<double>;

Definition box(int size, const std::string& border = "clamp", bool round_down = false);
Definition separable(const Numbers& taps, const std::string& border = "clamp");
Definition gaussian(double sigma, const std::string& border = "clamp", int radius = -1);
Definition convolve(const std::vector<Numbers>& rows, double divisor = 1, double offset = 0,
                    const std::string& border = "clamp");
Definition median(int size, const std::string& border = "clamp");
Definition resize(int width, int height, const std::string& method, bool antialias = true);
Definition convert(const std::string& format, const std::string& chroma = "bilinear");
Definition normalize(const Numbers& mean, const Numbers& deviation);

// Whether `actual` is as close to `expected` as the accuracy rules ask.
testing::AssertionResult meets(const ConstView& actual, const Expected& expected);

// Seeded noise. With "+a" after the format, alpha is straight and has fully clear patches.
Image test_image(int width, int height, std::string format);

}  // namespace gaso::test
