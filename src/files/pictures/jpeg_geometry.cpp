#include "pictures/jpeg_geometry.hpp"

#include "base/error.hpp"

namespace gaso::pictures {
namespace {

Rectangle transposed_if(bool transposes, const Rectangle& part) {
  return transposes ? Rectangle{part.y, part.x, part.height, part.width} : part;
}

// Mirrors a part whose axes are the stored ones. Doing so twice changes nothing.
Rectangle mirrored(const JpegShape& shape, Rectangle part) {
  const Turn turn = turn_of(shape.orientation);
  const Rectangle whole = transposed_if(turn.transposes, all_of(shape.size));
  if (turn.mirrors_x) part.x = whole.width - part.x - part.width;
  if (turn.mirrors_y) part.y = whole.height - part.y - part.height;
  return part;
}

void check_jpeg_view(const JpegShape& shape, const View& view, Device device) {
  constexpr std::string_view role = "the target of a JPEG file";
  check_view(view, role);
  Layout expected = shape.layout();
  if (view.layout.format.channels == Channels::rgb) expected.format.channels = Channels::rgb;
  if (!same_shape(view.layout, expected)) {
    fail<UsageError>("{} is {}; it must be {}", role, describe(view.layout), describe(expected));
  }
  if (view.device != device) {
    fail<UsageError>("{} is on {}; it must be on {}", role, view.device.name(), device.name());
  }
}

}  // namespace

Rectangle stored_part(const JpegShape& shape, const JpegTarget& target, Device device) {
  check_jpeg_view(shape, target.view, device);
  const Size size = shape.size;
  const Rectangle part = target.wanted.value_or(all_of(size));
  if (part.x < 0 || part.y < 0 || part.width < 1 || part.height < 1 ||
      part.width > size.width - part.x || part.height > size.height - part.y) {
    fail<UsageError>("the wanted {}x{} pixels at ({}, {}) do not lie within the picture's {}x{}",
                     part.width, part.height, part.x, part.y, size.width, size.height);
  }
  return mirrored(shape, transposed_if(turn_of(shape.orientation).transposes, part));
}

Rectangle upright_part(const JpegShape& shape, const Rectangle& stored) {
  return transposed_if(turn_of(shape.orientation).transposes, mirrored(shape, stored));
}

}  // namespace gaso::pictures
