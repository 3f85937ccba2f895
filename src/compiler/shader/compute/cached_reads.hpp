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
  std::optional<ir::Values> at(ir::Value element) const;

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

  struct Entry {
    int recipe = 0;
    std::vector<double> offsets;  // The rest of each coordinate.
  };

  struct Draft {
    Recipe recipe;
    std::map<ir::Id, int> step_of;
    std::vector<opt::LinearForm> offsets;
  };

  bool add_store(const Store& store, const std::vector<opt::LinearForm>& forms);
  std::optional<int> add_step(Draft& draft, ir::Value value,
                              const std::vector<opt::LinearForm>& forms) const;
  std::optional<int> add_coordinate(Draft& draft, const opt::LinearForm& form) const;
  std::optional<ir::Value> coordinate(const Step& step, std::span<const Entry* const> by_thread,
                                      std::size_t index) const;

  Threads& threads_;
  std::vector<Recipe> recipes_;
  std::map<std::uint32_t, Entry> entries_;  // By element. Empty if any store is something else.
};

}  // namespace gaso::shader
