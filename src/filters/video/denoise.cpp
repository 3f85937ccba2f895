// Averages each pixel with the last few frames as far as it is still, and then with the neighbours
// whose patches differ from its own by no more than the noise that is left.
#include <array>
#include <optional>
#include <span>

#include "base/arithmetic.hpp"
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
constexpr int earlier_frames = 4;
// Motion is measured in square cells, and a cell's weights come from the 3x3 cells around it.
constexpr int cell = 4;
constexpr int motion_cells = 3;
// What a cell's mean change counts for, against its pixels' own. Noise cancels in that mean.
constexpr double drift_share = 0.6;
// A frame's likeness falls from the first with its age, and with a change that is 1 for noise
// alone.
constexpr double first_likeness = 1.33;
constexpr double loss_by_age = 0.08;
constexpr double loss_by_change = 0.56;
constexpr double most_likeness = 0.8;
constexpr double least_variance = 0.044;  // Added to what is left after the average over time.

// Three passes over eight neighbours each reach as far as a search of 15x15 would.
struct Search {
  int step;
  double own_weight;
  // The mean squared difference of patches at which a weight falls to 0.
  double tolerance;
  double diagonal_tolerance;
};
constexpr std::array<Search, 3> passes{{{1, 1.9, 21.6, 7.3}, {2, 2, 3.9, 2.2}, {4, 1.4, 1, 0.8}}};
// The other four neighbours are the opposite ones, and a pair of pixels shares a weight.
constexpr std::array<std::array<int, 2>, 4> directions{{{1, 0}, {0, 1}, {-1, 1}, {1, 1}}};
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
    StageId image = arguments_.boolean("temporal")
                        ? average_in_time()
                        : map_pixels(graph_, "denoise.terms", plane_.picture.stage(), to_floats);
    for (const Search& pass : passes) image = average_in_space(image, weights(image, pass), pass);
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

  // Sums over `width` columns of a cell. For each earlier frame it has each channel's change since
  // then, and last the sum of their squares.
  StageId summed_changes(const graph::History& history, int width) const {
    StageBuilder stage(graph_, "denoise.sums",
                       Size{ceil_div(size_.width, width), ceil_div(size_.height, cell)});
    const auto at = [&](const Picture& frame, int place) {
      const int right = place % width, down = place / width;
      const Value x = width * stage.x() + right, y = cell * stage.y() + down;
      return to_floats(stage.pixel(frame.stage(), x, y, Border::clamp));
    };
    Values result;
    for (int age = 1; age <= earlier_frames; ++age) {
      Values sums;
      for (int place = 0; place < width * cell; ++place) {
        Values terms = at(plane_.picture, place);
        const Values then = at(history.earlier(age), place);
        const Value square = squared_distance(terms, then);
        for (std::size_t c = 0; c < then.size(); ++c) terms[c] = terms[c] - then[c];
        terms.push_back(square);
        for (std::size_t c = 0; c < sums.size(); ++c) terms[c] = terms[c] + sums[c];
        sums = terms;
      }
      result.insert(result.end(), sums.begin(), sums.end());
    }
    return stage.finish(result);
  }

  // For each earlier frame, how much each cell has changed since.
  StageId changes(const graph::History& history) const {
    // A CPU is slow to pick every fourth pixel of many channels, so those go by columns first.
    const int parts = plane_.picture.layout.format.channel_count() > 2 ? cell : 1;
    const StageId summed = summed_changes(history, cell / parts);
    StageBuilder stage(graph_, "denoise.changes",
                       Size{ceil_div(size_.width, cell), ceil_div(size_.height, cell)});
    Window across = ones({parts, 1});
    across.left = 0;
    across.step.width = parts;
    const Values sums = weighted_sum(stage, summed, across);
    const std::size_t count = sums.size() / earlier_frames;
    Values result;
    for (std::size_t first = 0; first < sums.size(); first += count) {
      Value change = sums[first + count - 1] * (1 - drift_share);
      for (const Value drift : std::span(sums).subspan(first, count - 1))
        change = fma(drift * drift_share, drift, change);
      result.push_back(change);
    }
    return stage.finish(result);
  }

  // For each cell, each earlier frame's share of the average, and last the patches' scale.
  StageId shares(StageId changed) const {
    // Noise alone changes each pixel by twice its variance.
    constexpr double of_noise = 2 * (cell * motion_cells) * (cell * motion_cells);
    StageBuilder stage(graph_, "denoise.shares", graph_[changed].size);
    Values result = weighted_sum(stage, changed, ones({motion_cells, motion_cells}));
    const Value loss = (-loss_by_change / of_noise) / noise_variance(stage);
    const Value known = graph::frames_before(stage, graph_, plane_.picture.layout.frames);
    Value total = stage.real(1), squares = total;
    for (int age = 1; age <= earlier_frames; ++age) {
      Value& weight = result[age - 1];
      const Value likeness =
          clamp(fma(weight, loss, first_likeness - loss_by_age * age), 0, most_likeness);
      weight = select(known >= age, likeness * likeness, 0);
      total = total + weight;
      squares = fma(weight, weight, squares);
    }
    const Value own = 1 / total;
    for (Value& weight : result) weight = weight * own;
    result.push_back(patch_scale(stage, squares * own * own));
    return stage.finish(result);
  }

  Values in_cell(StageBuilder& stage) const {
    return stage.pixel(*shares_, floor_div(stage.x(), cell), floor_div(stage.y(), cell),
                       Border::inside);
  }

  StageId average_in_time() {
    const graph::History history(graph_, plane_.picture.layout, earlier_frames);
    history.keep(plane_.picture.stage());
    shares_ = shares(changes(history));

    StageBuilder stage(graph_, "denoise.average", size_);
    const Values now = to_floats(stage.pixel(plane_.picture.stage()));
    Values average = now;
    for (int age = 1; age <= earlier_frames; ++age) {
      const Value share = in_cell(stage)[age - 1];
      const Values then = to_floats(stage.pixel(history.earlier(age).stage()));
      for (std::size_t c = 0; c < now.size(); ++c) {
        const Value added = fma(then[c] - now[c], share, average[c]);
        // A frame that holds a NaN has no share, but the product would pass the NaN on.
        average[c] = is_float(plane_.type()) ? select(share > 0, added, average[c]) : added;
      }
    }
    return stage.finish(average);
  }

  // What turns a patch's sum of squared differences into a mean, in units of the noise that is
  // `left`.
  Value patch_scale(StageBuilder& stage, Value left) const {
    return (1.0 / (patch * patch)) / (noise_variance(stage) * (left + least_variance));
  }

  // A channel for each of `directions`.
  StageId weights(StageId image, const Search& pass) const {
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
    const Value scale = shares_ ? in_cell(stage).back() : patch_scale(stage, stage.real(1));
    Window down = ones({1, patch});
    down.top = 0;
    down.border = Border::inside;
    Values result = weighted_sum(stage, rows, down);
    for (std::size_t index = 0; index < result.size(); ++index) {
      const auto [dx, dy] = directions[index];
      const Value loss = scale * (-1 / (dx * dy == 0 ? pass.tolerance : pass.diagonal_tolerance));
      const Value likeness = clamp(fma(result[index], loss, 1), 0, 1);
      result[index] = likeness * likeness;
    }
    return stage.finish(result);
  }

  // Sums differences from the centre, so that a constant image stays constant.
  StageId average_in_space(StageId image, StageId weighed, const Search& pass) const {
    StageBuilder stage(graph_, "denoise.mean", size_);
    Values pixel = stage.pixel(image);
    Values sums(pixel.size(), stage.real(0));
    Value total = stage.constant(ir::Type::f32, pass.own_weight);
    const auto add = [&](Value weight, Value x, Value y) {
      const Values other = stage.pixel(image, x, y, Border::clamp);
      for (std::size_t c = 0; c < sums.size(); ++c)
        sums[c] = fma(other[c] - pixel[c], weight, sums[c]);
      total = total + weight;
    };
    for (int index = 0; index < std::ssize(directions); ++index) {
      const int right = directions[index][0] * pass.step, down = directions[index][1] * pass.step;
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
  std::optional<StageId> shares_;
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
