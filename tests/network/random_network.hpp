// Seeded networks with every kind of step, and what they should give.
#pragma once

#include "image/samples.hpp"
#include "network/network.hpp"
#include "support/random.hpp"

namespace gaso::test {

network::Network random_network(unsigned seed);
// A 3x3 layer with random weights that keep the size of its values.
network::Layer plain_layer(Random& random, const network::Network& network, network::TensorId from,
                           int channels);

// An RGBA image for each source.
std::vector<Image> sources_for(const network::Network& network);
// The results, straight from the definitions in network.hpp but with sums in doubles.
std::vector<double> defined_results(const network::Network& network,
                                    const std::vector<Image>& sources);
// The same samples, from an image of network::result_layout.
std::vector<double> results_in(const network::Network& network, const ConstView& planes);

}  // namespace gaso::test
