// What a pass computes, in terms of weighted sums over a pixel's neighbours.
#pragma once

#include <map>

#include "shader/network/places.hpp"
#include "shader/network/recognise.hpp"

namespace gaso::shader {

// One value for each of a network's pixels, in some stage.
struct Signal {
  graph::StageId stage = 0;
  std::array<Phase, 2> phases;
  int channel = 0;

  auto operator<=>(const Signal&) const = default;
};

struct Term {
  ir::Id feature = ir::none;  // A function of signals at one pixel.
  std::array<int, 2> offset{};
  float weight = 0;
};

struct WeightedSum {
  std::vector<Term> terms;
  float bias = 0;
  ir::Border border = ir::Border::inside;
  bool is_whole = false;  // See network::Layer.
};

// Describes the passes that work on pixels of one size. Its expressions share one function, in
// which each signal and each sum is a uniform.
class SumFinder {
 public:
  SumFinder(const graph::Graph& graph, Size pixels) : graph_(graph), pixels_(pixels) {}

  // For each phase of the pass's texture and each channel, an expression without the last rounding
  // to a half. It is empty if some channel is no function of sums and signals at its own pixel.
  std::map<Signal, ir::Id> describe(const PassStages& pass);

  const ir::Function& expressions() const { return builder_.function(); }
  // Of a uniform among those, whichever it is.
  const Signal* signal_at(ir::Id id) const;
  const WeightedSum* sum_at(ir::Id id) const;

 private:
  class StageReader;
  struct Meaning;

  // An expression for each channel, or ir::none.
  const std::vector<ir::Id>& channels_of(graph::StageId id, std::array<Phase, 2> phases);
  ir::Value value_of(const Signal& signal);
  ir::Value value_of(WeightedSum sum);
  bool is_half(ir::Value value) const;

  const graph::Graph& graph_;
  Size pixels_;
  graph::StageId first_own_stage_ = 0;
  ir::Builder builder_;
  std::map<Signal, ir::Id> signal_ids_;
  std::map<ir::Id, Signal> signals_;
  std::map<ir::Id, WeightedSum> sums_;  // Of the latest pass.
  std::map<Signal, std::vector<ir::Id>> stages_;
  int leaves_ = 0;
};

}  // namespace gaso::shader
