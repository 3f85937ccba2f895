// Versions, formats, parameters, `expr` and errors: a shader as its user meets it.
#include <cmath>
#include <thread>

#include "base/error.hpp"
#include "gaso/io.hpp"
#include "harness.hpp"
#include "shader/glsl.hpp"

namespace gaso::test {
namespace {

Image rgba_noise() { return noise_image(layout_of(9, 5, "rgba8")); }

// The message that a shader is refused with.
std::string error_of(std::string_view text, std::string_view arguments = {}) {
  try {
    ShaderFile(text).stage(layout_of(4, 4, "rgb8"), arguments);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "no error";
}

using testing::HasSubstr;

TEST(Versions, EveryDialectOfGlslCopies) {
  const std::string old_style =
      "uniform sampler2D t; varying vec2 uv; void main() { gl_FragColor = texture2D(t, uv); }";
  const std::string new_style =
      "uniform sampler2D t; in vec2 uv; out vec4 o; void main() { o = texture(t, uv); }";
  const std::string precision = "precision mediump float;\n";
  const std::string fixed_function =
      "uniform sampler2D t; void main() { gl_FragData[0] = gl_Color * texture2D(t, "
      "gl_TexCoord[0].st); }";
  // These names became keywords and built-in functions later.
  const std::string later_names =
      "uniform sampler2D texture; varying vec2 uv; vec4 inverse(vec4 flat) { return flat; }\n"
      "void main() { vec4 sample = texture2D(texture, uv), buffer = sample; "
      "gl_FragColor = inverse(buffer); }";
  const std::string vulkan =
      "#version 450\nlayout(set = 0, binding = 0) uniform texture2D t; "
      "layout(set = 0, binding = 1) uniform sampler s; layout(location = 0) in vec2 uv;\n"
      "layout(constant_id = 0) const int one = 1; layout(location = 0) out vec4 o;\n"
      "void main() { o = texture(sampler2D(t, s), uv) * (one + 1) / 2; }";
  std::vector<std::string> texts{
      old_style,
      new_style,
      precision + old_style,
      precision + new_style,
      "#ifdef GL_ES\n" + precision + "#endif\n" + old_style,
      "#version 100\n#ifndef GL_ES\n#error not ES\n#endif\n" + old_style,
      "#version 120\n" + precision + old_style,
      "#version 330 core\n" + old_style,
      "/* #version 9 */\n\n  #  version 300 es\n" + precision + new_style,
      "\xEF\xBB\xBF#version 330\r\n// caf\xE9\r\n" + new_style + "\r\n",
      "#version\u00A0330\n\u00A0\u00A0" + new_style,
      fixed_function,
      later_names,
      "#version 100\n#extension GL_EXT_shader_texture_lod : enable\n" + precision +
          "uniform lowp sampler2D t; varying highp vec2 uv;\n"
          "void main() { gl_FragColor = texture2DLodEXT(t, uv, 0.0); }",
      vulkan,
  };
  for (const char* version : {"110", "120", "130"}) {
    texts.push_back(fmt::format("#version {}\n{}", version, old_style));
  }
  for (const char* version : {"130", "140", "150", "330", "400", "460 core", "310 es", "320 es"}) {
    texts.push_back(fmt::format("#version {}\n{}{}", version, precision, new_style));
  }
  const Image in = rgba_noise();
  for (const std::string& text : texts)
    EXPECT_TRUE(identical(ShaderFile(text).interpret(in), in)) << text;
}

TEST(Versions, OtherKindsOfShaderAreNamed) {
  EXPECT_THAT(error_of("#version 430\nlayout(local_size_x = 8) in; void main() {}"),
              HasSubstr("a compute shader"));
  EXPECT_THAT(error_of("void main() { gl_Position = vec4(0); }"), HasSubstr("a vertex shader"));
  EXPECT_THAT(error_of("\n#version 999\n"), HasSubstr("test.glsl:2: unknown #version"));
}

TEST(Formats, ACopyKeepsEverySample) {
  const ShaderFile file(shader_with("color = p;"));
  for (const char* format : {"gray8", "graya16", "rgb16f", "bgr8", "rgba32f", "bgra16", "rgbp8"}) {
    const Image in = noise_image(layout_of(37, 29, format, 2));
    EXPECT_TRUE(identical(file.interpret(in), in)) << format;
  }
}

TEST(Formats, ChannelsAreSeenAsRgba) {
  const ShaderFile file(shader_with("color = p;"));
  const auto converted = [&](const char* from, const std::vector<double>& pixel, const char* to) {
    return samples_of(
        file.interpret(image_of(layout_of(1, 1, from), pixel), fmt::format("format={}", to)));
  };
  using Samples = std::vector<double>;
  EXPECT_EQ(converted("gray8", {7}, "rgba8"), (Samples{7, 7, 7, 255}));
  EXPECT_EQ(converted("graya8", {7, 9}, "rgba8"), (Samples{7, 7, 7, 9}));
  EXPECT_EQ(converted("bgr8", {1, 2, 3}, "rgba16"), (Samples{771, 514, 257, 65535}));
  EXPECT_EQ(converted("rgba8", {1, 2, 3, 4}, "graya8"), (Samples{1, 4}));
  EXPECT_EQ(converted("rgba32f", {-1, 2, NAN, 0.5}, "bgra8"), (Samples{0, 255, 0, 128}));
}

TEST(Formats, CannotBeYuv) {
  const ShaderFile file(shader_with("color = p;"));
  EXPECT_THAT([&] { file.pipeline("format=nv12"); }, fails_with<UsageError>("cannot write YUV"));
}

TEST(Inputs, RowZeroIsTheTop) {
  const Image out = ShaderFile(shader_with("color = vec4(gl_FragCoord.xy, uv);"))
                        .interpret(rgba_noise(), "width=4, height=2, format=rgba32f, fast=true");
  EXPECT_TRUE(matches(out, [](int x, int y, int channel) {
    return std::array{x + 0.5, y + 0.5, (x + 0.5) / 4, (y + 0.5) / 2}.at(channel);
  }));
}

constexpr std::string_view with_uniforms =
    "struct Light { vec2 place; int power; }; uniform Light light; uniform float gain = 3.0; "
    "uniform bool on; uniform uint count; uniform mat2 m; uniform float unused; "
    "layout(std140) uniform Block { float taps[2]; bool flag; } block;";

std::vector<double> color_of(std::string_view value, std::string_view arguments,
                             Variables variables = {}) {
  const ShaderFile file(shader_with(fmt::format("color = vec4({});", value), with_uniforms));
  return samples_of(file.interpret(noise_image(layout_of(1, 1, "rgba32f")), arguments, variables));
}

TEST(Parameters, TakeNumbersListsAndVariables) {
  using Samples = std::vector<double>;
  EXPECT_EQ(color_of("gain, on, count, 0", "on=true, count=4000000000, unused=1"),
            (Samples{3, 1, 4e9, 0}));
  EXPECT_EQ(color_of("m[0], m[1]", "m=[[1, 2], [3, 4]]"), (Samples{1, 2, 3, 4}));
  EXPECT_EQ(color_of("light.place, light.power, gain", "light=[0.5, 1, -2], gain=-1"),
            (Samples{0.5, 1, -2, -1}));
  EXPECT_EQ(color_of("block.taps[0], block.taps[1], block.flag, 0", "taps=[5, 6], flag=true"),
            (Samples{5, 6, 1, 0}));
  const Samples light{7, 8, 9};
  EXPECT_EQ(color_of("light.place, light.power, on", "light=$l, on=$on", {{"l", light}, {"on", 1}}),
            (Samples{7, 8, 9, 1}));
}

TEST(Parameters, MistakesSayWhatToDo) {
  const std::string text = shader_with("color = vec4(m) * gain;", with_uniforms);
  for (
      const auto& [arguments, message] : std::initializer_list<std::pair<const char*, const char*>>{
          {"",
           R"(test.glsl:6: uniform 'm' has no value; pass one as shader("test.glsl", m=[4 numbers]))"},
          {"gian=2", "test.glsl has no uniform 'gian'; did you mean 'gain'?"},
          {"zzzzzz=2", "it has image, light, gain"},
          {"widht=2", "did you mean 'width'?"},
          {"m=[1, 2]", "'m' takes 4 numbers, but was given 2 numbers"},
          {"count=-1", "'count' takes whole numbers that fit a uint, not -1"},
          {"light=[0, 0, 0.5]", "takes whole numbers that fit an int, not 0.5"},
          {"on=2", "takes true or false"},
          {"gain=1e60", "fit a float"},
          {"gain=high", "a uniform takes numbers"},
          {"gain=\"a.png\"", "takes one number, not a file"},
          {"image=\"a.png\"", "is the first sampler"},
      }) {
    EXPECT_THAT(error_of(text, arguments), HasSubstr(message));
  }
  EXPECT_THAT(error_of(shader_with("color.r = width;", "uniform float width;"), "width=4"),
              HasSubstr("rename the uniform"));
}

TEST(Parameters, FurtherSamplersAreFiles) {
  // The input is the first to be declared, though it is the last to be used.
  const ShaderFile file(shader_with(
      "color = vec4(corner(other), textureSize(other, 0).x / 255.0, corner(image), 1);",
      "uniform sampler2D other; float corner(sampler2D s) { return texture(s, vec2(1)).g; }"));
  save(image_of(layout_of(3, 1, "gray8"), {10, 20, 30}), file.folder() / "other.png");
  const Image in = image_of(layout_of(1, 1, "rgb8"), {1, 2, 3});
  EXPECT_EQ(samples_of(file.interpret(in, "other=\"other.png\"")), (std::vector<double>{30, 3, 2}));
  EXPECT_THAT(
      [&] { file.interpret(in); },
      fails_with<UsageError>(
          R"x(test.glsl:4: sampler 'other' has no image; pass one as shader("test.glsl", other="FILE"))x"));
  EXPECT_THAT([&] { file.interpret(in, "other=3"); }, fails_with<UsageError>("is a sampler"));
  EXPECT_THAT([&] { file.interpret(in, "other=\"gone.png\""); }, fails_with("gone.png"));
}

TEST(Errors, GiveTheUsersLine) {
  EXPECT_THAT(error_of("#version 330\r\nout vec4 o;\r\nvoid main() {\r\n  o = colour;\r\n}"),
              HasSubstr("test.glsl:4: 'colour': undeclared identifier\n  o = colour;"));
  // Without a #version, the error is that of the version that reads furthest.
  EXPECT_THAT(error_of("precision highp float;\nout vec4 o;\nvoid main() {\no = 1 * oops; }"),
              HasSubstr("test.glsl:4: 'oops'"));
  EXPECT_THAT(error_of(shader_with("color = \u2212p;")),
              HasSubstr("test.glsl:6: a character that"));
  EXPECT_THAT(error_of(""), HasSubstr("test.glsl: there is no main()"));
  EXPECT_THAT(error_of("void main() {}"), HasSubstr("no colour is written"));
  EXPECT_THAT(error_of(shader_with("color.r = f(1);", "int f(int n) { return f(n); }")),
              HasSubstr("calls itself"));
  EXPECT_THAT([] { interpret(Pipeline::parse("shader(\"gone.glsl\")"), rgba_noise()); },
              fails_with("gone.glsl"));
}

TEST(Errors, HugeExpressionsDoNotOverflowTheStack) {
  std::string sum = "color = p";
  for (int i = 0; i < 100'000; ++i) sum += " + p";
  EXPECT_THAT(error_of(shader_with(sum + ";")), HasSubstr("test.glsl:6: an expression has over"));
  const std::string nested = std::string(50'000, '(') + "p" + std::string(50'000, ')');
  EXPECT_THAT(error_of(shader_with("color = " + nested + ";")), HasSubstr("nested too deeply"));
}

TEST(Errors, NameWhatIsNotSupported) {
  for (const auto& [declaration, statement, message] :
       std::initializer_list<std::array<const char*, 3>>{
           {"", "color.r = float(double(p.r) * 2.0lf);", "double is not supported yet"},
           {"", "color.r = float(1.5lf * p.r);", "double is not supported yet"},
           {"uniform sampler3D lut;", "color = texture(lut, p.rgb);", "sampler3D is not"},
           {"uniform usampler2D ids;", "color = texture(ids, uv);", "an integer sampler is not"},
           {"uniform sampler2D all[2];", "color = texture(all[1], uv);", "a sampler in an array"},
           {"layout(rgba8) uniform image2D io;", "color = imageLoad(io, at);", "an image variable"},
           {"buffer B { float data[]; };", "color.r = data[0];", "a buffer block is not"},
           {"float big[100000];", "color.r = big[at.x];", "an array or struct of over 65536"},
           {"", "color.xy = textureQueryLod(image, uv);", "the operation ImageQueryLod is not"},
           {"", "color.xy = interpolateAtOffset(uv, texel);", "interpolating an input"},
           {"", "for (int i = 0; i < at.x; i++) color += dFdx(p);", "a derivative in a loop"},
           {"in vec2 left;", "color.xy = left;", "input 'left' has no value"},
           {"out vec4 extra;", "color = p; extra = p;", "a second output ('extra')"},
           {"", "color = p; gl_FragDepth = 0;", "a second output ('gl_FragDepth')"},
           {"", "#include \"common.glsl\"", "#include is not supported yet"},
       }) {
    EXPECT_THAT(error_of(shader_with(statement, declaration)),
                HasSubstr(fmt::format("test.glsl:6: {}", message)));
  }
}

TEST(Expr, GivesColourAndLeavesAlpha) {
  const Image in = image_of(layout_of(1, 1, "rgba8"), {10, 20, 200, 77});
  const auto run = [&](std::string_view chain, Variables variables = {}) {
    return samples_of(interpret(Pipeline::parse(chain), in, variables));
  };
  using Samples = std::vector<double>;
  EXPECT_EQ(run(R"x(expr("1.0 - c"))x"), (Samples{245, 235, 55, 77}));
  EXPECT_EQ(run(R"x(expr("c.bgr // swapped"))x"), (Samples{200, 20, 10, 77}));
  EXPECT_EQ(run(R"x(expr("c.a"))x"), (Samples{77, 77, 77, 77}));
  EXPECT_EQ(run(R"x(expr("c.b > 0.5"))x"), (Samples{255, 255, 255, 77}));
  EXPECT_EQ(run(R"x(expr("0"))x"), (Samples{0, 0, 0, 77}));
  EXPECT_EQ(run(R"(expr("c.rgb * tint * gain", tint=[1, 2, 0], gain=$g))", {{"g", 2}}),
            (Samples{20, 80, 0, 77}));
}

TEST(Expr, MistakesAreAboutTheExpression) {
  for (const auto& [arguments, message] :
       std::initializer_list<std::pair<const char*, const char*>>{
           {R"("1.0 - d")", "expr: 'd': undeclared identifier"},
           {R"("c.rg")", "must give a float, a vec3 or a vec4"},
           {R"("c +")", "expr: syntax error"},
           {R"(" ")", "the expression is empty"},
           {R"("c;")", "takes one expression"},
           {R"("c.r, c.g, c.b")", "vec3(r, g, b)"},
           {R"("sin(c")", "never closed"},
           {R"("c", c=1)", "'c' already means something"},
       }) {
    const std::string chain = fmt::format("expr({})", arguments);
    EXPECT_THAT([&] { interpret(Pipeline::parse(chain), rgba_noise()); },
                fails_with<UsageError>(message));
  }
}

TEST(Compiling, GivesTheSameCodeFromTheCacheAndOnManyThreads) {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path());
  const shader::Source source{"a.glsl", std::string(sharpen_glsl)};
  const shader::Spirv expected = shader::compile_glsl(source, DiskCache());
  std::array<shader::Spirv, 4> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto& result : results)
      threads.emplace_back([&] { result = compile_glsl(source, cache); });
  }
  EXPECT_FALSE(std::filesystem::is_empty(folder.path()));
  results[0] = shader::compile_glsl(source, cache);
  for (const shader::Spirv& result : results) {
    EXPECT_EQ(result.words, expected.words);
    EXPECT_EQ(result.declared, expected.declared);
  }
  const auto place = [&](const char* name) { return std::ranges::find(expected.declared, name); };
  EXPECT_TRUE(place("image") < place("gain") && place("gain") < place("color"));
}

}  // namespace
}  // namespace gaso::test
