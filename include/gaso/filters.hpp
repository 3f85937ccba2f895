// The filters as functions: `gaso::resize(1280, 720) | gaso::gaussian(2)`. Each is the filter of
// that name in docs/filters.md, and throws UsageError for the arguments that a chain refuses.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "gaso/pipeline.hpp"

namespace gaso {
// Inline, so that a filter's name cannot clash with one of the library's inner namespaces.
inline namespace builtin {

enum class Border : std::uint8_t { clamp, symmetric, reflect101, wrap, zero };
enum class Round : std::uint8_t { nearest, down };
enum class Interpolation : std::uint8_t { nearest, bilinear, bicubic, lanczos, area };
enum class Flip : std::uint8_t { x, y, both };
enum class Order : std::uint8_t { rgb, bgr };

struct WindowOptions {
  Border border = Border::clamp;
};

struct BoxOptions {
  Round round = Round::nearest;
  Border border = Border::clamp;
};

struct GaussianOptions {
  std::optional<int> radius;  // ceil(3 * sigma) if absent.
  Border border = Border::clamp;
};

struct ConvolveOptions {
  double divisor = 1;
  double offset = 0;
  Border border = Border::clamp;
};

Pipeline box(int size, const BoxOptions& options = {});
Pipeline separable(const std::vector<double>& taps, const WindowOptions& options = {});
Pipeline gaussian(double sigma, const GaussianOptions& options = {});
Pipeline convolve(const std::vector<std::vector<double>>& rows,
                  const ConvolveOptions& options = {});
Pipeline median(int size, const WindowOptions& options = {});

struct ResizeOptions {
  Interpolation method = Interpolation::bicubic;
  bool antialias = true;
};

// -1 for one side keeps the aspect ratio, and -2 also makes that side even.
Pipeline resize(int width, int height, const ResizeOptions& options = {});
Pipeline resize_short(int shorter_side, const ResizeOptions& options = {});
Pipeline resize_by(double scale, const ResizeOptions& options = {});
Pipeline crop(int x, int y, int width, int height);
Pipeline center_crop(int width, int height);
Pipeline flip(Flip axis);

// What is unspecified or absent comes from the image's own tags.
struct ConvertOptions {
  Matrix matrix = Matrix::unspecified;
  Range range = Range::unspecified;
  Interpolation chroma = Interpolation::bilinear;  // Or nearest.
};

struct AssumeOptions {
  std::optional<Alpha> alpha;
  std::optional<Order> order;
  Matrix matrix = Matrix::unspecified;
  Range range = Range::unspecified;
  std::optional<Siting> siting;
};

Pipeline cast(SampleType type);
Pipeline convert(const Format& format, const ConvertOptions& options = {});
Pipeline planar();
Pipeline assume(const AssumeOptions& options);
Pipeline normalize(const std::vector<double>& mean, const std::vector<double>& deviation);
Pipeline invert();

// A chain's `$name`: the value is given at each call.
struct VariableName {
  std::string name;
};

// A uniform's value or a sampler's file; or the result's "width", "height" or "format".
struct ShaderArgument {
  using Value = std::variant<double, std::vector<double>, std::string, VariableName>;

  ShaderArgument(std::string key, Value given) : name(std::move(key)), value(std::move(given)) {}
  ShaderArgument(std::string key, double number) : name(std::move(key)), value(number) {}
  ShaderArgument(std::string key, std::initializer_list<double> numbers)
      : name(std::move(key)), value(std::vector(numbers)) {}

  std::string name;
  Value value;
};

// For example shader("grain.glsl", {{"gain", 2}, {"tint", {1, 0.9, 0.8}}, {"noise", "n.png"}}).
Pipeline shader(const std::filesystem::path& file,
                const std::vector<ShaderArgument>& arguments = {});
Pipeline expr(std::string_view expression, const std::vector<ShaderArgument>& arguments = {});
// The arguments are the kernel's values, or "width", "height", "format" or "block".
Pipeline cuda_kernel(const std::filesystem::path& file, std::string_view name,
                     const std::vector<ShaderArgument>& arguments = {});

}  // namespace builtin
}  // namespace gaso
