#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

namespace gaso {

// What `load` found in a file beside the samples, such as EXIF, XMP, IPTC, comments and the
// resolution, and what it had to leave out. Cheap to copy.
class Metadata {
 public:
  struct Content;

  Metadata() = default;
  explicit Metadata(std::shared_ptr<const Content> content) : content_(std::move(content)) {}

  // Each is empty if there is none. The orientation in them has been reset to upright.
  std::string_view icc_profile() const;
  std::string_view exif() const;  // From its TIFF header on.
  std::string_view xmp() const;
  const Content* content() const { return content_.get(); }

 private:
  std::shared_ptr<const Content> content_;
};

// Which metadata an output gets. A preview of the old pixels is never among it.
enum class MetadataPolicy : std::uint8_t {
  safe,  // All but the place and serial numbers.
  all,
  none,  // Only what it takes to show the pixels rightly.
};

}  // namespace gaso
