// The passes over one stage. optimize.cpp runs those that every stage gets.
#pragma once

#include <functional>
#include <optional>

#include "ir/builder.hpp"

namespace gaso::opt {

// An image that holds the samples of another, channel by channel, divided by `top`.
struct Levels {
  int image = 0;
  int top = 255;
};

// The sizes that a stage is compiled for.
struct Geometry {
  std::array<int, 2> output;
  std::function<std::array<int, 2>(int image)> input;
  std::function<std::optional<Levels>(int image)> levels = [](int) { return std::nullopt; };
};

// The `immediate` of a floor that only picks the texels of a textureGather.
inline constexpr int gather_corner = 1;

// Replaces every `sample` by loads. Coordinates that miss a whole pixel, or a simple fraction of
// one, only by the rounding of floats are moved onto it: that is part of a shader's meaning.
// Samples of the images that `leaves` names are left for a later call.
ir::Function resolve_samples(ir::Function function, const Geometry& geometry,
                             const std::function<bool(int image)>& leaves = {});

// Is given a size and a body, and returns the channels of the new stage.
using AddStage = std::function<std::vector<ir::Channel>(std::array<int, 2>, const ir::Function&)>;

// Where a stage enlarges, what it works out alike for all pixels that share a texel becomes a
// smaller stage. No bit changes.
//
//   out(x) = f(in(x / 2), in(x / 2 + 1)) · g(x)    ->    coarse(i) = f(in(i), in(i + 1))
//                                                        out(x) = coarse(x / 2) · g(x)
ir::Function hoist_coarse_work(ir::Function function, const Geometry& geometry,
                               const AddStage& add_stage);

// Copies a function with each long sum of products as one chain of FMAs. That changes last bits, as
// a graphics driver does, so `optimize` leaves it to the formats that allow it.
ir::Values regroup_sums(const ir::Function& function, ir::Builder& builder);

// Adds up whole samples where a shader adds their levels with weights in whole ratios. That is
// exact, so it changes last bits too.
//
//   (a / 255 + 2 · (b / 255) + c / 255) / 4    ->    float(a + 2·b + c) / 1020
ir::Function add_whole_samples(ir::Function function, const Geometry& geometry);

// A lookup takes about as long as this many operations, where neighbours look up other entries.
inline constexpr int operations_of_a_lookup = 32;

// Works out each costly function of one small integer for all of its values, and looks it up. One
// that turns out to be a whole quotient becomes that. No bit changes.
//
//   int(pow(a / 255, 2.2) · 255 + 0.5)    ->    table[a]
//   int(float(sum) / 2295 · 255 + 0.5)    ->    (sum + 4) / 9
ir::Function tabulate(ir::Function function, const Geometry& geometry,
                      int least_operations = operations_of_a_lookup);

// Makes a counted loop of a long run of alike work that differs only in its constants, which become
// a table. Only the last repeat's values may be needed afterwards. No bit changes.
//
//   s += exp(a·3 + b·5); s += exp(a·2 + b·7); ...    ->    for i: s += exp(a·t[2i] + b·t[2i + 1])
ir::Function roll_loops(ir::Function function);

// `values` has as many for each of several cases. Gives those of case `which`, with the work on
// pixels that the cases have in common written once; or nothing if they have too little. No bit
// changes.
//
//   f(in(p)), f(in(p + 1))    ->    f(in(p + (which == 1 ? 1 : 0)))
std::optional<ir::Values> merge_cases(const ir::Values& values, int cases, ir::Value which);

// The load of the sample that the load `level` is made from, whose operands are in `builder`.
ir::Value whole_sample(ir::Builder& builder, ir::Node level, const Levels& levels);

// These three are for stages that may give up their last bits, and are all in estimates.cpp.
// Makes an FMA of each product that is only added, and one constant of those that scale it.
ir::Function contract_products(const ir::Function& function);
// For a GPU, with estimates in place of quotients and roots too.
ir::Function with_estimates(const ir::Function& function);
// For any device, with each estimate written out.
ir::Function without_estimates(const ir::Function& function);

// Runs the passes that every stage gets.
ir::Function optimize(ir::Function function, const Geometry& geometry);

}  // namespace gaso::opt
