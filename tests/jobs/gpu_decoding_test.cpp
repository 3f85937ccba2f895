#include "jobs/gpu_decoding.hpp"

#include <thread>

#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/jpeg_files.hpp"

namespace gaso::test {
namespace {

using FolderOfJpegs = OnEveryDevice;
GASO_ON_DEVICES(FolderOfJpegs, "cuda");

TEST_P(FolderOfJpegs, LoadsAsOnTheHost) {
  jobs::GpuDecoding decoding(1 << 30);
  decoding.follow(device());
  while (!decoding.decode(jpeg_of({}))) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const auto on_gpu = std::bind_front(&jobs::GpuDecoding::decode, &decoding);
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

TEST(AShortJob, LeavesItsJpegsToTheHost) {
  jobs::GpuDecoding decoding(10);
  decoding.follow(Device::parse("cuda"));
  EXPECT_FALSE(decoding.decode(jpeg_of({})));
}

}  // namespace
}  // namespace gaso::test
