#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "jpeg/header.hpp"
#include "support/random.hpp"

namespace gaso::test {

// Memory for a decoder to write to, with an odd address, gaps between its rows, and sometimes its
// last row first.
class Canvas {
 public:
  Canvas(const pictures::JpegShape& shape, bool wants_part, Random& random)
      : layout_(shape.layout()), wanted_(pictures::all_of(shape.size)) {
    if (random.one_in(2)) layout_.format.channels = Channels::rgb;
    start_ = random.between(0, 9);
    stride_ = plane_row_bytes(layout_, 0) + random.between(0, 9);
    bytes.assign(start_ + stride_ * layout_.height + 8, blank);
    if (random.one_in(4)) {
      start_ += stride_ * (layout_.height - 1);
      stride_ = -stride_;
    }
    if (!wants_part) return;
    wanted_.x = random.between(0, layout_.width - 1);
    wanted_.y = random.between(0, layout_.height - 1);
    wanted_.width = random.between(1, layout_.width - wanted_.x);
    wanted_.height = random.between(1, layout_.height - wanted_.y);
  }

  // In `bytes`, or in a copy of them.
  jpeg::Target target(std::byte* memory, Device device = {}) const {
    return {{layout_, {{{memory + start_, stride_}}}, device}, wanted_};
  }
  jpeg::Target target() { return target(bytes.data()); }

  // Whether the wanted pixels are those of `whole`. Gray may stand for RGB.
  testing::AssertionResult shows(const ConstView& whole) const {
    if (whole.layout.width != layout_.width || whole.layout.height != layout_.height) {
      return testing::AssertionFailure() << describe(layout_) << ", not " << describe(whole.layout);
    }
    const int given = whole.layout.format.channel_count();
    const int channels = layout_.format.channel_count();
    for (int y = wanted_.y; y < wanted_.y + wanted_.height; ++y) {
      for (int i = wanted_.x * channels; i < (wanted_.x + wanted_.width) * channels; ++i) {
        const std::byte expected = whole.planes[0].row(y)[given == 1 ? i / channels : i];
        if (bytes[start_ + y * stride_ + i] == expected) continue;
        return testing::AssertionFailure() << "pixel " << i / channels << ", " << y << " of "
                                           << describe(layout_) << " differs";
      }
    }
    return testing::AssertionSuccess();
  }

  bool is_blank_outside_wanted() const { return is_blank_outside(wanted_); }
  bool is_blank_outside_view() const {
    return is_blank_outside({0, 0, layout_.width, layout_.height});
  }

  std::vector<std::byte> bytes;

 private:
  static constexpr std::byte blank{0x5A};

  bool is_blank_outside(const jpeg::Rectangle& part) const {
    std::vector<std::byte> rest = bytes;
    const std::ptrdiff_t channels = layout_.format.channel_count();
    for (int y = part.y; y < part.y + part.height; ++y) {
      std::fill_n(&rest[start_ + y * stride_ + part.x * channels], part.width * channels, blank);
    }
    return std::ranges::count(rest, blank) == std::ssize(rest);
  }

  Layout layout_;
  jpeg::Rectangle wanted_;
  std::ptrdiff_t start_ = 0;
  std::ptrdiff_t stride_ = 0;
};

}  // namespace gaso::test
