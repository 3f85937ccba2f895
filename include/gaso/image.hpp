#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>

#include "gaso/device.hpp"
#include "gaso/format.hpp"
#include "gaso/metadata.hpp"

namespace gaso {

// Strides are in bytes and may be negative. They and `data` are multiples of the sample size.
template <class Byte>
struct BasicPlane {
  Byte* data = nullptr;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t frame_stride = 0;

  Byte* row(int y, int frame = 0) const { return data + y * row_stride + frame * frame_stride; }
};

// Samples that someone else owns.
template <class Byte>
struct BasicView {
  Layout layout;
  std::array<BasicPlane<Byte>, 4> planes{};
  Device device;
  Metadata metadata;  // From `load`, through a call of a pipeline or a program, to `save`.

  operator BasicView<const std::byte>() const
    requires(!std::is_const_v<Byte>)
  {
    BasicView<const std::byte> view{layout, {}, device, metadata};
    for (std::size_t i = 0; i < planes.size(); ++i) {
      view.planes[i] = {planes[i].data, planes[i].row_stride, planes[i].frame_stride};
    }
    return view;
  }
};

using View = BasicView<std::byte>;
using ConstView = BasicView<const std::byte>;

// Views memory without gaps: frame after frame, each plane after plane.
View packed_view(void* data, const Layout& layout, Device device = {});
ConstView packed_view(const void* data, const Layout& layout, Device device = {});
std::size_t packed_size(const Layout& layout);

// A batch of images that owns its samples.
class Image {
 public:
  Image() = default;
  // Packed host memory, not initialised.
  explicit Image(const Layout& layout);
  // Adopts the memory behind `view`, which `owner` keeps alive.
  Image(const View& view, std::shared_ptr<void> owner);

  Image(Image&& other) noexcept;
  Image& operator=(Image&& other) noexcept;
  ~Image() = default;

  const Layout& layout() const { return view_.layout; }
  Device device() const { return view_.device; }
  Tags& tags() { return view_.layout.tags; }
  Metadata& metadata() { return view_.metadata; }

  View view() { return view_; }
  ConstView view() const { return view_; }
  operator View() & { return view_; }
  operator ConstView() const { return view_; }

 private:
  View view_;
  std::shared_ptr<void> owner_;
};

}  // namespace gaso
