#include "jobs/batches/item.hpp"

#include "base/naming_file.hpp"
#include "pictures/formats.hpp"
#include "pictures/jpeg_decode.hpp"
#include "pictures/load.hpp"

namespace gaso::jobs {

std::string Item::name() const {
  const auto* path = std::get_if<std::filesystem::path>(&source);
  return path != nullptr ? path->string() : fmt::format("item {}", index);
}

void OpenItem::open(Item& item, const BatchPrograms& programs) {
  const Format& format = programs.format();
  header_.reset();
  if (const auto* samples = std::get_if<ConstView>(&item.source)) {
    view_ = *samples;
  } else {
    if (const auto* path = std::get_if<std::filesystem::path>(&item.source)) {
      pictures::read_picture_file(*path, file_);
      bytes_ = file_;
    } else {
      bytes_ = std::get<std::string_view>(item.source);
    }
    // A mask and boxes belong to the picture at its own size.
    std::optional<Image> thumbnail;
    if (!item.mask && !item.annotations)
      thumbnail = programs.thumbnails().load(bytes_, item.name());
    if (!thumbnail && pictures::jpeg_codec.recognises(bytes_)) {
      header_ = naming_file("read", item.name(), [&] { return jpeg::read_header(bytes_); });
      size_ = header_->size;
      if (format == header_->layout().format || format == Format{Channels::rgb}) return;
      header_.reset();
    }
    view_ = pixels_ =
        thumbnail ? std::move(*thumbnail) : pictures::load_bytes(bytes_, item.name(), {});
  }
  if (view_.layout.frames != 1)
    fail("'{}' holds {} pictures, and a batch takes one from each", item.name(),
         view_.layout.frames);
  size_ = {view_.layout.width, view_.layout.height};
  item.lost_alpha = view_.layout.format.has_alpha() && !format.has_alpha();
  if (view_.layout.format != format) view_ = pixels_ = programs.converted(view_);
  view_.layout.tags = programs.images().input_layout().tags;
}

void OpenItem::decode_on_host(const Item& item, const jpeg::Rectangle& wanted,
                              const Format& format) {
  const Layout layout{size_.width, size_.height, format};
  const View room = packed_view(room_.of(packed_size(layout)), layout);
  naming_file("read", item.name(), [&] { pictures::decode_jpeg_into(bytes_, {room, wanted}); });
  view_ = room;
}

}  // namespace gaso::jobs
