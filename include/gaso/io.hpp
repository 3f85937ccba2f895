// Pictures, and NumPy's .npy files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gaso/image.hpp"

namespace gaso {

// The axes of an array: N frames, C channels, H rows and W columns.
enum class Axes : std::uint8_t {
  hwc,  // Also H x W.
  chw,
  nhw,
  nhwc,
  nchw,
};

// What a file says about its picture: the ICC profile, EXIF, XMP and resolution. Cheap to copy.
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

struct LoadOptions {
  Axes axes = Axes::hwc;  // For .npy, which does not record them.
  // If set, gets a note for each thing in the file that is left out, such as further frames.
  std::vector<std::string>* notes = nullptr;
  Metadata* metadata = nullptr;  // If set, gets the file's.
};

// Reads an image into host memory. The content decides the format, not the name. Depth and alpha
// are kept, and EXIF orientation is applied.
Image load(const std::filesystem::path& path, const LoadOptions& options = {});

struct SaveOptions {
  int quality = 90;     // For lossy formats: 1 to 100. WebP is lossless at 100.
  bool replace = true;  // If false, an existing file is an error.
  // Of the picture that this one was made from. What is no longer true is corrected or left out.
  Metadata metadata;
};

// Writes an image in host memory, in the format that the extension names. The file appears whole
// or not at all. Returns a note for each thing that the format could not hold, such as alpha.
std::vector<std::string> save(const ConstView& image, const std::filesystem::path& path,
                              const SaveOptions& options = {});
// Throws or returns what `save` would for an image of this layout, without writing anything.
std::vector<std::string> check_save(const Layout& layout, const std::filesystem::path& path,
                                    const SaveOptions& options = {});

}  // namespace gaso
