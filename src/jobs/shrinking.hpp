// A chain that makes only thumbnails of its input lets a JPEG decoder do most of the shrinking.
#pragma once

#include "chain/call.hpp"
#include "engine/program_cache.hpp"
#include "gaso/io.hpp"
#include "pictures/jpeg_geometry.hpp"

namespace gaso::jobs {

class Shrinking {
 public:
  // `values` are those of the `$name`s that are the same for every picture.
  Shrinking(const Pipeline& pipeline, const engine::Variants::Values& values);

  bool is_possible() const { return !boxes_.empty(); }
  // 1, 2, 4 or 8: the most that leaves each thumbnail twice the pixels that it needs each way.
  int factor_for(Size picture) const;
  // The chain for a picture that was shrunk, which also takes the numbers below.
  const Pipeline& pipeline() const { return pipeline_; }
  // For filters::shrunk_variable.
  static std::vector<double> numbers(const pictures::JpegShape& whole, int factor);

 private:
  std::vector<std::pair<Size, filters::Arguments>> boxes_;
  Pipeline pipeline_;
};

// For callers that give a whole chain an image in memory. If the chain starts with `thumbnail`,
// they can give it that filter's own result, which it leaves as it is.
class ThumbnailLoader {
 public:
  explicit ThumbnailLoader(const Pipeline& pipeline);

  bool is_possible() const { return shrinking_.is_possible(); }
  // That result; or nothing, unless this is a JPEG file that the decoder can shrink. Any thread may
  // call it.
  std::optional<Image> load(std::string_view file, const std::filesystem::path& name,
                            const LoadOptions& options = {});

 private:
  Shrinking shrinking_;
  engine::ProgramCache programs_;
};

}  // namespace gaso::jobs
