#include "filters/names.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "filters/video/playing.hpp"
#include "filters/yuv/convert.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;

Picture any_picture(const Context& context, const Literal& value) {
  const bool plays =
      value.kind == Literal::Kind::string && names_a_video(context.folder, value.text);
  return plays ? playing(context, value.text) : context.names.picture(value, context.folder);
}

Picture keep(const Context& context, const Picture& input, const Arguments& arguments) {
  context.names.keep(arguments.text("name"), input);
  return input;
}

Picture use(const Context& context, const Picture& input, const Arguments& arguments) {
  if (!context.names.reaches(input)) {
    fail<UsageError>(
        "use would throw away the result before it; put keep(NAME) or output($NAME) in between");
  }
  return any_picture(context, arguments["image"]);
}

Picture output(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::string& name = arguments.text("name");
  if (context.names.is_input(name) ||
      std::ranges::count(context.graph.outputs(), name, &graph::Port::name) > 0) {
    arguments.reject("name", fmt::format("${} stands for another image too; use two names", name));
  }
  context.graph.add_output(name, input);
  return input;
}

}  // namespace

bool Names::reaches(const Picture& picture) const {
  const auto is_it = [&](const Picture& other) { return other.stages == picture.stages; };
  return !graph_[picture.stage()].is_computed() ||
         std::ranges::any_of(kept_, [&](const auto& entry) { return is_it(entry.second); }) ||
         std::ranges::any_of(graph_.outputs(), is_it, &graph::Port::picture);
}

Picture Names::picture(const Literal& value, const Folder& folder) {
  if (value.is_variable()) return input(value);
  if (value.kind == Literal::Kind::string) {
    Picture constant =
        graph_.add_constant(std::make_shared<const Image>(folder.read_picture(value.text)));
    constant.layout.frames = graph_.input().layout.frames;
    return constant;
  }
  if (const auto found = kept_.find(value.text); found != kept_.end()) {
    most_frames_ = std::max(most_frames_, found->second.layout.frames);
    return found->second;
  }
  if (const auto cut = cut_off_.find(value.text); cut != cut_off_.end()) {
    throw PlacedError(
        value.place, fmt::format("'{0}' was kept before {1}, which works on other frames than that "
                                 "one; put keep({0}) after it",
                                 value.text, cut->second));
  }
  std::vector<std::string_view> names;
  names.reserve(kept_.size());
  for (const auto& entry : kept_) names.push_back(entry.first);
  std::string advice = did_you_mean(value.text, names);
  if (advice.empty()) {
    advice = fmt::format("; name an earlier result with keep({}), or put a file's name in quotes",
                         value.text);
  }
  throw PlacedError(value.place, fmt::format("nothing is named '{}'{}", value.text, advice));
}

std::optional<Picture> Names::feed(Feed wanted) {
  wanted.name = fmt::format("@feed{}", feeds_.size());
  const std::string& name = feeds_.emplace_back(std::move(wanted)).name;
  if (!is_input(name)) return std::nullopt;
  return graph_.add_input(name, layouts_.at(name));
}

void Names::cut(std::string_view filter) {
  for (const auto& entry : std::exchange(kept_, {})) cut_off_[entry.first] = filter;
}

// A graph that only shows what the whole chain makes has no such frames.
Picture Names::later(const Picture& present, int distance) {
  const std::string name = name_of_later_frame(distance);
  return is_input(name) ? input({.text = name}) : present;
}

Picture Names::input(const Literal& variable) {
  const std::string& name = variable.text;
  if (const auto found = inputs_.find(name); found != inputs_.end()) return found->second;
  if (!is_input(name)) {
    throw PlacedError(variable.place,
                      fmt::format("${0} has no image; give one with --input {0}=FILE, or when "
                                  "compiling or calling the pipeline",
                                  name));
  }
  return inputs_[name] = graph_.add_input(name, layouts_.at(name));
}

Picture other_in_any_format(const Context& context, const Literal& value) {
  Picture picture = any_picture(context, value);
  check_is_picture(picture);
  return picture;
}

Picture other_picture(const Context& context, const Literal& value) {
  const Picture picture = other_in_any_format(context, value);
  context.graph.pin(picture.stage());
  return as_rgb(context, picture);
}

Picture as_rgb(const Context& context, const Picture& picture) {
  if (!picture.layout.format.is_yuv()) return picture;
  return yuv::to_rgb(context.graph, picture, {Channels::rgb, SampleType::f32},
                     context.repeats_chroma ? yuv::Chroma::nearest : yuv::Chroma::bilinear);
}

void check_is_picture(const Picture& picture) {
  if (!is_measurement(picture.layout.format.type)) return;
  if (picture.layout.format.type == SampleType::bf16)
    fail<UsageError>("only planar and patchify can follow cast(bf16); move it to the end");
  fail<UsageError>(
      "this is given an array of {}, not a picture; histogram, stats and integral must come last, "
      "or before output($NAME) | use(NAME)",
      name_of(picture.layout.format.type));
}

std::vector<Filter> naming_filters() {
  return {
      {.name = "keep",
       .summary = "Names the image at this point of the chain, so that later filters can use it.",
       .parameters = {{.name = "name", .kind = Kind::name, .help = "What to call it."}},
       .example = "keep(sharp) | gaussian(4) | blend(sharp, 0.6)",
       .apply = keep,
       .takes_yuv = true,
       .only_routes = true},
      {.name = "use",
       .summary = "Goes on from another image.",
       .parameters = {{.name = "image", .kind = Kind::image, .help = "The image to go on from."}},
       .example = "keep(photo) | resize(64, 64) | keep(small) | use(photo) | overlay(small, 8, 8)",
       .apply = use,
       .takes_yuv = true,
       .only_routes = true},
      {.name = "output",
       .summary = "Writes the image at this point of the chain to a further output, and goes on.",
       .parameters = {{.name = "name", .kind = Kind::output, .help = "The output."}},
       .example = "resize(1280, -1) | output($large) | resize(320, -1)",
       .apply = output,
       .takes_yuv = true,
       .only_routes = true},
  };
}

}  // namespace gaso::filters
