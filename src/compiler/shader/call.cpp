#include "shader/call.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "shader/compute/resources.hpp"
#include "shader/compute/workgroup.hpp"
#include "shader/operations.hpp"

namespace gaso::shader {
namespace {

// Runs one block, and leaves its paths waiting at the blocks that follow.
class BlockRunner {
 public:
  BlockRunner(Context& context, const Function& function, const Block& block, Waiting& waiting)
      : context_(context), function_(function), block_(block), waiting_(waiting) {}

  void run(Path path) {
    context_.spend(1 + path.decisions.size() + path.memory.size() / 8, block_.exit.line);
    auto passed = path.passed.begin();
    for (const Instruction& phi : block_.phis) {
      const int size = context_.module.type(phi.type).size();
      context_.values[phi.result].assign(passed, passed + size);
      passed += size;
    }
    path.passed.clear();

    for (const Instruction& instruction : block_.body) {
      if (context_.resources->run(instruction, path)) continue;
      if (context_.workgroup != nullptr && context_.workgroup->run(instruction, path)) continue;
      if (instruction.op != spv::OpFunctionCall) {
        translate(context_, instruction, path.memory);
      } else if (auto after = call(instruction, std::move(path))) {
        path = std::move(*after);
      } else {
        return;
      }
    }
    leave(std::move(path));
  }

 private:
  // Gives the path of the pixels that the callee did not discard.
  std::optional<Path> call(const Instruction& instruction, Path path) {
    const auto replaced = context_.replaced_functions.find(instruction.operands[0]);
    if (replaced != context_.replaced_functions.end()) {
      context_.values[instruction.result] = replaced->second(context_.operand(instruction, 1));
      return path;
    }
    const Function& callee = context_.module.functions.at(instruction.operands[0]);
    for (std::size_t i = 0; i < callee.parameters.size(); ++i) {
      context_.values[callee.parameters[i]] = context_.values[instruction.operands[i + 1]];
      context_.pointers[callee.parameters[i]] = context_.pointers[instruction.operands[i + 1]];
    }
    const Nesting nesting(context_, instruction.line);
    path = run_function(context_, callee, std::move(path));
    context_.values[instruction.result] = std::exchange(path.passed, {});

    const ir::Value discarded = path.memory[context_.discarded][0];
    if (discarded.constant() == 0.0) return path;
    if (auto gone = follow(path, {discarded, true})) discard(std::move(*gone));
    path.memory.write(context_.discarded)[0] = context_.builder.boolean(false);
    return follow(std::move(path), {discarded, false});
  }

  void leave(Path path) {
    const auto operands = block_.exit.operands;
    switch (block_.exit.op) {
      case spv::OpBranch:
        enter(operands[0], std::move(path));
        break;
      case spv::OpBranchConditional: {
        const ir::Value test = context_.values[operands[0]][0];
        enter(operands[2], follow(path, {test, false}));
        enter(operands[1], follow(std::move(path), {test, true}));
        break;
      }
      case spv::OpSwitch:
        enter_cases(std::move(path));
        break;
      case spv::OpReturnValue:
        give_back(std::move(path), context_.values[operands[0]]);
        break;
      case spv::OpKill:
      case spv::OpTerminateInvocation:
        discard(std::move(path));
        break;
      default:
        give_back(std::move(path), context_.zeros(function_.result_type));
    }
  }

  void enter_cases(std::optional<Path> rest) {
    const auto operands = block_.exit.operands;
    const ir::Value selector = context_.values[operands[0]][0];
    for (std::size_t i = 2; rest && i < operands.size(); i += 2) {
      const ir::Value test = ir::equal(selector, static_cast<std::int32_t>(operands[i]));
      enter(operands[i + 1], follow(*rest, {test, true}));
      rest = follow(std::move(*rest), {test, false});
    }
    enter(operands[1], std::move(rest));
  }

  void enter(SpirvId label, std::optional<Path> path) {
    if (!path) return;
    const int place = function_.places.at(label);
    for (const Instruction& phi : function_.blocks[place].phis) {
      for (std::size_t i = 0; i < phi.operands.size(); i += 2) {
        if (phi.operands[i + 1] != block_.label) continue;
        std::ranges::copy(context_.values[phi.operands[i]], std::back_inserter(path->passed));
      }
    }
    waiting_.at[place].push_back(std::move(*path));
  }

  void give_back(Path path, ir::Values result) {
    path.passed = std::move(result);
    waiting_.returning.push_back(std::move(path));
  }

  // Returns from every function, one after another.
  void discard(Path path) {
    path.memory.write(context_.discarded)[0] = context_.builder.boolean(true);
    give_back(std::move(path), context_.zeros(function_.result_type));
  }

  Context& context_;
  const Function& function_;
  const Block& block_;
  Waiting& waiting_;
};

}  // namespace

Paths Waiting::take(int place) {
  auto found = at.extract(place);
  return found ? std::move(found.mapped()) : Paths();
}

Nesting::Nesting(Context& context, int line) : context_(context) {
  constexpr int deepest = 100;
  if (context.depth == deepest) {
    context.source.reject(line, fmt::format("calls and loops are nested over {} deep", deepest));
  }
  ++context.depth;
}

void run_blocks(Context& context, const Function& function, int first, int end, Waiting& waiting,
                int current_loop) {
  for (int place = first; place < end; ++place) {
    Paths paths = waiting.take(place);
    if (paths.empty()) continue;
    Path path = join(context.builder, std::move(paths));
    const Block& block = function.blocks[place];
    if (block.continue_target != 0 && place != current_loop) {
      run_loop(context, function, place, std::move(path), waiting);
    } else {
      BlockRunner(context, function, block, waiting).run(std::move(path));
    }
  }
}

Path run_function(Context& context, const Function& function, Path path) {
  std::vector<Decision> decisions = path.decisions;
  const int outer_variables = path.memory.size();
  Waiting waiting;
  waiting.at[0].push_back(std::move(path));
  run_blocks(context, function, 0, static_cast<int>(function.blocks.size()), waiting);

  for (Path& returned : waiting.returning) returned.memory.truncate(outer_variables);
  Path after = join(context.builder, std::move(waiting.returning));
  after.decisions = std::move(decisions);  // Every pixel that went in comes out.
  return after;
}

}  // namespace gaso::shader
