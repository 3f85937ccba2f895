#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "pictures/load.hpp"

namespace gaso::jobs {

// What INPUT names. Noise is made only when it is needed, since its layout is often enough.
class Input {
 public:
  // Takes the place of `load` for an ordinary file.
  using Load = std::function<Image(const std::filesystem::path&, const LoadOptions&)>;

  Input(const std::string& name, Axes axes, const Load& other = {});
  explicit Input(Image image) : layout_(image.layout()), image_(std::move(image)) {}

  const Layout& layout() const { return layout_; }
  ConstView samples();
  // What the file holds that the samples do not.
  const std::vector<std::string>& notes() const { return notes_; }
  Metadata metadata() const { return image_ ? image_->view().metadata : Metadata(); }

 private:
  Layout layout_;
  std::optional<Image> image_;
  std::vector<std::string> notes_;
};

bool is_noise(const std::string& name);
// A name for `path` that cannot be taken for noise or for standard input.
std::string as_file_name(const std::filesystem::path& path);

// Throws for "-" and for a folder, as INPUT or as OUTPUT.
void check_names_one_file(const std::string& name);

}  // namespace gaso::jobs
