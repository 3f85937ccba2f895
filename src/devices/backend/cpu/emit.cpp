#include "backend/cpu/emit.hpp"

#include <llvm/IR/Module.h>

#include <algorithm>
#include <map>
#include <set>

#include "backend/cpu/memory_access.hpp"
#include "backend/cpu/routine.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "lower/runaway.hpp"

namespace gaso::cpu {
namespace {

using ir::Id;
using ir::Op;
using llvm::Value;

// The parameters of a RoutineFunction.
enum Parameter : std::uint8_t { planes, uniforms, tables, left, right, top, bottom };

struct RoutineShape {
  Size group{1, 1};
  int row_period = 1;
  int lanes = 1;
  bool over_samples = false;  // The code computes channel 0, and serves for every channel.
};

// Lanes leave a loop at different times, and keep the values that they had then.
struct Loop {
  Id id = 0;
  llvm::BasicBlock* body = nullptr;
  llvm::PHINode* iteration = nullptr;
  llvm::PHINode* running = nullptr;  // Null if all lanes leave together.
  Value* entered = nullptr;          // The lanes running in the loops around it; null for all.
  // Its values are sums of bytes, and keep the order that those are added in.
  bool is_unpacked = false;
  std::map<Id, llvm::PHINode*> carried;
};

struct OpenBranch {
  const lower::Branch* branch = nullptr;
  llvm::BasicBlock* before = nullptr;
  llvm::BasicBlock* after = nullptr;
};

llvm::Function* declare_routine(llvm::Module& module, const std::string& name,
                                const Processor& processor) {
  llvm::Type* pointer = llvm::PointerType::get(module.getContext(), 0);
  llvm::Type* integer = llvm::Type::getInt32Ty(module.getContext());
  auto* type = llvm::FunctionType::get(
      integer, {pointer, pointer, pointer, integer, integer, integer, integer}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  const std::string vector_bits = std::to_string(8 * processor.vector_bytes);
  function->addFnAttr("prefer-vector-width", vector_bits);
  function->addFnAttr("min-legal-vector-width", vector_bits);
  return function;
}

class RoutineEmitter {
 public:
  RoutineEmitter(llvm::Function* function, const lower::Kernel& kernel,
                 const lower::Routine& routine, const Processor& processor, RoutineShape shape)
      : function_(function),
        routine_(routine),
        code_(routine.code),
        shape_(shape),
        is_guarded_(!kernel.open_ended.empty()),
        builder_(function->getContext(), processor, shape.lanes),
        memory_(builder_, kernel, code_, function->getArg(planes),
                shape.group.height / shape.row_period),
        values_(code_.nodes.size()) {}

  // Each group is computed in place, or by a call to `step` if there is one.
  void emit(const lower::Buffer& result, llvm::Function* step) {
    start();
    Value* samples = builder_.getInt32(shape_.over_samples ? result.places[0].step : 1);
    Value* first = builder_.CreateMul(function_->getArg(left), samples);
    Value* end = builder_.CreateMul(function_->getArg(right), samples);
    Value* last_vector = builder_.CreateSub(end, builder_.getInt32(shape_.lanes));
    // Only the outermost vectors then straddle cache lines.
    Value* aligned = builder_.CreateAnd(first, builder_.getInt32(-shape_.lanes));
    count(function_->getArg(top), function_->getArg(bottom), shape_.group.height, [&](Value* row) {
      count(aligned, end, shape_.lanes, [&](Value* position) {
        Value* x = shape_.lanes == 1
                       ? position
                       : builder_.smaller(builder_.larger(position, first), last_vector);
        step != nullptr ? call(step, {x, x, row, function_->getArg(bottom)})
                        : compute(result, x, row);
      });
    });
    builder_.CreateRet(builder_.getInt32(0));
  }

  // Only the group at `left` and `top`.
  void emit_step(const lower::Buffer& result) {
    start();
    compute(result, function_->getArg(left), function_->getArg(top));
    builder_.CreateRet(builder_.getInt32(0));
  }

 private:
  void start() {
    builder_.SetInsertPoint(new_block());
    if (is_guarded_) operations_ = builder_.CreateAlloca(builder_.getInt64Ty());
  }

  void compute(const lower::Buffer& result, Value* x, Value* row) {
    x_ = x;
    y_ = builder_.CreateUDiv(row, builder_.getInt32(shape_.row_period));
    memory_.start_group(y_);
    auto next = routine_.branches.begin();
    std::vector<OpenBranch> open;
    for (Id id = 0; id < code_.size(); ++id) {
      for (; next != routine_.branches.end() && next->first == id; ++next)
        open.push_back(begin_branch(*next));
      values_[id] = emit_node(id);
      for (; !open.empty() && open.back().branch->end == id + 1; open.pop_back())
        end_branch(open.back());
    }
    write_results(result, row);
    if (routine_.may_miss) redo_if_missed(builder_.vector(values_[code_.results.back()]), row);
  }

  // Goes on in a new block if the condition holds. Returns the block that it goes to otherwise.
  llvm::BasicBlock* only_if(Value* condition) {
    llvm::BasicBlock* taken = new_block();
    llvm::BasicBlock* after = new_block();
    builder_.CreateCondBr(condition, taken, after);
    builder_.SetInsertPoint(taken);
    return after;
  }

  OpenBranch begin_branch(const lower::Branch& branch) {
    Value* any = builder_.getFalse();
    for (const Id id : branch.conditions) {
      const Lanes& condition = values_[id];
      Value* wanted = condition.vector != nullptr ? condition.vector : condition.scalar;
      if (!branch.when) wanted = builder_.CreateNot(wanted);
      any = builder_.CreateOr(
          any, condition.vector != nullptr ? builder_.CreateOrReduce(wanted) : wanted);
    }
    llvm::BasicBlock* before = builder_.GetInsertBlock();
    return {&branch, before, only_if(any)};
  }

  // Only the selects that follow use its values, and they take none where it was skipped.
  void end_branch(const OpenBranch& open) {
    llvm::BasicBlock* taken = builder_.GetInsertBlock();
    builder_.CreateBr(open.after);
    builder_.SetInsertPoint(open.after);
    std::set<Id> used;
    for (Id id = open.branch->end; id < code_.size(); ++id) {
      for (const Id arg : code_[id].args) {
        if (arg >= open.branch->first && arg < open.branch->end) used.insert(arg);
      }
    }
    for (const Id id : used) {
      Value*& value = values_[id].vector != nullptr ? values_[id].vector : values_[id].scalar;
      llvm::PHINode* merged =
          starting_at(llvm::Constant::getNullValue(value->getType()), open.before);
      merged->addIncoming(value, taken);
      value = merged;
    }
  }

  void redo_if_missed(Value* missed, Value* row) {
    llvm::BasicBlock* after = only_if(builder_.CreateOrReduce(missed));
    Value* end = builder_.smaller(builder_.CreateAdd(row, builder_.getInt32(shape_.group.height)),
                                  function_->getArg(bottom));
    if (llvm::Function* by_rows = function_->getParent()->getFunction("missed_row")) {
      call(by_rows, {x_, builder_.CreateAdd(x_, builder_.getInt32(shape_.lanes)), row, end});
    } else {
      redo_lanes(missed, row, end);
    }
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  // By the routine for one pixel.
  void redo_lanes(Value* missed, Value* row, Value* end) {
    count(builder_.getInt32(0), builder_.getInt32(shape_.lanes), 1, [&](Value* lane) {
      llvm::BasicBlock* next = only_if(builder_.CreateExtractElement(missed, lane));
      Value* width = builder_.getInt32(shape_.group.width);
      Value* first = builder_.CreateMul(builder_.CreateAdd(x_, lane), width);
      call(function_->getParent()->getFunction("pixel"),
           {first, builder_.CreateAdd(first, width), row, end});
      builder_.CreateBr(next);
      builder_.SetInsertPoint(next);
    });
  }

  // `edges` are the parameters from `left` on.
  void call(llvm::Function* routine, std::array<Value*, 4> edges) {
    std::vector<Value*> arguments;
    for (llvm::Argument& argument : function_->args()) arguments.push_back(&argument);
    std::ranges::copy(edges, arguments.begin() + left);
    give_up_if(builder_.CreateIsNotNull(builder_.CreateCall(routine, arguments)));
  }

  void give_up_if(Value* condition) {
    llvm::BasicBlock* giving_up = new_block();
    branch_if(condition, giving_up);
    llvm::IRBuilder<>(giving_up).CreateRet(builder_.getInt32(1));
  }

  llvm::BasicBlock* new_block() {
    return llvm::BasicBlock::Create(builder_.getContext(), "", function_);
  }

  // Starts a block that will be a loop's body, and returns the block before it.
  llvm::BasicBlock* enter_body() {
    llvm::BasicBlock* before = builder_.GetInsertBlock();
    llvm::BasicBlock* body = new_block();
    builder_.CreateBr(body);
    builder_.SetInsertPoint(body);
    return before;
  }

  llvm::PHINode* starting_at(Value* initial, llvm::BasicBlock* before) {
    llvm::PHINode* phi = builder_.CreatePHI(initial->getType(), 2);
    phi->addIncoming(initial, before);
    return phi;
  }

  void branch_if(Value* condition, llvm::BasicBlock* target) {
    llvm::BasicBlock* after = new_block();
    builder_.CreateCondBr(condition, target, after);
    builder_.SetInsertPoint(after);
  }

  // Runs `body` at least once.
  void count(Value* begin, Value* end, int step, llvm::function_ref<void(Value*)> body) {
    llvm::PHINode* counter = starting_at(begin, enter_body());
    body(counter);
    Value* next = builder_.CreateNSWAdd(counter, builder_.getInt32(step));
    counter->addIncoming(next, builder_.GetInsertBlock());
    branch_if(builder_.CreateICmpSLT(next, end), counter->getParent());
  }

  Lanes emit_node(Id id) {
    const ir::Node& node = code_[id];
    llvm::Type* type = builder_.scalar_type(node.type);
    const auto operand = [&](int index) { return values_[node.args[index]]; };
    const std::size_t index = static_cast<std::uint32_t>(node.immediate);
    switch (node.op) {
      case Op::constant:
        if (node.type == ir::Type::boolean) return {nullptr, builder_.getInt1(index != 0)};
        return {nullptr, builder_.CreateBitCast(builder_.getInt32(node.immediate), type)};
      case Op::x:
        if (shape_.over_samples) return {nullptr, builder_.getInt32(0)};
        return {nullptr, x_, shape_.lanes == 1 ? 0 : 1};
      case Op::y:
        return {nullptr, y_};
      case Op::uniform:
        return {nullptr, memory_.argument(type, function_->getArg(uniforms), 4 * index)};
      case Op::table:
        return memory_.table(
            memory_.argument(builder_.getPtrTy(), function_->getArg(tables), sizeof(void*) * index),
            node, values_);
      case Op::read:
        if (!shape_.over_samples) return memory_.read(node, values_);
        return memory_.read_samples(node, x_, operand(0).scalar, operand(1).scalar);
      case Op::loop:
        return begin_loop(id);
      case Op::carried:
        return values_[id];
      case Op::carry:
        return carry(node);
      case Op::end_loop:
        end_loop(operand(1));
        return {};
      default:
        return builder_.compute(code_, id, values_);
    }
  }

  // `value` in the form that the loop's value `carried` has.
  Value* as_carried(const Lanes& value, Id carried, const Loop& loop) {
    if (shape_.lanes == 1) return value.scalar;
    Value* vector = builder_.vector(value, bits_for(code_.bounds[carried]));
    return loop.is_unpacked ? builder_.in_unpacked_order(vector, 1) : vector;
  }

  Lanes from_carried(Value* value, Id carried, const Loop& loop) {
    if (shape_.lanes == 1) return {nullptr, value};
    return {loop.is_unpacked ? builder_.in_lane_order(value, 1) : value, nullptr, 0,
            code_.bounds[carried].low < 0};
  }

  Value* both(Value* a, Value* b) {
    if (a == nullptr || b == nullptr) return a == nullptr ? b : a;
    return builder_.CreateAnd(a, b);
  }

  bool in_open_loop() const {
    return std::ranges::any_of(loops_,
                               [&](const Loop& loop) { return lower::is_open(code_, loop.id); });
  }

  void count_iteration(Id loop) {
    Value* count = builder_.CreateAdd(builder_.CreateLoad(builder_.getInt64Ty(), operations_),
                                      builder_.getInt64(lower::own_operations(code_, loop)));
    builder_.CreateStore(count, operations_);
    give_up_if(builder_.CreateICmpSGT(count, builder_.getInt64(lower::most_loop_operations)));
  }

  Lanes begin_loop(Id id) {
    const ir::LoopParts parts = ir::parts_of(code_, id);
    const bool leave_together = shape_.lanes == 1 || lanes_leave_together(code_, id);
    const auto adds_bytes = [&](Id carry) {
      return code_[code_[carry].args[1]].op == Op::dot_pair;
    };
    Loop loop{.id = id,
              .is_unpacked = leave_together && builder_.fills_registers_of(1) &&
                             std::ranges::all_of(parts.carries, adds_bytes)};
    if (is_guarded_ && !in_open_loop()) builder_.CreateStore(builder_.getInt64(0), operations_);
    if (!loops_.empty()) loop.entered = both(loops_.back().entered, loops_.back().running);
    std::vector<Value*> initial;
    initial.reserve(parts.carried.size());
    for (const Id carried : parts.carried) {
      initial.push_back(as_carried(values_[code_[carried].args[0]], carried, loop));
    }
    llvm::BasicBlock* before = enter_body();
    loop.body = builder_.GetInsertBlock();
    loop.iteration = starting_at(builder_.getInt32(0), before);
    if (!leave_together) {
      loop.running = starting_at(
          llvm::Constant::getAllOnesValue(builder_.vector_of(builder_.getInt1Ty())), before);
    }
    for (std::size_t index = 0; index < initial.size(); ++index)
      loop.carried[parts.carried[index]] = starting_at(initial[index], before);
    for (const auto& [carried, value] : loop.carried)
      values_[carried] = from_carried(value, carried, loop);
    loops_.push_back(loop);
    if (is_guarded_ && in_open_loop()) count_iteration(id);
    return {nullptr, loop.iteration};
  }

  Lanes carry(const ir::Node& node) {
    const Loop& loop = loops_.back();
    llvm::PHINode* carried = loop.carried.at(node.args[0]);
    Value* next = as_carried(values_[node.args[1]], node.args[0], loop);
    if (loop.running != nullptr) next = builder_.CreateSelect(loop.running, next, carried);
    carried->addIncoming(next, builder_.GetInsertBlock());
    return from_carried(next, node.args[0], loop);
  }

  void end_loop(const Lanes& condition) {
    const Loop loop = loops_.back();
    loops_.pop_back();
    Value* again = condition.scalar;
    if (loop.running != nullptr) {
      Value* running = both(both(loop.entered, loop.running), builder_.vector(condition));
      loop.running->addIncoming(running, builder_.GetInsertBlock());
      again = builder_.CreateOrReduce(running);
    }
    Value* next = builder_.CreateAdd(loop.iteration, builder_.getInt32(1));
    loop.iteration->addIncoming(next, builder_.GetInsertBlock());
    if (const int limit = code_[loop.id].immediate; limit != 0) {
      again = builder_.CreateAnd(again, builder_.CreateICmpSLT(next, builder_.getInt32(limit)));
    }
    branch_if(again, loop.body);
  }

  // Surplus rows land on the last real one. Going upwards, its own values are written last.
  void write_results(const lower::Buffer& result, Value* top_row) {
    std::vector<ChannelPlace> places = result.places;
    if (shape_.over_samples) {
      places.resize(result.plane_count());
      for (int plane = 0; plane < result.plane_count(); ++plane) places[plane] = {plane, 0, 1};
    }
    const int run = shape_.group.width * places[0].step;
    Value* first = builder_.CreateNSWMul(x_, builder_.getInt32(run));
    Value* last_row = builder_.CreateSub(function_->getArg(bottom), builder_.getInt32(1));
    for (int row = shape_.group.height - 1; row >= 0; --row) {
      std::vector runs(result.plane_count(), std::vector<Id>(run));
      std::size_t next = places.size() * shape_.group.width * row;
      for (int column = 0; column < shape_.group.width; ++column) {
        for (const ChannelPlace& place : places)
          runs[place.plane][column * place.step + place.offset] = code_.results[next++];
      }
      Value* y = builder_.smaller(builder_.CreateNSWAdd(top_row, builder_.getInt32(row)), last_row);
      for (int plane = 0; plane < result.plane_count(); ++plane) {
        memory_.write(result, plane, first, y, runs[plane], values_);
      }
    }
  }

  llvm::Function* function_;
  const lower::Routine& routine_;
  const ir::Function& code_;
  RoutineShape shape_;
  bool is_guarded_;
  LaneBuilder builder_;
  MemoryAccess memory_;
  std::vector<Lanes> values_;
  std::vector<Loop> loops_;
  Value* operations_ = nullptr;  // Where those of the outermost open loop are counted.
  Value* x_ = nullptr;
  Value* y_ = nullptr;
};

// Unlike a slice, this keeps the numbers of the kernel's uniforms and tables.
lower::Routine first_channel_of(const ir::Function& code, std::size_t channels) {
  std::vector<Id> roots;
  for (std::size_t index = 0; index < code.results.size(); index += channels) {
    roots.push_back(code.results[index]);
  }
  ir::Function first = ir::slice(code, roots);
  std::vector uniform_list = code.uniforms;
  std::vector table_list = code.tables;
  ir::share_arguments(first, uniform_list, table_list);
  std::vector branches = lower::place_branches(first);
  return {.code = std::move(first), .branches = std::move(branches)};
}

// LLVM would lift every constant out of the loops, in time that grows with the square of their
// number, only to spill it. So code with a network's weights is a function that the loops call.
bool has_many_constants(const ir::Function& code) {
  constexpr int most_lifted = 200;
  return std::ranges::count(code.nodes, Op::constant, &ir::Node::op) > most_lifted;
}

}  // namespace

std::unique_ptr<llvm::Module> emit_phase(llvm::LLVMContext& context, const lower::Kernel& kernel,
                                         const lower::Phase& phase, const Processor& processor) {
  auto module = std::make_unique<llvm::Module>("gaso", context);
  const lower::Buffer& result = kernel.buffers[phase.buffer];
  const lower::Routine group =
      phase.channelwise ? first_channel_of(phase.group.code, result.places[0].step) : phase.group;
  const auto add = [&](const std::string& name, const lower::Routine& routine, RoutineShape shape) {
    llvm::Function* step = nullptr;
    if (has_many_constants(routine.code)) {
      step = declare_routine(*module, name + "_step", processor);
      step->setLinkage(llvm::Function::InternalLinkage);
      RoutineEmitter(step, kernel, routine, processor, shape).emit_step(result);
    }
    RoutineEmitter(declare_routine(*module, name, processor), kernel, routine, processor, shape)
        .emit(result, step);
  };
  const int lanes = lanes_for(kernel, phase, processor);
  add("pixel", phase.pixel, {});
  if (phase.missed_row) add("missed_row", *phase.missed_row, {{phase.shape.width, 1}, 1, lanes});
  add("group", group, {phase.shape, phase.row_period, lanes, phase.channelwise});
  return module;
}

}  // namespace gaso::cpu
