// The filters as functions: `gaso::resize(1280, 720) | gaso::gaussian(2)`. Each is the filter of
// that name in docs/filters.md, and throws UsageError for the arguments that a chain refuses.
// tools/filters_header.py writes this file from the registry.
#pragma once

#include <cstdint>

#include "gaso/arguments.hpp"

namespace gaso {
// Inline, so that a filter's name cannot clash with one of the library's inner namespaces.
inline namespace builtin {

enum class Border : std::uint8_t { clamp, symmetric, reflect101, wrap, zero };
inline detail::Word word_for(Border value) {
  return detail::word_at(static_cast<std::size_t>(value),
                         {"clamp", "symmetric", "reflect101", "wrap", "zero"});
}

enum class Round : std::uint8_t { nearest, down };
inline detail::Word word_for(Round value) {
  return detail::word_at(static_cast<std::size_t>(value), {"nearest", "down"});
}

enum class Interpolation : std::uint8_t { nearest, bilinear, bicubic, lanczos, area };
inline detail::Word word_for(Interpolation value) {
  return detail::word_at(static_cast<std::size_t>(value),
                         {"nearest", "bilinear", "bicubic", "lanczos", "area"});
}

enum class Flip : std::uint8_t { x, y, both };
inline detail::Word word_for(Flip value) {
  return detail::word_at(static_cast<std::size_t>(value), {"x", "y", "both"});
}

enum class Gradient : std::uint8_t { x, y, magnitude };
inline detail::Word word_for(Gradient value) {
  return detail::word_at(static_cast<std::size_t>(value), {"x", "y", "magnitude"});
}

enum class Order : std::uint8_t { rgb, bgr };
inline detail::Word word_for(Order value) {
  return detail::word_at(static_cast<std::size_t>(value), {"rgb", "bgr"});
}

enum class Footprint : std::uint8_t { square, disk, cross };
inline detail::Word word_for(Footprint value) {
  return detail::word_at(static_cast<std::size_t>(value), {"square", "disk", "cross"});
}

enum class BlendMode : std::uint8_t { normal, add, multiply, screen, difference };
inline detail::Word word_for(BlendMode value) {
  return detail::word_at(static_cast<std::size_t>(value),
                         {"normal", "add", "multiply", "screen", "difference"});
}

enum class ColorSpace : std::uint8_t { srgb, display_p3 };
inline detail::Word word_for(ColorSpace value) {
  return detail::word_at(static_cast<std::size_t>(value), {"srgb", "display_p3"});
}

enum class Like : std::uint8_t { gaso, pillow, pillow12 };
inline detail::Word word_for(Like value) {
  return detail::word_at(static_cast<std::size_t>(value), {"gaso", "pillow", "pillow12"});
}

enum class Halves : std::uint8_t { even, down };
inline detail::Word word_for(Halves value) {
  return detail::word_at(static_cast<std::size_t>(value), {"even", "down"});
}

enum class Rate : std::uint8_t { frame, field };
inline detail::Word word_for(Rate value) {
  return detail::word_at(static_cast<std::size_t>(value), {"frame", "field"});
}

enum class Parity : std::uint8_t { from_tags, top_first, bottom_first };
inline detail::Word word_for(Parity value) {
  return detail::word_at(static_cast<std::size_t>(value), {"auto", "tff", "bff"});
}

inline detail::Word word_for(SampleType value) {
  return detail::word_at(static_cast<std::size_t>(value),
                         {"u8", "u16", "f16", "f32", "u64", "f64", "bf16"});
}

inline detail::Word word_for(Alpha value) {
  return detail::word_at(static_cast<std::size_t>(value), {"independent", "straight"});
}

inline detail::Word word_for(Matrix value) {
  return detail::word_at(static_cast<std::size_t>(value), {"", "bt601", "bt709", "bt2020"});
}

inline detail::Word word_for(Range value) {
  return detail::word_at(static_cast<std::size_t>(value), {"", "limited", "full"});
}

inline detail::Word word_for(Siting value) {
  return detail::word_at(static_cast<std::size_t>(value),
                         {"left", "center", "top_left", "top", "bottom_left", "bottom"});
}

inline detail::Word word_for(Transfer value) {
  return detail::word_at(static_cast<std::size_t>(value),
                         {"", "linear", "srgb", "bt1886", "pq", "hlg"});
}

inline detail::Word word_for(Primaries value) {
  return detail::word_at(static_cast<std::size_t>(value),
                         {"", "bt601_525", "bt601_625", "bt709", "bt2020", "display_p3"});
}

inline detail::Word word_for(FieldOrder value) {
  return detail::word_at(static_cast<std::size_t>(value),
                         {"progressive", "top_first", "bottom_first"});
}

enum class Fit : std::uint8_t { inside, cover };
inline detail::Word word_for(Fit value) {
  return detail::word_at(static_cast<std::size_t>(value), {"inside", "cover"});
}

enum class Anchor : std::uint8_t {
  top_left,
  top,
  top_right,
  left,
  center,
  right,
  bottom_left,
  bottom,
  bottom_right
};
inline detail::Word word_for(Anchor value) {
  return detail::word_at(static_cast<std::size_t>(value),
                         {"top_left", "top", "top_right", "left", "center", "right", "bottom_left",
                          "bottom", "bottom_right"});
}

struct BoxOptions {
  // How integer samples are rounded.
  Round round = Round::nearest;
  // What lies beyond the edge.
  Border border = Border::clamp;
};

// Takes the mean of a square around each pixel.
inline Pipeline box(int size, const BoxOptions& options = {}) {
  return detail::call(
      "box",
      {{"size", size}, {"round", word_for(options.round)}, {"border", word_for(options.border)}});
}

struct WindowOptions {
  // What lies beyond the edge.
  Border border = Border::clamp;
};

// Applies the same taps across and down, divided by their sum unless it is 0.
inline Pipeline separable(const std::vector<double>& taps, const WindowOptions& options = {}) {
  return detail::call("separable", {{"taps", taps}, {"border", word_for(options.border)}});
}

struct GaussianOptions {
  // How far the window reaches from its centre.
  std::optional<int> radius;
  // What lies beyond the edge.
  Border border = Border::clamp;
};

// Blurs with a sampled and normalised Gaussian.
inline Pipeline gaussian(const Tunable<double>& sigma, const GaussianOptions& options = {}) {
  return detail::call(
      "gaussian",
      {{"sigma", sigma}, {"radius", options.radius}, {"border", word_for(options.border)}});
}

struct ConvolveOptions {
  // What the sum is divided by.
  double divisor = 1;
  // A level that is added after dividing.
  Tunable<double> offset = 0;
  // What lies beyond the edge.
  Border border = Border::clamp;
};

// Applies a matrix of weights as it is written, without flipping it.
inline Pipeline convolve(const std::vector<std::vector<double>>& rows,
                         const ConvolveOptions& options = {}) {
  return detail::call("convolve", {{"rows", rows},
                                   {"divisor", options.divisor},
                                   {"offset", options.offset},
                                   {"border", word_for(options.border)}});
}

struct UnsharpOptions {
  // What the difference is multiplied by.
  Tunable<double> amount = 1;
  // A sample that differs by less than this level is left alone.
  Tunable<double> threshold = 0;
  // What lies beyond the edge.
  Border border = Border::clamp;
};

// Sharpens by adding the difference between the image and its Gaussian blur.
inline Pipeline unsharp(double sigma, const UnsharpOptions& options = {}) {
  return detail::call("unsharp", {{"sigma", sigma},
                                  {"amount", options.amount},
                                  {"threshold", options.threshold},
                                  {"border", word_for(options.border)}});
}

struct BilateralOptions {
  // How far the round window reaches from its centre.
  std::optional<int> radius;
  // What lies beyond the edge.
  Border border = Border::clamp;
};

// Blurs among neighbours of like colour, which keeps edges.
inline Pipeline bilateral(double sigma_space, const Tunable<double>& sigma_color,
                          const BilateralOptions& options = {}) {
  return detail::call("bilateral", {{"sigma_space", sigma_space},
                                    {"sigma_color", sigma_color},
                                    {"radius", options.radius},
                                    {"border", word_for(options.border)}});
}

// Gives the 3x3 Sobel gradient of the levels, as f32.
inline Pipeline sobel(Gradient axis = Gradient::magnitude, const WindowOptions& options = {}) {
  return detail::call("sobel", {{"axis", word_for(axis)}, {"border", word_for(options.border)}});
}

// Gives the sum of the four nearest levels less four times the pixel's own, as f32.
inline Pipeline laplacian(const WindowOptions& options = {}) {
  return detail::call("laplacian", {{"border", word_for(options.border)}});
}

struct HarrisOptions {
  // The width of the square that is summed, which is odd.
  int block = 3;
  // How much an edge counts against a corner.
  Tunable<double> k = 0.04;
  // What lies beyond the edge.
  Border border = Border::clamp;
};

// Gives the Harris corner response, as f32.
inline Pipeline harris(const HarrisOptions& options = {}) {
  return detail::call(
      "harris", {{"block", options.block}, {"k", options.k}, {"border", word_for(options.border)}});
}

// Takes the median of a square around each pixel, channel by channel.
inline Pipeline median(int size, const WindowOptions& options = {}) {
  return detail::call("median", {{"size", size}, {"border", word_for(options.border)}});
}

struct MorphologyOptions {
  // Which neighbours count.
  Footprint shape = Footprint::square;
  // What lies beyond the edge.
  Border border = Border::clamp;
};

// Takes the least sample under a shape around each pixel, channel by channel.
inline Pipeline erode(int size, const MorphologyOptions& options = {}) {
  return detail::call(
      "erode",
      {{"size", size}, {"shape", word_for(options.shape)}, {"border", word_for(options.border)}});
}

// Takes the greatest sample under a shape around each pixel, channel by channel.
inline Pipeline dilate(int size, const MorphologyOptions& options = {}) {
  return detail::call(
      "dilate",
      {{"size", size}, {"shape", word_for(options.shape)}, {"border", word_for(options.border)}});
}

// Erodes and then dilates, which removes bright details smaller than the shape.
inline Pipeline opening(int size, const MorphologyOptions& options = {}) {
  return detail::call(
      "open",
      {{"size", size}, {"shape", word_for(options.shape)}, {"border", word_for(options.border)}});
}

// Dilates and then erodes, which removes dark details smaller than the shape.
inline Pipeline closing(int size, const MorphologyOptions& options = {}) {
  return detail::call(
      "close",
      {{"size", size}, {"shape", word_for(options.shape)}, {"border", word_for(options.border)}});
}

struct ResizeOptions {
  // How samples are interpolated.
  Interpolation method = Interpolation::bicubic;
  // Whether shrinking widens the kernel of bilinear, bicubic and lanczos.
  bool antialias = true;
  // With short, the most that the longer side may be.
  std::optional<int> max_size;
  // pillow gives Pillow's very bytes for 8-bit images, and pillow12 those of its version 12.
  Like like = Like::gaso;
};

// Resamples the image to another size.
inline Pipeline resize(const Tunable<int>& width, const Tunable<int>& height,
                       const ResizeOptions& options = {}) {
  return detail::call("resize", {{"width", width},
                                 {"height", height},
                                 {"method", word_for(options.method)},
                                 {"antialias", options.antialias},
                                 {"max_size", options.max_size},
                                 {"like", word_for(options.like)}});
}

// Resamples the image to another size.
inline Pipeline resize_short(const Tunable<int>& shorter_side, const ResizeOptions& options = {}) {
  return detail::call("resize", {{"short", shorter_side},
                                 {"method", word_for(options.method)},
                                 {"antialias", options.antialias},
                                 {"max_size", options.max_size},
                                 {"like", word_for(options.like)}});
}

// Resamples the image to another size.
inline Pipeline resize_by(const Tunable<double>& scale, const ResizeOptions& options = {}) {
  return detail::call("resize", {{"scale", scale},
                                 {"method", word_for(options.method)},
                                 {"antialias", options.antialias},
                                 {"max_size", options.max_size},
                                 {"like", word_for(options.like)}});
}

struct LetterboxOptions {
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // How samples are interpolated.
  Interpolation method = Interpolation::bicubic;
};

// Resizes the image to fit a frame without changing its shape, and fills the rest.
inline Pipeline letterbox(int width, int height, const LetterboxOptions& options = {}) {
  return detail::call("letterbox", {{"width", width},
                                    {"height", height},
                                    {"fill", options.fill},
                                    {"method", word_for(options.method)}});
}

struct ThumbnailOptions {
  // With cover, it fills the box, and what is left over is cropped evenly.
  Fit fit = Fit::inside;
  // Whether a smaller image grows.
  bool enlarge = false;
  // How samples are interpolated.
  Interpolation method = Interpolation::bicubic;
};

// Shrinks the image to fit a box or to fill it, and keeps its shape.
inline Pipeline thumbnail(const Tunable<int>& width, std::optional<Tunable<int>> height = {},
                          const ThumbnailOptions& options = {}) {
  return detail::call("thumbnail", {{"width", width},
                                    {"height", height},
                                    {"fit", word_for(options.fit)},
                                    {"enlarge", options.enlarge},
                                    {"method", word_for(options.method)}});
}

// Keeps a rectangle, which must lie inside the image.
inline Pipeline crop(const Tunable<int>& x, const Tunable<int>& y, const Tunable<int>& width,
                     const Tunable<int>& height) {
  return detail::call("crop", {{"x", x}, {"y", y}, {"width", width}, {"height", height}});
}

struct CenterCropOptions {
  // Where half of an odd margin ends: even as in torchvision, or down as in Hugging Face.
  Halves round = Halves::even;
};

// Keeps a rectangle in the middle of the image.
inline Pipeline center_crop(const Tunable<int>& width, const Tunable<int>& height,
                            const CenterCropOptions& options = {}) {
  return detail::call("center_crop",
                      {{"width", width}, {"height", height}, {"round", word_for(options.round)}});
}

// Mirrors the image.
inline Pipeline flip(Flip axis, const Tunable<bool>& when = true) {
  return detail::call("flip", {{"axis", word_for(axis)}, {"when", when}});
}

// Swaps rows and columns.
inline Pipeline transpose() { return detail::call("transpose", {}); }

struct PadOptions {
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // What lies beyond the edge.
  std::optional<Border> border;
};

// Adds margins around the image.
inline Pipeline pad(int left, int top, int right, int bottom, const PadOptions& options = {}) {
  return detail::call("pad",
                      {{"left", left},
                       {"top", top},
                       {"right", right},
                       {"bottom", bottom},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

struct RotateOptions {
  // Whether the result is sized to hold the whole image, or keeps its size.
  bool expand = true;
  // How samples are interpolated.
  Interpolation method = Interpolation::bilinear;
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // What lies beyond the edge.
  std::optional<Border> border;
};

// Turns the image anticlockwise about its centre.
inline Pipeline rotate(const Tunable<double>& degrees, const RotateOptions& options = {}) {
  return detail::call("rotate",
                      {{"degrees", degrees},
                       {"expand", options.expand},
                       {"method", word_for(options.method)},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

struct WarpOptions {
  // The width of the result.
  std::optional<int> width;
  // The height of the result.
  std::optional<int> height;
  // How samples are interpolated.
  Interpolation method = Interpolation::bilinear;
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // What lies beyond the edge.
  std::optional<Border> border;
};

// Moves each point (x, y) of the image to matrix * (x, y, 1).
inline Pipeline warp_affine(const Tunable<std::vector<std::vector<double>>>& matrix,
                            const WarpOptions& options = {}) {
  return detail::call("warp_affine",
                      {{"matrix", matrix},
                       {"width", options.width},
                       {"height", options.height},
                       {"method", word_for(options.method)},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

// Moves each point (x, y) to (u / w, v / w), where (u, v, w) is matrix * (x, y, 1).
inline Pipeline warp_perspective(const Tunable<std::vector<std::vector<double>>>& matrix,
                                 const WarpOptions& options = {}) {
  return detail::call("warp_perspective",
                      {{"matrix", matrix},
                       {"width", options.width},
                       {"height", options.height},
                       {"method", word_for(options.method)},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

struct RemapOptions {
  // How samples are interpolated.
  Interpolation method = Interpolation::bilinear;
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // What lies beyond the edge.
  std::optional<Border> border;
};

// Takes each pixel from the place in the image that a map gives for it.
inline Pipeline remap(const ImageArgument& map, const RemapOptions& options = {}) {
  return detail::call("remap",
                      {{"map", map},
                       {"method", word_for(options.method)},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

// Changes the sample type, keeping levels: 255 as u8 is 1.0 as f32.
inline Pipeline cast(SampleType type) { return detail::call("cast", {{"type", word_for(type)}}); }

struct ConvertOptions {
  // The standard that the YUV follows.
  Matrix matrix = Matrix::unspecified;
  // Whether YUV luma spans 16 to 235 or 0 to 255, in 8 bits.
  Range range = Range::unspecified;
  // How subsampled chroma is enlarged or shrunk.
  Interpolation chroma = Interpolation::bilinear;
  // Where a subsampled chroma sample lies among its luma samples.
  std::optional<Siting> siting;
};

// Converts between gray, RGB and YUV formats.
inline Pipeline convert(const Format& format, const ConvertOptions& options = {}) {
  return detail::call("convert",
                      {{"format", format},
                       {"matrix", word_for(options.matrix)},
                       {"range", word_for(options.range)},
                       {"chroma", word_for(options.chroma)},
                       {"siting", options.siting ? word_for(*options.siting) : detail::Word{}}});
}

// Stores each channel in a plane of its own, as neural networks expect.
inline Pipeline planar() { return detail::call("planar", {}); }

struct AssumeOptions {
  // Whether blending weights colour by alpha (straight) or does not.
  std::optional<Alpha> alpha;
  // The order that the channels are really in.
  std::optional<Order> order;
  // The standard that the YUV follows.
  Matrix matrix = Matrix::unspecified;
  // Whether YUV luma spans 16 to 235 or 0 to 255, in 8 bits.
  Range range = Range::unspecified;
  // The curve between samples and light.
  Transfer transfer = Transfer::unspecified;
  // Which red, green and blue the colours are made of.
  Primaries primaries = Primaries::unspecified;
  // Where a subsampled chroma sample lies among its luma samples.
  std::optional<Siting> siting;
  // Whether the rows are interlaced, and which field is the earlier.
  std::optional<FieldOrder> fields;
};

// Relabels the image without changing a sample.
inline Pipeline assume(const AssumeOptions& options = {}) {
  return detail::call("assume",
                      {{"alpha", options.alpha ? word_for(*options.alpha) : detail::Word{}},
                       {"order", options.order ? word_for(*options.order) : detail::Word{}},
                       {"matrix", word_for(options.matrix)},
                       {"range", word_for(options.range)},
                       {"transfer", word_for(options.transfer)},
                       {"primaries", word_for(options.primaries)},
                       {"siting", options.siting ? word_for(*options.siting) : detail::Word{}},
                       {"fields", options.fields ? word_for(*options.fields) : detail::Word{}}});
}

// Computes (level - mean) / std, as f32 unless the input is f16.
inline Pipeline normalize(const Tunable<std::vector<double>>& mean,
                          const Tunable<std::vector<double>>& deviation) {
  return detail::call("normalize", {{"mean", mean}, {"std", deviation}});
}

// Gives 1 - level, and leaves opacity alone.
inline Pipeline invert() { return detail::call("invert", {}); }

// Raises each level to the power 1 / g, and leaves opacity alone.
inline Pipeline gamma_correct(const Tunable<double>& g) {
  return detail::call("gamma", {{"g", g}});
}

// Stretches the levels from black to white over 0 to 1, then applies a gamma.
inline Pipeline levels(const Tunable<double>& black, const Tunable<double>& white,
                       const Tunable<double>& gamma = 1) {
  return detail::call("levels", {{"black", black}, {"white", white}, {"gamma", gamma}});
}

// Gives 1 above a level and 0 elsewhere, and leaves opacity alone.
inline Pipeline threshold(const Tunable<double>& level) {
  return detail::call("threshold", {{"level", level}});
}

// Gives 1 above a level and 0 elsewhere, and leaves opacity alone.
inline Pipeline threshold_otsu() {
  return detail::call("threshold", {{"level", detail::Word{"otsu"}}});
}

// Multiplies the light by 2 to the power of stops.
inline Pipeline exposure(const Tunable<double>& stops) {
  return detail::call("exposure", {{"stops", stops}});
}

// Maps levels by a smooth curve through some points, and leaves opacity alone.
inline Pipeline curves(const std::vector<std::vector<double>>& points) {
  return detail::call("curves", {{"points", points}});
}

// Gives 1 where a level exceeds the mean around it less an offset, and 0 elsewhere.
inline Pipeline adaptive_threshold(int size, const Tunable<double>& offset = 0,
                                   const WindowOptions& options = {}) {
  return detail::call("adaptive_threshold",
                      {{"size", size}, {"offset", offset}, {"border", word_for(options.border)}});
}

// Adds Gaussian noise to each sample, and leaves opacity alone.
inline Pipeline add_noise(const Tunable<double>& sigma) {
  return detail::call("add_noise", {{"sigma", sigma}});
}

// Multiplies red, green and blue by a matrix, and leaves alpha alone.
inline Pipeline color_matrix(const Tunable<std::vector<std::vector<double>>>& rows) {
  return detail::call("color_matrix", {{"rows", rows}});
}

// Looks each colour up in a 3D table, in curves, or in both, and leaves alpha alone.
inline Pipeline lut3d(const std::filesystem::path& file) {
  return detail::call("lut3d", {{"file", file}});
}

// Takes off the image's transfer curve, and gives linear light as f32.
inline Pipeline linearize() { return detail::call("linearize", {}); }

// Puts a transfer curve on linear light.
inline Pipeline delinearize(Transfer transfer = Transfer::unspecified) {
  return detail::call("delinearize", {{"transfer", word_for(transfer)}});
}

// Turns HDR into SDR BT.709, by the curve of BT.2390.
inline Pipeline tonemap(std::optional<double> peak = {}) {
  return detail::call("tonemap", {{"peak", peak}});
}

// Converts the colours to another colour space, so that they look the same.
inline Pipeline to_profile(const std::filesystem::path& profile) {
  return detail::call("to_profile", {{"profile", profile}});
}

// Converts the colours to another colour space, so that they look the same.
inline Pipeline to_profile(ColorSpace profile) {
  return detail::call("to_profile", {{"profile", word_for(profile)}});
}

// Multiplies the colours, as torchvision does.
inline Pipeline brightness(const Tunable<double>& factor) {
  return detail::call("brightness", {{"factor", factor}});
}

// Moves the colours away from the image's mean gray, as torchvision does.
inline Pipeline contrast(const Tunable<double>& factor) {
  return detail::call("contrast", {{"factor", factor}});
}

// Moves each colour away from its own gray, as torchvision does.
inline Pipeline saturation(const Tunable<double>& factor) {
  return detail::call("saturation", {{"factor", factor}});
}

// Turns the hues, as torchvision does.
inline Pipeline hue(const Tunable<double>& shift) {
  return detail::call("hue", {{"shift", shift}});
}

// Moves each pixel away from a slight blur, as torchvision does.
inline Pipeline sharpness(const Tunable<double>& factor) {
  return detail::call("sharpness", {{"factor", factor}});
}

// Keeps only the highest bits of each colour sample.
inline Pipeline posterize(const Tunable<int>& bits) {
  return detail::call("posterize", {{"bits", bits}});
}

// Inverts the colour samples from a level upwards.
inline Pipeline solarize(const Tunable<double>& threshold) {
  return detail::call("solarize", {{"threshold", threshold}});
}

// Stretches each colour channel from its least sample to its largest.
inline Pipeline autocontrast() { return detail::call("autocontrast", {}); }

struct EraseOptions {
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
};

// Fills a rectangle.
inline Pipeline erase(const Tunable<int>& x, const Tunable<int>& y, const Tunable<int>& width,
                      const Tunable<int>& height, const EraseOptions& options = {}) {
  return detail::call(
      "erase", {{"x", x}, {"y", y}, {"width", width}, {"height", height}, {"fill", options.fill}});
}

// Rounds to a depth by an ordered pattern, so that areas keep their mean.
inline Pipeline dither(int bits) { return detail::call("dither", {{"bits", bits}}); }

struct EqualizeOptions {
  // pillow takes the steps of Pillow and torchvision, in place of OpenCV's.
  Like like = Like::gaso;
};

// Spreads each channel's levels evenly from 0 to 1, and leaves opacity alone.
inline Pipeline equalize(const EqualizeOptions& options = {}) {
  return detail::call("equalize", {{"like", word_for(options.like)}});
}

struct ClaheOptions {
  // The most that a bin may hold, in times the mean; 0 sets no limit.
  double clip = 2;
  // How many lie along each side, or [across, down].
  std::vector<int> tiles = {8};
};

// Equalizes each channel tile by tile with limited contrast, and leaves opacity alone.
inline Pipeline clahe(const ClaheOptions& options = {}) {
  return detail::call("clahe", {{"clip", options.clip}, {"tiles", options.tiles}});
}

// Gives a gray picture that is 1 on thin edges and 0 elsewhere.
inline Pipeline canny(const Tunable<double>& low, const Tunable<double>& high) {
  return detail::call("canny", {{"low", low}, {"high", high}});
}

// Counts the samples in equal bins, as a row of u64 for each channel.
inline Pipeline histogram(int bins = 256) { return detail::call("histogram", {{"bins", bins}}); }

// Gives the minimum, maximum, mean and standard deviation, as a row of f64 for each channel.
inline Pipeline stats() { return detail::call("stats", {}); }

// Sums the samples from the top left corner to each pixel, as u64 or f64.
inline Pipeline integral() { return detail::call("integral", {}); }

struct OverlayOptions {
  // What the other image's alpha is multiplied by.
  Tunable<double> opacity = 1;
  // The corner or side at which the two images meet.
  Anchor anchor = Anchor::top_left;
  // The other image's width, as a share of this one's.
  std::optional<double> scale;
};

// Lays another image over a part of this one.
inline Pipeline overlay(const ImageArgument& other, const Tunable<int>& x = 0,
                        const Tunable<int>& y = 0, const OverlayOptions& options = {}) {
  return detail::call("overlay", {{"other", other},
                                  {"x", x},
                                  {"y", y},
                                  {"opacity", options.opacity},
                                  {"anchor", word_for(options.anchor)},
                                  {"scale", options.scale}});
}

struct BlendOptions {
  // What the other image's alpha is multiplied by.
  Tunable<double> opacity = 0.5;
  // How the two colours combine.
  BlendMode mode = BlendMode::normal;
};

// Mixes in another image of the same size.
inline Pipeline blend(const ImageArgument& other, const BlendOptions& options = {}) {
  return detail::call(
      "blend", {{"other", other}, {"opacity", options.opacity}, {"mode", word_for(options.mode)}});
}

// Lays the image over a colour, and drops alpha.
inline Pipeline flatten(const Tunable<std::vector<double>>& color = {1}) {
  return detail::call("flatten", {{"color", color}});
}

struct DeinterlaceOptions {
  // Whether each frame makes a frame, or each field does.
  Rate rate = Rate::frame;
  // Whether the top field is first or the bottom one; auto asks the tags.
  Parity parity = Parity::from_tags;
  // Whether a second field is filled in from the next frame too, with rate=field.
  bool ahead = false;
};

// Makes whole frames of interlaced video, and keeps all detail where it is still.
inline Pipeline deinterlace(const DeinterlaceOptions& options = {}) {
  return detail::call("deinterlace", {{"rate", word_for(options.rate)},
                                      {"parity", word_for(options.parity)},
                                      {"ahead", options.ahead}});
}

struct InverseTelecineOptions {
  // Whether one frame in five is dropped. Give false for PAL, which repeats none.
  bool decimate = true;
};

// Recovers the frames of film from telecined video, and deinterlaces those whose fields have no
// match.
inline Pipeline inverse_telecine(const InverseTelecineOptions& options = {}) {
  return detail::call("inverse_telecine", {{"decimate", options.decimate}});
}

// Drops or repeats frames to give the video a constant rate, and keeps its length.
inline Pipeline fps(double rate) { return detail::call("fps", {{"rate", rate}}); }

struct SubtitlesOptions {
  // Subtitles such as SRT, ASS or WebVTT, or a video that has some.
  std::optional<std::filesystem::path> file;
  // Which of the file's streams of subtitles, counting from 0.
  int stream = 0;
};

// Burns subtitles into a video, with their styles and any fonts that are attached to their file.
inline Pipeline subtitles(const SubtitlesOptions& options = {}) {
  return detail::call("subtitles", {{"file", options.file}, {"stream", options.stream}});
}

struct TextOptions {
  // Where it goes.
  Anchor anchor = Anchor::top_left;
  // The height of a line, in pixels.
  std::optional<double> size;
  // One level of sRGB, or three.
  std::vector<double> color = {1};
  // A family that is installed.
  std::optional<std::string_view> font;
  // Its distance from the edges, in pixels.
  std::optional<double> margin;
  // The width of its dark or light edge, in pixels.
  std::optional<double> outline;
  // What {name} stands for.
  std::optional<std::string_view> name;
};

// Writes on the picture.
inline Pipeline text(std::string_view words, const TextOptions& options = {}) {
  return detail::call("text", {{"words", words},
                               {"anchor", word_for(options.anchor)},
                               {"size", options.size},
                               {"color", options.color},
                               {"font", options.font},
                               {"margin", options.margin},
                               {"outline", options.outline},
                               {"name", options.name}});
}

struct DenoiseOptions {
  // The standard deviation of the noise, as a level.
  std::optional<Tunable<double>> sigma;
  // What sigma is multiplied by.
  Tunable<double> strength = 1;
  // Whether earlier frames are used; false suits a batch of unrelated images.
  bool temporal = true;
};

// Removes noise by non-local means, and by averaging frames where they are still.
inline Pipeline denoise(const DenoiseOptions& options = {}) {
  return detail::call(
      "denoise",
      {{"sigma", options.sigma}, {"strength", options.strength}, {"temporal", options.temporal}});
}

struct DebandOptions {
  // A sample that differs from the blur by this level is left alone.
  Tunable<double> threshold = 0.012;
  // How far the blur reaches, in pixels; about the width of a band.
  int radius = 32;
};

// Smooths the steps in gentle gradients, and leaves edges and texture alone.
inline Pipeline deband(const DebandOptions& options = {}) {
  return detail::call("deband", {{"threshold", options.threshold}, {"radius", options.radius}});
}

// Applies a chain to some images, and leaves the others as they are.
inline Pipeline maybe(double p, const Pipeline& chain) {
  return detail::call("maybe", {{"p", p}, {"chain", chain}});
}

// Applies one of several chains to each image, all equally likely.
inline Pipeline one_of(const std::vector<Pipeline>& chains) {
  return detail::call("one_of", {{"chains", chains}});
}

// Leaves the image as it is, which one_of may choose too.
inline Pipeline copy() { return detail::call("copy", {}); }

struct RandomResizedCropOptions {
  // Its share of the image's area.
  std::optional<std::vector<double>> scale;
  // Its width over its height.
  std::optional<std::vector<double>> ratio;
  // How samples are interpolated.
  Interpolation method = Interpolation::bilinear;
  // As for resize.
  Like like = Like::gaso;
};

// Resizes a random rectangle of the image.
inline Pipeline random_resized_crop(int width, int height,
                                    const RandomResizedCropOptions& options = {}) {
  return detail::call("random_resized_crop", {{"width", width},
                                              {"height", height},
                                              {"scale", options.scale},
                                              {"ratio", options.ratio},
                                              {"method", word_for(options.method)},
                                              {"like", word_for(options.like)}});
}

struct RandomCropOptions {
  // What is first added on each side.
  int padding = 0;
  // Whether an image that is too small is padded.
  bool pad_if_needed = false;
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // What lies beyond the edge.
  std::optional<Border> border;
};

// Keeps a rectangle at a random place.
inline Pipeline random_crop(int width, int height, const RandomCropOptions& options = {}) {
  return detail::call("random_crop",
                      {{"width", width},
                       {"height", height},
                       {"padding", options.padding},
                       {"pad_if_needed", options.pad_if_needed},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

struct RandomFlipOptions {
  // As for flip.
  Flip axis = Flip::x;
};

// Mirrors some images.
inline Pipeline random_flip(double p = 0.5, const RandomFlipOptions& options = {}) {
  return detail::call("random_flip", {{"p", p}, {"axis", word_for(options.axis)}});
}

struct RandomAffineOptions {
  // The largest moves, as shares of the width and the height.
  std::optional<std::vector<double>> translate;
  // A range of factors.
  std::optional<std::vector<double>> scale;
  // The largest shear across in degrees, or a range, or one across and one down.
  std::vector<double> shear = {0};
  // How samples are interpolated.
  Interpolation method = Interpolation::nearest;
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // What lies beyond the edge.
  std::optional<Border> border;
};

// Turns, moves, scales and shears the image about its centre, by random amounts.
inline Pipeline random_affine(const std::vector<double>& degrees,
                              const RandomAffineOptions& options = {}) {
  return detail::call("random_affine",
                      {{"degrees", degrees},
                       {"translate", options.translate},
                       {"scale", options.scale},
                       {"shear", options.shear},
                       {"method", word_for(options.method)},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

struct RandomPerspectiveOptions {
  // The largest move, as a share of half a side.
  double distortion = 0.5;
  // The probability for each image.
  double p = 0.5;
  // How samples are interpolated.
  Interpolation method = Interpolation::bilinear;
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // What lies beyond the edge.
  std::optional<Border> border;
};

// Moves the corners of some images inwards, by random amounts.
inline Pipeline random_perspective(const RandomPerspectiveOptions& options = {}) {
  return detail::call("random_perspective",
                      {{"distortion", options.distortion},
                       {"p", options.p},
                       {"method", word_for(options.method)},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

struct RandomEraseOptions {
  // Its share of the image's area.
  std::optional<std::vector<double>> scale;
  // Its height over its width.
  std::optional<std::vector<double>> ratio;
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
};

// Fills a random rectangle of some images.
inline Pipeline random_erase(double p = 0.5, const RandomEraseOptions& options = {}) {
  return detail::call(
      "random_erase",
      {{"p", p}, {"scale", options.scale}, {"ratio", options.ratio}, {"fill", options.fill}});
}

// Changes brightness, contrast, saturation and hue by random amounts, in a random order.
inline Pipeline color_jitter(const std::vector<double>& brightness = {0},
                             const std::vector<double>& contrast = {0},
                             const std::vector<double>& saturation = {0},
                             const std::vector<double>& hue = {0}) {
  return detail::call("color_jitter", {{"brightness", brightness},
                                       {"contrast", contrast},
                                       {"saturation", saturation},
                                       {"hue", hue}});
}

struct TrivialAugmentOptions {
  // How many strengths there are.
  int bins = 31;
  // How samples are interpolated.
  Interpolation method = Interpolation::nearest;
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // What lies beyond the edge.
  std::optional<Border> border;
};

// Applies one of fourteen operations at a random strength, as TrivialAugmentWide does.
inline Pipeline trivial_augment(const TrivialAugmentOptions& options = {}) {
  return detail::call("trivial_augment",
                      {{"bins", options.bins},
                       {"method", word_for(options.method)},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

struct RandAugmentOptions {
  // How many are drawn.
  int operations = 2;
  // The strength, from 0.
  int magnitude = 9;
  // How many strengths there are.
  int bins = 31;
  // How samples are interpolated.
  Interpolation method = Interpolation::nearest;
  // The level beyond the image: one for all channels, or one for each.
  Tunable<std::vector<double>> fill = {0};
  // What lies beyond the edge.
  std::optional<Border> border;
};

// Applies several of those operations at one strength, as RandAugment does.
inline Pipeline rand_augment(const RandAugmentOptions& options = {}) {
  return detail::call("rand_augment",
                      {{"operations", options.operations},
                       {"magnitude", options.magnitude},
                       {"bins", options.bins},
                       {"method", word_for(options.method)},
                       {"fill", options.fill},
                       {"border", options.border ? word_for(*options.border) : detail::Word{}}});
}

// Runs a GLSL fragment shader, an mpv user shader or a Shadertoy shader. Its uniforms or
// parameters by name: a number, a list, a $name, or a sampler's image. For mpv and Shadertoy,
// scale multiplies the size.
inline Pipeline shader(const std::filesystem::path& file,
                       const std::vector<ShaderArgument>& arguments = {}) {
  return detail::call("shader", {{"file", file}}, arguments);
}

// Computes each pixel's colour by a GLSL expression, and leaves alpha alone. Names for the
// expression: a number, a list of 2 to 4, a $name, or an image.
inline Pipeline expr(std::string_view expression,
                     const std::vector<ShaderArgument>& arguments = {}) {
  return detail::call("expr", {{"expression", expression}}, arguments);
}

struct NetworkOptions {
  // Permits halves on tensor cores, so that devices may differ.
  bool fast = false;
};

// Runs an image-to-image network, such as an upscaler, from an ONNX file.
inline Pipeline network(const std::filesystem::path& file, const NetworkOptions& options = {}) {
  return detail::call("network", {{"file", file}, {"fast", options.fast}});
}

// Runs a kernel written in CUDA C++, with a thread for each pixel of the result. Members of the
// kernel's gaso::Values: a number, a $name, or a list of them.
inline Pipeline cuda_kernel(const std::filesystem::path& file, std::string_view name,
                            const std::vector<ShaderArgument>& arguments = {}) {
  return detail::call("cuda_kernel", {{"file", file}, {"name", name}}, arguments);
}

// Names the image at this point of the chain, so that later filters can use it.
inline Pipeline keep(const std::string& name) {
  return detail::call("keep", {{"name", KeptName{name}}});
}

// Goes on from another image.
inline Pipeline use(const ImageArgument& image) { return detail::call("use", {{"image", image}}); }

// Writes the image at this point of the chain to a further output, and goes on.
inline Pipeline write_output(const std::string& name) {
  return detail::call("output", {{"name", VariableName{name}}});
}

// Stores one channel as 24-bit fixed point in the colours of opaque rgba8.
inline Pipeline pack24(double min, double max) {
  return detail::call("pack24", {{"min", min}, {"max", max}});
}

// Turns what pack24 wrote back into gray32f.
inline Pipeline unpack24(double min, double max) {
  return detail::call("unpack24", {{"min", min}, {"max", max}});
}

struct PatchifyOptions {
  // Patches come in squares of this many a side, as for Qwen2-VL.
  int merge = 1;
  // How often each channel of a patch is written.
  int repeat = 1;
};

// Makes a row of each square patch, with its samples by channel, row and column.
inline Pipeline patchify(int size, const PatchifyOptions& options = {}) {
  return detail::call("patchify",
                      {{"size", size}, {"merge", options.merge}, {"repeat", options.repeat}});
}

}  // namespace builtin
}  // namespace gaso
