// Each test runs the kernels compiled for the host, and again on a GPU.
#include <list>

#include "base/files.hpp"
#include "canvas.hpp"
#include "cuda/common.hpp"
#include "jpeg/batch.hpp"
#include "pictures/jpeg_decode.hpp"
#include "pictures/load.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/jpeg_files.hpp"
#include "support/jpeg_on_host.hpp"

namespace gaso::test {
namespace {

using jpeg::Status;
using testing::Each;
using testing::ElementsAre;
using FileList = std::vector<std::string>;
using enum JpegRecipe::Content;

// Files with the memory that they are decoded to.
struct JpegJob {
  JpegJob(FileList given, bool wants_parts, Random& random, int factor = 1)
      : files(std::move(given)), shrink(factor) {
    for (const std::string& file : files) {
      headers.push_back(jpeg::read_header(file, true, shrink));
      canvases.emplace_back(headers.back(), wants_parts, random);
    }
  }

  std::vector<Status> run_on_host() {
    std::vector<jpeg::Target> targets;
    targets.reserve(canvases.size());
    for (Canvas& canvas : canvases) targets.push_back(canvas.target());
    return run_jpeg_kernels(headers, std::vector<std::string_view>(files.begin(), files.end()),
                            targets);
  }

  void launch(jpeg::Batch& batch, const cuda::Stream& stream) {
    std::vector<jpeg::Target> targets;
    batch.begin(headers);
    for (std::size_t i = 0; i < files.size(); ++i) {
      batch.stage(i, files[i]);
      buffers.emplace_back(stream.context(), canvases[i].bytes.size());
      cuda::copy(canvases[i].bytes, buffers[i], stream);
      targets.push_back(canvases[i].target(buffers[i].data(), Device::cuda()));
    }
    batch.launch(targets, stream);
  }

  std::vector<Status> collect(const jpeg::Batch& batch, const cuda::Stream& stream) {
    for (std::size_t i = 0; i < files.size(); ++i)
      cuda::copy(buffers[i], canvases[i].bytes, stream);
    return batch.statuses();
  }

  // What is decoded must be what `load` gives, and nothing else may be written.
  std::vector<Status> checked(std::vector<Status> statuses) const {
    for (std::size_t i = 0; i < files.size(); ++i) {
      EXPECT_TRUE(canvases[i].is_blank_outside_wanted()) << "file " << i;
      if (statuses.at(i) != Status::decoded) continue;
      const auto on_host = [&](std::string_view file) {
        return pictures::decode_jpeg(file, shrink);
      };
      EXPECT_TRUE(canvases[i].shows(pictures::load_bytes(files[i], "file", {}, on_host)))
          << "file " << i;
    }
    return statuses;
  }

  FileList files;
  int shrink;
  std::vector<jpeg::Header> headers;
  std::vector<Canvas> canvases;
  std::vector<cuda::Buffer<std::byte>> buffers;
};

FileList random_files(Random& random, int count, int longest_side) {
  FileList files(count);
  for (std::string& file : files) file = jpeg_of(random_recipe(random, longest_side));
  return files;
}

bool has_readable_header(const std::string& file) {
  try {
    // A damaged size would only make the test slow.
    return packed_size(jpeg::read_header(file).layout()) < 1 << 20;
  } catch (const Error&) {
    return false;
  }
}

class JpegKernels : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "host") return;
    GASO_NEED_GPU();
    stream_.emplace(cuda::Context::primary());
    batch_.emplace(jpeg::Kernels(stream_->context(), DiskCache::from_environment()));
  }

  std::vector<Status> decode(FileList files, bool wants_parts = false, int shrink = 1) {
    JpegJob job(std::move(files), wants_parts, random, shrink);
    if (!batch_) return job.checked(job.run_on_host());
    job.launch(*batch_, *stream_);
    return job.checked(job.collect(*batch_, *stream_));
  }

  Random random{1};

 private:
  std::optional<cuda::Stream> stream_;
  std::optional<jpeg::Batch> batch_;
};

INSTANTIATE_TEST_SUITE_P(, JpegKernels, testing::Values("host", "cuda"),
                         [](const auto& instance) { return instance.param; });

TEST_P(JpegKernels, ShrinkAsLibjpegDoes) {
  for (const int shrink : {2, 4, 8}) {
    for (const int longest_side : {40, 400}) {
      EXPECT_THAT(decode(random_files(random, 100, longest_side), false, shrink),
                  Each(Status::decoded));
      EXPECT_THAT(decode(random_files(random, 100, longest_side), true, shrink),
                  Each(Status::decoded));
    }
  }
}

TEST_P(JpegKernels, GiveLibjpegsPixelsForFilesOfEveryKind) {
  for (const int count : {1, 1000, 0, 200}) {
    EXPECT_THAT(decode(random_files(random, count, count == 200 ? 200 : 50)),
                Each(Status::decoded));
  }
}

TEST_P(JpegKernels, FollowLibjpegAtEveryEdge) {
  FileList files;
  for (const Size luma : {Size{1, 1}, {2, 1}, {1, 2}, {2, 2}}) {
    for (int width = 1; width <= 18; ++width) {
      for (const int height : {1, 2, 3, 4, 5, 8, 9, 15, 16, 17, 18}) {
        files.push_back(jpeg_of({.size = {width, height}, .content = noise, .luma = luma}));
      }
    }
  }
  EXPECT_THAT(decode(files), Each(Status::decoded));
}

TEST_P(JpegKernels, WriteOnlyTheWantedPixels) {
  const FileList files = random_files(random, 300, 150);
  for (int round = 0; round < 3; ++round) EXPECT_THAT(decode(files, true), Each(Status::decoded));
}

TEST_P(JpegKernels, ShareALargeFileAmongWorkgroups) {
  const Size size{1100, 900};
  EXPECT_THAT(decode({jpeg_of({.size = size, .quality = 100}),
                      jpeg_of({.size = size, .content = noise, .luma = {1, 1}, .orientation = 8}),
                      jpeg_of({.size = size, .content = noise, .restart_interval = 3000}),
                      jpeg_of({.size = size, .luma = {2, 1}, .restart_interval = 1}),
                      jpeg_of({.size = {65500, 9}}), jpeg_of({.size = {9, 65500}})}),
              Each(Status::decoded));
}

// Their bits repeat, so a thread that starts wrongly may stay wrong.
TEST_P(JpegKernels, DecodeFlatPictures) {
  FileList files;
  for (const auto codes : {JpegRecipe::Codes::standard, JpegRecipe::Codes::long_words}) {
    for (const Size luma : {Size{1, 1}, {2, 2}}) {
      files.push_back(
          jpeg_of({.size = {1000, 700}, .content = flat, .luma = luma, .codes = codes}));
    }
  }
  files.push_back(jpeg_of({.size = {1000, 700},
                           .content = flat,
                           .colours = JpegRecipe::Colours::gray,
                           .codes = JpegRecipe::Codes::optimised}));
  EXPECT_THAT(decode(files), Each(Status::decoded));
}

TEST_P(JpegKernels, HandBackALongScanThatNeverFallsIntoStep) {
  // Nothing tells a thread which block of an MCU it is in.
  EXPECT_THAT(decode({jpeg_of({.size = {1000, 700},
                               .content = noise,
                               .luma = {1, 1},
                               .codes = JpegRecipe::Codes::nearly_alike})}),
              ElementsAre(Status::irregular_scan));
}

TEST_P(JpegKernels, TakeComponentsWithOneCodeOnlyInShortIntervals) {
  FileList files;
  for (const int interval : {0, 4}) {
    std::string file = jpeg_of(
        {.size = {200, 200}, .colours = JpegRecipe::Colours::rgb, .restart_interval = interval});
    file[file.find("Adobe") + 11] = 1;  // Calls them YCbCr.
    files.push_back(file);
  }
  EXPECT_THAT(decode(files), ElementsAre(Status::not_taken, Status::decoded));
}

TEST_P(JpegKernels, DecodePhotographs) {
  GASO_NEED_TEST_DATA();
  FileList files{read_file(test_data() / "photos/rocket.jpg"),
                 read_file(test_data() / "photos/retina.jpg")};
  for (int i = 1; i <= 8; ++i) {
    files.push_back(read_file(test_data() / fmt::format("orientation/Portrait_{}.jpg", i)));
  }
  EXPECT_THAT(decode(files), Each(Status::decoded));
}

TEST_P(JpegKernels, LeaveOtherKindsToTheHost) {
  EXPECT_THAT(decode({jpeg_of({.coding = JpegRecipe::Coding::progressive}),
                      jpeg_of({.coding = JpegRecipe::Coding::arithmetic}),
                      jpeg_of({.colours = JpegRecipe::Colours::cmyk}),
                      jpeg_of({.colours = JpegRecipe::Colours::rgb}), jpeg_of({.luma = {4, 1}}),
                      jpeg_of({.luma = {1, 1}, .chroma = {2, 1}})}),
              Each(Status::not_taken));
}

TEST_P(JpegKernels, HandBackIrregularScansAndDecodeTheirNeighbours) {
  const std::string whole = jpeg_of({.restart_interval = 2});
  const std::string bare = whole.substr(0, whole.size() - 2);
  std::string misnumbered = whole;
  misnumbered[whole.rfind("\xFF\xD1") + 1] = '\xD2';
  std::string shorter = jpeg_of({});
  shorter[shorter.find("\xFF\xC0") + 6] = 16;  // The height, so that blocks are left over.
  for (const std::string& file : {bare, bare + "\1\xFF\xD9", misnumbered, shorter,
                                  bare.substr(0, bare.size() - 9) + "\xFF\xD9"}) {
    EXPECT_THAT(decode({whole, file, whole + "more"}),
                ElementsAre(Status::decoded, Status::irregular_scan, Status::decoded));
  }
}

TEST_P(JpegKernels, MatchOrHandBackHugeCoefficients) {
  FileList files;
  for (int round = 0; round < 600; ++round) {
    std::string file = jpeg_of({.size = {8, 8},
                                .content = random.pick({waves, extremes, flat}),
                                .colours = JpegRecipe::Colours::gray,
                                .quality = random.pick({75, 100}),
                                .seed = static_cast<unsigned>(round)});
    const std::size_t steps = file.find("\xFF\xDB") + 5;
    for (int count = random.pick({1, 3, 64}); count > 0; --count) {
      file[steps + random.pick({0, random.between(0, 63)})] =
          random.between(0, random.pick({12, 255}));
    }
    files.push_back(file);
  }
  const std::vector<Status> statuses = decode(files);
  EXPECT_GT(std::ranges::count(statuses, Status::decoded), 100);
  EXPECT_GT(std::ranges::count(statuses, Status::out_of_range), 100);
}

TEST_P(JpegKernels, NeverDifferFromLoadOnDamagedFiles) {
  FileList files;
  for (const std::string& sound : random_files(random, 300, 60)) {
    for (int round = 0; round < 10; ++round) {
      std::string file = sound;
      const int first = random.one_in(3) ? 2 : static_cast<int>(file.find("\xFF\xDA"));
      const int place = random.between(first, std::ssize(file) - 3);
      if (random.one_in(4)) {
        file.erase(place, 1);
      } else {
        file[place] ^= random.pick({1 << random.between(0, 7), random.between(1, 255)});
      }
      if (has_readable_header(file)) files.push_back(file);
    }
  }
  const std::vector<Status> statuses = decode(files);
  EXPECT_GT(std::ranges::count(statuses, Status::decoded), 300);
  EXPECT_GT(std::ranges::count(statuses, Status::irregular_scan), 300);
}

using JpegBatches = cuda::OnGpu;

TEST_F(JpegBatches, MayBeInFlightAtOnce) {
  struct Lane {
    cuda::Stream stream;
    jpeg::Batch batch;
    JpegJob job;

    Lane(const jpeg::Kernels& kernels, Random& random)
        : stream(kernels.context()),
          batch(kernels),
          job(random_files(random, 40, 300), true, random) {}
  };
  const jpeg::Kernels kernels(context(), DiskCache::from_environment());
  Random random(3);
  std::list<Lane> lanes;
  for (int i = 0; i < 3; ++i) lanes.emplace_back(kernels, random);
  for (Lane& lane : lanes) lane.job.launch(lane.batch, lane.stream);
  for (Lane& lane : lanes) {
    EXPECT_THAT(lane.job.checked(lane.job.collect(lane.batch, lane.stream)), Each(Status::decoded));
    EXPECT_TRUE(lane.batch.done());
  }
}

TEST(JpegSource, CompilesForTheOldestCardThatNvrtcKnows) {
  GASO_NEED_NVRTC();
  const cuda::Architecture oldest =
      cuda::nvrtc_version().major < 13 ? cuda::Architecture{6, 1} : cuda::Architecture{7, 5};
  EXPECT_THAT(jpeg::compile_kernels(oldest, {}, {}).cubin, testing::HasSubstr("jpeg_Paint"));
}

}  // namespace
}  // namespace gaso::test
