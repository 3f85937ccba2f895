#include "engine/strips.hpp"

#include <cstring>

#include "engine/program_cache.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/random.hpp"

namespace gaso::test {
namespace {

class Strips : public OnEveryDevice {
 protected:
  struct Reads {
    int rows = 0;
    int longest = 0;
    lower::Span columns;
  };

  // Every output must be that of a whole run.
  static Reads check(const std::string& chain, const Layout& layout, engine::StripJob job,
                     std::vector<Variable> variables = {}) {
    SCOPED_TRACE(chain);
    const Image input = noise_image(layout);
    engine::ProgramCache::Options options{.device = device(), .specialises = false};
    for (const Variable& variable : variables) {
      if (variable.image) options.compile.inputs.emplace(variable.name, variable.image->layout);
    }
    const Program program = engine::ProgramCache(Pipeline::parse(chain), options).get(layout);
    EXPECT_TRUE(engine::can_run_in_strips(program));
    Reads reads;
    job.read = [&, next = 0](lower::Span columns, lower::Span rows, const View& to) mutable {
      EXPECT_GE(rows.begin, std::exchange(next, rows.end));
      reads = {reads.rows + rows.size(), std::max(reads.longest, rows.size()), columns};
      const std::int64_t pixel = plane_row_bytes(layout, 0) / layout.width;
      for (int y = 0; y < rows.size(); ++y) {
        std::memcpy(to.planes[0].row(y) + columns.begin * pixel,
                    input.view().planes[0].row(rows.begin + y) + columns.begin * pixel,
                    columns.size() * pixel);
      }
    };
    std::map<std::string, Layout> layouts = program.further_outputs();
    layouts[""] = program.output_layout();
    std::map<std::string, Image> found, expected;
    for (const auto& [name, result] : layouts) {
      job.write[name] = [image = (found[name] = noise_image(result)).view(),
                         next = 0](const ConstView& rows) mutable {
        copy_on_host(rows, rows_of(image, std::exchange(next, next + rows.layout.height),
                                   rows.layout.height));
      };
    }
    engine::run_in_strips(program, variables, job);
    for (const auto& [name, result] : program.further_outputs())
      variables.emplace_back(name, expected[name] = Image(result));
    expected[""] = program(input, variables);
    for (const auto& [name, image] : expected)
      EXPECT_TRUE(identical(found.at(name), image)) << name;
    return reads;
  }
};
GASO_ON_EVERY_BACK_END(Strips);

TEST_P(Strips, GiveThePixelsOfAWholeRun) {
  Random random(1);
  const char* const branching =
      "keep(a) | gaussian(3) | output($soft) | blend(a) | resize(40, 77) | output($small) | "
      "use(a) | crop(9, 700, 99, 50)";
  const char* const wavy =
      "expr('texelFetch(image, ivec2(gl_FragCoord.xy) + (ivec2(gl_FragCoord.yx) & 3), 0)') | "
      "gaussian(2)";
  for (const char* chain :
       {"invert", "unsharp(1) | resize(90, -1, method=lanczos)", "gaussian(12, border=reflect101)",
        "gaussian(40)", "box(41) | erode(25)", "median(13)", "resize(scale=1.7) | dither(3)",
        "box(5, border=wrap)", "flip(y) | box(3)", "transpose | resize(300, 80)", "rotate(7)",
        "rotate(7, border=wrap) | dilate(7)", wavy, "gaussian(2) | equalize | box(3)",
        "pad(3, 200, 5, 300) | sobel | planar", branching,
        "maybe(0.5, gaussian(2)) | one_of(invert, box(7)) | add_noise(0.1)"}) {
    check(chain, layout_of(203, 1511, "rgb8"),
          {.rows_at_once = random.one_in(2) ? 1 : 48,
           .strip_bytes = random.between(5'000, 60'000),
           .reads_ahead = random.one_in(2),
           .writes_behind = random.one_in(2)},
          {Chance(3)});
  }
}

TEST_P(Strips, TakeFurtherImagesAndNumbers) {
  const Image logo = noise_image(layout_of(30, 400, "rgba8"));
  check("overlay($logo, 4, $y, anchor=bottom_right) | gaussian($sigma, radius=8)",
        layout_of(99, 1200, "rgb16"), {.strip_bytes = 30'000},
        {{"logo", logo}, {"y", 333}, {"sigma", 2.5}});
}

TEST_P(Strips, ReadLittleAtOnce) {
  const Reads reads = check("unsharp(1) | resize(scale=0.25)", layout_of(200, 20'000, "gray8"),
                            {.strip_bytes = 100'000});
  EXPECT_EQ(reads.rows, 20'000);
  EXPECT_LT(reads.longest, 2'000);
}

TEST_P(Strips, ReadOnlyWhatACropNeeds) {
  const Reads reads =
      check("crop(50, 9000, 20, 300)", layout_of(200, 20'000, "gray8"), {.strip_bytes = 10'000});
  EXPECT_EQ(reads.rows, 300);
  EXPECT_EQ(reads.columns.begin, 50);
  EXPECT_EQ(reads.columns.end, 70);
}

}  // namespace
}  // namespace gaso::test
