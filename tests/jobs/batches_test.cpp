// What a Loader does below Python. tests/python has the rest.
#include <fmt/format.h>

#include <thread>

#include "base/files.hpp"
#include "engine/devices.hpp"
#include "gaso/io.hpp"
#include "jobs/batches/feeder.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

class Batches : public OnEveryDevice {
 protected:
  void SetUp() override {
    OnEveryDevice::SetUp();
    if (!IsSkipped() && device().kind == Device::Kind::gl) GTEST_SKIP() << "GL has no lists";
  }

  static std::shared_ptr<jobs::BatchPrograms> programs(int capacity) {
    return std::make_shared<jobs::BatchPrograms>(
        Pipeline::parse("random_resized_crop(16, 16) | maybe(0.5, invert)"), Format{Channels::rgb},
        device(), capacity);
  }

  static Image batch_of(jobs::Feeder& feeder, const std::vector<std::filesystem::path>& files) {
    Image batch(layout_of(16, 16, "rgb8", static_cast<int>(files.size())));
    jobs::BatchRequest request{.seed = 3, .images = batch};
    for (std::uint32_t index = 0; index < files.size(); ++index)
      request.items.push_back({files[index], index});
    feeder.run(request);
    return batch;
  }

  TemporaryFolder folder;
};
GASO_ON_EVERY_BACK_END(Batches);

TEST_P(Batches, HaveProgramsThatAreSharedByThreads) {
  // Pictures of another format are converted on the host.
  if (const std::string problem = engine::problem_with(Device::cpu()); !problem.empty())
    GTEST_SKIP() << problem;
  std::vector<std::filesystem::path> files;
  for (const char* format : {"rgb8", "gray8", "rgba8"}) {
    for (const char* type : {"jpg", "png", "tif"}) {
      files.push_back(folder / fmt::format("{}.{}", format, type));
      const int index = static_cast<int>(files.size());
      save(noise_image(layout_of(30 + 7 * index, 99 - 5 * index, format), index), files.back());
    }
  }
  const auto shared = programs(static_cast<int>(files.size()));
  std::vector<Image> batches(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(batches.size());
    for (Image& batch : batches)
      threads.emplace_back([&] { batch = batch_of(*jobs::Feeder::make(shared), files); });
  }
  const Image expected = batch_of(*jobs::Feeder::make(shared), files);
  for (const Image& batch : batches) EXPECT_TRUE(identical(batch, expected));
}

TEST_P(Batches, DoNotReadAHugeFileToItsEnd) {
  const auto feeder = jobs::Feeder::make(programs(1));
  EXPECT_THAT([&] { batch_of(*feeder, {"/dev/zero"}); }, fails_with("not a picture"));
  std::filesystem::resize_file(folder.write("a.jpg", "\xFF\xD8\xFF"), std::uintmax_t{1} << 43);
  EXPECT_THAT([&] { batch_of(*feeder, {folder / "a.jpg"}); }, fails_with("GASO_MAX_MEMORY"));
}

}  // namespace
}  // namespace gaso::test
