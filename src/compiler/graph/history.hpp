// Earlier frames. To the compiler they are further inputs and outputs, which the runner supplies.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"

namespace gaso::graph {

// `time_slot` has the frames of the input since the last reset; a second field comes half a frame
// after the first.
// The time stops growing here: beyond what any filter looks back, and exact in a float.
inline constexpr int most_frames_counted = 16;

// Whether a port holds a frame of some history. The output and the inputs of one share a name.
inline bool is_history(std::string_view port) { return port.starts_with('#'); }

// The earlier frames of one picture. They are added before it, so it may be made from them.
class History {
 public:
  // The layout's frames say how often the picture changes.
  History(Graph& graph, const Layout& layout, int depth);

  // `age` is from 1 to the depth. Until there is such a frame, its samples are unspecified.
  const Picture& earlier(int age) const { return earlier_.at(age - 1); }
  // Names the picture's stage, once.
  void keep(StageId stage) const;

 private:
  Graph& graph_;
  Layout layout_;
  std::string name_;
  std::vector<Picture> earlier_;
};

// How many frames before the present one the graph's result can depend on. Empty if a picture is
// made from its own earlier self, and so depends on them all.
std::optional<int> frames_remembered(const Graph& graph);

// For a picture that has `frames` in each batch, how many came before the present one. The count
// stops growing with the time, but still tells the fields of a frame apart.
ir::Value frames_before(ir::Builder& builder, const Graph& graph, int frames);

}  // namespace gaso::graph
