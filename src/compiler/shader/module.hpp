// A SPIR-V module from glslang, indexed for translation.
#pragma once

#include <spirv/unified1/spirv.hpp>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "ir/function.hpp"
#include "shader/glsl.hpp"

namespace gaso::shader {

using SpirvId = std::uint32_t;

struct Instruction {
  spv::Op op = spv::OpNop;
  SpirvId type = 0;
  SpirvId result = 0;
  std::span<const std::uint32_t> operands;  // The words after the type and the result.
  int line = 0;
};

// What the IR holds for one number of a value. A sampler is its index among the shader's images.
enum class Scalar : std::uint8_t { boolean, signed_int, unsigned_int, real, sampler };

ir::Type ir_type(Scalar scalar);

// Every value is a flat list of scalars, with matrices column after column.
struct Type {
  spv::Op kind = spv::OpTypeVoid;
  std::vector<Scalar> scalars;
  SpirvId element = 0;  // Of a vector, matrix, array or sampler; what a pointer points to.
  int length = 0;       // How many elements.
  std::vector<SpirvId> members;
  std::vector<std::string> member_names;
  bool is_block = false;
  bool is_half = false;     // Of float16_t, and its vectors and matrices.
  int dimensions = 0;       // Of a sampler.
  std::string unsupported;  // The name of what cannot be translated in it, if anything.

  int size() const { return static_cast<int>(scalars.size()); }
};

// A part of a composite value.
struct Part {
  SpirvId type = 0;
  int offset = 0;
};

struct Global {
  SpirvId id = 0;
  SpirvId type = 0;  // Of its value.
  spv::StorageClass storage = spv::StorageClassPrivate;
  SpirvId initializer = 0;
  std::string name;
  int location = 0;
};

struct Block {
  SpirvId label = 0;
  std::vector<Instruction> phis;
  std::vector<Instruction> body;
  Instruction exit;
  SpirvId merge = 0;            // Where the branch or loop that starts here ends.
  SpirvId continue_target = 0;  // If a loop starts here.
  int line = 0;                 // Of that loop.
};

struct Function {
  std::string name;
  SpirvId result_type = 0;
  std::vector<SpirvId> parameters;
  // Every branch goes to a later block or back to a loop's first, and a loop's blocks lie
  // together, just before its merge block.
  std::vector<Block> blocks;
  std::map<SpirvId, int> places;  // Of each label in `blocks`.
};

// Refers to the words that it was read from.
struct Module {
  std::map<SpirvId, Type> types;
  std::vector<Instruction> constants;
  std::vector<Global> globals;  // In the order of their declarations; built-in ones last.
  std::map<SpirvId, Function> functions;
  std::vector<Instruction> definitions;  // For each id.
  SpirvId entry = 0;
  SpirvId standard_functions = 0;  // The import of GLSL.std.450.
  bool whole_pixel_centers = false;

  const Type& type(SpirvId id) const { return types.at(id); }
  const Type& type_of(SpirvId value) const { return type(definitions[value].type); }
  Part part(SpirvId composite, int index) const;
  // The variable or parameter that a pointer leads into.
  SpirvId root_of(SpirvId pointer) const;
};

Module read_module(const Spirv& spirv);

}  // namespace gaso::shader
