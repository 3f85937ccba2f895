// Averages each pixel over time as far as it is still, and then with the neighbours whose patches
// differ from its own by no more than the noise that is left.
#include <array>
#include <optional>
#include <tuple>

#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/video/noise.hpp"
#include "filters/window.hpp"
#include "graph/history.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Border;
using ir::Value;
using ir::Values;
using video::to_floats;

// The constants were fitted for the least squared error on clips with added noise. Variances are
// in units of the noise's.
constexpr int motion_window = 7;
constexpr double still_energy = 1.2;  // A change up to this, against the expected one, is noise.
constexpr double energy_gain = 4.2;
constexpr double drift_gain = 17;        // Of a window's mean change, in which noise cancels.
constexpr double least_change = 0.02;    // So that the average follows what it cannot detect.
constexpr double least_variance = 0.04;  // Added to what is left after the average over time.

// Three passes over eight neighbours each reach as far as a search of 15x15 would.
struct Search {
  int step;
  double tolerance;  // The mean squared difference of patches at which a weight falls to 0.
};
constexpr std::array<Search, 3> passes{{{1, 11.2}, {2, 1.6}, {4, 0.37}}};
// The other four neighbours are the opposite ones, and a pair of pixels shares a weight.
constexpr std::array<std::array<int, 2>, 4> directions{{{1, 0}, {-1, 1}, {0, 1}, {1, 1}}};
constexpr int patch = 3;

Window ones(Size size) {
  const std::vector<double> weights(static_cast<std::size_t>(size.width) * size.height, 1);
  return centred_window(size, weights, Border::clamp);
}

class Denoiser {
 public:
  Denoiser(graph::Graph& graph, const video::Plane& plane, const Arguments& arguments)
      : graph_(graph), plane_(plane), arguments_(arguments), size_(size_of(plane.picture)) {
    if (!arguments.has("sigma")) noise_ = video::estimate_noise(graph, plane);
  }

  StageId result() {
    StageId image = map_pixels(graph_, "denoise.terms", plane_.picture.stage(), to_floats);
    std::optional<StageId> left;
    if (arguments_.boolean("temporal")) std::tie(image, left) = average_in_time(image);
    const StageId scales = patch_scales(left);
    for (const Search& pass : passes) {
      image = average_in_space(image, weights(image, scales, pass), pass.step);
    }
    StageBuilder stage(graph_, "denoise", size_);
    Values pixel = stage.pixel(plane_.picture.stage());
    for (std::size_t c = 0; c < plane_.colours; ++c) {
      pixel[c] = graph::quantize(stage.pixel(image)[c], plane_.type());
    }
    return stage.finish(pixel);
  }

 private:
  // Of the noise, summed over a pixel's colours. It is never 0.
  Value noise_variance(StageBuilder& stage) const {
    Value variance;
    if (noise_) {
      variance = stage.load(*noise_, 0, stage.integer(0), stage.integer(0), Border::inside);
    } else {
      const Value sigma = number_value(stage, arguments_["sigma"]) * plane_.span;
      variance = sigma * sigma;
    }
    const Value strength = number_value(stage, arguments_["strength"]);
    const double least = 1e-16 * plane_.span * plane_.span;
    return max(variance * strength * strength, least) * static_cast<double>(plane_.colours);
  }

  static Value squared_distance(const Values& a, const Values& b) {
    Value sum = (a[0] - b[0]) * (a[0] - b[0]);
    for (std::size_t c = 1; c < a.size(); ++c) sum = fma(a[c] - b[c], a[c] - b[c], sum);
    return sum;
  }

  // Each channel's change and then their squares' sum, summed along a row of the window.
  StageId changes(StageId image, StageId before) const {
    StageBuilder stage(graph_, "denoise.change", size_);
    const Values now = stage.pixel(image), then = stage.pixel(before);
    Values terms;
    for (std::size_t c = 0; c < now.size(); ++c) terms.push_back(now[c] - then[c]);
    terms.push_back(squared_distance(now, then));
    const StageId each = stage.finish(terms);
    StageBuilder across(graph_, "denoise.changes", size_);
    return across.finish(weighted_sum(across, each, ones({motion_window, 1})));
  }

  // The gain of a Kalman filter, which is also the variance that it leaves.
  StageId gains(StageId changed, StageId variance_before) const {
    constexpr double area = motion_window * motion_window;
    StageBuilder stage(graph_, "denoise.gain", size_);
    Values sums = weighted_sum(stage, changed, ones({1, motion_window}));
    const Value scale = (1 / area) / noise_variance(stage);
    const Value before = clamp(stage.pixel(variance_before)[0], 0, 1);
    const Value energy = sums.back() * scale * (1 / (1 + before));
    sums.pop_back();
    const Value drift = squared_distance(sums, Values(sums.size(), stage.real(0))) * scale;
    const Value motion =
        fma(max(energy - still_energy, 0), energy_gain, drift * (drift_gain / area));
    // NaN gives nearly 0 here, which makes the gain 1, and so it does not outlast its frame.
    const Value kept = 1 / max(min(before + motion + (1 + least_change), 1e30), 1);
    const Value has_past = graph::frames_before(stage, graph_, plane_.picture.layout.frames) > 0;
    return stage.finish(Values{select(has_past, 1 - kept, 1)});
  }

  // Returns the average and the variance that is left in it.
  std::pair<StageId, StageId> average_in_time(StageId image) {
    Layout floats = plane_.picture.layout;
    const Channels channels = floats.format.channels;
    floats.format = {channels, SampleType::f32,
                     channels == Channels::gray ? Packing::interleaved : Packing::planar};
    Layout gray = floats;
    gray.format = {Channels::gray, SampleType::f32};
    const graph::History averages(graph_, floats, 1);
    const graph::History variances(graph_, gray, 1);
    const StageId before = averages.earlier(1).stage();
    const StageId gain = gains(changes(image, before), variances.earlier(1).stage());

    StageBuilder stage(graph_, "denoise.average", size_);
    const Value kept = 1 - stage.pixel(gain)[0];
    Values pixel = stage.pixel(image);
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      pixel[c] = select(kept > 0, fma(stage.pixel(before)[c] - pixel[c], kept, pixel[c]), pixel[c]);
    }
    const StageId average = stage.finish(pixel);
    averages.keep(average);
    variances.keep(gain);
    return {average, gain};
  }

  // What turns a patch's sum of squared differences into a mean, in units of the noise left.
  StageId patch_scales(std::optional<StageId> left) const {
    StageBuilder stage(graph_, "denoise.scale", size_);
    const Value share =
        (left ? clamp(stage.pixel(*left)[0], 0, 1) : stage.real(1)) + least_variance;
    return stage.finish(Values{(1 / share) * ((1.0 / (patch * patch)) / noise_variance(stage))});
  }

  // A channel for each of `directions`.
  StageId weights(StageId image, StageId scales, const Search& pass) const {
    // With the rows beyond the edges written out, neighbouring rows of a group share their loads.
    const Size taller{size_.width, size_.height + patch - 1};
    StageBuilder each(graph_, "denoise.squares", taller);
    const auto at = [&](int right, int down) {
      const int row = down - patch / 2;
      return each.pixel(image, each.x() + right, each.y() + row, Border::clamp);
    };
    Values squares;
    for (const auto& [dx, dy] : directions)
      squares.push_back(squared_distance(at(0, 0), at(dx * pass.step, dy * pass.step)));
    const StageId squared = each.finish(squares);
    StageBuilder across(graph_, "denoise.distances", taller);
    const StageId rows = across.finish(weighted_sum(across, squared, ones({patch, 1})));

    StageBuilder stage(graph_, "denoise.weights", size_);
    const Value scale = stage.pixel(scales)[0] * (-1 / pass.tolerance);
    Window down = ones({1, patch});
    down.top = 0;
    down.border = Border::inside;
    Values result = weighted_sum(stage, rows, down);
    for (Value& weight : result) {
      const Value likeness = clamp(fma(weight, scale, 1), 0, 1);
      weight = likeness * likeness;
    }
    return stage.finish(result);
  }

  // Sums differences from the centre, so that a constant image stays constant.
  StageId average_in_space(StageId image, StageId weighed, int step) const {
    StageBuilder stage(graph_, "denoise.mean", size_);
    Values pixel = stage.pixel(image);
    Values sums(pixel.size(), stage.real(0));
    Value total = stage.real(1);
    const auto add = [&](Value weight, Value x, Value y) {
      const Values other = stage.pixel(image, x, y, Border::clamp);
      for (std::size_t c = 0; c < sums.size(); ++c)
        sums[c] = fma(other[c] - pixel[c], weight, sums[c]);
      total = total + weight;
    };
    for (int index = 0; index < std::ssize(directions); ++index) {
      const int right = directions[index][0] * step, down = directions[index][1] * step;
      add(stage.pixel(weighed)[index], stage.x() + right, stage.y() + down);
      const Value x = stage.x() - right, y = stage.y() - down;
      add(stage.load(weighed, index, x, y, Border::zero), x, y);
    }
    for (std::size_t c = 0; c < sums.size(); ++c) pixel[c] = fma(sums[c], 1 / total, pixel[c]);
    return stage.finish(pixel);
  }

  graph::Graph& graph_;
  const video::Plane& plane_;
  const Arguments& arguments_;
  Size size_;
  std::optional<StageId> noise_;
};

Picture denoise(const Context& context, const Picture& input, const Arguments& arguments) {
  return video::map_planes(context.graph, input, [&](const video::Plane& plane) {
    return Denoiser(context.graph, plane, arguments).result();
  });
}

}  // namespace

std::vector<Filter> denoise_filters() {
  return {
      {.name = "denoise",
       .summary = "Removes noise by non-local means, and by averaging frames where they are still.",
       .parameters =
           {{.name = "sigma",
             .help = "The standard deviation of the noise, as a level.",
             .otherwise = "measured in each frame",
             .low = 0,
             .high = 1,
             .variable = true},
            {.name = "strength",
             .help = "What sigma is multiplied by.",
             .fallback = "1",
             .low = 0,
             .high = 10,
             .variable = true},
            {.name = "temporal",
             .kind = Kind::boolean,
             .help = "Whether earlier frames are used; false suits a batch of unrelated images.",
             .fallback = "true"}},
       .example = "denoise",
       .apply = denoise,
       .takes_yuv = true},
  };
}

}  // namespace gaso::filters
