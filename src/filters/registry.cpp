#include "filters/registry.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "filters/call_numbers.hpp"
#include "filters/ffmpeg_names.hpp"
#include "filters/level_checks.hpp"
#include "filters/names.hpp"
#include "filters/video/fields.hpp"
#include "filters/yuv/call.hpp"

namespace gaso::filters {
namespace {

std::vector<Filter> gather() {
  std::vector<Filter> filters;
  for (const auto family : {
           linear_filters,        bilateral_filters, edge_filters,       rank_filters,
           morphology_filters,    resize_filters,    thumbnail_filters,  geometry_filters,
           warp_filters,          format_filters,    tone_filters,       photo_filters,
           colour_filters,        light_filters,     adjusting_filters,  dither_filters,
           contrast_filters,      canny_filters,     measure_filters,    composite_filters,
           deinterlace_filters,   telecine_filters,  frame_rate_filters, lettering_filters,
           denoise_filters,       deband_filters,    choice_filters,     random_geometry_filters,
           random_colour_filters, shader_filters,    network_filters,    cuda_kernel_filters,
           naming_filters,        packing_filters,   patch_filters,
       }) {
    std::ranges::move(family(), std::back_inserter(filters));
  }
  return filters;
}

std::string terms_of(const Parameter& parameter) {
  std::string terms = accepted_values(parameter);
  if (parameter.variable) terms += ", or a $name";
  if (parameter.required()) return terms;
  return fmt::format("{}; default {}{}", terms, parameter.fallback, parameter.otherwise);
}

void check_sizes_are_written(const Filter& filter, const Arguments& arguments, const Format& yuv) {
  for (const Parameter& parameter : filter.parameters) {
    if (!parameter.sets_size || !arguments.has(parameter.name) ||
        !arguments[parameter.name].is_variable())
      continue;
    fail<UsageError>("{} takes a $name for its size only on gray or RGB; put convert({}) before it",
                     filter.name, Format{Channels::rgb, yuv.type}.name());
  }
}

}  // namespace

std::span<const Filter> all_filters() {
  static const std::vector<Filter> filters = gather();
  return filters;
}

const Filter& find_filter(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Filter& filter : all_filters()) {
    if (filter.name == name) return filter;
    names.push_back(filter.name);
  }
  if (const std::string hint = hint_for_ffmpeg_filter(name); !hint.empty()) throw UsageError(hint);
  const std::string suggestion = did_you_mean(name, names);
  fail<UsageError>("unknown filter '{}'{}", name,
                   suggestion.empty() ? "; 'gaso filters' lists them" : suggestion);
}

std::string signature(const Filter& filter) {
  std::string list;
  for (const Parameter& parameter : filter.parameters) {
    list += fmt::format("{}{}{}{}", list.empty() ? "" : ", ", parameter.name,
                        parameter.required() ? "" : "=", parameter.fallback);
  }
  if (!filter.others.empty()) list += ", ...";
  return list.empty() ? std::string(filter.name) : fmt::format("{}({})", filter.name, list);
}

std::string help(const Filter& filter) {
  std::string text = fmt::format("{}\n\n{}\n", signature(filter), filter.summary);
  if (!filter.parameters.empty()) text += '\n';
  for (const Parameter& parameter : filter.parameters) {
    text += fmt::format("  {:<11} {}\n  {:<11} ({})\n", parameter.name, parameter.help, "",
                        terms_of(parameter));
  }
  if (!filter.others.empty()) text += fmt::format("  {:<11} {}\n", "...", filter.others);
  if (!filter.example.empty()) text += fmt::format("\nExample: {}\n", filter.example);
  return text;
}

graph::Picture apply(const Filter& filter, const Context& context, const graph::Picture& input,
                     const Arguments& arguments) {
  if (!filter.only_routes && (!filter.takes_bf16 || input.layout.format.type != SampleType::bf16))
    check_is_picture(input);
  check_levels(filter, arguments, input.layout.format);
  check_ranges_at_each_call(filter, context.graph, arguments);
  if (input.layout.format.is_yuv()) check_sizes_are_written(filter, arguments, input.layout.format);
  const auto filtered = [&](const graph::Picture& picture) {
    if (filter.takes_yuv || !picture.layout.format.is_yuv()) {
      return filter.apply(context, picture, arguments);
    }
    const yuv::Call call{filter, context, picture, arguments};
    return filter.on_yuv != nullptr ? filter.on_yuv(call) : call.through_rgb();
  };
  const graph::StageId first = context.graph.size();
  graph::Picture result =
      filter.mixes_fields ? video::by_field(context.graph, input, filtered) : filtered(input);
  context.graph.settle_sizes(first, input);
  context.graph.pass_trail_on(first, input, result, filter.moves_pixels ? filter.name : "");
  return result;
}

graph::Picture apply(std::string_view filter, const Context& context, const graph::Picture& input,
                     std::vector<Argument> arguments) {
  const Filter& found = find_filter(filter);
  graph::Picture result = apply(found, context, input, Arguments(found, std::move(arguments)));
  context.graph.end_filter(result);
  return result;
}

}  // namespace gaso::filters
