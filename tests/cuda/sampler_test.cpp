// The host's sampler against samples recorded on an H100, and against the GPU at hand.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include "base/half.hpp"
#include "common.hpp"

namespace gaso::cuda {
namespace {

using testing::ElementsAre;

// Every address mode, filter, read mode and kind of coordinate, on this 5x3 image.
constexpr auto recorded =
#include "texture_samples.inc"
    ;

template <class T>
constexpr std::array<T, 15> image{10, 200, 35, 90, 255, 0, 77, 128, 19, 240, 161, 54, 3, 222, 101};

HostSampler sampler_of_image(const std::string& texel, const Sampling& sampling) {
  return texel == "u8" ? HostSampler(Pitched(image<std::uint8_t>.data(), {5, 3}), sampling)
                       : HostSampler(Pitched(image<float>.data(), {5, 3}), sampling);
}

void check_recorded(const std::string& line) {
  std::array<std::string, 8> fields;
  std::istringstream text(line);
  for (std::string& field : fields) std::getline(text, field, ',');
  const std::string& texel = fields[0];
  const std::map<std::string, Address> addresses{{"wrap", Address::wrap},
                                                 {"clamp", Address::clamp},
                                                 {"mirror", Address::mirror},
                                                 {"border", Address::border}};
  const Address address = addresses.at(fields[2]);
  Sampling sampling{address, fields[3] == "linear" ? Filter::linear : Filter::point,
                    fields[1] == "element" ? Read::element : Read::normalized_float,
                    fields[4] == "1"};
  const auto make = [&] { return sampler_of_image(texel, sampling); };
  if (fields[7] == "cudaErrorInvalidFilterSetting") {
    EXPECT_TRUE(refuses("cannot filter", make));
    return;
  }
  if (!sampling.normalized_coordinates &&
      (address == Address::wrap || address == Address::mirror)) {
    EXPECT_TRUE(refuses("would clamp", make));
    sampling.address = Address::clamp;
  }
  EXPECT_EQ(make().sample(std::stof(fields[5]), std::stof(fields[6]))[0], std::stof(fields[7]));
}

TEST(HostSampler, MatchesEveryRecordedSampleExactly) {
  std::istringstream lines(recorded);
  std::string line;
  std::getline(lines, line);
  int count = 0;
  for (; std::getline(lines, line); ++count) {
    SCOPED_TRACE(line);
    check_recorded(line);
  }
  EXPECT_EQ(count, 968);
}

TEST(HostSampler, FetchesByIndex) {
  const std::array<std::array<std::int8_t, 2>, 2> texels{{{-128, 127}, {3, -4}}};
  EXPECT_THAT(HostSampler::fetch(std::span(texels.data(), 2), 1), ElementsAre(3, -4, 0, 0));
  EXPECT_THAT(HostSampler::fetch(std::span(texels), 0, Read::normalized_float),
              ElementsAre(-1, 1, 0, 0));
  EXPECT_THAT(HostSampler::fetch(std::span(texels), 2), testing::Each(0));
}

TEST(HostSampler, DecodesSrgbAsAnH100Did) {
  const std::array<std::array<std::uint8_t, 2>, 3> texels{{{10, 0}, {128, 128}, {254, 255}}};
  const auto fetch = [&](int i) { return HostSampler::fetch(std::span(texels), i, Read::srgb); };
  EXPECT_THAT(fetch(0), ElementsAre(200 / 65536.0, 0, 0, 0));
  EXPECT_THAT(fetch(1), ElementsAre(14144 / 65536.0, 128 / 255.0F, 0, 0));
  EXPECT_THAT(fetch(2), ElementsAre(65024 / 65536.0, 1, 0, 0));
}

TEST(HostSampler, WeighsAVolumeAsAnH100Did) {
  const std::array weights{28, 142, 10, 49, 3, 17, 1, 6};
  for (std::size_t corner = 0; corner < weights.size(); ++corner) {
    std::array<float, 8> texels{};
    texels[corner] = 256;
    const HostSampler sampler(Pitched(texels.data(), {2, 2, 2}), {.filter = Filter::linear});
    EXPECT_EQ(sampler.sample(342 / 256.0F, 194 / 256.0F, 155 / 256.0F)[0], weights[corner]);
  }
}

TEST(HostSampler, TakesAnyCoordinate) {
  const HostSampler sampler = sampler_of_image("f32", {.filter = Filter::linear});
  EXPECT_EQ(sampler.sample(INFINITY, -1e30F)[0], 255);
  EXPECT_EQ(sampler.sample(NAN, NAN)[0], 10);
}

constexpr auto sampling_source = R"(
struct Point { float x, y, z; };

template <class T, int Dimensions>
__global__ void sample(cudaTextureObject_t texture, const Point* points, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Point p = points[i];
  const T v = Dimensions == 0   ? tex1Dfetch<T>(texture, (int)p.x)
              : Dimensions == 1 ? tex1D<T>(texture, p.x)
              : Dimensions == 2 ? tex2D<T>(texture, p.x, p.y)
                                : tex3D<T>(texture, p.x, p.y, p.z);
  out[4 * i] = v.x, out[4 * i + 1] = v.y, out[4 * i + 2] = v.z, out[4 * i + 3] = v.w;
}

extern "C" __global__ void negate(cudaSurfaceObject_t surface) {
  const int x = threadIdx.x * sizeof(float);
  surf2Dwrite(-surf2Dread<float>(surface, x, threadIdx.y), surface, x, threadIdx.y);
})";

SourceOptions with_every_sampler() {
  SourceOptions options;
  for (const char* type : {"float4", "int4", "uint4"}) {
    for (int axes = 0; axes <= 3; ++axes)
      options.names.push_back(fmt::format("sample<{}, {}>", type, axes));
  }
  return options;
}

TEST(GpuTests, HaveSamplersThatCompile) {
  GASO_NEED_NVRTC();
  EXPECT_EQ(compile(sampling_source, {7, 5}, with_every_sampler()).symbols.size(), 12U);
}

using Point = std::array<float, 3>;

enum class Memory { linear, pitched, array };

struct Shape {
  Memory memory;
  int dimensions;  // Zero for linear memory.
  Extent extent;
};

constexpr std::array<Shape, 5> shapes{{{Memory::linear, 0, {300}},
                                       {Memory::pitched, 2, {37, 11}},
                                       {Memory::array, 1, {300}},
                                       {Memory::array, 2, {37, 11}},
                                       {Memory::array, 3, {13, 7, 5}}}};

// Those that the library accepts for the texel.
template <class Texel>
std::vector<Sampling> every_sampling(const Shape& shape) {
  std::vector<Sampling> samplings;
  for (int i = 0; i < 4 * 2 * 3 * 2; ++i) {
    const Sampling sampling{static_cast<Address>(i % 4), static_cast<Filter>(i / 4 % 2),
                            static_cast<Read>(i / 8 % 3), i >= 24};
    if (shape.memory == Memory::linear && (i % 8 != 3 || i >= 24)) continue;
    const Texel texel{};
    if (!refuses("", [&] { HostSampler(Pitched(&texel, {1}), sampling); }))
      samplings.push_back(sampling);
  }
  return samplings;
}

// As docs/cuda.md states them.
double bound_for(detail::Scalar scalar, const Sampling& sampling) {
  using enum detail::Scalar;
  if (sampling.filter == Filter::point) return 0;
  if (sampling.read == Read::srgb) return 0x1p-7;
  if (scalar == i8 || scalar == i16) return 0x1p-14;
  return scalar == f16 ? 0x1p-11 : scalar == f32 ? 0x1p-23 : 0;
}

class GpuTexture : public OnGpu {
 protected:
  template <class Scalar>
  void compare_every_way() {
    const auto module = Module::from_source(context(), sampling_source, with_every_sampler());
    for (const Shape& shape : shapes) {
      compare<Scalar, 1>(module, shape);
      compare<Scalar, 2>(module, shape);
      compare<Scalar, 4>(module, shape);
    }
  }

 private:
  // Floats lie in [-1, 1], so that one bound serves every type.
  template <class Scalar>
  Scalar random_scalar() {
    const float unit = std::uniform_real_distribution<float>(-1, 1)(random_);
    if constexpr (std::is_same_v<Scalar, Half>) {
      return {float_to_half(unit)};
    } else if constexpr (std::is_integral_v<Scalar>) {
      return static_cast<Scalar>(random_());
    } else {
      return unit;
    }
  }

  // Half of them lie on the edges and centres of texels.
  std::vector<Point> random_points(Extent extent, bool normalized) {
    const std::array sizes{extent.width, extent.height, extent.depth};
    std::vector<Point> points(1024);
    for (std::size_t i = 0; i < points.size(); ++i) {
      for (int axis = 0; axis < 3; ++axis) {
        const auto size = static_cast<float>(sizes[axis]);
        const float reach = i % 8 < 2 ? 2 * size : 1;
        float place = std::uniform_real_distribution<float>(-reach, size + reach)(random_);
        if (i % 2 == 0) place = std::round(2 * place) / 2;
        points[i][axis] = normalized ? place / size : place;
      }
    }
    return points;
  }

  std::vector<HostSampler::Value> sample(const Kernel& kernel, const Texture& texture,
                                         const std::vector<Point>& points) {
    Buffer<Point> in(context(), points.size());
    const Buffer<HostSampler::Value> out(context(), points.size());
    copy(points, in, stream());
    kernel.launch(cover({points.size()}, {256}), stream(), texture, in, out);
    return download(out);
  }

  template <class Scalar, int Channels>
  void compare(const Module& module, const Shape& shape) {
    using Texel = std::array<Scalar, Channels>;
    const Extent extent = shape.extent;
    std::vector<Texel> texels(extent.width * extent.height * extent.depth);
    for (Texel& texel : texels)
      std::ranges::generate(texel, [&] { return random_scalar<Scalar>(); });
    PitchedBuffer<Texel> memory(context(), extent);
    const Array<Texel> array(context(), extent, {.dimensions = shape.dimensions});
    copy(texels, memory, stream());
    copy(texels, array, stream());

    for (const Sampling& sampling : every_sampling<Texel>(shape)) {
      const DeviceSpan<Texel> flat(memory.data(), extent.width);
      const Texture texture = shape.memory == Memory::array ? Texture(array, sampling)
                              : shape.memory == Memory::pitched
                                  ? Texture(context(), memory.view(), sampling)
                                  : Texture(context(), flat, sampling.read);
      const HostSampler host(Pitched(texels.data(), extent), sampling, shape.dimensions);
      const auto predict = [&](const Point& p) {
        if (shape.memory != Memory::linear) return host.sample(p[0], p[1], p[2]);
        return HostSampler::fetch(std::span(texels), static_cast<int>(p[0]), sampling.read);
      };
      const bool as_float = !std::is_integral_v<Scalar> || sampling.read != Read::element;
      const char* type = as_float ? "float4" : std::is_signed_v<Scalar> ? "int4" : "uint4";
      const Kernel kernel = module.kernel(fmt::format("sample<{}, {}>", type, shape.dimensions));
      expect_close(kernel, texture, shape, sampling, detail::format_of<Texel>(), predict);
    }
  }

  void expect_close(const Kernel& kernel, const Texture& texture, const Shape& shape,
                    const Sampling& sampling, detail::TexelFormat format,
                    const std::function<HostSampler::Value(const Point&)>& predict) {
    const std::vector<Point> points = random_points(shape.extent, sampling.normalized_coordinates);
    const std::vector<HostSampler::Value> actual = sample(kernel, texture, points);
    double worst = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const HostSampler::Value predicted = predict(points[i]);
      for (int c = 0; c < format.channels; ++c)
        worst = std::max(worst, std::abs(predicted[c] - actual[i][c]));
    }
    EXPECT_LE(worst, bound_for(format.scalar, sampling)) << fmt::format(
        "{} memory {} channels {} address {} filter {} read {} normalised {}", kernel.name(),
        static_cast<int>(shape.memory), format.channels, static_cast<int>(sampling.address.axes[0]),
        static_cast<int>(sampling.filter), static_cast<int>(sampling.read),
        sampling.normalized_coordinates);
  }

  std::mt19937 random_{1};
};

TEST_F(GpuTexture, OfU8IsPredicted) { compare_every_way<std::uint8_t>(); }
TEST_F(GpuTexture, OfU16IsPredicted) { compare_every_way<std::uint16_t>(); }
TEST_F(GpuTexture, OfU32IsPredicted) { compare_every_way<std::uint32_t>(); }
TEST_F(GpuTexture, OfI8IsPredicted) { compare_every_way<std::int8_t>(); }
TEST_F(GpuTexture, OfI16IsPredicted) { compare_every_way<std::int16_t>(); }
TEST_F(GpuTexture, OfI32IsPredicted) { compare_every_way<std::int32_t>(); }
TEST_F(GpuTexture, OfF16IsPredicted) { compare_every_way<Half>(); }
TEST_F(GpuTexture, OfF32IsPredicted) { compare_every_way<float>(); }

TEST_F(GpuTexture, ASurfaceIsReadAndWritten) {
  const Array<float> array(context(), {5, 3}, {.surface = true});
  const Surface surface(array);
  copy(image<float>, array, stream());
  const Kernel negate = Module::from_source(context(), sampling_source).kernel("negate");
  negate.launch({{1}, {5, 3}}, stream(), surface);
  std::array<float, 15> result{};
  copy(array, result, stream());
  for (std::size_t i = 0; i < result.size(); ++i) EXPECT_EQ(result[i], -image<float>[i]);
}

}  // namespace
}  // namespace gaso::cuda
