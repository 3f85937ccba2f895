#pragma once

#include <functional>

#include "ir/builder.hpp"

namespace gaso::ir {

// Is shown node `id` of the source, with its operands already translated to the target builder.
// Returns the value to stand for it, or nothing to have it copied.
using Rule = std::function<std::optional<Value>(Id id, const Node& translated)>;

// Makes node `id` of `source` in `target`; `node` is that node with its operands translated.
Value copy_node(const Function& source, Id id, const Node& node, Builder& target);

// Copies `source` into `target` node by node, and returns its results there.
Values replay(const Function& source, Builder& target, const Rule& rule);

// Marks what `roots` need, the machinery of their loops included.
std::vector<bool> live_nodes(const Function& function, std::span<const Id> roots);
// Marks the nodes of these kinds, and all that are computed from them.
std::vector<bool> following_from(const Function& function, std::initializer_list<Op> sources);
// Keeps only what `roots` need, and makes them the results.
Function slice(const Function& function, std::span<const Id> roots);

// Makes `function` name entries of these lists in place of its own, adding those that they lack.
void share_arguments(Function& function, std::vector<Uniform>& uniforms,
                     std::vector<std::shared_ptr<const Table>>& tables);

}  // namespace gaso::ir
