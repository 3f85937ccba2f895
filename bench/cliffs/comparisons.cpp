#include "comparisons.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "image/layout.hpp"

namespace gaso::cliffs {
namespace {

using Comparisons = std::vector<Comparison>;

struct Sample {
  const char* chain;
  const char* format;
};

constexpr auto preprocess =
    "convert(rgb32f, chroma=nearest) | resize(scale=0.5, method=area) | normalize(0.45, 0.22) | "
    "planar";

constexpr auto suite = std::to_array<Sample>({
    {"box(3, round=down)", "gray8"},
    {"median(3)", "gray8"},
    {"separable([1, 4, 6, 4, 1])", "rgba8"},
    {"gaussian(3)", "gray32f"},
    {"unsharp(1)", "rgba8"},
    {"harris", "gray8"},
    {"resize(scale=0.375, method=lanczos)", "rgb8"},
    {preprocess, "nv12"},
});

constexpr auto others = std::to_array<Sample>({
    {"invert", "gray8"},
    {"erode(5)", "gray8"},
    {"sobel", "gray8"},
    {"bilateral(1.5, 0.1)", "gray8"},
    {"resize(scale=1.5, method=bilinear)", "gray8"},
    {"equalize", "gray8"},
    {"deband", "gray8"},
    {"flip(x)", "gray8"},
    {"transpose", "gray8"},
    {"rotate(10, expand=false)", "gray8"},
});

constexpr auto chains = std::to_array<Sample>({
    {"invert | gamma(2.2) | levels(0.1, 0.9)", "rgb8"},
    {"box(3) | box(3) | box(3)", "gray8"},
    {"gaussian(1) | sobel | threshold(0.2)", "gray8"},
    {"gaussian(2) | gaussian(2)", "gray32f"},
    {"gaussian(1.5) | unsharp(1) | invert", "rgb8"},
    {"median(3) | median(3)", "gray8"},
    {"median(5) | gaussian(1)", "gray16"},
    {"gamma(2.2) | gaussian(3) | gamma(0.45)", "rgba16f"},
    {"threshold(0.5) | erode(3) | dilate(7)", "gray8"},
    {"resize(scale=0.5) | unsharp(1)", "rgb8"},
    {"gaussian(1) | resize(scale=0.25, method=nearest)", "rgba8"},
    {"gamma(2.2) | resize(scale=1.5, method=lanczos)", "gray8"},
    {"flip(x) | transpose | box(5)", "rgba8"},
    {"box(5) | rotate(10, expand=false)", "gray8"},
    {"convert(gray8) | harris | dilate(3)", "rgb8"},
    {"bilateral(1.5, 0.1) | cast(f32) | laplacian", "gray8"},
    {"convert(rgb8) | gaussian(1) | convert(gray8)", "nv12"},
    {"pad(7, 7, 7, 7, border=reflect101) | convolve([[1, 2, 0], [0, 1, 3], [2, 0, 1]], 10)",
     "rgb8"},
    {preprocess, "nv12"},
});

// A filter at several sizes, and how many times the first one's arithmetic each one needs.
struct Growth {
  const char* chain;
  double work;
};

struct Family {
  const char* format;
  const char* first;
  std::vector<Growth> larger;
};

Workload plain(const Sample& sample, Layout size) {
  size.format = Format::parse(sample.format);
  return {sample.chain, size};
}

Workload with_format(Workload workload, Format format) {
  workload.layout.format = format;
  return workload;
}

// As high as gives it the bytes of `other`, or a cache might hold only one of the two.
Workload as_large_as(const Workload& other, Workload workload) {
  workload.layout.height *= static_cast<int>(
      std::max<std::size_t>(1, packed_size(other.layout) / packed_size(workload.layout)));
  return workload;
}

void add_layouts(Comparisons& list, const Workload& base) {
  Workload odd = base;
  --odd.layout.width;
  odd.memory = Memory::packed;
  list.push_back({"odd-width", "one pixel narrower, packed", base, odd});

  Workload shifted = base;
  shifted.memory = Memory::shifted;
  list.push_back({"unaligned", "starts one pixel in", base, shifted});

  const Format format = base.layout.format;
  if (format.is_yuv() || base.chain == "harris") return;
  const Workload three = with_format(base, {Channels::rgb, format.type});
  const Workload even =
      format == three.layout.format ? with_format(base, {Channels::rgba, format.type}) : base;
  list.push_back({"three-channels", three.layout.format.name(), as_large_as(three, even), three});
}

void add_types(Comparisons& list, const Workload& base) {
  const Format format = base.layout.format;
  if (format.is_yuv()) {
    list.push_back({"types", "p010", base, with_format(base, Format::parse("p010"))});
    return;
  }
  const Workload bytes = with_format(base, {format.channels, SampleType::u8});
  for (const SampleType type : {SampleType::u16, SampleType::f16, SampleType::f32}) {
    const Workload wide = with_format(base, {format.channels, type});
    list.push_back({"types", wide.layout.format.name(), as_large_as(wide, bytes), wide});
  }
}

void add_radii(Comparisons& list, const Layout& size) {
  const std::vector<Family> families{
      {"gray8", "box(3)", {{"box(5)", 5. / 3}, {"box(9)", 3}, {"box(21)", 7}}},
      {"gray8", "erode(3)", {{"erode(7)", 7. / 3}, {"erode(21)", 7}}},
      {"gray8", "median(3)", {{"median(5)", 125. / 27}, {"median(7)", 343. / 27}}},
      {"gray32f", "gaussian(3)", {{"gaussian(1)", 1}, {"gaussian(5)", 31. / 19}}},
      {"rgb8", "gaussian(1)", {{"gaussian(2)", 13. / 7}, {"gaussian(6)", 37. / 7}}},
      {"gray8", "gaussian(3)", {{"gaussian(6)", 37. / 19}, {"gaussian(15)", 91. / 19}}},
      {"rgba8", "unsharp(1)", {{"unsharp(0.6)", 1}, {"unsharp(3)", 19. / 7}}},
      {"gray8", "harris", {{"harris(block=5)", 5. / 3}, {"harris(block=7)", 7. / 3}}},
      {"rgb8",
       "resize(scale=0.375, method=lanczos)",
       {{"resize(scale=0.37, method=lanczos)", 1}, {"resize(scale=0.1, method=lanczos)", 1}}},
  };
  for (const Family& family : families) {
    for (const Growth& growth : family.larger) {
      list.push_back({"radii", growth.chain, plain({family.first, family.format}, size),
                      plain({growth.chain, family.format}, size), 1.5 * growth.work,
                      Quantity::time});
    }
  }
}

void add_large_windows(Comparisons& list, const Layout& size) {
  for (const char* filter : {"box", "erode"}) {
    for (const char* format : {"gray8", "rgb8", "gray16", "gray32f"}) {
      const std::string small = fmt::format("{}(5)", filter);
      const std::string large = fmt::format("{}(51)", filter);
      list.push_back({"windows", large, plain({small.c_str(), format}, size),
                      plain({large.c_str(), format}, size), 3, Quantity::time});
    }
  }
}

void add_fusing(Comparisons& list, const Workload& fused) {
  Workload apart = fused;
  apart.fuse = false;
  list.push_back({"fusing", "fused", apart, fused, 1.1, Quantity::time});
}

// From the size that the row has on the CPU in compare.py.
void add_scale(Comparisons& list, const Sample& sample, int shrink) {
  Workload base = plain(sample, {4096, 4096 / shrink, {}});
  if (base.chain.starts_with("box") || base.chain.starts_with("median")) {
    base = plain(sample, {8192, 8192 / shrink, {}});
  }
  Workload large = base;
  if (base.layout.format.is_yuv()) {
    base = large = plain(sample, {1920, 1080 / shrink, {}, 8});
    large.layout.frames *= 10;
  } else {
    large.layout.width = base.layout.width * 5 / 2;
    large.layout.height *= 4;
  }
  list.push_back({"scale", "time, at ten times the pixels", base, large, 1.25});
  list.push_back({"scale", "memory, likewise", base, large, 1.1, Quantity::memory_per_byte});
}

}  // namespace

Comparisons comparisons(bool on_gpu, int shrink) {
  const int extent = on_gpu ? 8192 : 4096;
  const Layout size{extent, extent / shrink, {}};
  Comparisons list;
  for (const Sample& sample : suite) {
    add_layouts(list, plain(sample, size));
    add_types(list, plain(sample, size));
    add_scale(list, sample, shrink);
  }
  for (const Sample& sample : others) add_layouts(list, plain(sample, size));
  add_radii(list, size);
  add_large_windows(list, size);
  for (const Sample& sample : chains) add_fusing(list, plain(sample, size));
  return list;
}

}  // namespace gaso::cliffs
