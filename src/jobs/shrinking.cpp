#include "jobs/shrinking.hpp"

#include <algorithm>
#include <set>

#include "base/naming_file.hpp"
#include "filters/thumbnail.hpp"
#include "jpeg/header.hpp"
#include "pictures/jpeg_decode.hpp"
#include "pictures/load.hpp"

namespace gaso::jobs {
namespace {

// 0 if it is known only at the call, or is no side at all.
int side_of_box(const filters::Literal& side, const engine::Variants::Values& values) {
  if (!side.is_variable()) return static_cast<int>(side.number);
  const auto given = values.find(side.text);
  return given != values.end() && given->second[0] >= 1 && given->second[0] <= max_extent
             ? static_cast<int>(given->second[0])
             : 0;
}

// Whether an argument of the call, or of a chain within it, is one of those words.
bool names_any(const chain::Call& call, const std::set<std::string>& names) {
  return std::ranges::any_of(chain::flattened({call}), [&](const chain::Call& inner) {
    return std::ranges::any_of(inner.written.arguments, [&](const filters::Argument& argument) {
      return argument.value.is_text() && names.contains(argument.value.text);
    });
  });
}

Pipeline first_filter_of(const Pipeline& pipeline) {
  auto first = std::make_shared<Pipeline::Calls>();
  if (!pipeline.calls().list.empty()) first->list.push_back(pipeline.calls().list.front());
  return Pipeline(std::move(first));
}

}  // namespace

Shrinking::Shrinking(const Pipeline& pipeline, const engine::Variants::Values& values) {
  auto calls = std::make_shared<Pipeline::Calls>(pipeline.calls());
  std::vector<std::pair<Size, filters::Arguments>> boxes;
  std::set<std::string> names;  // That `keep` has given to the input.
  bool has_input = true;        // Whether the next filter takes it.
  for (chain::Call& call : calls->list) {
    const std::string_view filter = call.filter->name;
    const filters::Arguments& arguments = call.arguments;
    if (filter == "keep") {
      has_input ? void(names.insert(arguments.text("name")))
                : void(names.erase(arguments.text("name")));
    } else if (filter == "use") {
      has_input = names_any(call, names);
    } else if (has_input && filter == "thumbnail") {
      const Size box{side_of_box(arguments["width"], values),
                     side_of_box(arguments[arguments.has("height") ? "height" : "width"], values)};
      if (box.width == 0 || box.height == 0) return;
      boxes.emplace_back(box, arguments);
      call.filter = &filters::thumbnail_of_shrunk();
      has_input = false;
    } else if (has_input || names_any(call, names)) {
      return;
    }
  }
  if (has_input) return;
  boxes_ = std::move(boxes);
  pipeline_ = Pipeline(std::move(calls));
}

int Shrinking::factor_for(Size picture) const {
  int factor = is_possible() ? 8 : 1;
  for (const auto& [box, arguments] : boxes_) {
    const Size needed = filters::thumbnail_size(picture, box, arguments);
    while (factor > 1 && (picture.width < 2 * factor * needed.width ||
                          picture.height < 2 * factor * needed.height))
      factor /= 2;
  }
  return factor;
}

std::vector<double> Shrinking::numbers(const pictures::JpegShape& whole, int factor) {
  // The first stored pixel is a whole one, and so the other end may not be.
  const pictures::Rectangle first = pictures::upright_part(whole, {0, 0, 1, 1});
  const auto starts_partly = [&](int place, int side) {
    return place > 0 && side % factor != 0 ? 1.0 : 0.0;
  };
  const auto [width, height] = whole.size;
  return {1.0 * width, 1.0 * height, 1.0 * factor, starts_partly(first.x, width),
          starts_partly(first.y, height)};
}

ThumbnailLoader::ThumbnailLoader(const Pipeline& pipeline)
    : shrinking_(first_filter_of(pipeline), {}),
      programs_(shrinking_.pipeline(), {.specialises = false}) {}

std::optional<Image> ThumbnailLoader::load(std::string_view file, const std::filesystem::path& name,
                                           const LoadOptions& options) {
  if (!is_possible() || !pictures::jpeg_codec.recognises(file)) return {};
  const jpeg::Header whole = naming_file("read", name, [&] { return jpeg::read_header(file); });
  const int factor = shrinking_.factor_for(whole.size);
  if (factor == 1) return {};
  const Image shrunk = pictures::load_bytes(file, name, options, [&](std::string_view) {
    return pictures::decode_jpeg(file, factor, options.upright);
  });
  const engine::Variants::Values values{
      {std::string(filters::shrunk_variable), Shrinking::numbers(whole, factor)}};
  return programs_.general(shrunk.layout(), values)(shrunk, engine::variables_of(values));
}

}  // namespace gaso::jobs
