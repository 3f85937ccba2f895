// Shared memory is most often a copy of a texture's tile. A load from it can then read the texture
// itself, at a place that follows the thread's, and the pass is as quick as a fragment pass.
#pragma once

#include <map>

#include "opt/linear_form.hpp"
#include "shader/compute/scatter.hpp"

namespace gaso::shader {

class CachedReads {
 public:
  // `stores` are all that were made to one variable, whose elements have that many scalars.
  CachedReads(Threads& threads, std::span<const Store> stores, std::size_t scalars);

  // What an element holds; nothing unless every thread's is the same kind of read.
  std::optional<ir::Values> at(ir::Value element);

 private:
  // A node whose operands are earlier steps; or a value that all threads share; or a coordinate.
  struct Step {
    ir::Node node;
    ir::Id shared = ir::none;
    bool is_coordinate = false;
    std::vector<std::pair<ir::Id, double>> of_group;  // The terms that its whole group shares.

    bool operator==(const Step&) const = default;
  };

  struct Recipe {
    std::vector<Step> steps;
    std::vector<int> results;

    bool operator==(const Recipe&) const = default;
  };

  // The limits of a whole coordinate. They are no part of a recipe, since the builder drops one
  // from the stores whose `range` it cannot act on.
  struct Clamp {
    std::array<ir::Id, 2> limits{ir::none, ir::none};  // The lower one is applied first.
    std::array<ir::Interval, 2> range;                 // Of what each is applied to.
  };

  struct Entry {
    int recipe = 0;
    int store = 0;
    std::vector<double> offsets;  // The rest of each coordinate.
  };

  struct Draft {
    Recipe recipe;
    std::map<ir::Id, int> step_of;
    std::vector<opt::LinearForm> offsets;
    std::vector<Clamp> clamps;
    int work = 0;
  };

  // The elements that a load may find, as a grid. Two sums give a thread's place in it.
  struct Reading {
    std::array<opt::LinearForm, 2> place;
    Size size;
    std::vector<const Entry*> entries;  // Row by row.
  };

  bool add_store(const Store& store);
  std::optional<int> add_step(Draft& draft, ir::Value value) const;
  std::optional<int> add_clamped(Draft& draft, ir::Value value) const;
  std::optional<int> add_coordinate(Draft& draft, ir::Value value, const Clamp& clamp) const;
  std::optional<Reading> by_threads(ir::Value element) const;
  std::optional<Reading> by_rows_and_columns(ir::Value element);
  std::optional<Reading> with_entries(Reading reading,
                                      std::span<const std::uint32_t> elements) const;
  std::optional<ir::Value> coordinate(const Step& step, const Reading& reading,
                                      std::size_t index) const;
  ir::Value value_of(const opt::LinearForm& form, ir::Type type) const;
  std::optional<ir::Value> clamped(ir::Value place, std::span<const Entry* const> entries,
                                   std::size_t index) const;

  Threads& threads_;
  std::vector<opt::LinearForm> real_forms_;
  std::vector<opt::LinearForm> whole_forms_;
  std::vector<bool> has_division_;
  bool stores_follow_group_ = false;
  std::vector<Recipe> recipes_;
  std::vector<std::vector<Clamp>> clamps_;  // For each store, one for each coordinate.
  std::map<std::uint32_t, Entry> entries_;  // By element. Empty if any store is something else.
};

}  // namespace gaso::shader
