#include "graph/trail.hpp"

#include <algorithm>

#include "graph/graph.hpp"

namespace gaso::graph {

Homography product(const Homography& a, const Homography& b) {
  Homography result{};
  for (int i = 0; i < 9; ++i) {
    for (int k = 0; k < 3; ++k) result[i] += a[i / 3 * 3 + k] * b[k * 3 + i % 3];
  }
  return result;
}

Homography adjugate(const Homography& matrix) {
  const auto at = [&](int row, int column) { return matrix[row % 3 * 3 + column % 3]; };
  Homography result{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      result[i * 3 + j] = at(j + 1, i + 1) * at(j + 2, i + 2) - at(j + 1, i + 2) * at(j + 2, i + 1);
    }
  }
  return result;
}

Picture Graph::add_stand_in() {
  Layout layout = input().layout;
  layout.format = *example_.masks;
  Picture picture = add_source(layout, nullptr);
  Stage& stage = stages_[picture.stage()];
  stage.kind = Stage::Input{};
  stage.extent = stages_[0].extent;
  stage.trail.is_known = true;
  return picture;
}

void Graph::record_move(StageId from, StageId to, const WayBack& way,
                        std::optional<ir::Border> border) {
  if (!stages_[from].trail.is_known) return;
  const auto compute = [matrix_for = way.matrix_for](auto given, auto found) {
    std::ranges::copy(matrix_for(given), found.begin());
  };
  Trail trail = stages_[from].trail;
  trail.moves.push_back(
      {to, add_formula(way.operands, 9, compute), way.mixing, stages_[to].extent, border});
  stages_[to].trail = std::move(trail);
}

void Graph::pass_trail_on(StageId first, const Picture& input, const Picture& result,
                          std::string_view mover) {
  const Stage& before = stages_[input.stage()];
  Stage& after = stages_[result.stage()];
  if (result.stage() < first || after.trail.is_known || !before.trail.is_known) return;
  after.trail = before.trail;
  if (after.trail.lost_at.empty() && (!mover.empty() || after.extent != before.extent))
    after.trail.lost_at = mover.empty() ? after.name : mover;
}

// The moves of every option in turn, each of which does nothing unless its option is chosen.
void Graph::join_trails(const Number& which, const Picture& input, std::span<const Picture> options,
                        const Picture& choice) {
  Trail trail = stages_[input.stage()].trail;
  const std::size_t shared = trail.moves.size();
  Extent size = extent_of(input);
  for (int index = 0; trail.is_known && index < std::ssize(options); ++index) {
    const Trail own = stages_[options[index].stage()].trail;
    const bool goes_on =
        own.is_known && own.moves.size() >= shared &&
        (shared == 0 || own.moves[shared - 1].stage == trail.moves[shared - 1].stage);
    if (trail.lost_at.empty()) trail.lost_at = goes_on ? own.lost_at : "use";
    for (std::size_t step = shared; step < own.moves.size(); ++step) {
      Move move = own.moves[step];
      move.way_back.push_back(which);
      move.way_back = add_formula(move.way_back, 9, [index](auto given, auto found) {
        std::ranges::copy(shifted_by(0, 0), found.begin());
        if (given[9] == index) std::ranges::copy(given.first(9), found.begin());
      });
      for (int axis = 0; axis < 2; ++axis) {
        if (move.size[axis] == size[axis]) continue;
        const auto pick = [index](int chosen, int its, int other) {
          return chosen == index ? its : other;
        };
        move.size[axis] = size[axis] = derive(pick, which, move.size[axis], size[axis]);
      }
      trail.moves.push_back(std::move(move));
    }
  }
  stages_[choice.stage()].trail = std::move(trail);
}

}  // namespace gaso::graph
