#include "shader/path.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace gaso::shader {
namespace {

bool same(const Decision& a, const Decision& b) {
  return a.test.same_as(b.test) && a.taken == b.taken;
}

ir::Value choose(ir::Value test, ir::Value yes, ir::Value no) {
  if (yes.same_as(no)) return yes;
  // `&&` and `||` arrive in this shape, and the analysis of loops looks for them.
  if (no.same_as(test)) return test & yes;
  if (yes.same_as(test)) return test | no;
  return ir::select(test, yes, no);
}

// Leaves `kept` as it is where `keep` holds, and makes it `other` elsewhere.
void blend(ir::Values& kept, const ir::Values& other, const Decision& keep) {
  ensure(kept.size() == other.size(), "paths that meet hold the same variables");
  for (std::size_t i = 0; i < kept.size(); ++i) {
    kept[i] = keep.taken ? choose(keep.test, kept[i], other[i])  //
                         : choose(keep.test, other[i], kept[i]);
  }
}

Path join_two(ir::Builder& builder, Path a, Path b) {
  if (a.decisions.size() > b.decisions.size()) std::swap(a, b);
  const auto [a_fork, b_fork] = std::ranges::mismatch(a.decisions, b.decisions, same);
  const std::span<const Decision> a_only(a_fork, a.decisions.end());
  const std::span<const Decision> b_only(b_fork, b.decisions.end());

  const bool siblings = !a_only.empty() && a_only[0].test.same_as(b_only[0].test);
  const Decision on_a = siblings ? a_only[0] : Decision{all_hold(builder, a_only)};
  for (int variable = 0; variable < a.memory.size(); ++variable) {
    if (&a.memory[variable] == &b.memory[variable]) continue;
    blend(a.memory.write(variable), b.memory[variable], on_a);
  }
  blend(a.passed, b.passed, on_a);

  const ir::Value either = siblings && b_only.size() == 1
                               ? builder.boolean(true)
                               : all_hold(builder, a_only) | all_hold(builder, b_only);
  a.decisions.erase(a_fork, a.decisions.end());
  if (!either.constant()) a.decisions.push_back({either});
  return a;
}

}  // namespace

ir::Values& Memory::write(int variable) {
  auto& values = variables_[variable];
  if (values.use_count() > 1) values = std::make_shared<ir::Values>(*values);
  return *values;
}

int Memory::add(ir::Values values) {
  variables_.push_back(std::make_shared<ir::Values>(std::move(values)));
  return size() - 1;
}

std::optional<Path> follow(Path path, Decision decision) {
  if (const auto known = decision.test.constant()) {
    return (*known != 0) == decision.taken ? std::optional(std::move(path)) : std::nullopt;
  }
  for (const Decision& earlier : path.decisions) {
    if (!earlier.test.same_as(decision.test)) continue;
    return earlier.taken == decision.taken ? std::optional(std::move(path)) : std::nullopt;
  }
  path.decisions.push_back(decision);
  return path;
}

Path join(ir::Builder& builder, Paths paths) {
  ensure(!paths.empty(), "there is a path to join");
  // The latest paths parted last, so from the back their decisions cancel in pairs.
  Path joined = std::move(paths.back());
  for (paths.pop_back(); !paths.empty(); paths.pop_back()) {
    joined = join_two(builder, std::move(paths.back()), std::move(joined));
  }
  return joined;
}

ir::Value all_hold(ir::Builder& builder, std::span<const Decision> decisions) {
  ir::Value all = builder.boolean(true);
  for (const auto& [test, taken] : decisions) all = all & (taken ? test : !test);
  return all;
}

}  // namespace gaso::shader
