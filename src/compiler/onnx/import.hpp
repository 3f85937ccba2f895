// Turns a model into a network for pictures of one size. All arithmetic on shapes is done here.
#pragma once

#include "network/network.hpp"
#include "onnx/model.hpp"

namespace gaso::onnx {

// 1 or 3. Throws unless the model takes one picture and gives one.
int channels_of(const Model& model);

// It has one source and one result, both with those channels. An error names the node.
network::Network network_of(const Model& model, Size size, bool is_fast);

}  // namespace gaso::onnx
