// From the shape and strides of an array to a view of its samples.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "gaso/image.hpp"

namespace gaso::python {

struct Array {
  void* data = nullptr;
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;  // In samples.
  SampleType type = SampleType::u8;
  Device device;
};

struct ArrayView {
  View view;
  std::string_view axes;  // Such as "nhwc": a letter for each dimension.
  // If false, no view has the array's strides, and only the layout and the device are set.
  bool direct = true;
};

// Empty `axes` stand for "hw", "hwc" or "nhwc". The packing follows from the strides, not from
// `format`, which says only what the channels are. YUV has its planes one below another.
ArrayView view_of(const Array& array, std::string_view axes, const std::optional<Format>& format);

}  // namespace gaso::python
