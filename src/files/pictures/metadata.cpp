#include "pictures/metadata.hpp"

namespace gaso {

std::string_view Metadata::icc_profile() const {
  return content_ ? content_->icc : std::string_view();
}
std::string_view Metadata::exif() const { return content_ ? content_->exif : std::string_view(); }
std::string_view Metadata::xmp() const { return content_ ? content_->xmp : std::string_view(); }

}  // namespace gaso
