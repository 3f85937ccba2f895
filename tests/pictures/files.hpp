#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "gaso/io.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {

class Files : public testing::Test {
 protected:
  Image load_bytes(std::string_view bytes, Axes axes = Axes::hwc) const {
    // Writing over a file makes some file systems wait for the disk.
    std::filesystem::remove(folder / "input");
    return load(folder.write("input", bytes), {axes});
  }
  std::vector<std::string> losses(std::string_view bytes) const {
    std::vector<std::string> found;
    load(folder.write("input", bytes), {.notes = &found});
    return found;
  }
  auto loading(const std::string& bytes, Axes axes = Axes::hwc) const {
    return [=, this] { load_bytes(bytes, axes); };
  }
  std::string saved(const ConstView& image, std::string_view name, int quality = 90) {
    notes = save(image, folder / name, {.quality = quality});
    EXPECT_EQ(check_save(image.layout, folder / name), notes);
    return read_file(folder / name);
  }
  Image through(std::string_view name, const ConstView& image) {
    return load_bytes(saved(image, name));
  }

  TemporaryFolder folder;
  std::vector<std::string> notes;
};

inline Image noise(int width, int height, std::string_view format, int frames = 1) {
  return noise_image(layout_of(width, height, format, frames));
}

}  // namespace gaso::test
