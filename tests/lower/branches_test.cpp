#include "lower/branches.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "engine/build_graph.hpp"
#include "ir/interpreter.hpp"
#include "ir/ops.hpp"
#include "lower/plan.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;
using ir::Values;

// Hashes of x and y, under selects and loops that nest and share their values at random.
ir::Function random_code(unsigned seed) {
  std::mt19937 random(seed);
  ir::Builder builder;
  Values pool{builder.x(), builder.y()};
  const auto any = [&] {
    return pool[pool.size() - 1 - random() % std::min<std::size_t>(pool.size(), 6)];
  };
  const auto mixed = [&](Value value, int rounds) {
    for (int round = 0; round < rounds; ++round)
      value = (value * static_cast<int>(random() >> 8 | 1)) ^ (any() >> 3);
    return value;
  };
  const std::function<void(int)> grow = [&](int depth) {
    const Value condition = equal(mixed(any(), 1) & 48, 0);
    const std::size_t outer = pool.size();
    if (depth > 0) grow(depth - 1);
    Values sides{mixed(any(), static_cast<int>(random() % 40)), mixed(any(), 2)};
    if (random() % 3 == 0) {
      sides = builder.repeat(3, false, sides, [&](Value round, const Values& state) {
        pool.push_back(state[0] + round);
        if (depth > 0) grow(depth - 1);
        return Values{mixed(state[0], 2), state[1] + any()};
      });
    }
    pool.resize(outer);
    const Values others{any(), mixed(any(), static_cast<int>(random() % 30))};
    for (int index = 0; index < 2; ++index)
      pool.push_back(select(condition, sides[index], others[index]));
  };
  for (int part = 0; part < 3; ++part) grow(2);
  return builder.finish(std::span(pool).last(3));
}

TEST(Branches, KeepResultsAndHoldOnlyWhatTheirSelectsNeed) {
  std::size_t found = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const ir::Function before = random_code(seed);
    ir::Function after = before;
    const std::vector<int> marks = branch_marks(before, std::vector(before.size(), 1.0), 0);
    for (Id id = 0; id < after.size(); ++id) {
      if (marks[id] != 0) after.nodes[id].immediate = marks[id];
    }
    const std::vector<Branch> branches = place_branches(after);
    ir::verify(after);
    found += branches.size();
    ir::Interpreter first(before, {}, {});
    ir::Interpreter second(after, {}, {});
    for (int x = 0; x < 20; ++x) ASSERT_TRUE(std::ranges::equal(first.run(x, 5), second.run(x, 5)));
    for (const Branch& branch : branches) {
      const auto holds = [&](Id id) { return id >= branch.first && id < branch.end; };
      EXPECT_TRUE(std::ranges::none_of(after.results, holds));
      EXPECT_LT(std::ranges::max(branch.conditions), branch.first);
      for (Id id = branch.end; id < after.size(); ++id) {
        const auto [condition, yes, no] = after[id].args;
        if (std::ranges::none_of(after[id].args, holds)) continue;
        ASSERT_EQ(after[id].op, Op::select);
        EXPECT_EQ(std::ranges::count(branch.conditions, condition), 1);
        EXPECT_FALSE(holds(branch.when ? no : yes));
      }
    }
  }
  EXPECT_GT(found, 100);
}

Routine group_for(const std::string& body, const Target& target) {
  const test::TemporaryFolder folder;
  folder.write("test.glsl",
               "#version 330\nuniform sampler2D image; in vec2 uv; out vec4 color;\n"
               "void main() { color = texture(image, uv); " +
                   body + "}");
  const graph::Graph graph =
      engine::build_graph(Pipeline::parse(R"(shader("test.glsl"))", folder.path()),
                          test::layout_of(640, 480, "rgba32f"), {});
  return make_plan(graph, target, true).kernels.back().phases.back().group;
}

TEST(Branches, OneServesAWholeGroupAndCheapSidesGetNone) {
  for (const Target& target : {cpu_target(), gpu_target()}) {
    EXPECT_EQ(group_for("if (uv.y < 0.1) color = sin(color * 9);", target).branches.size(), 1);
    EXPECT_EQ(group_for("if (uv.y < 0.1) color = 1 - color;", target).branches.size(), 0);
    EXPECT_EQ(group_for("color = pow(color, vec4(2.2));", target).branches.size(), 0);
  }
}

TEST(Branches, ALongLoopThatMayLeaveEarlyStaysALoop) {
  const Routine group = group_for(
      "for (int i = 0; i < 100; ++i) { color = color * color.yzwx + 0.3; if (color.x > 2) break; }",
      cpu_target());
  EXPECT_GT(std::ranges::count(group.code.nodes, Op::loop, &ir::Node::op), 0);
  EXPECT_LT(group.code.size(), 400);
}

}  // namespace
}  // namespace gaso::lower
