// Whole jobs through the library. tests/cli has what the command and the library share.
#include "gaso/run.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Jobs : public OnEveryDevice {
 protected:
  Jobs() {
    fs::create_directory(folder / "in");
    for (int index = 0; index < count; ++index) save(photo(index), file("in", index));
    folder.write("two.y4m", "YUV4MPEG2 W2 H1 F5:1 Cmono\nFRAME\nabFRAME\ncd");
  }

  static Image photo(int index) {
    return noise_image(layout_of(40 + 17 * index, 90 - 11 * index, "rgb8"), index);
  }
  fs::path file(std::string_view name, int index) const {
    return folder / fmt::format("{}/{}.png", name, index);
  }
  std::string samples_in(std::string_view video) const {
    const std::string bytes = read_file(folder / video);
    return bytes.substr(bytes.find("FRAME"));
  }
  void expect_folder(std::string_view name, std::string_view chain) const {
    for (int index = 0; index < count; ++index) {
      EXPECT_TRUE(identical(load(file(name, index)), filtered(chain, photo(index))))
          << name << index;
    }
  }

  static constexpr int count = 5;
  TemporaryFolder folder;
};

GASO_ON_EVERY_BACK_END(Jobs);

TEST_P(Jobs, AFolderOfManySizes) {
  const std::string chain = "gaussian(1) | resize(short=32, method=lanczos) | unsharp(1)";
  std::vector<std::int64_t> counts;
  const auto follow = [&](const RunProgress& progress) {
    counts.push_back(progress.finished ? -1 : progress.done);
  };
  EXPECT_THAT(gaso::run(folder / "in", folder / "out/", Pipeline::parse(chain),
                        {.device = device(), .on_progress = follow}),
              testing::IsEmpty());
  expect_folder("out", chain);
  EXPECT_THAT(counts, ElementsAre(0, 1, 2, 3, 4, 5, -1));
}

TEST_P(Jobs, AFolderToSeveralFolders) {
  const Pipeline pipeline = Pipeline::parse("gamma($g) | output($large) | resize(9, 9)");
  RunOptions options{
      .device = device(), .values = {{"g", {2}}}, .outputs = {{"large", folder / "in/large/"}}};
  gaso::run(folder / "in", folder / "small/", pipeline, options);
  expect_folder("in/large", "gamma(2)");
  expect_folder("small", "gamma(2) | resize(9, 9)");

  // Only what is missing is written, and the results are not taken for inputs.
  fs::remove(file("in/large", 1));
  folder.write("small/1.png", "mine");
  EXPECT_THAT([&] { gaso::run(folder / "in", folder / "small/", pipeline, options); },
              fails_with("already exists"));
  options.skip_existing = true;
  EXPECT_THAT(gaso::run(folder / "in", folder / "small/", pipeline, options),
              ElementsAre(HasSubstr("skipped 4 of 5")));
  expect_folder("in/large", "gamma(2)");
  EXPECT_EQ(read_file(file("small", 1)), "mine");
}

TEST_P(Jobs, TwoOutputsCannotShareAFolder) {
  EXPECT_THAT(([&] {
                gaso::run(folder / "in", folder / "out/", Pipeline::parse("output($a) | invert"),
                          {.outputs = {{"a", folder / "out"}}});
              }),
              fails_with<UsageError>("two outputs"));
  EXPECT_FALSE(fs::exists(folder / "out"));
}

TEST_P(Jobs, AVideoToSeveralFiles) {
  const Pipeline pipeline = Pipeline::parse(
      "flip(x) | keep(a) | output($flipped) | stats | output($table) | use(a) | crop($x, 0, 1, 1)");
  gaso::run(folder / "two.y4m", folder / "cut.y4m", pipeline,
            {.device = device(),
             .values = {{"x", {1}}},
             .outputs = {{"flipped", folder / "flipped.y4m"}, {"table", folder / "table.csv"}}});
  EXPECT_EQ(samples_in("flipped.y4m"), "FRAME\nbaFRAME\ndc");
  EXPECT_EQ(samples_in("cut.y4m"), "FRAME\naFRAME\nc");
  EXPECT_THAT(read_file(folder / "table.csv"), HasSubstr("1,0,99,100,99.5,0.5"));
}

TEST_P(Jobs, AVideoIsReplacedOnlyAfterItsOtherOutputs) {
  gaso::run(folder / "two.y4m", folder / "two.y4m", Pipeline::parse("output($copy) | flip(x)"),
            {.device = device(), .outputs = {{"copy", folder / "copy.y4m"}}, .replace = true});
  EXPECT_EQ(samples_in("copy.y4m"), "FRAME\nabFRAME\ncd");
  EXPECT_EQ(samples_in("two.y4m"), "FRAME\nbaFRAME\ndc");
}

TEST_P(Jobs, TheErrorNamesTheFilesThatFailed) {
  folder.write("in/2.png", read_file(file("in", 2)).substr(0, 100));
  EXPECT_THAT([&] { gaso::run(folder / "in", folder / "out/", {}, {.device = device()}); },
              testing::ThrowsMessage<Error>(
                  testing::AllOf(HasSubstr("1 of 5 failed"), HasSubstr("2.png"))));
  EXPECT_TRUE(identical(load(file("out", 4)), photo(4)));
}

TEST_P(Jobs, ItCanBeStopped) {
  int asked = 0;
  const RunOptions options{
      .device = device(), .jobs = 1, .should_stop = [&] { return ++asked > 2; }};
  EXPECT_THAT([&] { gaso::run(folder / "in", folder / "out/", {}, options); },
              fails_with("interrupted"));
  EXPECT_TRUE(identical(load(file("out", 1)), photo(1)));
  EXPECT_FALSE(fs::exists(file("out", 2)));
}

}  // namespace
}  // namespace gaso::test
