#include "pictures/write.hpp"

#include "base/in_place.hpp"
#include "base/naming_file.hpp"
#include "base/privacy.hpp"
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

void write(const ConstView& image, const std::filesystem::path& path, const WritePlan& plan) {
  OutputFile file(path, {.replace = plan.replace});
  encode_into(file, image, plan);
  file.commit();
}

std::string encode(const ConstView& image, const WritePlan& plan) {
  std::string bytes;
  OutputFile file(&bytes);
  encode_into(file, image, plan);
  return bytes;
}

}  // namespace gaso::pictures
