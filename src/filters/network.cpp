// The filter that runs an image-to-image network from an ONNX file.
#include "base/naming_file.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/resize.hpp"
#include "filters/yuv/convert.hpp"
#include "filters/yuv/planes.hpp"
#include "graph/networks.hpp"
#include "onnx/import.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;

constexpr Format gray_levels{Channels::gray, SampleType::f32};
constexpr Format rgb_levels{Channels::rgb, SampleType::f32};

template <class Work>
auto naming_model(const Arguments& arguments, Work work) {
  return rewording(work, [&](const Error& error) {
    return fmt::format("{}: {}", arguments.text("file"), error.what());
  });
}

onnx::DataFolder folder_of_model(const Folder& folder, const Arguments& arguments) {
  return {folder.path_of(arguments.text("file")).parent_path(), folder.held};
}

std::vector<std::string> files_of_weights(const Folder& folder, const Arguments& arguments) {
  const auto model = folder.held.find(folder.path_of(arguments.text("file")));
  if (model == folder.held.end()) return {};
  return onnx::data_files_of(*model->second, folder_of_model(folder, arguments));
}

onnx::Model model_named(const Folder& folder, const Arguments& arguments) {
  const std::string& name = arguments.text("file");
  const std::string bytes = folder.read_bytes(name, limit_of(Limit::model_bytes) + 1);
  return naming_model(arguments,
                      [&] { return onnx::read_model(bytes, folder_of_model(folder, arguments)); });
}

struct ModelCall {
  // It takes and gives levels, with the model's channels.
  Picture through_model(const Picture& levels) const {
    network::Network network = naming_model(arguments, [&] {
      return onnx::network_of(model, size_of(levels), arguments.boolean("fast"));
    });
    const bool outer = graph.allows_estimates();
    graph.allow_estimates(network.is_fast);
    const graph::StageId result =
        add_network(graph, "network", std::move(network), std::array{levels.stage()});
    graph.allow_estimates(outer);
    return like(levels, graph, result);
  }

  Picture mapped(const Picture& picture, const Format& format,
                 const std::function<ir::Values(const ir::Values&)>& function) const {
    return {in_format(picture.layout, format),
            {map_pixels(graph, "network.levels", picture.stage(), function)}};
  }

  Picture as(const Format& format, const Picture& picture) const {
    return mapped(picture, format, [&](const ir::Values& pixel) {
      return converted(pixel, picture.layout.format, format);
    });
  }

  Picture scaled_like(const Picture& result, const Picture& picture) const {
    return resized(graph, picture, graph.extent_of(result), arguments);
  }

  // Adding one amount to red, green and blue changes Y by as much, and leaves Cb and Cr alone.
  Picture through_luma(const Picture& rgb) const {
    const Picture luma = through_model(as(gray_levels, rgb));
    const Picture scaled = scaled_like(luma, rgb);
    graph::StageBuilder stage(graph, "network.colour", graph.extent_of(luma));
    ir::Values pixel = stage.pixel(scaled.stage());
    const ir::Value former = converted(pixel, rgb_levels, gray_levels)[0];
    const ir::Value change = stage.pixel(luma.stage())[0] - former;
    for (ir::Value& level : pixel) level = level + change;
    return like(rgb, graph, stage.finish(pixel));
  }

  Picture on_gray_or_rgb(const Picture& input) const {
    const Format& format = input.layout.format;
    const Picture colour = channels == 3     ? through_model(as(rgb_levels, input))
                           : is_gray(format) ? through_model(as(gray_levels, input))
                                             : through_luma(as(rgb_levels, input));
    std::optional<Picture> alpha;
    if (format.has_alpha()) {
      const auto last = [](const ir::Values& pixel) { return ir::Values{pixel.back()}; };
      alpha = scaled_like(colour, mapped(input, {Channels::gray, format.type}, last));
    }
    graph::StageBuilder stage(graph, "network", graph.extent_of(colour));
    ir::Values pixel = converted(stage.pixel(colour.stage()), colour.layout.format, format);
    if (alpha) pixel.back() = stage.pixel(alpha->stage())[0];
    return like(input, graph, stage.finish(pixel));
  }

  Picture on_yuv(const Picture& input) const {
    using namespace yuv;
    if (channels == 3) {
      const Picture rgb = through_model(to_rgb(graph, input, rgb_levels, Chroma::bilinear));
      return from_rgb(graph, rgb, like(input, graph, rgb.stage()).layout, chroma_grid(input.layout),
                      Chroma::bilinear);
    }
    const Picture luma = through_model(plane_of(graph, input, Plane::luma, Domain::levels));
    Picture result = scaled_like(luma, input);
    const Coding coding = coding_of(input.layout, Plane::luma);
    result.stages[0] = map_pixels(graph, "network.y", luma.stage(), [&](const ir::Values& level) {
      return ir::Values{sample_for(level[0], coding.span, coding.zero, input.layout.format)};
    });
    return result;
  }

  graph::Graph& graph;
  const Arguments& arguments;
  const onnx::Model& model;
  int channels = 1;
};

Picture run_network(const Context& context, const Picture& input, const Arguments& arguments) {
  const onnx::Model model = model_named(context.folder, arguments);
  const ModelCall call{context.graph, arguments, model,
                       naming_model(arguments, [&] { return onnx::channels_of(model); })};
  for (const graph::StageId stage : input.stages) context.graph.pin(stage);
  return input.layout.format.is_yuv() ? call.on_yuv(input) : call.on_gray_or_rgb(input);
}

}  // namespace

std::vector<Filter> network_filters() {
  return {{.name = "network",
           .summary = "Runs an image-to-image network, such as an upscaler, from an ONNX file.",
           .parameters = {{.name = "file",
                           .kind = Kind::file,
                           .help = "The model. One with a single channel is given luma."},
                          {.name = "fast",
                           .kind = Kind::boolean,
                           .help = "Permits halves on tensor cores, so that devices may differ.",
                           .fallback = "false"}},
           .example = "network(\"upscaler.onnx\", fast=true)",
           .apply = run_network,
           .takes_yuv = true,
           .mixes_fields = true,
           .further_files = files_of_weights}};
}

}  // namespace gaso::filters
