#include <gtest/gtest.h>

#include <random>

#include "engine/build_graph.hpp"
#include "gaso/filters.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso {
namespace {

using test::fails_with;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string text_of(std::string_view chain) { return Pipeline::parse(chain).text(); }

void build(const Pipeline& pipeline, std::string_view format = "rgb8") {
  engine::build_graph(pipeline, test::layout_of(64, 48, format), DiskCache());
}

std::string error_of(std::string_view chain, std::string_view format = "rgb8") {
  try {
    build(Pipeline::parse(chain), format);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "no error";
}

struct Mistake {
  std::string chain;
  std::string marked;
  std::string message;
  std::string format = "rgb8";
};

void expect_errors(const std::vector<Mistake>& mistakes) {
  for (const Mistake& mistake : mistakes) {
    const std::string error = error_of(mistake.chain, mistake.format);
    EXPECT_THAT(error, HasSubstr(mistake.message)) << mistake.chain;
    const std::string mark = error.substr(error.rfind('\n') + 1);
    const std::size_t column = mark.find('^');
    ASSERT_NE(column, std::string::npos) << mistake.chain;
    EXPECT_EQ(mistake.chain.substr(column - 2, mark.size() - column), mistake.marked) << error;
  }
}

TEST(Chain, ReadsEveryKindOfValue) {
  EXPECT_EQ(text_of(R"(expr('c', a=-1.5e2,b=+.25, d=[1,[2.,3],],e=true,f="x y",g=$k,))"),
            R"(expr("c", a=-150, b=0.25, d=[1, [2, 3]], e=true, f="x y", g=$k))");
  EXPECT_EQ(text_of("invert()|planar | box ( size = 3 )"), "invert | planar | box(size=3)");
  EXPECT_EQ(text_of(R"(flip("x"))"), R"(flip("x"))");
}

TEST(Chain, SkipsCommentsAndLineEnds) {
  EXPECT_EQ(
      text_of("\xEF\xBB\xBF# caf\xC3\xA9\r\nbox(3,\t# | invert\r\n down)\n\n| shader('#1.glsl')#"),
      R"(box(3, down) | shader("#1.glsl"))");
  EXPECT_EQ(text_of(" # nothing\n"), "");
}

TEST(Chain, ItsTextParsesToItself) {
  for (const char* chain : {R"(shader("a\\b \"c\".glsl", k=[0.1, 1e-300, 1.2345678901234567]))",
                            "resize(short=256, method=area) | normalize($mean, 0.25)", ""}) {
    EXPECT_EQ(text_of(chain), chain);
  }
  EXPECT_EQ(text_of(R"(shader('a\b\'.glsl'))"), R"(shader("a\\b'.glsl"))");
}

TEST(Chain, JoinsPipelines) {
  EXPECT_EQ((Pipeline::parse("box(3)") | Pipeline() | Pipeline::parse("invert | planar")).text(),
            "box(3) | invert | planar");
}

TEST(Chain, HasAVersion) {
  EXPECT_EQ(text_of("#gaso 1\r\ninvert"), "invert");
  EXPECT_EQ(text_of("#gaso 2 pass blur\ninvert"), "invert");
  EXPECT_THAT(error_of("#gaso 2\n{ new syntax }"), HasSubstr("version 2 of the language"));
  EXPECT_THAT(error_of("#gaso 99999999999999999999\ninvert"), HasSubstr("use a newer gaso"));
}

TEST(Chain, FindsFilesBesideAChainFile) {
  const test::TemporaryFolder folder;
  folder.write("white.glsl", "void main() { gl_FragColor = vec4(1.0); }");
  const auto pipeline =
      Pipeline::from_file(folder.write("look.chain", "shader('white.glsl', format='rgb16')"));
  EXPECT_NO_THROW(build(Pipeline::parse("invert") | pipeline));
  EXPECT_NO_THROW(build(Pipeline::parse(pipeline.text())));
  EXPECT_EQ(Pipeline::parse("expr('c', n='n.png', m='/m.png')", "in").text(),
            R"(expr("c", n="in/n.png", m="/m.png"))");
}

TEST(ChainErrors, ShowTheLineAndAMark) {
  EXPECT_EQ(error_of("resize(640, 360) | gausian(2)"),
            "unknown filter 'gausian'; did you mean 'gaussian'?\n"
            "  resize(640, 360) | gausian(2)\n"
            "                     ^~~~~~~");
  EXPECT_THAT(error_of("invert\r\n|\tbox(4)\r\n| planar"),
              testing::AllOf(StartsWith("line 2: box: "), EndsWith("\n  | box(4)\n        ^")));
  EXPECT_THAT(error_of("expr('\xC3\xA9') | no"), EndsWith("\n              ^~"));
}

TEST(ChainErrors, NameTheFile) {
  const test::TemporaryFolder folder;
  const auto file = folder.write("look.chain", "# Cut.\ncrop(0, 0, 65, 1)\n");
  EXPECT_THAT([&] { build(Pipeline::from_file(file)); },
              fails_with<UsageError>("look.chain:2: crop: "));
  EXPECT_THAT([&] { Pipeline::from_file(folder / "absent.chain"); }, fails_with("absent.chain"));
}

TEST(ChainErrors, ShowOnlyPartOfALongLine) {
  const std::string padding(5000, ' ');
  const std::string error = error_of("invert" + padding + "| box(4)" + padding + "| planar");
  EXPECT_LT(error.size(), 400);
  EXPECT_THAT(error, HasSubstr("| box(4)"));
}

TEST(ChainErrors, InSyntax) {
  expect_errors({
      {"box(3", "", "expected ',' or ')', but the chain ends here"},
      {"box(3 5)", "5", "expected ',' or ')'"},
      {"box(3) |", "", "expected the name of a filter"},
      {"| invert", "|", "expected the name of a filter"},
      {"box(3) invert", "invert", "expected '|' between filters"},
      {"box(3), invert", ",", "expected '|' between filters"},
      {"box=3", "=", "arguments go in parentheses"},
      {"box(,)", ",", "expected a value"},
      {"box(size=)", ")", "expected a value"},
      {"separable((1, 2, 1))", "(", "lists go in [ ]"},
      {"separable([1, 2)", ")", "expected ',' or ']'"},
      {"shader(\"a.glsl)", "\"a.glsl)", "close it with \""},
      {"shader(dir/a.glsl)", "dir/a.glsl", "in plain quotes"},
      {"resize(640x360)", "640x360", "give a size as two numbers"},
      {"gaussian(1/2)", "1/2", "write a fraction in decimals"},
      {"gaussian(1.2.3)", "1.2.3", "not a number"},
      {"gaussian(+-1)", "+-1", "not a number"},
      {"gaussian(1e999)", "1e999", "out of range"},
      {"gaussian($)", "$", "expected a name after '$'"},
      {"separable(" + std::string(17, '[') + ")", "[", "may have 16 levels of lists"},
  });
}

TEST(ChainErrors, InArguments) {
  expect_errors({
      {"xyzzy", "xyzzy", "'gaso filters' lists them"},
      {"invert | box", "box", "box needs 'size'"},
      {"invert(1)", "1", "invert takes no arguments"},
      {"flip(x, true, y)", "y", "too many arguments; the form is flip(axis, when=true)"},
      {"box(size=3, down)", "down", "needs a name too"},
      {"box(3, size=5)", "size", "size is given twice"},
      {"expr('c', k=1, k=2)", "k", "k is given twice"},
      {"gaussian(sigm=2)", "sigm", "did you mean 'sigma'?"},
      {"gaussian(2, ksize=5)", "ksize", "it has sigma, radius and border"},
      {"gaussian(-1)", "-1", "sigma must be a number from 0 to 1000, not -1"},
      {"gaussian(nan)", "nan", "not 'nan'"},
      {"gaussian([2])", "[2]", "not this list"},
      {"median($s)", "$s", "cannot change from call to call"},
      {"gaussian(2, 1.5)", "1.5", "radius must be a whole number"},
      {"box(4)", "4", "use 3 or 5"},
      {"box(1e9)", "1e9", "from 1 to 8193"},
      {"box(3, border=clmap)", "clmap", "did you mean 'clamp'?"},
      {"box(3, border=mirror)", "mirror", "use symmetric (ba|abc"},
      {"median(3, reflect)", "reflect", "or reflect101 (cb|abc"},
      {"median(8195)", "8195", "from 1 to 8193"},
      {"separable([])", "[]", "must be a list of numbers"},
      {"separable([1, 1])", "[1, 1]", "there are 2 taps"},
      {"separable([1, x, 1])", "x", "must be a list of numbers"},
      {"separable([1e39])", "1e39", "too large for a 32-bit float"},
      {"convolve([1, 2, 1])", "1", "must be a list of lists"},
      {"convolve([[1], [1, 2], [1]])", "[1, 2]", "must be equally long"},
      {"convolve([[1], [1]])", "[[1], [1]]", "there are 2 rows"},
      {"convolve([[1, 1]])", "[[1, 1]]", "there are 2 columns"},
      {"convolve([[1]], 0)", "0", "cannot divide by 0"},
      {"resize", "resize", "in exactly one way"},
      {"resize(8, 8, scale=2)", "2", "in exactly one way"},
      {"resize(640)", "640", "give both a width and a height"},
      {"resize(0, 8)", "0", "cannot be 0"},
      {"resize(8, 0)", "0", "cannot be 0"},
      {"resize(-3, 8)", "-3", "from -2 to"},
      {"resize(-1, -2)", "-2", "only one side"},
      {"resize(scale=0)", "0", "must be above 0"},
      {"resize(8, 8, antialias=1)", "1", "true or false"},
      {"crop(-1, 0, 4, 4)", "-1", "x must be a whole number from 0"},
      {"crop(1, 1, 0, 4)", "0", "width must be a whole number from 1"},
      {"unsharp(1, threshold=5)", "5", "threshold must be a number from 0 to 1"},
      {"bilateral(2, -1)", "-1", "sigma_color must be a number of at least 0"},
      {"sobel(z)", "z", "x, y or magnitude"},
      {"harris(2)", "2", "use 1 or 3"},
      {"erode(4)", "4", "use 3 or 5"},
      {"open(3, ellipse)", "ellipse", "square, disk or cross"},
      {"pad(1, 1, -1, 1)", "-1", "right must be a whole number from 0"},
      {"pad(1, 1, 1, 1, 0, wrap)", "wrap", "give only one of them"},
      {"letterbox(0, 8)", "0", "width must be a whole number from 1"},
      {"rotate(5, method=lanczos)", "lanczos", "nearest, bilinear or bicubic"},
      {"warp_affine([[1, 0], [0, 1]])", "[[1, 0], [0, 1]]", "2 rows of 3 numbers, not 2 of 2"},
      {"warp_perspective([[1, 0, 0]])", "[[1, 0, 0]]", "3 rows of 3 numbers, not 1 of 3"},
      {"warp_affine([[0.1, 0.3, 0], [1, 3, 5]])", "[[0.1, 0.3, 0], [1, 3, 5]]", "no inverse"},
      {"gamma(0)", "0", "g must be a number from 0.01 to 100"},
      {"levels(0.5, 0.50)", "0.50", "black and white must differ"},
      {"threshold(128)", "128", "level must be a number from 0 to 1"},
      {"color_matrix([[1, 0, 0]])", "[[1, 0, 0]]", "3 rows of 3 numbers, or of 4"},
      {"overlay('a.png', 0.5, 0)", "0.5", "x must be a whole number"},
      {"blend('a.png', 50)", "50", "opacity must be a number from 0 to 1"},
      {"cast(float)", "float", "u8, u16, f16, f32 or bf16"},
      {"convert(rgb9)", "rgb9", "unknown format 'rgb9'"},
      {"convert(8)", "8", "must be a format"},
      {"normalize(0, [1, 0, 1])", "[1, 0, 1]", "cannot divide by a std of 0"},
      {"shader(sharpen)", "sharpen", "a file name in quotes"},
  });
}

TEST(ChainErrors, ThatDependOnTheImage) {
  expect_errors({
      {"crop(60, 0, 5, 4)", "5", "its 64x48 input; width can be at most 4"},
      {"crop(0, 48, 5, 4)", "48", "y can be at most 47"},
      {"resize(scale=0.5) | center_crop(8, 25)", "25", "its 32x24 input; height can be at most 24"},
      {"resize(scale=1e9)", "resize", "a side can be at most 16777216"},
      {"normalize([0, 1], 1)", "[0, 1]", "mean has 2 numbers, but its input is rgb8"},
      {"pad(1, 1, 1, 1, [0, 1])", "[0, 1]", "fill has 2 numbers, but its input is rgb8"},
      {"rotate(90, fill=[0, 1])", "[0, 1]", "fill has 2 numbers"},
      {"pad(0, 0, 16777216, 0)", "pad", "a side can be at most 16777216"},
      {"color_matrix($m)", "color_matrix", "put convert(rgba16) before it", "graya16"},
      {"rotate(5, fill=[0, 1])", "[0, 1]", "fill has 2 numbers, but its input is nv12", "nv12"},
      {"crop(60, 0, 8, 4)", "8", "its 64x48 input; width can be at most 4", "p010"},
      {"assume(order=bgr)", "bgr", "no order of red and blue", "nv12"},
  });
}

TEST(ChainErrors, AreTheOnlyOutcomeOfDamagedText) {
  const std::string sound =
      "#gaso 1\nresize(32, -2, method=area) | convolve([[1, 2.5, -1]], offset=$k) # c\n| flip('x')";
  const std::string bytes = std::string("[](),|=$#'\"\\\n-.e09 \xC3\xFF") + '\0';
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string chain = sound.substr(0, sound.size() - (round % 4 == 0 ? random() % 60 : 0));
    for (int edit = 0; edit < 2; ++edit) {
      const char byte = bytes[random() % bytes.size()];
      chain[random() % chain.size()] = byte;
    }
    try {
      const std::string text = text_of(chain);
      EXPECT_EQ(text_of(text), text);
    } catch (const UsageError& error) {
      EXPECT_THAT(error.what(), HasSubstr("^"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Functions, WriteTheSameCallsAsAChain) {
  EXPECT_EQ((resize(1280, 720) | gaussian(2) | invert() | planar()).text(),
            "resize(1280, 720) | gaussian(2) | invert | planar");
  EXPECT_EQ((box(3, {Round::down, Border::zero}) | median(5, {Border::wrap})).text(),
            "box(3, round=down, border=zero) | median(5, border=wrap)");
  EXPECT_EQ((separable({1, 2, 1}, {Border::symmetric}) | gaussian(0.1, {.radius = 4})).text(),
            "separable([1, 2, 1], border=symmetric) | gaussian(0.1, radius=4)");
  EXPECT_EQ(convolve({{1}, {2}, {3}}, {6, 0.5, Border::reflect101}).text(),
            "convolve([[1], [2], [3]], divisor=6, offset=0.5, border=reflect101)");
  EXPECT_EQ(
      (resize_short(256, {Interpolation::area}) | resize_by(0.5, {Interpolation::lanczos, false}))
          .text(),
      "resize(short=256, method=area) | resize(scale=0.5, method=lanczos, antialias=false)");
  EXPECT_EQ((crop(1, 2, 3, 4) | center_crop(2, 1) | flip(Flip::y) | cast(SampleType::f16)).text(),
            "crop(1, 2, 3, 4) | center_crop(2, 1) | flip(y) | cast(f16)");
  EXPECT_EQ(
      convert(Format::parse("rgb32f"), {Matrix::bt709, Range::full, Interpolation::nearest}).text(),
      "convert(rgb32f, matrix=bt709, range=full, chroma=nearest)");
  EXPECT_EQ((assume({.alpha = Alpha::straight, .order = Order::bgr, .siting = Siting::center}) |
             normalize({0.5}, {1, 2, 3}))
                .text(),
            "assume(alpha=straight, order=bgr, siting=center) | normalize([0.5], [1, 2, 3])");
  EXPECT_EQ(builtin::shader("a\".glsl", {{"gain", 2},
                                         {"bias", 0},
                                         {"tint", {1, 0.5}},
                                         {"noise", "n.png"},
                                         {"k", VariableName{"k"}}})
                .text(),
            R"(shader("a\".glsl", gain=2, bias=0, tint=[1, 0.5], noise="n.png", k=$k))");
  EXPECT_EQ(expr("1.0 - c").text(), R"(expr("1.0 - c"))");
  EXPECT_EQ(cuda_kernel("k.cu", "run", {{"block", {16, 16}}, {"gain", 2}}).text(),
            R"(cuda_kernel("k.cu", "run", block=[16, 16], gain=2))");
}

TEST(Functions, WriteNeighbourhoods) {
  EXPECT_EQ((unsharp(1, {2, 0.1, Border::wrap}) | bilateral(2, 0.1, {4, Border::zero})).text(),
            "unsharp(1, amount=2, threshold=0.1, border=wrap) | bilateral(2, 0.1, radius=4, "
            "border=zero)");
  EXPECT_EQ((sobel() | sobel(Gradient::y) | laplacian({Border::zero}) | harris({5, 0.06})).text(),
            "sobel | sobel(axis=y) | laplacian(border=zero) | harris(block=5, k=0.06)");
  EXPECT_EQ((erode(3) | dilate(5, {Footprint::disk}) | opening(3, {Footprint::cross}) |
             closing(7, {.border = Border::wrap}))
                .text(),
            "erode(3) | dilate(5, shape=disk) | open(3, shape=cross) | close(7, border=wrap)");
}

TEST(Functions, WriteGeometry) {
  EXPECT_EQ(
      (pad(1, 2, 3, 4, {.border = Border::clamp}) | pad(0, 0, 1, 1, {{1}}) | transpose()).text(),
      "pad(1, 2, 3, 4, border=clamp) | pad(0, 0, 1, 1, fill=[1]) | transpose");
  EXPECT_EQ(
      (letterbox(8, 6, {{0.5}, Interpolation::area}) | rotate(5, {false, Interpolation::bicubic}))
          .text(),
      "letterbox(8, 6, fill=[0.5], method=area) | rotate(5, expand=false, method=bicubic)");
  EXPECT_EQ(warp_affine({{1, 0, 2}, {0, 1, 3}}, {8, 6, Interpolation::nearest, {1}}).text(),
            "warp_affine([[1, 0, 2], [0, 1, 3]], width=8, height=6, method=nearest, fill=[1])");
  EXPECT_EQ(
      (warp_perspective({{1, 0, 0}, {0, 1, 0}, {0, 0, 2}}) | remap("m.npy", {.fill = {1}})).text(),
      R"(warp_perspective([[1, 0, 0], [0, 1, 0], [0, 0, 2]]) | remap("m.npy", fill=[1]))");
}

TEST(Functions, WriteColours) {
  EXPECT_EQ((gamma_correct(2.2) | levels(0.1, 0.9, 2) | threshold(0.5) | lut3d("a.cube")).text(),
            R"(gamma(2.2) | levels(0.1, 0.9, gamma=2) | threshold(0.5) | lut3d("a.cube"))");
  EXPECT_EQ(color_matrix({{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}).text(),
            "color_matrix([[0, 0, 1], [0, 1, 0], [1, 0, 0]])");
  EXPECT_EQ((overlay("a.png", 1, -2, {0.5}) | blend("b.png", {1, BlendMode::screen})).text(),
            R"(overlay("a.png", x=1, y=-2, opacity=0.5) | blend("b.png", opacity=1, mode=screen))");
}

TEST(Functions, RefuseWhatAChainRefuses) {
  EXPECT_THAT([] { box(4); }, fails_with<UsageError>("use 3 or 5"));
  EXPECT_THAT([] { rotate(5, {.method = Interpolation::area}); },
              fails_with<UsageError>("nearest, bilinear or bicubic"));
  EXPECT_THAT([] { gaussian(NAN); }, fails_with<UsageError>("sigma must be a number"));
  EXPECT_THAT([] { convert({}, {.chroma = Interpolation::area}); },
              fails_with<UsageError>("bilinear or nearest"));
  EXPECT_THAT([] { expr("c", {{"a=1) | invert(", 1}}); }, fails_with<UsageError>("is not a name"));
}

}  // namespace
}  // namespace gaso
