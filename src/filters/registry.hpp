// One entry for each filter. The chain language, the help and the reference all come from these.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/disk_cache.hpp"
#include "filters/arguments.hpp"
#include "filters/folder.hpp"
#include "graph/graph.hpp"

namespace gaso::filters {

class Names;
struct TimeUse;
namespace yuv {
struct Call;
}

struct Context {
  graph::Graph& graph;
  const DiskCache& cache;
  const Folder& folder;
  Names& names;
  Size subsampling{1, 1};       // Pixels to a sample, if the input is the chroma of YUV.
  bool repeats_chroma = false;  // The input is RGB that was made from YUV that way.
  int depth = 0;                // If not 0, the result is then rounded to this many bits.
  int place = 0;                // Among all that draws in the chain.
  // Applies a chain that is one of the arguments.
  std::function<graph::Picture(const Literal& chain, graph::Picture input)> through;
};

// What a measure gives for each frame.
struct Array {
  bool is_image = false;     // It has the input's channels and rows. If not, a row is a channel.
  std::string_view columns;  // Their names, between commas; or empty if they are only numbered.
};

struct Filter {
  std::string_view name;
  std::string_view summary;           // One sentence.
  std::vector<Parameter> parameters;  // In positional order.
  // If not empty, the filter takes arguments of any other name too, and this is their help.
  // Strings among them are file names.
  std::string_view others;
  std::string_view example;  // A chain that uses it.
  // Adds the filter's stages to the graph. Any error is shown with its place in the chain.
  graph::Picture (*apply)(const Context& context, const graph::Picture& input,
                          const Arguments& arguments) = nullptr;
  // Checks what concerns several arguments, before there is an image. May be null.
  void (*check)(const Arguments& arguments) = nullptr;
  bool takes_yuv = false;  // If not, `apply` is given planes or RGB,
  // by this function from yuv/routes.hpp. Without one, YUV becomes RGB and is converted back.
  graph::Picture (*on_yuv)(const yuv::Call& call) = nullptr;
  // Whether it would mix the rows of interlaced video, and so is given one field at a time.
  bool mixes_fields = false;
  // Whether the transfer, the primaries or the profile can change its result.
  bool reads_colour_tags = false;
  // Whether its arguments can say which matrix and range the result has.
  bool sets_yuv_tags = false;
  bool draws = false;  // Random numbers; see draws.hpp.
  // Whether masks and boxes must follow it. If so, it states its map with Graph::record_move.
  bool moves_pixels = false;
  bool takes_bf16 = false;
  // Whether it only names, finds or writes images, and so takes the result of a measure too.
  bool only_routes = false;
  // If set, the result is an array of numbers and not a picture.
  std::optional<Array> array;
  // For a filter that looks ahead, retimes, or shows something that changes; see time.hpp.
  TimeUse (*time)(const Arguments& arguments) = nullptr;
  // The paths of the files that its own file names, once the folder holds that one.
  std::vector<std::string> (*further_files)(const Folder& folder,
                                            const Arguments& arguments) = nullptr;
};

// In the order of the reference.
std::span<const Filter> all_filters();
// Throws UsageError, with a suggestion, if there is none.
const Filter& find_filter(std::string_view name);

// Such as "gaussian(sigma, radius=, border=clamp)".
std::string signature(const Filter& filter);
// What `gaso filters NAME` prints: the signature, summary, parameters and example.
std::string help(const Filter& filter);

// Calls `filter.apply` on any input.
graph::Picture apply(const Filter& filter, const Context& context, const graph::Picture& input,
                     const Arguments& arguments);

// For a filter that is made of others. An error is shown at the outer one.
graph::Picture apply(std::string_view filter, const Context& context, const graph::Picture& input,
                     std::vector<Argument> arguments = {});

// The families, one to a file.
std::vector<Filter> linear_filters();
std::vector<Filter> bilateral_filters();
std::vector<Filter> edge_filters();
std::vector<Filter> rank_filters();
std::vector<Filter> morphology_filters();
std::vector<Filter> resize_filters();
std::vector<Filter> thumbnail_filters();
std::vector<Filter> geometry_filters();
std::vector<Filter> warp_filters();
std::vector<Filter> format_filters();
std::vector<Filter> packing_filters();
std::vector<Filter> patch_filters();
std::vector<Filter> tone_filters();
std::vector<Filter> photo_filters();
std::vector<Filter> colour_filters();
std::vector<Filter> adjusting_filters();
std::vector<Filter> contrast_filters();
std::vector<Filter> choice_filters();
std::vector<Filter> random_geometry_filters();
std::vector<Filter> random_colour_filters();
std::vector<Filter> canny_filters();
std::vector<Filter> measure_filters();
std::vector<Filter> light_filters();
std::vector<Filter> dither_filters();
std::vector<Filter> composite_filters();
std::vector<Filter> deinterlace_filters();
std::vector<Filter> telecine_filters();
std::vector<Filter> frame_rate_filters();
std::vector<Filter> lettering_filters();
std::vector<Filter> denoise_filters();
std::vector<Filter> deband_filters();
std::vector<Filter> shader_filters();
std::vector<Filter> network_filters();
std::vector<Filter> cuda_kernel_filters();
std::vector<Filter> naming_filters();

}  // namespace gaso::filters
