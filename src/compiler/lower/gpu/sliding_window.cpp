#include "lower/gpu/sliding_window.hpp"

#include <algorithm>
#include <optional>

#include "ir/rewrite.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

Value previous(Value value) {
  if (value.constant()) return value;
  return value.builder->make(
      {.op = Op::previous, .type = value.type(), .args = {value.id, ir::none, ir::none}},
      value.bounds());
}

// Copies nodes as they would be some rows further down.
class Shifter {
 public:
  Shifter(const ir::Function& code, ir::Builder& builder) : code_(code), builder_(builder) {}

  Value at(Id id, int rows) {
    if (code_[id].op == Op::y) return sliding_row(builder_) + rows;
    if (const auto known = made_.find({id, rows}); known != made_.end()) return known->second;
    ir::Node node = code_[id];
    for (Id& arg : node.args) {
      if (arg != ir::none) arg = at(arg, rows).id;
    }
    return made_[{id, rows}] = ir::copy_node(code_, id, node, builder_);
  }

 private:
  const ir::Function& code_;
  ir::Builder& builder_;
  std::map<std::pair<Id, int>, Value> made_;
};

class Slider {
 public:
  Slider(const ir::Function& code, const std::map<Id, int>& leads)
      : code_(code), shifter_(code, builder_), timings_(code.nodes.size()) {
    for (Id id = 0; id < code.size(); ++id) {
      Timing& timing = timings_[id];
      if (const auto lead = leads.find(id); lead != leads.end()) timing.lead = lead->second;
      for (const Id arg : code[id].args) {
        if (arg == ir::none) continue;
        timing.lead = std::max(timing.lead, timings_[arg].lead);
        timing.kept = timing.kept || timings_[arg].kept;
      }
      // A sample is cheaper to read again than to keep in a register for several steps.
      const Op op = code[id].op;
      const bool is_sample = op == Op::read || op == Op::to_float || op == Op::select;
      timing.kept = timing.kept || (timing.lead && !is_sample);
    }
  }

  Routine run(std::span<const Id> results) {
    for (const Id result : results) newest_ = std::max(newest_, timings_[result].lead.value_or(0));
    const std::vector<bool> live = ir::live_nodes(code_, results);
    Routine routine;
    for (Id id = 0; id < code_.size(); ++id) {
      if (!live[id] || !timings_[id].kept) continue;
      const int early = steps_early(id);
      ir::Node node = code_[id];
      for (Id& arg : node.args) {
        if (arg != ir::none) arg = value(arg, early).id;
      }
      timings_[id].newest = ir::copy_node(code_, id, node, builder_);
      routine.warm_up = std::max(routine.warm_up, early);
    }
    ir::Values values;
    for (const Id result : results) values.push_back(value(result, 0));
    routine.code = builder_.finish(values);
    return routine;
  }

 private:
  struct Timing {
    std::optional<int> lead;  // Of the last read beneath it.
    bool kept = false;        // Computed once, and not again for each row that needs it.
    Value newest;
  };

  int steps_early(Id id) const { return newest_ - timings_[id].lead.value_or(newest_); }

  // The node's value for the row that is `rows` below this step's.
  Value value(Id id, int rows) {
    if (!timings_[id].kept) return shifter_.at(id, rows);
    Value made = timings_[id].newest;
    for (int step = rows; step < steps_early(id); ++step) made = previous(made);
    return made;
  }

  const ir::Function& code_;
  ir::Builder builder_;
  Shifter shifter_;
  std::vector<Timing> timings_;
  int newest_ = 0;
};

}  // namespace

Routine slide_down(const ir::Function& code, const std::map<Id, int>& leads,
                   std::span<const Id> results) {
  return Slider(code, leads).run(results);
}

void load_ahead(Routine& routine) {
  ir::Builder builder;
  Shifter shifter(routine.code, builder);
  const auto rule = [&](Id id, const ir::Node& node) -> std::optional<Value> {
    return node.op == Op::word ? std::optional(previous(shifter.at(id, 1))) : std::nullopt;
  };
  routine.code = builder.finish(ir::replay(routine.code, builder, rule));
  ++routine.warm_up;
}

Value sliding_row(ir::Builder& builder) {
  return builder.make({.op = Op::y}, {-max_extent, max_extent});
}

}  // namespace gaso::lower
