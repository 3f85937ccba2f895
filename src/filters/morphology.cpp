// Filters that take the least or the greatest sample under a shape.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "filters/registry.hpp"
#include "filters/window.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Value;
using ir::Values;

enum class Shape : std::uint8_t { square, disk, cross };
enum class Extreme : std::uint8_t { least, greatest };

// Beyond a written line, a disk costs its whole area.
constexpr int largest_disk = 255;
constexpr int taps_per_iteration = 8;
constexpr int runs_each_way = 4;

// How far each row of a disk reaches from its centre: the shape of OpenCV's MORPH_ELLIPSE.
std::vector<std::int32_t> disk_reaches(int radius) {
  std::vector<std::int32_t> reaches;
  for (int row = -radius; row <= radius; ++row) {
    reaches.push_back(static_cast<int>(std::lround(std::sqrt(radius * radius - row * row))));
  }
  return reaches;
}

// One erosion or dilation.
class Morphology {
 public:
  Morphology(graph::Graph& graph, Extreme extreme, const Arguments& arguments)
      : graph_(graph),
        extreme_(extreme),
        shape_(arguments.choice<Shape>("shape")),
        size_(arguments.integer("size")),
        radius_(size_ / 2),
        border_(border_of(arguments)) {}

  StageId apply(StageId from) const {
    if (size_ == 1) return from;
    if (shape_ != Shape::disk) return square_or_cross(from);
    return size_ <= longest_written_line ? written_disk(from) : looped_disk(from);
  }

 private:
  StageBuilder begin(const char* part, StageId from) const {
    const std::string name = extreme_ == Extreme::least ? "erode" : "dilate";
    return {graph_, name + part, graph_[from].size};
  }

  // `best` is empty before the first pixel.
  Values better(Values best, const Values& pixel) const {
    if (best.empty()) return pixel;
    for (std::size_t c = 0; c < best.size(); ++c) {
      best[c] = extreme_ == Extreme::least ? min(best[c], pixel[c]) : max(best[c], pixel[c]);
    }
    return best;
  }

  // A loop hides the bounds of its results.
  Values bounded_as(StageId from, Values pixel) const {
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      const ir::Interval bounds = graph_[from].channels[c].bounds;
      if (pixel[c].type() != ir::Type::i32) continue;
      pixel[c] = clamp(pixel[c], std::min(bounds.low, 0.0), bounds.high);
    }
    return pixel;
  }

  // The best of `tap(k)` for k from 0 to the size less 1.
  Values best_of(ir::Builder& builder, const std::function<Values(Value)>& tap) const {
    Values best = tap(builder.integer(size_ - 1));
    const int iterations = size_ <= longest_written_line ? 0 : size_ / taps_per_iteration;
    if (iterations > 0) {
      best = builder.repeat(iterations, false, best, [&](Value iteration, Values state) {
        for (int i = 0; i < taps_per_iteration; ++i) {
          const int start = i * iterations;
          state = better(state, tap(iteration + start));
        }
        return state;
      });
    }
    for (int k = iterations * taps_per_iteration; k < size_ - 1; ++k) {
      best = better(best, tap(builder.integer(k)));
    }
    return best;
  }

  // Takes the best within `reach` along one axis, from a stage that holds the best within `held`.
  StageId widened(StageId from, bool across, int held, int reach) const {
    StageBuilder stage = begin(across ? ".across" : ".down", from);
    // A run whose centre is outside may still cover pixels, so it cannot be taken for zeros. The
    // run at the edge covers those, and lies within the window.
    const bool adds_zeros = border_ == ir::Border::zero && held > 0;
    const Value x = stage.x();
    const Value y = stage.y();
    Values best = stage.pixel(from);
    for (int k = -runs_each_way; k <= runs_each_way; ++k) {
      const int offset = std::clamp(k * (2 * held + 1), held - reach, reach - held);
      if (offset == 0 || std::abs(k) * (2 * held + 1) > reach + held) continue;
      best = better(best, stage.pixel(from, across ? x + offset : x, across ? y : y + offset,
                                      adds_zeros ? ir::Border::clamp : border_));
    }
    if (!adds_zeros) return stage.finish(best);
    const Size size = graph_[from].size;
    const Value at = across ? x : y;
    const Value extent = across ? stage.extent(0, size.width) : stage.extent(1, size.height);
    const Value fits = (at >= reach) & (at + reach < extent);
    const Values with_zero = better(best, Values(best.size(), stage.constant(best[0].type(), 0)));
    for (std::size_t c = 0; c < best.size(); ++c) best[c] = select(fits, best[c], with_zero[c]);
    return stage.finish(best);
  }

  // Each stage joins several runs of the one before, so the work grows with the size's logarithm.
  StageId line(StageId from, bool across) const {
    for (int held = 0; held < radius_;) {
      const int reach = std::min(radius_, held + runs_each_way * (2 * held + 1));
      from = widened(from, across, held, reach);
      held = reach;
    }
    return from;
  }

  StageId square_or_cross(StageId from) const {
    const StageId rows = line(from, true);
    if (shape_ == Shape::square) return line(rows, false);
    const StageId columns = line(from, false);
    StageBuilder stage = begin("", from);
    const Values best = stage.pixel(rows);
    return stage.finish(better(best, stage.pixel(columns)));
  }

  // The stage across holds a whole pixel for each length that the disk's rows have.
  StageId written_disk(StageId from) const {
    const std::vector<std::int32_t> reaches = disk_reaches(radius_);
    StageBuilder across = begin(".across", from);
    std::vector<std::int32_t> held;
    Values runs;
    Values best = across.pixel(from);
    for (int reach = 1; reach <= radius_; ++reach) {
      for (const int offset : {-reach, reach}) {
        best = better(best, across.pixel(from, across.x() + offset, across.y(), border_));
      }
      if (std::ranges::count(reaches, reach) == 0) continue;
      held.push_back(reach);
      runs.insert(runs.end(), best.begin(), best.end());
    }
    const StageId rows = across.finish(runs);

    StageBuilder down = begin(".down", from);
    const auto channels = std::ssize(best);
    return down.finish(best_of(down, [&](Value k) {
      const int reach = reaches[static_cast<std::size_t>(*k.constant())];
      const Values row =
          down.pixel(reach == 0 ? from : rows, down.x(), down.y() + k - radius_, border_);
      const auto first = row.begin() + (reach == 0 ? 0 : find_or_add(held, reach)) * channels;
      return Values(first, first + channels);
    }));
  }

  StageId looped_disk(StageId from) const {
    const auto reaches = ir::Table::of(disk_reaches(radius_));
    StageBuilder stage = begin("", from);
    const Value x = stage.x();
    const Value y = stage.y();
    const Values centre = stage.pixel(from);
    const auto with_row = [&](Value row, const Values& best) {
      const Value reach = stage.table(reaches, row);
      return better(best, best_of(stage, [&](Value k) {
                      Values pixel = stage.pixel(from, x + k - radius_, y + row - radius_, border_);
                      const Value covered = abs(k - radius_) <= reach;
                      for (std::size_t c = 0; c < pixel.size(); ++c)
                        pixel[c] = select(covered, pixel[c], centre[c]);
                      return pixel;
                    }));
    };
    return stage.finish(bounded_as(from, stage.repeat(size_, false, centre, with_row)));
  }

  graph::Graph& graph_;
  Extreme extreme_;
  Shape shape_;
  int size_;
  int radius_;
  ir::Border border_;
};

template <Extreme... Steps>
Picture in_turn(const Context& context, const Picture& input, const Arguments& arguments) {
  StageId stage = input.stage();
  for (const Extreme step : {Steps...})
    stage = Morphology(context.graph, step, arguments).apply(stage);
  return {input.layout, {stage}};
}

void check_disk(const Arguments& arguments) {
  if (arguments.choice<Shape>("shape") != Shape::disk) return;
  if (arguments.integer("size") <= largest_disk) return;
  arguments.reject(
      "size",
      fmt::format(
          "a disk can be at most {} wide; use a square, or apply a smaller disk several times",
          largest_disk));
}

}  // namespace

std::vector<Filter> morphology_filters() {
  using enum Extreme;
  const std::vector<Parameter> parameters{{.name = "size",
                                           .kind = Kind::integer,
                                           .help = "The shape's width, which is odd.",
                                           .low = 1,
                                           .high = largest_size,
                                           .check = check_odd},
                                          {.name = "shape",
                                           .kind = Kind::choice,
                                           .help = "Which neighbours count.",
                                           .fallback = "square",
                                           .choices = {"square", "disk", "cross"}},
                                          border_parameter()};
  return {
      {.name = "erode",
       .summary = "Takes the least sample under a shape around each pixel, channel by channel.",
       .parameters = parameters,
       .example = "erode(5, disk)",
       .apply = in_turn<least>,
       .check = check_disk},
      {.name = "dilate",
       .summary = "Takes the greatest sample under a shape around each pixel, channel by channel.",
       .parameters = parameters,
       .example = "dilate(3)",
       .apply = in_turn<greatest>,
       .check = check_disk},
      {.name = "open",
       .summary = "Erodes and then dilates, which removes bright details smaller than the shape.",
       .parameters = parameters,
       .example = "open(3)",
       .apply = in_turn<least, greatest>,
       .check = check_disk},
      {.name = "close",
       .summary = "Dilates and then erodes, which removes dark details smaller than the shape.",
       .parameters = parameters,
       .example = "close(3)",
       .apply = in_turn<greatest, least>,
       .check = check_disk},
  };
}

}  // namespace gaso::filters
