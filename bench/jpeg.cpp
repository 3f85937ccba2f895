// How fast JPEG files are decoded, on one core and on a GPU. Every result is first compared with
// that of `load`.
//
// usage: jpeg_bench FOLDER [FILES_IN_A_BATCH]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <functional>
#include <list>
#include <random>

#include "base/error.hpp"
#include "base/files.hpp"
#include "gaso/cuda.hpp"
#include "jpeg/batch.hpp"
#include "pictures/jpeg_decode.hpp"
#include "pictures/load.hpp"

namespace {

using namespace gaso;

struct Photos {
  std::vector<std::string> files;
  std::vector<jpeg::Header> headers;
  std::vector<Image> expected;
  std::vector<jpeg::Rectangle> crops;
  double megapixels = 0;

  std::size_t size() const { return files.size(); }
  jpeg::Rectangle wanted(std::size_t index, bool crops_it) const {
    return crops_it ? crops[index] : pictures::all_of(headers[index].size);
  }
};

// From 8% to all of the area, as in training.
jpeg::Rectangle random_crop(Size size, std::mt19937& random) {
  const double scale = std::sqrt(std::uniform_real_distribution(0.08, 1.0)(random));
  const int width = std::max<int>(1, scale * size.width);
  const int height = std::max<int>(1, scale * size.height);
  return {std::uniform_int_distribution(0, size.width - width)(random),
          std::uniform_int_distribution(0, size.height - height)(random), width, height};
}

Photos read_photos(const std::filesystem::path& folder, std::size_t count) {
  std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(folder), {});
  std::ranges::sort(paths);
  paths.resize(std::min(paths.size(), count));
  Photos photos;
  std::mt19937 random(1);
  for (const std::filesystem::path& path : paths) {
    const std::string& file = photos.files.emplace_back(read_file(path));
    const Size size = photos.headers.emplace_back(jpeg::read_header(file)).size;
    photos.expected.push_back(pictures::load_bytes(file, path, {}));
    photos.crops.push_back(random_crop(size, random));
    photos.megapixels += 1e-6 * size.width * size.height;
  }
  return photos;
}

void check_pixels(const Photos& photos, std::size_t index, bool crops, const ConstView& found) {
  const jpeg::Rectangle part = photos.wanted(index, crops);
  const std::size_t channels = found.layout.format.channel_count();
  const ConstView expected = photos.expected[index];
  for (int y = part.y; y < part.y + part.height; ++y) {
    if (std::memcmp(found.planes[0].row(y) + part.x * channels,
                    expected.planes[0].row(y) + part.x * channels, part.width * channels) != 0) {
      fail("row {} of file {} differs from what load gives", y, index);
    }
  }
}

// The median of some runs.
double seconds_of(int runs, const std::function<void()>& work) {
  std::vector<double> times(runs);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[runs / 2];
}

void report(const Photos& photos, std::string_view what, double seconds) {
  fmt::print("  {:<44}{:10.3f} ms{:11.1f} files/s{:9.0f} MP/s\n", what, 1e3 * seconds,
             photos.size() / seconds, photos.megapixels / seconds);
}

void time_host(const Photos& photos) {
  fmt::print("One core\n");
  report(photos, "load", seconds_of(3, [&] {
           for (const std::string& file : photos.files) pictures::load_bytes(file, "", {});
         }));
  for (const bool crops : {false, true}) {
    std::vector<Image> images;
    images.reserve(photos.size());
    for (const jpeg::Header& header : photos.headers) images.emplace_back(header.layout());
    const auto decode = [&] {
      for (std::size_t i = 0; i < photos.size(); ++i) {
        pictures::decode_jpeg_into(photos.files[i], {images[i], photos.wanted(i, crops)});
      }
    };
    decode();
    for (std::size_t i = 0; i < photos.size(); ++i) check_pixels(photos, i, crops, images[i]);
    report(photos, crops ? "crops into views" : "into views", seconds_of(3, decode));
  }
  report(photos, "headers", seconds_of(9, [&] {
           for (const std::string& file : photos.files) jpeg::read_header(file);
         }));
}

// A batch with a stream and memory of its own.
class Lane {
 public:
  Lane(const jpeg::Kernels& kernels, const Photos& photos, bool crops)
      : photos_(photos), crops_(crops), stream_(kernels.context()), batch_(kernels) {
    for (std::size_t i = 0; i < photos.size(); ++i) {
      const Layout layout = photos.headers[i].layout();
      std::byte* data = buffers_.emplace_back(kernels.context(), packed_size(layout)).data();
      targets_.push_back({packed_view(data, layout, Device::cuda()), photos.wanted(i, crops)});
    }
  }

  void stage() {
    batch_.begin(photos_.headers);
    for (std::size_t i = 0; i < photos_.size(); ++i) batch_.stage(i, photos_.files[i]);
  }
  void launch() { batch_.launch(targets_, stream_); }
  const cuda::Stream& stream() const { return stream_; }

  void check() const {
    const std::vector<jpeg::Status> statuses = batch_.statuses();
    for (std::size_t i = 0; i < photos_.size(); ++i) {
      if (statuses[i] != jpeg::Status::decoded) fail("file {} is left to the host", i);
      Image image(photos_.headers[i].layout());
      cuda::copy(buffers_[i], std::span(image.view().planes[0].data, buffers_[i].size()), stream_);
      check_pixels(photos_, i, crops_, image);
    }
  }

 private:
  const Photos& photos_;
  bool crops_;
  cuda::Stream stream_;
  std::vector<cuda::Buffer<std::byte>> buffers_;
  std::vector<jpeg::Target> targets_;
  jpeg::Batch batch_;
};

// From the first call of `launch` until all are done, for each batch. The upload is part of that.
double seconds_in_flight(std::list<Lane>& lanes) {
  std::vector<double> times(15);
  for (double& time : times) {
    for (Lane& lane : lanes) lane.stage();
    time = seconds_of(1, [&] {
      for (Lane& lane : lanes) lane.launch();
      for (const Lane& lane : lanes) lane.stream().synchronize();
    });
  }
  std::ranges::sort(times);
  return times[times.size() / 2] / lanes.size();
}

void time_gpu(const Photos& photos) {
  const cuda::Context context = cuda::Context::primary();
  std::optional<jpeg::Kernels> kernels;
  const double compiling = seconds_of(1, [&] { kernels.emplace(context, DiskCache()); });
  fmt::print("{}, whose kernels compile in {:.2f} s\n", context.properties().name, compiling);
  for (const bool crops : {false, true}) {
    for (const int count : {1, 4}) {
      std::list<Lane> lanes;
      for (int i = 0; i < count; ++i) {
        Lane& lane = lanes.emplace_back(*kernels, photos, crops);
        lane.stage();
        lane.launch();
        lane.check();
      }
      if (!crops && count == 1) {
        report(photos, "staging, on one core", seconds_of(9, [&] { lanes.front().stage(); }));
      }
      report(photos,
             fmt::format("{}, with the upload, {} in flight", crops ? "crops" : "whole", count),
             seconds_in_flight(lanes));
    }
  }
}

}  // namespace

int main(int count, char** words) try {
  if (count < 2) fail("usage: jpeg_bench FOLDER [FILES_IN_A_BATCH]");
  const Photos photos = read_photos(words[1], count > 2 ? std::stoul(words[2]) : 256);
  fmt::print("{} files of {:.1f} megapixels in all\n", photos.size(), photos.megapixels);
  time_host(photos);
  if (const auto reason = cuda::why_unavailable()) {
    fmt::print("No GPU is timed: {}\n", *reason);
  } else {
    time_gpu(photos);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
