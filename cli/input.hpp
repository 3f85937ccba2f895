#pragma once

#include <optional>
#include <string>

#include "gaso/io.hpp"

namespace gaso::cli {

// What INPUT names. Noise is made only when it is needed, since its layout is often enough.
class Input {
 public:
  Input(const std::string& name, const LoadOptions& options);

  const Layout& layout() const { return layout_; }
  ConstView samples();

 private:
  Layout layout_;
  std::optional<Image> image_;
};

// Throws for "-" and for a folder, as INPUT or as OUTPUT.
void check_names_one_file(const std::string& name);

}  // namespace gaso::cli
