#include "ir/rewrite.hpp"

#include "base/lists.hpp"
#include "ir/ops.hpp"

namespace gaso::ir {
Value copy_node(const Function& source, Id id, const Node& node, Builder& target) {
  if (node.op == Op::uniform) {
    return target.uniform(source.uniforms[node.immediate], source.bounds[id]);
  }
  if (node.op == Op::table) {
    return target.table(source.tables[node.immediate], {&target, node.args[0]});
  }
  if (node.op == Op::texture) {
    return target.texture(source.tables[node.immediate], node.channel, {&target, node.args[0]},
                          {&target, node.args[1]});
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

std::vector<bool> following_from(const Function& function, std::initializer_list<Op> sources) {
  std::vector<bool> follows(function.size());
  for (Id id = 0; id < function.size(); ++id) {
    follows[id] =
        std::ranges::count(sources, function[id].op) > 0 ||
        std::ranges::any_of(function[id].args, [&](Id arg) { return arg != none && follows[arg]; });
  }
  return follows;
}

Function slice(const Function& function, std::span<const Id> roots) {
  const std::vector<bool> live = live_nodes(function, roots);
  std::vector<Id> places(function.nodes.size(), none);
  Function kept{.uniforms = function.uniforms, .tables = function.tables};
  for (Id id = 0; id < function.size(); ++id) {
    if (!live[id]) continue;
    Node node = function[id];
    for (Id& arg : node.args) {
      if (arg != none) arg = places[arg];
    }
    places[id] = kept.size();
    kept.nodes.push_back(node);
    kept.bounds.push_back(function.bounds[id]);
  }
  for (const Id root : roots) kept.results.push_back(places[root]);
  std::vector<Uniform> used_uniforms;
  std::vector<std::shared_ptr<const Table>> used_tables;
  share_arguments(kept, used_uniforms, used_tables);
  return kept;
}

void share_arguments(Function& function, std::vector<Uniform>& uniforms,
                     std::vector<std::shared_ptr<const Table>>& tables) {
  for (Node& node : function.nodes) {
    if (node.op == Op::uniform) {
      node.immediate = find_or_add(uniforms, function.uniforms[node.immediate]);
    } else if (names_a_table(node.op)) {
      node.immediate = find_or_add(tables, function.tables[node.immediate]);
    }
  }
  function.uniforms = uniforms;
  function.tables = tables;
}

}  // namespace gaso::ir
