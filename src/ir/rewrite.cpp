#include "ir/rewrite.hpp"

#include "ir/ops.hpp"

namespace gaso::ir {
namespace {

// The new index of `items[index]`, which is moved to `kept` when it is first asked for.
template <class Item>
int keep(const std::vector<Item>& items, int index, std::vector<int>& places,
         std::vector<Item>& kept) {
  if (places[index] < 0) {
    places[index] = static_cast<int>(kept.size());
    kept.push_back(items[index]);
  }
  return places[index];
}

}  // namespace

Value copy_node(const Function& source, Id id, const Node& node, Builder& target) {
  if (node.op == Op::uniform) {
    return target.uniform(source.uniforms[node.immediate], source.bounds[id]);
  }
  if (node.op == Op::table) {
    return target.table(source.tables[node.immediate], {&target, node.args[0]});
  }
  // A rule may have changed what lies beneath, so derived bounds are derived again.
  if (node.op == Op::carry) return target.make(node, target.function().bounds[node.args[1]]);
  return target.make(node, info_of(node.op).pure ? Interval{} : source.bounds[id]);
}

Values replay(const Function& source, Builder& target, const Rule& rule) {
  std::vector<Id> copies(source.nodes.size());
  for (Id id = 0; id < source.size(); ++id) {
    Node node = source[id];
    for (Id& arg : node.args) {
      if (arg != none) arg = copies[arg];
    }
    const std::optional<Value> replaced = rule ? rule(id, node) : std::nullopt;
    copies[id] = (replaced ? *replaced : copy_node(source, id, node, target)).id;
  }
  Values results;
  for (const Id result : source.results) results.push_back({&target, copies[result]});
  return results;
}

std::vector<bool> live_nodes(const Function& function, std::span<const Id> roots) {
  // A loop needs its end and a carried value its carry, though those come later.
  std::vector<Id> closer(function.nodes.size(), none);
  for (Id id = 0; id < function.size(); ++id) {
    const Node& node = function[id];
    if (node.op == Op::carry || node.op == Op::end_loop) closer[node.args[0]] = id;
  }
  std::vector<bool> live(function.nodes.size());
  std::vector<Id> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (id == none || live[id]) continue;
    live[id] = true;
    pending.insert(pending.end(), function[id].args.begin(), function[id].args.end());
    pending.push_back(closer[id]);
  }
  return live;
}

Function slice(const Function& function, std::span<const Id> roots) {
  const std::vector<bool> live = live_nodes(function, roots);
  std::vector<Id> places(function.nodes.size(), none);
  std::vector<int> uniform_places(function.uniforms.size(), -1);
  std::vector<int> table_places(function.tables.size(), -1);
  Function kept;
  for (Id id = 0; id < function.size(); ++id) {
    if (!live[id]) continue;
    Node node = function[id];
    for (Id& arg : node.args) {
      if (arg != none) arg = places[arg];
    }
    if (node.op == Op::uniform) {
      node.immediate = keep(function.uniforms, node.immediate, uniform_places, kept.uniforms);
    } else if (node.op == Op::table) {
      node.immediate = keep(function.tables, node.immediate, table_places, kept.tables);
    }
    places[id] = kept.size();
    kept.nodes.push_back(node);
    kept.bounds.push_back(function.bounds[id]);
  }
  for (const Id root : roots) kept.results.push_back(places[root]);
  return kept;
}

}  // namespace gaso::ir
