#include "filters/resized_size.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"

namespace gaso::filters {
namespace {

// The width and height, which may be too large to be ints.
std::array<double, 2> wanted_size(double width, double height, const SizeRequest& request) {
  const auto nearest = [](double length, double multiple) {
    return multiple * std::max(1.0, std::floor(length / multiple + 0.5));
  };
  if (request.scale != 0) {
    return {nearest(width * request.scale, 1), nearest(height * request.scale, 1)};
  }
  if (const double side = request.shorter_side; side != 0) {
    // The longer side is rounded down, as in torchvision.
    const double shorter = std::min(width, height);
    const double longer = std::floor(std::max(width, height) * side / shorter);
    const double kept = request.longest_side != 0 ? std::min(longer, request.longest_side) : longer;
    const double other = std::max(std::floor(kept * side / longer), 1.0);
    return width < height ? std::array{other, kept} : std::array{kept, other};
  }
  if (request.width < 0 && request.height < 0) {
    fail<UsageError>("resize: only one side can follow the aspect ratio; give the other in pixels");
  }
  return {
      request.width > 0 ? request.width : nearest(width * request.height / height, -request.width),
      request.height > 0 ? request.height
                         : nearest(height * request.width / width, -request.height)};
}

}  // namespace

Size resized_size(Size from, const SizeRequest& request, int longest) {
  const auto [width, height] = wanted_size(from.width, from.height, request);
  if (std::max(width, height) > longest) {
    fail<UsageError>("resize would make its {}x{} input {:.0f}x{:.0f}; a side can be at most {}",
                     from.width, from.height, width, height, longest);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

Size fitted(Size image, Size frame) {
  const auto scaled = [](std::int64_t side, std::int64_t to, std::int64_t from) {
    return std::max(1, static_cast<int>((2 * side * to + from) / (2 * from)));
  };
  if (std::int64_t{image.width} * frame.height >= std::int64_t{image.height} * frame.width) {
    return {frame.width, scaled(image.height, frame.width, image.width)};
  }
  return {scaled(image.width, frame.height, image.height), frame.height};
}

}  // namespace gaso::filters
