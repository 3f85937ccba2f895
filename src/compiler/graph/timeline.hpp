// A graph that reads earlier frames is run in steps, each of which makes one frame. So its results
// cannot depend on how frames are cut into batches, and a stage may read its own earlier result.
#pragma once

#include <functional>
#include <vector>

#include "graph/variables.hpp"

namespace gaso::graph {

bool has_history(const Signature& signature);
// Of the frames that a Timeline holds, without padding.
std::size_t history_bytes(const Signature& signature);

// Counts the steps, and holds the frames that are kept between them. Only making it allocates.
class Timeline {
 public:
  Timeline(const Signature& signature, int input_frames, int output_frames,
           const std::function<Image(const Layout&)>& allocate);

  // In one batch.
  int steps() const { return steps_; }
  // Which of a batch's `frames` the present step reads or writes.
  int frame_among(int frames) const { return step_ / (steps_ / frames); }
  // The value of `time_slot`.
  double time() const;

  // The present step's image for one of the graph's ports, or null if it is the caller's.
  const Image* input(int port) const;
  Image* output(int port);

  void advance();
  // Goes back to the start of a batch, with no frames before it.
  void reset() { step_ = frames_seen_ = 0; }

 private:
  struct Ring {
    int frames = 1;             // Kept in one batch.
    std::vector<int> ports;     // The output, and then the inputs for ever earlier frames.
    std::vector<Image> images;  // For each of those.
  };

  int steps_;
  int input_frames_;
  std::vector<Ring> rings_;
  int step_ = 0;
  int frames_seen_ = 0;
};

}  // namespace gaso::graph
