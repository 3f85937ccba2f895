// A marker is `high ^^ low` on two small integers, which spell the constant's number. It has the
// constant's type, where every true `^^` is a bool.
#include "shader/many_constants.hpp"

#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <map>
#include <span>

// Later versions do not install these headers.
#if __has_include(<glslang/MachineIndependent/localintermediate.h>) && \
    __has_include(<glslang/SPIRV/hex_float.h>)
#include <glslang/MachineIndependent/localintermediate.h>
#include <glslang/SPIRV/hex_float.h>
#define GASO_HAS_GLSLANG_TREE
#endif

namespace gaso::shader {
namespace {

constexpr unsigned marker_base = 128;

#ifdef GASO_HAS_GLSLANG_TREE

constexpr std::size_t fewest_taken_numbers = 500;

// Finds the constants that are plain operands. Others, such as indices, must stay constant.
class OperandFinder : public glslang::TIntermTraverser {
 public:
  struct Found {
    const glslang::TIntermConstantUnion* constant;
    const TIntermNode* user;
    std::function<void(glslang::TIntermTyped*)> replace;
  };

  const std::vector<Found>& found() const { return found_; }
  std::size_t numbers() const { return numbers_; }

  bool visitBinary(glslang::TVisit /*visit*/, glslang::TIntermBinary* node) override {
    add(node, node->getLeft(), [node](auto* marker) { node->setLeft(marker); });
    add(node, node->getRight(), [node](auto* marker) { node->setRight(marker); });
    return !node->getQualifier().isSpecConstant();
  }

  bool visitUnary(glslang::TVisit /*visit*/, glslang::TIntermUnary* node) override {
    add(node, node->getOperand(), [node](auto* marker) { node->setOperand(marker); });
    return !node->getQualifier().isSpecConstant();
  }

  bool visitAggregate(glslang::TVisit /*visit*/, glslang::TIntermAggregate* node) override {
    for (TIntermNode*& operand : node->getSequence()) {
      if (operand != nullptr) add(node, operand, [&operand](auto* marker) { operand = marker; });
    }
    return !node->getQualifier().isSpecConstant();
  }

 private:
  static bool is_arithmetic(glslang::TOperator op) {
    using namespace glslang;
    constexpr std::array ops{EOpAdd,
                             EOpSub,
                             EOpMul,
                             EOpAddAssign,
                             EOpVectorTimesScalar,
                             EOpVectorTimesMatrix,
                             EOpMatrixTimesVector,
                             EOpDot,
                             EOpFma,
                             EOpIntBitsToFloat,
                             EOpUintBitsToFloat,
                             EOpSpirvInst};
    return std::ranges::find(ops, op) != ops.end();
  }

  void add(const glslang::TIntermOperator* user, const TIntermNode* operand,
           std::function<void(glslang::TIntermTyped*)> replace) {
    using namespace glslang;
    const TIntermConstantUnion* constant = operand->getAsConstantUnion();
    if (constant == nullptr || !is_arithmetic(user->getOp())) return;
    const TType& type = constant->getType();
    constexpr std::array kinds{EbtFloat, EbtFloat16, EbtInt, EbtUint};
    if (std::ranges::find(kinds, type.getBasicType()) == kinds.end() || type.isArray() ||
        type.getQualifier().isSpirvLiteral() || user->getQualifier().isSpecConstant() ||
        constant->getConstArray().size() != type.computeNumComponents())
      return;
    numbers_ += constant->getConstArray().size();
    found_.push_back({constant, user, std::move(replace)});
  }

  std::vector<Found> found_;
  std::size_t numbers_ = 0;
};

// Rounded as glslang would.
unsigned word_of(const glslang::TConstUnion& number, glslang::TBasicType kind) {
  if (kind == glslang::EbtInt) return number.getIConst();
  if (kind == glslang::EbtUint) return number.getUConst();
  const auto real = static_cast<float>(number.getDConst());
  if (kind == glslang::EbtFloat) return std::bit_cast<unsigned>(real);
  spvutils::HexFloat<spvutils::FloatProxy<spvutils::Float16>> half(0);
  spvutils::HexFloat<spvutils::FloatProxy<float>>(real).castTo(half, spvutils::kRoundToZero);
  return half.value().getAsFloat().get_value();
}

// The tree's own pool owns what is made with `new`.
glslang::TIntermTyped* marker_for(const glslang::TIntermediate& tree,
                                  const OperandFinder::Found& found, unsigned number) {
  const glslang::TType& type = found.constant->getType();
  const glslang::TSourceLoc& place = found.user->getLoc();
  auto* marker = new glslang::TIntermBinary(glslang::EOpLogicalXor);
  marker->setType(glslang::TType(type.getBasicType(), glslang::EvqTemporary, type.getVectorSize(),
                                 type.getMatrixCols(), type.getMatrixRows()));
  marker->setLeft(tree.addConstantUnion(number / marker_base, place));
  marker->setRight(tree.addConstantUnion(number % marker_base, place));
  marker->setLoc(place);
  return marker;
}

#endif

class ConstantRestorer {
 public:
  ConstantRestorer(std::span<const unsigned> words, const TakenConstants& constants)
      : constants_(constants), declarations_(words.begin(), words.begin() + header_words) {
    for (words = words.subspan(header_words); !words.empty();) {
      const std::span instruction = words.first(words[0] >> spv::WordCountShift);
      read(instruction);
      words = words.subspan(instruction.size());
    }
  }

  std::vector<unsigned> words() && {
    declarations_.insert(declarations_.end(), code_.begin(), code_.end());
    return std::move(declarations_);
  }

 private:
  static constexpr std::size_t header_words = 5;

  struct Shape {
    unsigned element = 0;
    unsigned length = 0;  // 0 for a scalar.
  };

  void read(std::span<const unsigned> words) {
    const unsigned op = words[0] & spv::OpCodeMask;
    if (op == spv::OpLogicalNotEqual && shapes_.contains(words[1])) {
      std::span<const unsigned> numbers =
          constants_.at(integers_.at(words[3]) * marker_base + integers_.at(words[4]));
      return declare(words[1], words[2], numbers);
    }
    if (op == spv::OpTypeInt || op == spv::OpTypeFloat) shapes_[words[1]] = {};
    if ((op == spv::OpTypeVector || op == spv::OpTypeMatrix) && shapes_.contains(words[2]))
      shapes_[words[1]] = {words[2], words[3]};
    if (op == spv::OpConstant) integers_[words[2]] = words[3];
    std::vector<unsigned>& part = op == spv::OpFunction || !code_.empty() ? code_ : declarations_;
    part.insert(part.end(), words.begin(), words.end());
  }

  // Takes its components from the front of `numbers`.
  void declare(unsigned type, unsigned id, std::span<const unsigned>& numbers) {
    constexpr std::size_t next_id = 3;
    const Shape shape = shapes_.at(type);
    std::array<unsigned, 7> words{0, type, id, numbers.front()};
    for (unsigned i = 0; i < shape.length; ++i) {
      words.at(3 + i) = declarations_[next_id]++;
      declare(shape.element, words[3 + i], numbers);
    }
    if (shape.length == 0) numbers = numbers.subspan(1);
    const unsigned count = 3 + std::max(shape.length, 1U);
    words[0] = count << spv::WordCountShift |
               (shape.length == 0 ? spv::OpConstant : spv::OpConstantComposite);
    declarations_.insert(declarations_.end(), words.begin(), words.begin() + count);
  }

  const TakenConstants& constants_;
  std::vector<unsigned> declarations_;
  std::vector<unsigned> code_;
  std::map<unsigned, Shape> shapes_;  // Of the types that hold numbers.
  std::map<unsigned, unsigned> integers_;
};

}  // namespace

TakenConstants take_constants([[maybe_unused]] const glslang::TIntermediate& tree) {
  TakenConstants taken;
#ifdef GASO_HAS_GLSLANG_TREE
  OperandFinder finder;
  tree.getTreeRoot()->traverse(&finder);
  if (finder.numbers() < fewest_taken_numbers) return {};
  for (const OperandFinder::Found& found : finder.found()) {
    found.replace(marker_for(tree, found, static_cast<unsigned>(taken.size())));
    const glslang::TConstUnionArray& numbers = found.constant->getConstArray();
    std::vector<unsigned>& words = taken.emplace_back(numbers.size());
    for (int i = 0; i < numbers.size(); ++i)
      words[i] = word_of(numbers[i], found.constant->getBasicType());
  }
#endif
  return taken;
}

void restore_constants(std::vector<unsigned>& words, const TakenConstants& constants) {
  if (!constants.empty()) words = ConstantRestorer(words, constants).words();
}

}  // namespace gaso::shader
