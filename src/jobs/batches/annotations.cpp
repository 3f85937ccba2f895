#include "jobs/batches/annotations.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filters/masks.hpp"

namespace gaso::jobs {
namespace {

using Point = std::array<double, 2>;
using Box = std::array<Point, 2>;

struct Step {
  Point moved(Point at) const {
    const auto row = [&](std::size_t first) {
      return forward[first] * (at[0] - 0.5) + forward[first + 1] * (at[1] - 0.5) +
             forward[first + 2];
    };
    return {row(0) / row(6) + 0.5, row(3) / row(6) + 0.5};
  }

  // The least one around its corners.
  Box moved(const Box& box) const {
    Box result{{{INFINITY, INFINITY}, {-INFINITY, -INFINITY}}};
    for (int corner = 0; corner < 4; ++corner) {
      const Point at = moved(Point{box[corner % 2][0], box[corner / 2][1]});
      for (int axis = 0; axis < 2; ++axis) {
        result[0][axis] = std::min(result[0][axis], at[axis]);
        result[1][axis] = std::max(result[1][axis], at[axis]);
      }
    }
    return result;
  }

  graph::Homography forward;
  Size size;
};

double area_of(const Box& box) { return (box[1][0] - box[0][0]) * (box[1][1] - box[0][1]); }

// Returns the share that is left.
double clip(Box& box, Size size) {
  const double before = area_of(box);
  for (Point& corner : box)
    corner = {std::clamp<double>(corner[0], 0, size.width),
              std::clamp<double>(corner[1], 0, size.height)};
  return area_of(box) / before;
}

void follow_moves(std::span<const graph::Move> moves, graph::Slots slots, double least_visible,
                  Annotations& annotations) {
  std::vector<Step> steps{{graph::shifted_by(0, 0),
                           {static_cast<int>(slots.values[graph::width_slot]),
                            static_cast<int>(slots.values[graph::height_slot])}}};
  for (const graph::Move& move : moves) {
    graph::Homography way_back;
    std::ranges::transform(move.way_back, way_back.begin(),
                           [&](const graph::Number& entry) { return slots[entry]; });
    steps.push_back({graph::adjugate(way_back), slots[move.size]});
  }
  for (std::span rest = annotations.keypoints; !rest.empty(); rest = rest.subspan(2)) {
    for (const Step& step : steps)
      std::ranges::copy(step.moved(Point{rest[0], rest[1]}), rest.begin());
  }
  const std::vector<double> given = std::exchange(annotations.boxes, {});
  for (std::size_t first = 0; first < given.size(); first += 4) {
    Box box{{{given[first], given[first + 1]}, {given[first + 2], given[first + 3]}}};
    double visible = 1;
    for (const Step& step : steps) visible *= clip(box = step.moved(box), step.size);
    const bool is_kept =
        visible >= least_visible && std::min(box[1][0] - box[0][0], box[1][1] - box[0][1]) >= 1;
    if (!is_kept) continue;
    annotations.boxes.insert(annotations.boxes.end(), {box[0][0], box[0][1], box[1][0], box[1][1]});
    annotations.kept.push_back(static_cast<int>(first / 4));
  }
}

}  // namespace

Follower::Follower(BatchPrograms& programs)
    : programs_(programs),
      graph_(programs.moves()),
      signature_(graph::signature_of(*graph_)),
      numbers_(signature_) {}

void Follower::follow(Size size, const Values& values, double least_visible,
                      Annotations& annotations) {
  Values all = values;
  if (std::ranges::count(signature_.numbers, filters::mask_fill_variable,
                         &graph::Signature::Numbers::name) > 0)
    all[std::string(filters::mask_fill_variable)] = {0};
  const std::vector<Variable> variables = variables_of(all);
  numbers_.read(variables, 1);
  if (numbers_.compute(0, size))
    return follow_moves(graph_->moves, numbers_.slots(), least_visible, annotations);
  const graph::Graph own =
      engine::build_graph(programs_.pipeline(), {size.width, size.height, {Channels::gray}},
                          DiskCache::from_environment(), {}, nullptr,
                          {graph::Sizes::general, numbers_.values_of(0), 1, programs_.format()});
  follow_moves(own.moves, {own.example_slots()}, least_visible, annotations);
}

}  // namespace gaso::jobs
