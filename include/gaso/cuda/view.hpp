// Views of memory. They own nothing and need no driver.
#pragma once

#include <cstddef>
#include <type_traits>

#include "gaso/cuda/device.hpp"

namespace gaso::cuda {

// A position in elements.
struct Offset {
  std::size_t x = 0;
  std::size_t y = 0;
  std::size_t z = 0;
};

namespace detail {
// Throws unless the box at `offset` lies within `whole`.
void check_inside(Offset offset, Extent part, Extent whole);
}  // namespace detail

// Consecutive elements in device memory. Unlike std::span, the host cannot index it.
template <class T>
class DeviceSpan {
 public:
  DeviceSpan() = default;
  DeviceSpan(T* data, std::size_t size) : data_(data), size_(size) {}
  operator DeviceSpan<const T>() const { return {data_, size_}; }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }
  DeviceSpan subspan(std::size_t offset, std::size_t count) const {
    detail::check_inside({offset}, {count}, {size_});
    return {data_ + offset, count};
  }
  T* as_argument() const { return data_; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

// Rows and slices of elements, in host or device memory.
template <class T>
class Pitched {
 public:
  Pitched() = default;
  // `pitch` is the bytes from row to row, and `slice_rows` the rows from slice to slice.
  // Zero means no padding.
  Pitched(T* data, Extent extent, std::size_t pitch = 0, std::size_t slice_rows = 0)
      : data_(data),
        extent_(extent),
        pitch_(pitch != 0 ? pitch : extent.width * sizeof(T)),
        slice_rows_(slice_rows != 0 ? slice_rows : extent.height) {}
  operator Pitched<const T>() const { return {data_, extent_, pitch_, slice_rows_}; }

  T* data() const { return data_; }
  Extent extent() const { return extent_; }
  std::size_t pitch() const { return pitch_; }
  std::size_t slice_rows() const { return slice_rows_; }

  T* row(std::size_t y, std::size_t z = 0) const {
    using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
    return reinterpret_cast<T*>(reinterpret_cast<Byte*>(data_) + (z * slice_rows_ + y) * pitch_);
  }
  Pitched region(Offset offset, Extent extent) const {
    detail::check_inside(offset, extent, extent_);
    return {row(offset.y, offset.z) + offset.x, extent, pitch_, slice_rows_};
  }
  Pitched view() const { return *this; }
  T* as_argument() const { return data_; }

 private:
  T* data_ = nullptr;
  Extent extent_{0, 0, 0};
  std::size_t pitch_ = 0;
  std::size_t slice_rows_ = 0;
};

}  // namespace gaso::cuda
