#include "pictures/cover.hpp"

#include "base/error.hpp"
#include "pictures/formats.hpp"
#include "pictures/load.hpp"
#include "pictures/write.hpp"

namespace gaso::pictures {

std::optional<std::string> cover_under_policy(std::string_view bytes, MetadataPolicy policy) {
  const Codec* codec = find_codec_for_content(bytes);
  if (policy == MetadataPolicy::all || codec == nullptr) return std::nullopt;
  const std::string name = fmt::format("cover{}", codec->extensions.front());
  try {
    Image image = load_bytes(bytes, name, {});
    if (!image.metadata().content()->has_annotations()) return std::nullopt;
    const WritePlan plan = plan_write(
        image.layout(), name,
        {.quality = 95, .metadata = image.metadata(), .policy = policy, .accept_loss = true}, {});
    if (policy == MetadataPolicy::safe && !plan.withholds) return std::nullopt;
    return encode(image, plan);
  } catch (const Error&) {
    // A damaged cover must not cost the video.
    return std::nullopt;
  }
}

}  // namespace gaso::pictures
