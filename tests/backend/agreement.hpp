// Checks of any back end against the interpreter.
#pragma once

#include "graph/graph.hpp"
#include "lower/backend.hpp"

namespace gaso::test {

using BackendPointer = std::shared_ptr<const lower::Backend>;

// Runs on aligned rows, and again on odd addresses and negative strides, and checks that nothing
// but the output's own samples is written.
void expect_agreement(const BackendPointer& backend, const graph::Graph& graph, const Image& input,
                      bool fuse = true);

void expect_random_chain_agrees(const BackendPointer& backend, unsigned seed, bool fuse);
// Every operation of the IR, on awkward numbers.
void expect_random_operations_agree(const BackendPointer& backend, unsigned seed);

// How many seeds to try: `usual`, times GASO_TEST_EFFORT if that is set.
unsigned seeds(unsigned usual);

}  // namespace gaso::test
