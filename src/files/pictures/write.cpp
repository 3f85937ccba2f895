#include "pictures/write.hpp"

#include "base/in_place.hpp"
#include "base/naming_file.hpp"
#include "base/privacy.hpp"
#include "image/samples.hpp"
#include "pictures/carry.hpp"
#include "pictures/formats.hpp"
#include "pictures/picture.hpp"

namespace gaso::pictures {
namespace {

constexpr int usual_quality = 90;
constexpr int best_quality = 100;

Storage storage_for(const Layout& layout, const std::filesystem::path& path) {
  return naming_file("write", path, [&] {
    check_layout(layout);
    return codec_for_name(path).storage_for(layout);
  });
}

// What the encoding itself would take from the file that it replaces.
void add_coding_losses(const Layout& layout, const WritePlan& plan, bool chose_quality,
                       std::vector<std::string>& losses) {
  const Source& source = plan.encoding.metadata.source;
  if (plan.format.type < std::min(layout.format.type, source.layout.format.type)) {
    losses.push_back(fmt::format("its samples would be rounded to {}", name_of(plan.format.type)));
  }
  if (source.is_lossless && plan.codec->lossy && plan.encoding.quality < best_quality &&
      !chose_quality) {
    losses.emplace_back("it is lossless, and would not stay so");
  }
}

bool is_bilevel(const Layout& layout, const Codec& codec, const std::filesystem::path& path,
                const SaveOptions& options) {
  if (!options.bilevel) return false;
  const auto refuse = [&](std::string_view why) {
    fail<UsageError>("cannot write '{}' with 1 bit: {}", path.string(), why);
  };
  if (!codec.can_be_bilevel) refuse("that is for .png and .tif files");
  if (layout.format.channels != Channels::gray || layout.format.type != SampleType::u8)
    refuse(fmt::format("it is {}; put convert(gray8) in the chain", layout.format.name()));
  return true;
}

void encode_into(OutputFile& file, const ConstView& image, const WritePlan& plan) {
  if (plan.format == image.layout.format) {
    plan.codec->encode(image, file, plan.encoding);
  } else {
    plan.codec->encode(convert_picture(image, plan.format), file, plan.encoding);
  }
}

}  // namespace

Medium medium_for(const Layout& layout, const std::filesystem::path& path) {
  return storage_for(layout, path).medium;
}

WritePlan plan_write(const Layout& layout, const std::filesystem::path& path,
                     const SaveOptions& options, std::vector<std::string> losses) {
  Storage storage = storage_for(layout, path);
  const Codec& codec = codec_for_name(path);
  const Metadata::Content none;
  const Metadata::Content& given =
      options.metadata.content() != nullptr ? *options.metadata.content() : none;
  const Source& source = given.source;
  const bool in_place = is_in_place(source.path, path);

  // JPEG XL does not show whether it is lossless, so its only copy is taken to be.
  const bool stays_lossless = codec.can_be_lossless &&
                              (source.is_lossless || codec.name == "JPEG XL") &&
                              (in_place || (source.is_lossless && source.format == codec.name));
  const int quality = options.quality.value_or(stays_lossless ? best_quality : usual_quality);
  if (quality < 1 || quality > best_quality) {
    fail<UsageError>("cannot write '{}': the quality is {}, and must be from 1 to 100",
                     path.string(), quality);
  }

  const MetadataPolicy policy = policy_for(options.policy, in_place);
  Layout stored = layout;
  stored.format = storage.medium.format;
  Carried carried = carry(given, policy, stored, codec.name, storage.room);
  WritePlan plan{&codec,
                 stored.format,
                 {quality, std::move(carried.metadata), policy},
                 options.replace,
                 std::move(storage.notes),
                 carried.withheld};
  plan.encoding.is_bilevel = is_bilevel(layout, codec, path, options);
  if (carried.withheld) plan.notes.emplace_back(privacy_note);
  plan.notes.insert(plan.notes.end(), carried.dropped.begin(), carried.dropped.end());

  if (in_place && !options.accept_loss) {
    losses.insert(losses.begin(), source.losses.begin(), source.losses.end());
    losses.insert(losses.end(), carried.dropped.begin(), carried.dropped.end());
    add_coding_losses(layout, plan, options.quality.has_value(), losses);
    check_nothing_is_lost(path, losses);
  }
  return plan;
}

PictureFile::PictureFile(const Layout& layout, std::filesystem::path path, WritePlan plan)
    : path_(std::move(path)),
      plan_(std::move(plan)),
      layout_(layout),
      file_(path_, {.replace = plan_.replace}) {
  plan_.encoding.can_seek = !is_stream(path_);
}

void PictureFile::write(const ConstView& rows) {
  naming_file("write", path_, [&] {
    if (rows.layout.height == layout_.height) return encode_into(file_, rows, plan_);
    if (plan_.codec->start == nullptr || plan_.format.plane_count() > 1) return gather(rows);
    Layout stored = layout_;
    stored.format = plan_.format;
    if (!writer_) writer_ = plan_.codec->start(stored, file_, plan_.encoding);
    plan_.format == rows.layout.format ? writer_->write(rows)
                                       : writer_->write(convert_picture(rows, plan_.format));
    next_row_ += rows.layout.height;
    if (next_row_ == layout_.height) writer_->finish();
  });
}

void PictureFile::gather(const ConstView& rows) {
  if (next_row_ == 0) gathered_ = Image(layout_);
  copy_on_host(rows, rows_of(gathered_.view(), next_row_, rows.layout.height));
  next_row_ += rows.layout.height;
  if (next_row_ == layout_.height) encode_into(file_, std::exchange(gathered_, {}), plan_);
}

std::string encode(const ConstView& image, const WritePlan& plan) {
  std::string bytes;
  OutputFile file(&bytes);
  encode_into(file, image, plan);
  return bytes;
}

}  // namespace gaso::pictures
