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

// As a chain would have them.
std::string list_of(const Numbers& numbers);
std::string list_of(const std::vector<Numbers>& rows);

double top_of(const Layout& layout);
bool is_straight(const Layout& layout);
// -1 for a zero.
int bordered(const std::string& border, int at, int extent);
double sample_at(const Image& image, int x, int y, int c, const std::string& border);
// The weight of bilinear, bicubic or lanczos at the distance `t`.
double kernel(const std::string& method, double t);
// `sample` takes x, y and the channel.
Expected each_sample(const Layout& layout, const std::function<double(int, int, int)>& sample);
Expected exactly(Expected expected);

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
