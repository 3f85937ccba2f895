#include "support/random.hpp"

#include <fmt/format.h>

#include <bit>

#include "ir/ops.hpp"

namespace gaso::test {
namespace {

using ir::Op;
using ir::Type;

class StepMaker {
 public:
  StepMaker(Random& random, std::vector<Type> types) : random_(random), types_(std::move(types)) {}

  void add_operation() {
    const auto op =
        static_cast<Op>(random_.between(static_cast<int>(Op::add), static_cast<int>(Op::select)));
    if (op == Op::float_to_half) {
      add({Op::half_to_float,
           Type::f32,
           {},
           0,
           0,
           {add({op, Type::i32, {}, 0, 0, {operand(Type::f32), -1, -1}}), -1, -1}});
      types_[types_.size() - 2] = hidden;
      return;
    }
    const ir::OpInfo& info = ir::info_of(op);
    Type chosen = random_.pick({Type::i32, Type::f32});
    if (info.operands[0] == 'l') chosen = random_.pick({Type::i32, Type::boolean});
    if (op == Op::bitcast) chosen = Type::i32;
    const auto type_of = [&](char letter) {
      if (letter == 'b') return Type::boolean;
      if (letter == 'i') return Type::i32;
      return letter == 'f' || letter == 'o' ? Type::f32 : chosen;
    };
    ir::Node node{op, type_of(info.result)};
    for (std::size_t index = 0; index < info.operands.size(); ++index) {
      node.args[index] = operand(type_of(info.operands[index]));
    }
    if (op == Op::floor_div)
      node.args[1] = constant(Type::i32, random_.pick({2, 3, 4, 9, 256, 1000, 65536}));
    add(node);
  }

  std::vector<ir::Node> steps;

 private:
  static constexpr auto hidden = static_cast<Type>(255);

  ir::Id add(const ir::Node& node) {
    steps.push_back(node);
    types_.push_back(node.type);
    return static_cast<ir::Id>(types_.size()) - 1;
  }

  ir::Id constant(Type type, std::uint32_t bits) {
    return add({.op = Op::constant, .type = type, .immediate = static_cast<int>(bits)});
  }

  // Recent values are likelier, so that expressions grow deep.
  ir::Id operand(Type type) {
    const int last = static_cast<int>(types_.size()) - 1;
    const int tries = random_.one_in(3) ? 0 : 20;
    for (int attempt = 0; attempt < tries; ++attempt) {
      const int id = random_.between(attempt % 2 == 0 ? std::max(0, last - 4) : 0, last);
      if (types_[id] == type) return id;
    }
    return constant(type, random_.bits(type));
  }

  Random& random_;
  std::vector<Type> types_;
};

class ChainMaker {
 public:
  ChainMaker(Random& random, const Layout& input)
      : random_(random), width_(input.width), height_(input.height) {}

  std::string filter() {
    switch (random_.between(0, 12)) {
      case 0:
        return fmt::format("box({}, {})", random_.pick({3, 3, 5, 9, 41}), border());
      case 1:
        return fmt::format("separable({}, {})",
                           random_.pick({"[1,4,6,4,1]", "[-1,3,-1]", "[0.3,0.5,0.1]"}), border());
      case 2:
        return fmt::format("gaussian({}, {})", random_.pick({0.5, 1.0, 2.0, 7.0}), border());
      case 3:
        return fmt::format("convolve({}, {})",
                           random_.pick({"[[0,-1,0],[-1,5,-1],[0,-1,0]]", "[[0.2,0,0.1,0.3,0.4]]"}),
                           border());
      case 4:
        return fmt::format("median(3, {})", border());
      case 5:
      case 6:
        return resize();
      case 7:
        return crop();
      case 8:
        return fmt::format("flip({})", random_.pick({"x", "y", "both"}));
      case 9:
        return fmt::format("cast({})", random_.pick({"u8", "u16", "f16", "f32"}));
      case 10:
        return random_.pick({"invert", "convert(rgb8)", "convert(gray16)", "convert(bgra32f)",
                             "normalize(0.4, 0.2)"});
      default:
        return random_.pick(
            {R"(expr("c * c + 0.1"))", R"(expr("c.gbra * 0.9"))", R"x(expr("sqrt(abs(c))"))x"});
    }
  }

 private:
  std::string border() {
    return fmt::format("border={}",
                       random_.pick({"clamp", "clamp", "symmetric", "reflect101", "wrap", "zero"}));
  }

  int scaled(int extent) {
    if (random_.one_in(2)) return std::max(1, extent * random_.between(3, 15) / 10);
    return extent % 2 == 0 || extent > 150 ? extent / 2 : extent * 2;
  }

  std::string resize() {
    width_ = scaled(width_);
    height_ = scaled(height_);
    return fmt::format("resize({}, {}, method={})", width_, height_,
                       random_.pick({"nearest", "area", "bilinear", "bicubic", "lanczos"}));
  }

  std::string crop() {
    const int x = random_.between(0, width_ / 4);
    const int y = random_.between(0, height_ / 4);
    width_ = random_.between((width_ - x + 1) / 2, width_ - x);
    height_ = random_.between((height_ - y + 1) / 2, height_ - y);
    return fmt::format("crop({}, {}, {}, {})", x, y, width_, height_);
  }

  Random& random_;
  int width_;
  int height_;
};

}  // namespace

std::uint32_t Random::bits(Type type) {
  if (type == Type::boolean) return between(0, 1);
  if (one_in(8)) return engine_();
  if (type == Type::i32) {
    return one_in(2) ? between(-4, 40)
                     : pick({0, 1, -1, 255, 256, 65535, 65536, -32768, INT32_MAX, INT32_MIN});
  }
  if (one_in(2)) return std::bit_cast<std::uint32_t>(static_cast<float>(between(-3000, 3000)) / 7);
  return std::bit_cast<std::uint32_t>(
      pick<float>({0.0F, -0.0F, 1, -1, 0.5, 2, 2.5, 255, 1e-40F, 0x1p23F, 0x1p31F, -0x1p31F, 65520,
                   3e38F, INFINITY, -INFINITY, NAN}));
}

std::vector<ir::Node> random_steps(Random& random, std::vector<Type> types, int count) {
  StepMaker maker(random, std::move(types));
  for (int step = 0; step < count; ++step) maker.add_operation();
  return std::move(maker.steps);
}

void apply_steps(const std::vector<ir::Node>& steps, ir::Builder& builder, ir::Values& values) {
  for (ir::Node node : steps) {
    for (ir::Id& arg : node.args) {
      if (arg != ir::none) arg = values[arg].id;
    }
    values.push_back(builder.make(node));
  }
}

RandomCase random_case(unsigned seed) {
  Random random(seed);
  RandomCase made;
  // Widths of one, odd, and one past a group, a vector and a block.
  made.input.width = random.pick({1, 2, 17, 64, 65, 96, 129, 200, 257, 513, 830});
  made.input.height = random.pick({1, 3, 9, 16, 33, 70});
  if (made.input.width > 300) made.input.height = std::min(made.input.height, 17);
  made.input.frames = random.pick({1, 1, 1, 2});
  made.input.format = Format::parse(
      random.pick({"gray8", "gray8", "graya8", "rgb8", "rgb8", "rgba8", "rgba8", "bgr16", "gray16",
                   "rgba16f", "gray32f", "rgb32f", "rgbp8", "nv12", "yuv420p", "p010"}));
  if (made.input.format.has_alpha() && random.one_in(3)) made.input.tags.alpha = Alpha::straight;
  if (made.input.format.is_yuv()) {
    made.chain = fmt::format("convert({}, ", random.pick({"rgb8", "rgb32f"}));
    made.chain += fmt::format("chroma={}) | ", random.pick({"nearest", "bilinear"}));
  }
  ChainMaker maker(random, made.input);
  made.chain += maker.filter();
  for (int more = random.between(0, 3); more > 0; --more) made.chain += " | " + maker.filter();
  if (random.one_in(6)) made.chain += " | planar";
  return made;
}

}  // namespace gaso::test
