// Pictures, and NumPy's .npy files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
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
  // If set, gets a note for each thing in the file that is left out, such as further frames.
  std::vector<std::string>* notes = nullptr;
  Metadata* metadata = nullptr;  // If set, gets the file's, which the image has too.
  bool upright =
      true;  // If false, the pixels stay as they are stored, and keep their EXIF orientation.
  bool palette_indices =
      false;  // If true, a PNG with a palette gives gray8 indices, as a mask wants.
};

// Reads an image into host memory. The content decides the format, not the name. Depth and alpha
// are kept, and EXIF orientation is applied.
Image load(const std::filesystem::path& path, const LoadOptions& options = {});

// Likewise from the bytes of such a file.
Image decode(std::string_view bytes, const LoadOptions& options = {});

struct SaveOptions {
  // For lossy formats: 1 to 100, at which WebP and JPEG XL are lossless. The default is 90, but a
  // lossless WebP stays so.
  std::optional<int> quality;
  bool replace = true;  // If false, an existing file is an error.
  // In place of the image's own. What is no longer true is corrected or left out.
  Metadata metadata;
  // The default is `safe`, or `all` when the picture is written over the file that it came from.
  std::optional<MetadataPolicy> policy;
  // Whether that file may be replaced although part of it, such as a further layer, would be lost.
  bool accept_loss = false;
  // Whether a PNG or TIFF file has 1 bit a pixel. The image must be gray8, and black and white.
  bool bilevel = false;
};

// Writes an image in host memory, in the format that the extension names, so that it looks the
// same: colours that the format cannot describe are converted, and alpha that it cannot hold is
// flattened on white. The file appears whole or not at all. Returns a note for each thing lost.
std::vector<std::string> save(const ConstView& image, const std::filesystem::path& path,
                              const SaveOptions& options = {});
// The bytes that `save` would write to a file with this extension, such as ".png".
std::string encode(const ConstView& image, std::string_view extension,
                   const SaveOptions& options = {}, std::vector<std::string>* notes = nullptr);

// Throws or returns what `save` would for an image of this layout, without writing anything.
std::vector<std::string> check_save(const Layout& layout, const std::filesystem::path& path,
                                    const SaveOptions& options = {});

}  // namespace gaso
