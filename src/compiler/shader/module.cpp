#include "shader/module.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"

namespace gaso::shader {
namespace {

constexpr std::size_t header_words = 5;
constexpr std::int64_t most_scalars = 1 << 16;

std::string text_of(std::span<const std::uint32_t> words) {
  return reinterpret_cast<const char*>(words.data());
}

std::vector<Instruction> decode(std::span<const std::uint32_t> words) {
  std::vector<Instruction> instructions;
  int line = 0;
  while (!words.empty()) {
    const std::size_t length = words[0] >> spv::WordCountShift;
    ensure(length >= 1 && length <= words.size(), "a SPIR-V instruction lies within its module");
    Instruction next{.op = static_cast<spv::Op>(words[0] & spv::OpCodeMask), .line = line};
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(next.op, &has_result, &has_type);
    std::size_t at = 1;
    if (has_type) next.type = words[at++];
    if (has_result) next.result = words[at++];
    next.operands = words.subspan(at, length - at);
    words = words.subspan(length);

    if (next.op == spv::OpLine) {
      line = static_cast<int>(next.operands[1]);
    } else if (next.op != spv::OpNoLine) {
      instructions.push_back(next);
    }
  }
  return instructions;
}

std::vector<SpirvId> successors(const Block& block) {
  const auto operands = block.exit.operands;
  std::vector<SpirvId> labels;
  if (block.exit.op == spv::OpBranch) labels = {operands[0]};
  if (block.exit.op == spv::OpBranchConditional) labels = {operands[1], operands[2]};
  if (block.exit.op == spv::OpSwitch) {
    for (std::size_t i = 1; i < operands.size(); i += 2) labels.push_back(operands[i]);
  }
  if (block.continue_target != 0) labels.push_back(block.continue_target);
  if (block.merge != 0) labels.push_back(block.merge);
  return labels;
}

// Reverse post-order, with successors taken from the back so that merge blocks come last.
void order_blocks(Function& function) {
  std::map<SpirvId, Block> unvisited;
  const SpirvId first = function.blocks.front().label;
  for (Block& block : function.blocks) unvisited[block.label] = std::move(block);
  function.blocks.clear();

  std::vector<std::pair<Block, std::vector<SpirvId>>> stack;
  const auto visit = [&](SpirvId label) {
    if (auto found = unvisited.extract(label)) {
      auto next = successors(found.mapped());
      stack.emplace_back(std::move(found.mapped()), std::move(next));
    }
  };
  for (visit(first); !stack.empty();) {
    auto& [block, next] = stack.back();
    if (next.empty()) {
      function.blocks.push_back(std::move(block));
      stack.pop_back();
    } else {
      const SpirvId label = next.back();
      next.pop_back();
      visit(label);
    }
  }
  std::ranges::reverse(function.blocks);
  for (int place = 0; const Block& block : function.blocks) function.places[block.label] = place++;
}

std::string unsupported_image(const Type& texel, std::span<const std::uint32_t> operands) {
  if (operands[5] == 2) return "an image variable";
  switch (operands[1]) {
    case spv::Dim1D:
    case spv::Dim2D:
    case spv::Dim3D:
      break;
    case spv::DimCube:
      return "samplerCube";
    case spv::DimRect:
      return "sampler2DRect";
    case spv::DimBuffer:
      return "samplerBuffer";
    default:
      return "a subpass input";
  }
  if (operands[2] == 1) return "sampler2DShadow";
  if (operands[3] != 0) return "sampler2DArray";
  if (operands[4] != 0) return "sampler2DMS";
  return texel.unsupported;
}

class Reader {
 public:
  Module read(const Spirv& spirv) {
    ensure(spirv.words.size() > header_words && spirv.words[0] == spv::MagicNumber,
           "glslang makes SPIR-V");
    module_.definitions.resize(spirv.words[3]);
    for (const Instruction& next : decode(std::span(spirv.words).subspan(header_words))) {
      if (next.result != 0) module_.definitions.at(next.result) = next;
      if (function_ != nullptr) {
        read_code(next);
      } else {
        read_declaration(next);
      }
    }
    std::ranges::stable_sort(module_.globals, {}, [&](const Global& global) {
      return std::ranges::find(spirv.declared, global.name) - spirv.declared.begin();
    });
    return std::move(module_);
  }

 private:
  void read_declaration(const Instruction& next) {
    const auto operands = next.operands;
    switch (next.op) {
      case spv::OpExtInstImport:
        if (text_of(operands) == "GLSL.std.450") module_.standard_functions = next.result;
        break;
      case spv::OpEntryPoint:
        module_.entry = operands[1];
        break;
      case spv::OpExecutionMode:
        module_.whole_pixel_centers |= operands[1] == spv::ExecutionModePixelCenterInteger;
        break;
      case spv::OpName:
        names_[operands[0]] = text_of(operands.subspan(1));
        break;
      case spv::OpMemberName:
        member_names_[operands[0]].push_back(text_of(operands.subspan(2)));
        break;
      case spv::OpDecorate:
        if (operands[1] == spv::DecorationLocation) locations_[operands[0]] = operands[2];
        if (operands[1] == spv::DecorationBlock) blocks_.insert(operands[0]);
        if (operands[1] == spv::DecorationBufferBlock) buffers_.insert(operands[0]);
        break;
      case spv::OpVariable:
        read_global(next);
        break;
      case spv::OpFunction:
        function_ = &module_.functions[next.result];
        function_->result_type = next.type;
        // glslang appends the types of the parameters.
        function_->name = names_[next.result].substr(0, names_[next.result].find('('));
        break;
      default:
        if (next.type != 0) {
          module_.constants.push_back(next);
        } else if (next.result != 0 && next.op != spv::OpString) {
          module_.types[next.result] = read_type(next);
        }
    }
  }

  void read_global(const Instruction& next) {
    module_.globals.push_back({.id = next.result,
                               .type = module_.type(next.type).element,
                               .storage = static_cast<spv::StorageClass>(next.operands[0]),
                               .initializer = next.operands.size() > 1 ? next.operands[1] : 0,
                               .name = names_[next.result],
                               .location = static_cast<int>(locations_[next.result])});
  }

  Type read_type(const Instruction& next) {
    const auto operands = next.operands;
    Type type{.kind = next.op};
    switch (next.op) {
      case spv::OpTypeVoid:
      case spv::OpTypeFunction:
      case spv::OpTypeSampler:
        break;
      case spv::OpTypeBool:
        type.scalars = {Scalar::boolean};
        break;
      case spv::OpTypeInt:
        type.scalars = {operands[1] != 0 ? Scalar::signed_int : Scalar::unsigned_int};
        if (operands[0] != 32) type.unsupported = fmt::format("a {}-bit integer", operands[0]);
        break;
      case spv::OpTypeFloat:
        type.scalars = {Scalar::real};
        type.is_half = operands[0] == 16;
        if (operands[0] == 64) type.unsupported = "double";
        break;
      case spv::OpTypeImage:
        type.scalars = {Scalar::sampler};
        type.element = operands[0];
        type.dimensions = operands[1] == spv::Dim1D ? 1 : operands[1] == spv::Dim3D ? 3 : 2;
        type.unsupported = unsupported_image(module_.type(operands[0]), operands);
        break;
      case spv::OpTypeSampledImage:
        return module_.type(operands[0]);
      case spv::OpTypeVector:
      case spv::OpTypeMatrix:
        repeat(type, operands[0], operands[1]);
        type.is_half = module_.type(operands[0]).is_half;
        break;
      case spv::OpTypeArray:
        read_array(type, next);
        break;
      case spv::OpTypeStruct:
        read_struct(type, next);
        break;
      case spv::OpTypePointer:
        type.element = operands[1];
        type.unsupported = module_.type(type.element).unsupported;
        break;
      default:
        type.unsupported = "a buffer, or a type from an extension,";
    }
    return type;
  }

  static void append(Type& whole, const Type& part) {
    if (!whole.unsupported.empty()) return;
    whole.unsupported = part.unsupported;
    if (part.kind == spv::OpTypeImage) whole.unsupported = "a sampler in an array or struct";
    if (whole.size() + part.size() > most_scalars) {
      whole.unsupported = fmt::format("an array or struct of over {} numbers", most_scalars);
    }
    whole.scalars.insert(whole.scalars.end(), part.scalars.begin(), part.scalars.end());
  }

  void repeat(Type& type, SpirvId element, std::uint32_t count) const {
    type.element = element;
    type.length = static_cast<int>(std::min<std::int64_t>(count, most_scalars + 1));
    for (int i = 0; i < type.length; ++i) append(type, module_.type(element));
  }

  void read_array(Type& type, const Instruction& next) const {
    const Instruction& length = module_.definitions[next.operands[1]];
    if (length.op == spv::OpConstant || length.op == spv::OpSpecConstant) {
      repeat(type, next.operands[0], length.operands[0]);
    } else {
      type.unsupported = "an array sized by a specialisation constant";
    }
  }

  void read_struct(Type& type, const Instruction& next) {
    type.members.assign(next.operands.begin(), next.operands.end());
    type.member_names = member_names_[next.result];
    type.is_block = blocks_.contains(next.result);
    if (buffers_.contains(next.result)) type.unsupported = "a buffer block";
    for (const SpirvId member : type.members) append(type, module_.type(member));
  }

  void read_code(const Instruction& next) {
    auto& blocks = function_->blocks;
    switch (next.op) {
      case spv::OpFunctionParameter:
        function_->parameters.push_back(next.result);
        break;
      case spv::OpFunctionEnd:
        order_blocks(*function_);
        function_ = nullptr;
        break;
      case spv::OpLabel:
        blocks.push_back({.label = next.result});
        break;
      case spv::OpPhi:
        blocks.back().phis.push_back(next);
        break;
      case spv::OpLoopMerge:
        blocks.back().continue_target = next.operands[1];
        blocks.back().line = next.line;
        [[fallthrough]];
      case spv::OpSelectionMerge:
        blocks.back().merge = next.operands[0];
        break;
      case spv::OpBranch:
      case spv::OpBranchConditional:
      case spv::OpSwitch:
      case spv::OpReturn:
      case spv::OpReturnValue:
      case spv::OpKill:
      case spv::OpTerminateInvocation:
      case spv::OpUnreachable:
        blocks.back().exit = next;
        break;
      default:
        blocks.back().body.push_back(next);
    }
  }

  Module module_;
  Function* function_ = nullptr;
  std::map<SpirvId, std::string> names_;
  std::map<SpirvId, std::vector<std::string>> member_names_;
  std::map<SpirvId, std::uint32_t> locations_;
  std::set<SpirvId> blocks_;
  std::set<SpirvId> buffers_;
};

}  // namespace

ir::Type ir_type(Scalar scalar) {
  if (scalar == Scalar::boolean) return ir::Type::boolean;
  return scalar == Scalar::real ? ir::Type::f32 : ir::Type::i32;
}

Part Module::part(SpirvId composite, int index) const {
  const Type& whole = type(composite);
  if (whole.kind != spv::OpTypeStruct) return {whole.element, index * type(whole.element).size()};
  Part result{whole.members.at(index)};
  for (int i = 0; i < index; ++i) result.offset += type(whole.members[i]).size();
  return result;
}

SpirvId Module::root_of(SpirvId pointer) const {
  while (definitions[pointer].op == spv::OpAccessChain) pointer = definitions[pointer].operands[0];
  return pointer;
}

Module read_module(const Spirv& spirv) { return Reader().read(spirv); }

}  // namespace gaso::shader
