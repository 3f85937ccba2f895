// Variables in cells, as flat lists of 32-bit words; and atomic operations.
#pragma once

#include "shader/compute/cells.hpp"

namespace gaso::shader {

// Cells for `count` words, of which `initial` gives each by its index.
Cells cells_of_words(graph::Graph& graph, int count,
                     const std::function<ir::Value(ir::Value index)>& initial);

// Does a load, a store or an atomic operation on a pointer to the words from `first` on.
void run_on_words(Context& context, const Instruction& instruction, const Path& path, Cells& cells,
                  ir::Value first);

bool is_atomic(spv::Op op);
void run_atomic(Context& context, const Instruction& instruction, const Path& path, Cells& cells,
                ir::Value x, ir::Value y);

}  // namespace gaso::shader
