#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "engine/program_cache.hpp"
#include "gaso/io.hpp"

namespace gaso::pictures {
class PictureFile;
}

namespace gaso::engine {

// What `save` does, for an image that may come a few rows at a time.
class Saving {
 public:
  // See pictures::Encoding for `saves_memory`.
  Saving(const Layout& layout, const std::filesystem::path& path, const SaveOptions& options,
         bool saves_memory = false);
  Saving(const Saving&) = delete;
  Saving& operator=(const Saving&) = delete;
  ~Saving();

  // The next rows, in host memory. YUV and several frames must come all at once.
  void write(const ConstView& rows);
  // Gives the file its name, and returns the notes.
  std::vector<std::string> commit();

 private:
  std::optional<ProgramCache> fit_;
  std::unique_ptr<pictures::PictureFile> file_;
  std::vector<std::string> notes_;
  std::optional<Image> gathered_;  // If fitting it needs more than each pixel by itself.
  int next_row_ = 0;
};

}  // namespace gaso::engine
