#include "backend/cuda/statements.hpp"

#include <algorithm>
#include <map>

#include "backend/cuda/expressions.hpp"
#include "backend/cuda/long_routines.hpp"
#include "backend/cuda/memory_access.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "lower/runaway.hpp"

namespace gaso::gpu {
namespace {

using ir::Id;
using ir::Op;
using Row = std::span<const lower::Store>;

bool has_variable(Op op) {
  return op != Op::constant && op != Op::end_loop && op != Op::read_bytes;
}

class RoutineWriter {
 public:
  RoutineWriter(const lower::Kernel& kernel, const lower::Phase& phase,
                const lower::Routine& routine, Alignment alignment)
      : slides_(phase.slides),
        is_guarded_(!kernel.open_ended.empty()),
        unrolled_steps_(&routine == &phase.group ? 2 : 1),
        row_spacing_(phase.row_spacing),
        routine_(routine),
        code_(routine.code),
        chains_(is_long(code_) ? fma_chains(code_) : Chains{}),
        memory_(kernel, phase, routine, alignment, lines_) {}

  std::string write() && {
    if (slides_) begin_strip();
    std::multimap<Id, Row> rows = rows_by_last_value();
    for (Id id = 0; id < code_.size(); ++id) {
      for (; next_branch_ != routine_.branches.end() && next_branch_->first == id; ++next_branch_)
        begin_branch(*next_branch_);
      if (const auto chain = chains_.find(id); chain != chains_.end() && is_whole(chain->second)) {
        write_chain(chain->second);
        id = chain->second.back();
      } else {
        write_node(id);
      }
      for (; !branch_ends_.empty() && branch_ends_.back() == id + 1; branch_ends_.pop_back())
        leave_block();
      while (depth_ == 0 && !rows.empty() && rows.begin()->first <= id) {
        write_row(rows.extract(rows.begin()).mapped());
      }
    }
    if (slides_) end_strip();
    if (routine_.may_miss) lines_.add("if ({}) missed = {{x, top}};", name(code_.results.back()));
    return std::move(lines_).text();
  }

 private:
  // A row is stored as soon as it is whole, which frees its registers, and its pieces together,
  // so that they meet in the cache. But no load can be started early across a wait for the warp.
  std::multimap<Id, Row> rows_by_last_value() const {
    std::multimap<Id, Row> rows;
    for (Row rest = routine_.stores; !rest.empty();) {
      std::size_t count = 0;
      Id last = memory_.stores_together() ? code_.size() - 1 : 0;
      for (; count < rest.size() && rest[count].plane == rest[0].plane &&
             rest[count].row == rest[0].row;
           ++count) {
        const auto first = code_.results.begin() + rest[count].first_result;
        last = std::max(last, *std::max_element(first, first + std::max(1, rest[count].bytes / 4)));
      }
      rows.emplace(last, rest.first(count));
      rest = rest.subspan(count);
    }
    return rows;
  }

  void write_row(Row pieces) {
    if (slides_) return memory_.store(pieces, "y", "y >= top");
    const int row = pieces[0].row * row_spacing_;
    memory_.store(pieces, fmt::format("(top + {})", row),
                  row == 0 ? "true" : fmt::format("top + {} < rows.end", row));
  }

  std::string name(Id id) const { return name_of(code_, id); }

  void define(Id id, const std::string& value) {
    if (depth_ > 0) return lines_.add("v{} = {};", id, value);
    // NVRTC would try to fold a `const` integer, all the way back through its operands.
    lines_.add("{} v{} = {};", type_name(code_[id].type), id, value);
  }

  void compute(Id id) {
    const std::string instruction = instruction_for(code_, id, follows_from_pixels_[id]);
    if (instruction.empty()) return define(id, expression_for(code_, id));
    lines_.add("{}{}", depth_ > 0 ? "" : fmt::format("int v{}; ", id), instruction);
  }

  bool is_whole(const Chain& chain) const {
    return depth_ == 0 &&
           (next_branch_ == routine_.branches.end() || next_branch_->first > chain.back());
  }

  void write_chain(const Chain& chain) {
    std::string factors;
    for (const Id id : chain) {
      factors += fmt::format(", {}, {}", name(code_[id].args[0]), name(code_[id].args[1]));
    }
    lines_.add("float v{} = {};", chain.back(), name(code_[chain[0]].args[2]));
    lines_.add("ADD_PRODUCTS(v{}{});", chain.back(), factors);
  }

  void write_node(Id id) {
    const ir::Node& node = code_[id];
    switch (node.op) {
      case Op::constant:
      case Op::carried:
      case Op::previous:
      case Op::read_bytes:
        return;
      case Op::x:
      case Op::y:
        return define(id, std::string(ir::name_of(node.op)));
      case Op::uniform:
        return define(id, from_bits(node.type, fmt::format("a.uniforms[{}]", node.immediate)));
      case Op::table:
      case Op::texture:
      case Op::read:
      case Op::word:
        return define(id, memory_.load(node));
      case Op::loop:
        return begin_loop(id);
      case Op::carry:
        return define(id, name(node.args[1]));
      case Op::end_loop:
        return end_loop(node);
      default:
        return compute(id);
    }
  }

  void begin_strip() {
    for (Id id = 0; id < code_.size(); ++id) {
      if (code_[id].op != Op::previous) continue;
      // Any value will do for the warm-up, if it is one that the code is ready for.
      lines_.add("{} v{} = {};", type_name(code_[id].type), id,
                 std::clamp(0.0, code_.bounds[id].low, code_.bounds[id].high));
    }
    lines_.add("#pragma unroll {}", unrolled_steps_);
    lines_.add("for (int y = top - {}; y < bottom; ++y) {{", routine_.warm_up);
    lines_.open_scope();
  }

  // Backwards, since one may be handed on to another.
  void end_strip() {
    for (Id id = code_.size() - 1; id >= 0; --id) {
      if (code_[id].op == Op::previous) lines_.add("v{} = {};", id, name(code_[id].args[0]));
    }
    lines_.close_scope();
  }

  // What is made in a block may be used after it, so its variables are declared outside.
  void declare(Id first, Id end) {
    for (Id id = first; depth_ == 0 && id < end; ++id) {
      if (has_variable(code_[id].op)) lines_.add("{} v{} = 0;", type_name(code_[id].type), id);
    }
  }

  void enter_block() {
    lines_.open_scope();
    ++depth_;
  }

  void leave_block() {
    --depth_;
    lines_.close_scope();
  }

  void begin_branch(const lower::Branch& branch) {
    declare(branch.first, branch.end);
    std::string any;
    for (const Id condition : branch.conditions)
      any +=
          fmt::format("{}{}{}", any.empty() ? "" : " | ", branch.when ? "" : "!", name(condition));
    lines_.add("if ({}) {{", any);
    enter_block();
    branch_ends_.push_back(branch.end);
  }

  void begin_loop(Id loop) {
    const ir::LoopParts parts = ir::parts_of(code_, loop);
    declare(loop, parts.end);
    for (const Id carried : parts.carried) {
      lines_.add("v{} = {};", carried, name(code_[carried].args[0]));
    }
    if (is_guarded_ && watched_ == ir::none && lower::is_open(code_, loop)) {
      lines_.add("Watch watch{} = {{0, 0}};", watched_ = loop);
    }
    const bool short_and_counted = parts.end - loop < 64 && ir::ends_by_count(code_, parts.end);
    lines_.add("#pragma unroll {}", short_and_counted ? 4 : 1);
    lines_.add("for (v{0} = 0;; v{0} = u32(v{0}) + 1) {{", loop);
    enter_block();
  }

  void end_loop(const ir::Node& end) {
    const Id loop = end.args[0];
    if (watched_ != ir::none) {
      lines_.add("if (runs_away(watch{}, {}, a)) break;", watched_,
                 lower::own_operations(code_, loop));
    }
    if (watched_ == loop) watched_ = ir::none;
    lines_.add("if (!{}) break;", name(end.args[1]));
    if (code_[loop].immediate != 0) {
      lines_.add("if (v{} == {}) break;", loop, code_[loop].immediate - 1);
    }
    for (const Id carry : ir::parts_of(code_, loop).carries) {
      lines_.add("v{} = v{};", code_[carry].args[0], carry);
    }
    leave_block();
  }

  bool slides_;
  bool is_guarded_;
  int unrolled_steps_;
  int row_spacing_;
  const lower::Routine& routine_;
  const ir::Function& code_;
  Chains chains_;
  std::vector<bool> follows_from_pixels_ =
      ir::following_from(code_, {Op::read, Op::word, Op::previous});
  Lines lines_;
  MemoryAccess memory_;
  int depth_ = 0;
  std::vector<lower::Branch>::const_iterator next_branch_ = routine_.branches.begin();
  std::vector<Id> branch_ends_;  // Of those that are open.
  Id watched_ = ir::none;        // The outermost open loop that is being written.
};

}  // namespace

std::string emit_routine(const lower::Kernel& kernel, const lower::Phase& phase,
                         const lower::Routine& routine, Alignment alignment) {
  return RoutineWriter(kernel, phase, routine, alignment).write();
}

}  // namespace gaso::gpu
