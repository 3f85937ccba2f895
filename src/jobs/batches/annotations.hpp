// Boxes and keypoints, through the moves that a chain makes. The corner of the first pixel is (0,
// 0).
#pragma once

#include "graph/variables.hpp"
#include "jobs/batches/batch_programs.hpp"

namespace gaso::jobs {

struct Annotations {
  std::vector<double> boxes;      // x1, y1, x2 and y2 of each.
  std::vector<int> kept;          // Afterwards, which of the boxes that were given those are.
  std::vector<double> keypoints;  // x and y of each. They may end up outside the picture.
};

// For one thread.
class Follower {
 public:
  explicit Follower(BatchPrograms& programs);

  // `values` are those of one image of that size. A box is dropped once less than `least_visible`
  // of its area is left, or less than a pixel of a side.
  void follow(Size size, const Values& values, double least_visible, Annotations& annotations);

 private:
  BatchPrograms& programs_;
  std::shared_ptr<const graph::Graph> graph_;
  graph::Signature signature_;
  graph::CallNumbers numbers_;
};

}  // namespace gaso::jobs
