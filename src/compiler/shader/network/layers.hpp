// Gathers the sums of consecutive passes into layers.
#pragma once

#include <algorithm>
#include <set>

#include "network/network.hpp"
#include "shader/network/sums.hpp"

namespace gaso::shader {

class LayerDraft {
 public:
  // A channel of a layer or of a source, which share one numbering until the draft is finished.
  struct Place {
    int tensor = 0;
    int channel = 0;
  };
  // Where a texture's channel comes from: a layer, or else a constant.
  struct Origin {
    std::optional<Place> place;
    float constant = 0;
  };
  struct Finished {
    network::Network network;
    std::vector<Signal> sources;         // The first channel of each.
    std::vector<network::TensorId> ids;  // For each `Place::tensor`.
  };

  LayerDraft(const graph::Graph& graph, Size pixels)
      : graph_(graph), pixels_(pixels), finder_(graph, pixels) {}

  // Takes the pass if all its channels are layers', and if it reads only this draft's textures and
  // what was there before them.
  bool add(const PassStages& pass);

  Size pixels() const { return pixels_; }
  const std::vector<PassStages>& passes() const { return passes_; }
  const std::map<Signal, Origin>& origins() const { return origins_; }
  // Without results. It is nothing if a layer would pass the limits of networks.
  std::optional<Finished> finish() const;

 private:
  // An expression whose uniforms are numbered in the order of their first use.
  struct Pattern {
    std::vector<ir::Node> nodes;
    std::vector<ir::Id> leaves;
    std::vector<float> constants;  // If they are left out of the nodes.
  };
  struct Feature {
    std::vector<ir::Node> nodes;
    std::vector<int> tensors;

    bool operator==(const Feature&) const = default;
  };
  // What the channels of a layer have in common.
  struct Kind {
    // A channel may lack some of its layer's features.
    bool covers(const Kind& other) const {
      return activation == other.activation && border == other.border &&
             is_whole == other.is_whole && std::ranges::includes(features, other.features);
    }

    std::set<int> features;
    std::vector<ir::Node> activation;
    ir::Border border = ir::Border::inside;
    bool is_whole = false;
  };
  struct Channel {
    WeightedSum sum;
    std::vector<float> constants;
  };
  struct Tensor {
    std::optional<Signal> source;
    Kind kind;
    std::vector<Channel> channels;
    std::string name;
    bool is_read = false;  // It then takes no more channels.
  };

  std::optional<Pattern> pattern_of(ir::Id root, bool keeps_constants) const;
  std::optional<Place> place_of(const Signal& signal);
  int channel_count(int tensor) const;
  // The feature's number, and the channel that it is of.
  std::optional<Place> feature_of(ir::Id expression);
  std::optional<std::pair<Kind, Channel>> channel_of(ir::Id expression);
  network::Input input_of(const Tensor& layer, int feature,
                          const std::vector<network::TensorId>& ids) const;

  const graph::Graph& graph_;
  Size pixels_;
  SumFinder finder_;
  std::vector<PassStages> passes_;
  std::vector<Tensor> tensors_;
  std::vector<Feature> features_;
  std::map<ir::Id, Place> feature_places_;
  std::map<Signal, Origin> origins_;
};

}  // namespace gaso::shader
