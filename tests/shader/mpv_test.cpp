// The format of mpv and libplacebo: its directives, and the player's steps between hook points.
#include "base/half.hpp"
#include "mpv_harness.hpp"
#include "support/clips.hpp"

namespace gaso::test {
namespace {

using testing::HasSubstr;

GASO_ON_EVERY_DEVICE(Mpv);

TEST_P(Mpv, SavedTexturesAreSignedHalvesClampedToTheEdge) {
  const Image in = noise("rgb16f");
  const Image out =
      filtered(pass("MAIN", "HOOKED_texOff(0) * -3.3", "//!SAVE LOW\n//!COMPONENTS 1\n") +
                   pass("MAINPRESUB", "LOW_texOff(vec2(2, -1))", "//!BIND LOW\n"),
               in, "format=rgb32f");
  EXPECT_TRUE(matches(out, [&](int x, int y, int c) {
    return half_to_float(float_to_half(static_cast<float>(clamped(in, x + 2, y - 1, c)) * -3.3F));
  }));
}

TEST_P(Mpv, ADoublerThatDeclaresItsOffsetShiftsNothing) {
  std::vector<double> ramp;
  for (int y = 0; y < 10; ++y) {
    for (int x = 0; x < 12; ++x) ramp.push_back(x / 16.0 + y / 64.0);
  }
  const Image in = image_of(layout_of(12, 10, "gray32f"), ramp);
  for (const char* point : {"LUMA", "MAIN"}) {
    const std::string text =
        pass(point, "HOOKED_texOff(0.25)", fmt::format("{}//!OFFSET -0.5 -0.5\n", doubling));
    const Image out =
        run(ShaderFile(text).pipeline("scale=2") | Pipeline::parse("crop(4, 4, 16, 12)"), in);
    EXPECT_TRUE(matches(
        out,
        [](int x, int y, int) { return ((x + 4) / 2.0 - 0.25) / 16 + ((y + 4) / 2.0 - 0.25) / 64; },
        half_step))
        << point;
  }
}

TEST_P(Mpv, ALumaShaderRunsOnRgb) {
  const Image in = noise("rgb32f");
  const Image out = filtered(pass("LUMA", "HOOKED_texOff(0) * 0.5"), in);
  EXPECT_TRUE(matches(
      out,
      [&](int x, int y, int c) {
        const auto at = [&](int channel) { return clamped(in, x, y, channel); };
        return at(c) - (0.2126 * at(0) + 0.7152 * at(1) + 0.0722 * at(2)) / 2;
      },
      half_step));
}

TEST_P(Mpv, PlanesOfYuvAreItsCodes) {
  const Image in = noise("nv12");
  const Image out = filtered(pass("LUMA", "1.0 - HOOKED_texOff(0)"), in);
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 6; ++x) {
      EXPECT_EQ(read_sample(out, 2 * x, y, 0), 255 - read_sample(in, 2 * x, y, 0));
      EXPECT_EQ(read_sample(out, x, y, 2), read_sample(in, x, y, 2));
    }
  }
}

TEST_P(Mpv, AnOpaqueInputStaysOpaque) {
  Image in = noise("rgba8");
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 12; ++x) write_sample(in, x, y, 3, 0, x < 6 ? 255 : 102);
  }
  const Image out = filtered(pass("MAIN", "HOOKED_texOff(0) - 0.2", doubling), in, "scale=2");
  EXPECT_EQ(read_sample(out, 3, 5, 3), 255);
  EXPECT_EQ(read_sample(out, 20, 5, 3), 51);
}

TEST_P(Mpv, TexturesHaveTheirFiltersAndBorders) {
  const std::string blocks =
      "//!TEXTURE STEPS\n//!SIZE 4\n//!FORMAT r8\n//!BORDER MIRROR\n00 33\n66FF\n"
      "//!TEXTURE TILE\n//!SIZE 2 1\n//!FORMAT r16hf\n//!FILTER LINEAR\n//!BORDER "
      "REPEAT\n003c0040\n"
      "//!TEXTURE CUBE\n//!SIZE 1 1 2\n//!FORMAT rg16f\n//!FILTER LINEAR\n"
      "00000000 0000803f 00000000 00004040\n";
  const Image out = filtered(
      blocks +
          pass("MAIN",
               "vec4(texture(STEPS, gl_FragCoord.x / 4.0).r, TILE_tex(vec2(gl_FragCoord.x / 2.0"
               " + 0.125, 0)).r, texture(CUBE, vec3(0, 0, HOOKED_pos.y)).g, 1)",
               "//!BIND STEPS\n//!BIND TILE\n//!BIND CUBE\n"),
      noise("rgb32f"));
  EXPECT_TRUE(matches(
      out,
      [](int x, int y, int c) {
        constexpr std::array steps{0.0, 0.2, 0.4, 1.0, 1.0, 0.4, 0.2, 0.0};
        if (c == 0) return steps.at(x % 8);
        if (c == 1) return x % 2 == 0 ? 1.25 : 1.75;
        return 1 + 2 * std::clamp((y + 0.5) / 4 - 0.5, 0.0, 1.0);
      },
      half_step));
}

TEST_P(Mpv, FramesAreCounted) {
  const Image out = filtered(pass("MAIN", "vec4(frame, random, 0, 1)"), noise("rgb32f", 3, 2, 20));
  for (int frame = 1; frame < 20; ++frame) {
    EXPECT_EQ(read_sample(out, 1, 1, 0, frame), frame);
    EXPECT_NE(read_sample(out, 1, 1, 1, frame), read_sample(out, 1, 1, 1, frame - 1));
    EXPECT_THAT(read_sample(out, 1, 1, 1, frame), testing::DoubleNear(0.5, 0.5));
  }
}

TEST_P(Mpv, StorageLastsBetweenFrames) {
  const Image in = noise("rgb16f", 5, 3, 4);
  const Image out = filtered(R"(//!TEXTURE BEFORE
//!SIZE 8 2
//!FORMAT rgba16f
//!STORAGE

//!HOOK MAIN
//!BIND HOOKED
//!BIND BEFORE
vec4 hook() {
  ivec2 at = ivec2(HOOKED_pos * HOOKED_size);
  vec4 before = imageLoad(BEFORE, at + ivec2(1, 0));
  if (frame != 1) imageStore(BEFORE, at, HOOKED_texOff(0));
  return before;
})",
                             in);
  for (int frame = 0; frame < 4; ++frame) {
    EXPECT_TRUE(matches(frames_of(out.view(), frame, 1), [&](int x, int y, int c) {
      if (frame == 0 || x == 4 || y == 2) return 0.0;
      return read_sample(in, x + 1, y, c, frame == 3 ? 2 : 0);
    })) << frame;
  }
}

TEST(MpvOrder, IsByHookPointAndThenByFile) {
  const TemporaryFolder folder;
  const auto digit = [](const char* point, int number) {
    return pass(point, fmt::format("HOOKED_texOff(0) * 4.0 + {}.0", number));
  };
  folder.write("a.glsl", digit("OUTPUT", 1) + digit("MAIN", 3) + digit("RGB", 2));
  folder.write("b.glsl", digit("MAIN", 0) + digit("NATIVE", 1));
  const Pipeline set = Pipeline::parse(R"(shader(["a.glsl", "b.glsl"]))", folder.path());
  for (const Pipeline& pipeline : {set, Pipeline::parse(set.text())}) {
    EXPECT_TRUE(identical(interpret(pipeline, flat_image("rgb32f", 0)),
                          flat_image("rgb32f", 0b10'01'11'00'01)));
  }
}

TEST(MpvOrder, EveryHookPointLeadsOn) {
  const Image in = noise("rgba8");
  for (const char* point :
       {"RGB", "LUMA", "CHROMA", "ALPHA", "CHROMA_SCALED", "ALPHA_SCALED", "NATIVE", "MAIN",
        "LINEAR", "SIGMOID", "PREKERNEL", "POSTKERNEL", "SCALED", "PREOUTPUT", "OUTPUT"}) {
    EXPECT_TRUE(identical(ShaderFile(copying(point)).interpret(in), in)) << point;
    EXPECT_FALSE(identical(ShaderFile(pass(point, "HOOKED_texOff(1)")).interpret(in), in)) << point;
  }
}

TEST(MpvSizes, ChromaKeepsItsSiting) {
  const Image in = noise("yuv420p10");
  const std::string text =
      copying("CHROMA", "//!WIDTH LUMA.w\n//!HEIGHT LUMA.h\n//!OFFSET ALIGN\n");
  const Image out = ShaderFile(text + pass("NATIVE", "HOOKED_texOff(0)", "//!SAVE CODES\n") +
                               pass("OUTPUT", "CODES_texOff(0)", "//!BIND CODES\n"))
                        .interpret(in, "format=rgb32f");
  for (int x = 0; x < 6; ++x) {
    EXPECT_NEAR(read_sample(out, 2 * x, 0, 1), read_sample(in, x, 0, 1) / 1024, half_step);
  }
}

TEST(MpvSizes, AreRoundedAndEndAtTheOutput) {
  const std::string text =
      copying("MAIN",
              "//!WIDTH MAIN.width 5 % 3.3 + \n//!HEIGHT OUTPUT.h NATIVE_CROPPED.h - 0.6 +\n"
              "//!WHEN HOOKED.w 12 = 3 2 < ! *\n");
  EXPECT_EQ(passes_of(text, "rgb8", "scale=1.5")[0].detail, "at MAIN, 5x5 as MAIN");
  EXPECT_EQ(describe(ShaderFile(text).interpret(noise("rgb8"), "scale=1.5").layout()),
            "18x12 rgb8");
  EXPECT_EQ(describe(ShaderFile(copying("LUMA")).interpret(noise("nv12"), "width=7").layout()),
            "7x8 nv12");
}

TEST(MpvSizes, TheLastScalerIsBicubic) {
  const Image in = noise("gray16f", 24, 20);
  for (const char* size : {"width=36, height=50", "width=12, height=15"}) {
    const Pipeline inner = Pipeline::parse("center_crop(width=6, height=8)");
    const Image resized =
        interpret(Pipeline::parse(fmt::format("resize({}, method=bicubic)", size)) | inner, in);
    EXPECT_TRUE(matches(
        interpret(ShaderFile(copying("LUMA")).pipeline(size) | inner, in),
        [&](int x, int y, int) { return clamped(resized, x, y, 0); }, half_step));
  }
}

TEST(MpvMacros, GatherFetchAndDerive) {
  const Image in = noise("rgb16f");
  const Image out =
      ShaderFile(
          pass("MAIN",
               "vec4(MAIN_gather(MAIN_pos + 0.5 * MAIN_pt, 1).y, "
               "MAIN_mul * texelFetch(HOOKED_raw, ivec2(HOOKED_pos * HOOKED_size) + 1, 0).r, "
               "fwidth(HOOKED_map(ivec2(gl_FragCoord)).x) * input_size.x, 1)"))
          .interpret(in);
  EXPECT_TRUE(matches(out, [&](int x, int y, int c) {
    if (c == 1 && (x == 11 || y == 7)) return 0.0;
    return c == 2 ? 1 : clamped(in, x + 1, y + 1, 1 - c);
  }));
}

TEST(MpvMacros, HalvesAreRoundedWhereTheyAreMade) {
  const ShaderFile file(
      pass("MAIN", "vec4(f16vec4(HOOKED_texOff(0) + 2048.0) - 2047.0hf)",
           "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : enable\n"));
  EXPECT_TRUE(identical(file.interpret(flat_image("rgb32f", 0.75)), flat_image("rgb32f", 1)));
}

constexpr std::string_view tunable = R"(//!PARAM gain
//!DESC How much
//!TYPE DYNAMIC float
//!MINIMUM 0
//!MAXIMUM 4
0.5

//!PARAM taps
//!TYPE DEFINE
2

//!PARAM mode
//!TYPE ENUM int
SOFT
HARD

//!BUFFER table
//!VAR float first
//!VAR vec2 pairs[2]
0000803f 00000000 00000000 00000000
00000000 00000000 00000000 00000000 00000000 00000041 00000000 00000000

//!HOOK MAIN
//!BIND table
//!WHEN taps 0 >
vec4 hook() {
#if taps > 2
  return vec4(first + pairs[1].y);
#endif
  return vec4(mode == HARD ? -gain : gain);
})";

TEST(MpvParameters, AreSetByName) {
  const ShaderFile file(tunable);
  const auto level = [&](const char* arguments, Variables variables = {}) {
    return read_sample(file.interpret(flat_image("rgb32f", 0), arguments, variables), 0, 0, 0);
  };
  EXPECT_EQ(level(""), 0.5);
  EXPECT_EQ(level("gain=3, mode=HARD"), -3);
  EXPECT_EQ(level("taps=3"), 9);
  EXPECT_EQ(level("gain=$g", {{"g", 1.5}}), 1.5);
  EXPECT_THAT([&] { level("gain=$g", {{"g", 5}}); }, fails_with("$g must be a number from 0 to 4"));
  for (const auto& [arguments, message] : std::initializer_list<std::array<const char*, 2>>{
           {"gain=5", "'gain' must be a number from 0 to 4, not 5"},
           {"taps=1.5", "'taps' must be a whole number, not 1.5"},
           {"taps=$t", "'taps' is compiled in"},
           {"mode=FIRM", "'mode' must be one of SOFT, HARD"},
           {"gian=1", "did you mean 'gain'?"},
           {"scale=0", "scale must be a number above 0"},
           {"scale=2, width=3", "either scale, or width and height"},
           {"taps=0", "test.glsl:23: no pass ran: at MAIN, WHEN taps 0 > is false"}}) {
    EXPECT_THAT(mpv_error_of(std::string(tunable), arguments), HasSubstr(message));
  }
}

TEST(MpvExplain, SaysWhatBecameOfEachPass) {
  const auto passes = passes_of(copying("MAIN", "//!DESC First\n") + copying("XYZ") +
                                    copying("MAIN", "//!BIND LOST\n") +
                                    copying("LUMA", "//!WHEN OUTPUT.w LUMA.w >\n"),
                                "yuv420p");
  ASSERT_EQ(passes.size(), 4);
  EXPECT_THAT(passes[0], testing::FieldsAre("test.glsl:1", "First", true, "at MAIN, 12x8 as MAIN"));
  EXPECT_THAT(passes[1], testing::FieldsAre("test.glsl:5", "", false, "this input has no XYZ"));
  EXPECT_EQ(passes[2].detail, "at MAIN, there is no texture LOST to bind");
  EXPECT_EQ(passes[3].detail, "at LUMA, WHEN OUTPUT.w LUMA.w > is false");
}

TEST(MpvFiles, MayComeFromWindows) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : tunable) text += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_TRUE(identical(ShaderFile(text).interpret(flat_image("rgb32f", 0), "taps=3"),
                        flat_image("rgb32f", 9)));
}

TEST(MpvErrors, GiveTheLineInTheFile) {
  const std::string compute = "//!HOOK MAIN\n//!BIND HOOKED\n//!COMPUTE 4 4\n";
  const std::string table =
      "//!HOOK MAIN\n//!BIND T\nvec4 hook() { return vec4(0); }\n//!TEXTURE T\n";
  for (const auto& [text, message] : std::vector<std::array<std::string, 2>>{
           {pass("MAIN", "oops"),
            "6: 'oops': undeclared identifier\n  vec4 hook() { return oops; }"},
           {"//!HOOK MAIN\nvoid main2() {}", "4: the pass has no `vec4 hook()`"},
           {copying("MIAN"), "4: there is no hook point 'MIAN'; did you mean 'MAIN'?"},
           {copying("MAIN", "//!WIDHT 3\n"), "6: a pass has no directive //!WIDHT; did you mean"},
           {copying("MAIN", "//!WHEN 1 +\n"), "6: //!WHEN takes an expression"},
           {copying("MAIN", "//!WHEN level\n"), "6: 'level' is not a number, a parameter"},
           {copying("MAIN", "//!WIDTH 1 0 /\n"), "6: the expression does not give a finite number"},
           {copying("MAIN", "//!WIDTH 0 9 -\n"), "6: a texture cannot be -9 pixels wide"},
           {copying("MAIN", "//!OFFSET 1\n"), "6: //!OFFSET takes two numbers, or ALIGN"},
           {copying("OUTPUT", doubling), "4: a pass cannot resize or offset OUTPUT"},
           {"//!PARAM p\n//!TYPE int\n0.5", "6: the default of 'p' must be a whole number"},
           {table + "//!FORMAT r8\n0g", "9: the data of 'T' must be hexadecimal"},
           {table + "//!FORMAT rg8\n00", "7: 'T' needs 2 bytes of data, but has 1"},
           {table + "//!FORMAT r8q\n00", "7: the format 'r8q' is not supported"},
           {table + "//!FORMAT r8u\n//!FILTER LINEAR\n00", "7: a texture of integers cannot"},
           {"//!BUFFER B\n//!VAR int n[70000]\n//!STORAGE\n\n" + copying("MAIN", "//!BIND B\n"),
            "5: a variable can have at most 65536 numbers"},
           {compute + "void hook() { imageStore(out_image, ivec2(HOOKED_texOff(0)), vec4(1)); }",
            "7: a store to a place in out_image that depends on pixels"},
           {compute + "void hook() { imageStore(out_image, ivec2(5), vec4(1)); }",
            "7: a store outside the work group's own block"},
           {compute + "shared int n; void hook() { while (true) n = 1; }",
            "7: a loop that stores to shared memory"},
           {compute + "shared int n; void hook() { n = atomicAdd(n, 1); atomicOr(n, 2);"
                      "imageStore(out_image, ivec2(gl_GlobalInvocationID), vec4(n)); }",
            "7: using the result of an atomic operation"},
           {compute + "shared int n; void hook() { atomicCompSwap(n, 0, 1); }",
            "7: atomicCompSwap is not"},
           {"//!BUFFER B\n//!VAR int n[]\n", "5: //!VAR takes a type and a name"},
           {"//!TEXTURE U\n//!FORMAT r8u\n//!STORAGE\n\n" +
                pass("MAIN", "vec4(imageAtomicOr(U, ivec2(0), 1u))", "//!BIND U\n"),
            "11: an atomic operation needs the format r32u"},
       }) {
    EXPECT_THAT(mpv_error_of(copying("MAIN") + text), HasSubstr("test.glsl:" + message));
  }
  // Newer versions of glslang store the second result of modf themselves, which works.
  EXPECT_THAT(mpv_error_of(copying("MAIN") + "//!BUFFER B\n//!VAR float a\n//!STORAGE\n\n" +
                           pass("MAIN", "vec4(modf(HOOKED_pos.x, a))", "//!BIND B\n")),
              testing::AnyOf("no error",
                             HasSubstr("11: a buffer's variable as a function's `out` argument")));
}

}  // namespace
}  // namespace gaso::test
