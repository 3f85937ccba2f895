#include "jobs/gpu_lanes.hpp"

#include <fmt/format.h>

#include <thread>

#include "engine/devices.hpp"
#include "jobs/still_filter.hpp"
#include "pictures/jpeg_decode.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/jpeg_files.hpp"

namespace gaso::test {
namespace {

using FolderOfJpegs = OnEveryDevice;
GASO_ON_DEVICES(FolderOfJpegs, "cuda");

TEST_P(FolderOfJpegs, LoadsAsOnTheHost) {
  jobs::GpuLanes lanes(1);
  lanes.start_decoder(device());
  while (!lanes.can_decode()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const auto on_gpu = [&](std::string_view file) {
    return lanes.decode(jpeg::read_header(file), file);
  };
  Random random(1);
  for (int index = 0; index < 100; ++index) {
    JpegRecipe recipe = random_recipe(random, 300);
    const bool is_progressive = index % 10 == 0;
    if (is_progressive) recipe = {.coding = JpegRecipe::Coding::progressive};
    const std::string file = jpeg_of(recipe) + (index % 3 == 0 ? "and more" : "");
    std::array<std::vector<std::string>, 2> notes;
    const Image found = pictures::load_bytes(file, "a.jpg", {.notes = notes.data()}, on_gpu);
    const Image expected = pictures::load_bytes(file, "a.jpg", {.notes = &notes[1]});
    EXPECT_TRUE(identical(copy_to({}, found), expected)) << index;
    EXPECT_EQ(notes[0], notes[1]);
    EXPECT_TRUE(!is_progressive || found.view().device == Device::cpu());
  }
}

TEST_P(FolderOfJpegs, GoesOverToTheGpuWithTheSameResults) {
  if (const std::string problem = engine::problem_with(Device::cpu()); !problem.empty())
    GTEST_SKIP() << problem;
  const TemporaryFolder folder;
  const Pipeline chain = Pipeline::parse(
      "keep(a) | thumbnail(60) | output($large) | use(a) | thumbnail(20, 30, cover)");
  jobs::Request request;
  request.replace = true;
  const jobs::Job left_to_choose(request, chain);
  request.device = Device::cpu();
  const jobs::Job on_cpu(request, chain);
  jobs::StillFilter long_job(request, left_to_choose, {1000, 4, 1000, std::int64_t{4} << 30});
  jobs::StillFilter plain(request, on_cpu);
  const auto outputs = [&](std::string_view way) {
    return jobs::OutputFiles{{"", folder / fmt::format("{}.npy", way)},
                             {"large", folder / fmt::format("{}-large.npy", way)}};
  };
  Random random(2);
  for (int tried = 0, since = 0; since < 50; ++tried) {
    ASSERT_LT(tried, 5000) << "no file was decoded on the GPU";
    const std::string file = folder.write("a.jpg", jpeg_of(random_recipe(random, 1200)));
    long_job.run(file, outputs("found"));
    plain.run(file, outputs("expected"));
    for (const auto& [name, found] : outputs("found"))
      ASSERT_TRUE(identical(load(found), load(outputs("expected").at(name)))) << tried;
    if (has_part(long_job.times().report(1, "file"), "on GPU")) ++since;
  }
}

}  // namespace
}  // namespace gaso::test
