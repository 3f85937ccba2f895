// PNG, JPEG and NumPy's .npy files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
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

struct LoadOptions {
  Axes axes = Axes::hwc;  // For .npy, which does not record them.
  // If set, gets a note for each thing in the file that is left out, such as a colour profile.
  std::vector<std::string>* notes = nullptr;
};

// Reads an image into host memory. The content decides the format, not the name. Depth and alpha
// are kept, and EXIF orientation is applied.
Image load(const std::filesystem::path& path, const LoadOptions& options = {});

struct SaveOptions {
  int quality = 90;     // For JPEG: 1 to 100.
  bool replace = true;  // If false, an existing file is an error.
};

// Writes an image in host memory, in the format that the extension names. The file appears whole
// or not at all. Returns a note for each thing that the format could not hold, such as alpha.
std::vector<std::string> save(const ConstView& image, const std::filesystem::path& path,
                              const SaveOptions& options = {});
// Throws or returns what `save` would for an image of this layout, without writing anything.
std::vector<std::string> check_save(const Layout& layout, const std::filesystem::path& path,
                                    const SaveOptions& options = {});

}  // namespace gaso
