// What the translation of one shader's instructions shares.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/limits.hpp"
#include "ir/builder.hpp"
#include "shader/module.hpp"
#include "shader/path.hpp"
#include "shader/source.hpp"
#include "shader/texture.hpp"

namespace gaso::shader {

class Invocations;
class Resources;
class Workgroup;

struct Pointer {
  int variable = -1;
  // The scalars at which it may start. If there are several, `choice` says which.
  std::vector<int> offsets{0};
  ir::Value choice;
};

// A scalar of a global variable that has no value, or whose value would be lost.
struct Slot {
  int variable = 0;
  int offset = 0;

  auto operator<=>(const Slot&) const = default;
};

struct Context {
  Context(const Source& shader, const Module& code, ir::Builder& target);

  const Source& source;
  const Module& module;
  ir::Builder& builder;

  Invocations* invocations = nullptr;
  Resources* resources = nullptr;
  Workgroup* workgroup = nullptr;  // Of a compute shader.
  std::map<SpirvId, std::function<ir::Values(ir::Values)>> replaced_functions;
  std::vector<Texture> textures;
  std::map<Slot, std::string> unreadable;  // With the error that reading it is.
  std::map<Slot, std::string> unwritable;
  int discarded = 0;  // The variable that says whether the pixel was discarded.

  // The latest result of each instruction. GLSL has no recursion, so one of each is enough.
  std::vector<ir::Values> values;
  std::vector<Pointer> pointers;
  std::map<std::pair<ir::Type, std::vector<std::uint32_t>>, std::shared_ptr<const ir::Table>>
      tables;

  int depth = 0;                 // Of the calls and loops being translated.
  int open_loops = 0;            // Of the IR, without trial ones.
  int trials = 0;                // Loops whose body is being translated only to be analysed.
  int tile_reads_in_trials = 0;  // Of shared memory, which is cheaper where loops are unrolled.
  ir::Id trial_nodes = 0;        // How many of the builder's nodes those made.
  int writes = 0;                // To cells, by each thread.
  std::vector<std::pair<int, std::string>> refusals;  // With their lines.
  std::int64_t effort = 0;                            // Roughly, the scalars handled so far.
  std::int64_t most_operations = limit_of(Limit::operations);

  const ir::Values& operand(const Instruction& instruction, int index) const {
    return values[instruction.operands[index]];
  }
  ir::Values zeros(SpirvId type) const;
  // Counts work, and rejects a shader that takes too much, so that translation always ends.
  void spend(std::size_t amount, int line);
  void count_write(int line);
  // An integer that cannot be computed, for a result that is seldom wanted.
  ir::Value refused_if_used(int line, std::string what);
  // Rejects the body of a stage that uses one of those, or would take too long to compile.
  void check_body(const ir::Function& body) const;
  [[noreturn]] void unsupported(int line, std::string_view what) const;
};

}  // namespace gaso::shader
