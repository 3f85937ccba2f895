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

#include "gaso/arguments.hpp"
#include "gaso/pipeline.hpp"

namespace gaso {
// Inline, so that a filter's name cannot clash with one of the library's inner namespaces.
inline namespace builtin {

enum class Border : std::uint8_t { clamp, symmetric, reflect101, wrap, zero };
enum class Round : std::uint8_t { nearest, down };
enum class Interpolation : std::uint8_t { nearest, bilinear, bicubic, lanczos, area };
enum class Flip : std::uint8_t { x, y, both };
enum class Order : std::uint8_t { rgb, bgr };
enum class Gradient : std::uint8_t { x, y, magnitude };
enum class Footprint : std::uint8_t { square, disk, cross };
enum class BlendMode : std::uint8_t { normal, add, multiply, screen, difference };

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
  Tunable<double> offset = 0;
  Border border = Border::clamp;
};

Pipeline box(int size, const BoxOptions& options = {});
Pipeline separable(const std::vector<double>& taps, const WindowOptions& options = {});
Pipeline gaussian(const Tunable<double>& sigma, const GaussianOptions& options = {});
Pipeline convolve(const std::vector<std::vector<double>>& rows,
                  const ConvolveOptions& options = {});
Pipeline median(int size, const WindowOptions& options = {});

struct UnsharpOptions {
  Tunable<double> amount = 1;
  Tunable<double> threshold = 0;
  Border border = Border::clamp;
};

struct BilateralOptions {
  std::optional<int> radius;  // round(1.5 * sigma_space) if absent.
  Border border = Border::clamp;
};

struct HarrisOptions {
  int block = 3;
  Tunable<double> k = 0.04;
  Border border = Border::clamp;
};

struct MorphologyOptions {
  Footprint shape = Footprint::square;
  Border border = Border::clamp;
};

Pipeline unsharp(double sigma, const UnsharpOptions& options = {});
Pipeline bilateral(double sigma_space, const Tunable<double>& sigma_color,
                   const BilateralOptions& options = {});
Pipeline sobel(Gradient axis = Gradient::magnitude, const WindowOptions& options = {});
Pipeline laplacian(const WindowOptions& options = {});
Pipeline harris(const HarrisOptions& options = {});
Pipeline erode(int size, const MorphologyOptions& options = {});
Pipeline dilate(int size, const MorphologyOptions& options = {});
// A chain's `open` and `close`, whose names the C library has taken.
Pipeline opening(int size, const MorphologyOptions& options = {});
Pipeline closing(int size, const MorphologyOptions& options = {});

struct ResizeOptions {
  Interpolation method = Interpolation::bicubic;
  bool antialias = true;
};

// -1 for one side keeps the aspect ratio, and -2 also makes that side even.
Pipeline resize(const Tunable<int>& width, const Tunable<int>& height,
                const ResizeOptions& options = {});
Pipeline resize_short(const Tunable<int>& shorter_side, const ResizeOptions& options = {});
Pipeline resize_by(const Tunable<double>& scale, const ResizeOptions& options = {});
Pipeline crop(const Tunable<int>& x, const Tunable<int>& y, const Tunable<int>& width,
              const Tunable<int>& height);
Pipeline center_crop(const Tunable<int>& width, const Tunable<int>& height);
Pipeline flip(Flip axis, const Tunable<bool>& when = true);
Pipeline transpose();

// A fill is one level for all channels or one for each. If empty, it is 0.
struct PadOptions {
  Tunable<std::vector<double>> fill;
  std::optional<Border> border;  // In place of a fill.
};

struct LetterboxOptions {
  Tunable<std::vector<double>> fill;
  Interpolation method = Interpolation::bicubic;
};

// Here and below, the method is nearest, bilinear or bicubic.
struct RotateOptions {
  bool expand = true;
  Interpolation method = Interpolation::bilinear;
  Tunable<std::vector<double>> fill;
};

struct WarpOptions {
  std::optional<int> width;  // The input's if absent.
  std::optional<int> height;
  Interpolation method = Interpolation::bilinear;
  Tunable<std::vector<double>> fill;
};

struct RemapOptions {
  Interpolation method = Interpolation::bilinear;
  Tunable<std::vector<double>> fill;
};

Pipeline pad(int left, int top, int right, int bottom, const PadOptions& options = {});
Pipeline letterbox(int width, int height, const LetterboxOptions& options = {});
Pipeline rotate(const Tunable<double>& degrees, const RotateOptions& options = {});
Pipeline warp_affine(const Tunable<std::vector<std::vector<double>>>& matrix,
                     const WarpOptions& options = {});
Pipeline warp_perspective(const Tunable<std::vector<std::vector<double>>>& matrix,
                          const WarpOptions& options = {});
Pipeline remap(const ImageArgument& map, const RemapOptions& options = {});

// What is unspecified or absent comes from the image's own tags.
struct ConvertOptions {
  Matrix matrix = Matrix::unspecified;
  Range range = Range::unspecified;
  Interpolation chroma = Interpolation::bilinear;  // Or nearest.
  std::optional<Siting> siting;
};

struct AssumeOptions {
  std::optional<Alpha> alpha;
  std::optional<Order> order;
  Matrix matrix = Matrix::unspecified;
  Range range = Range::unspecified;
  Transfer transfer = Transfer::unspecified;
  Primaries primaries = Primaries::unspecified;
  std::optional<Siting> siting;
  std::optional<FieldOrder> fields;
};

Pipeline cast(SampleType type);
Pipeline convert(const Format& format, const ConvertOptions& options = {});
Pipeline planar();
Pipeline assume(const AssumeOptions& options);
Pipeline pack24(double min, double max);
Pipeline unpack24(double min, double max);
Pipeline normalize(const Tunable<std::vector<double>>& mean,
                   const Tunable<std::vector<double>>& deviation);
Pipeline invert();
// A chain's `gamma`, whose name the C library has taken.
Pipeline gamma_correct(const Tunable<double>& g);
Pipeline levels(const Tunable<double>& black, const Tunable<double>& white,
                const Tunable<double>& gamma = 1);
Pipeline threshold(const Tunable<double>& level);
// A chain's `threshold(otsu)`.
Pipeline threshold_otsu();
Pipeline color_matrix(const Tunable<std::vector<std::vector<double>>>& rows);
Pipeline lut3d(const std::filesystem::path& file);
enum class ColorSpace : std::uint8_t { srgb, display_p3 };

Pipeline to_profile(ColorSpace space);
Pipeline to_profile(const std::filesystem::path& file);
Pipeline flatten(const Tunable<std::vector<double>>& color = {1.0});
Pipeline linearize();
// By default, the curve that `linearize` took off.
Pipeline delinearize(Transfer transfer = Transfer::unspecified);
// The peak is in cd/m², and comes from the tags if absent.
Pipeline tonemap(std::optional<double> peak = {});
Pipeline dither(int bits);

struct ClaheOptions {
  double clip = 2;
  std::vector<int> tiles{8};  // Or {across, down}.
};

Pipeline equalize();
Pipeline clahe(const ClaheOptions& options = {});
Pipeline canny(const Tunable<double>& low, const Tunable<double>& high);

// These end a chain, with an image whose samples are u64 or f64.
Pipeline histogram(int bins = 256);
Pipeline stats();
Pipeline integral();

struct OverlayOptions {
  Tunable<double> opacity = 1;
};

struct BlendOptions {
  Tunable<double> opacity = 0.5;
  BlendMode mode = BlendMode::normal;
};

Pipeline overlay(const ImageArgument& other, const Tunable<int>& x, const Tunable<int>& y,
                 const OverlayOptions& options = {});
Pipeline blend(const ImageArgument& other, const BlendOptions& options = {});

enum class Rate : std::uint8_t { frame, field };
enum class Parity : std::uint8_t { from_tags, top_first, bottom_first };

struct DeinterlaceOptions {
  Rate rate = Rate::frame;
  Parity parity = Parity::from_tags;
};

struct DenoiseOptions {
  std::optional<Tunable<double>> sigma;  // Measured in each frame if absent.
  Tunable<double> strength = 1;
  bool temporal = true;
};

struct DebandOptions {
  Tunable<double> threshold = 0.012;
  int radius = 32;
};

Pipeline deinterlace(const DeinterlaceOptions& options = {});
Pipeline denoise(const DenoiseOptions& options = {});
Pipeline deband(const DebandOptions& options = {});

// A uniform's value or a sampler's image; or the result's "width", "height" or "format".
struct ShaderArgument {
  using Value = std::variant<double, std::vector<double>, std::string, VariableName, KeptName>;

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

// The steps that make a pipeline a graph; see docs/chains.md.
Pipeline keep(const std::string& name);
Pipeline use(const ImageArgument& image);
// A chain's `output($name)`.
Pipeline write_output(const std::string& name);

}  // namespace builtin
}  // namespace gaso
