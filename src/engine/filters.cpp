// Each function writes its call as chain text, so the two cannot differ in checks or meaning.
#include "gaso/filters.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "filters/registry.hpp"

namespace gaso {
namespace {

std::string checked_name(const std::string& name) {
  if (is_word(name)) return name;
  fail<UsageError>("'{}' is not a name; use letters, digits and _, starting with a letter", name);
}

std::string written(double number) { return filters::to_text(number); }
std::string written(const std::string& text) { return filters::in_quotes(text); }
std::string written(const VariableName& variable) { return "$" + checked_name(variable.name); }
std::string written(const KeptName& kept) { return checked_name(kept.name); }

template <class Item>
std::string written(const std::vector<Item>& items) {
  std::string list;
  for (const Item& item : items) list += (list.empty() ? "" : ", ") + written(item);
  return "[" + list + "]";
}

template <class Value>
std::string written(const Tunable<Value>& given) {
  if (const auto* variable = std::get_if<VariableName>(&given.value)) return written(*variable);
  if constexpr (std::same_as<Value, bool>) {
    return std::get<bool>(given.value) ? "true" : "false";
  } else {
    return written(std::get<Value>(given.value));
  }
}

std::string written(const ImageArgument& image) {
  return std::visit([](const auto& given) { return written(given); }, image.value);
}

class CallText {
 public:
  template <class... Positional>
  explicit CallText(std::string_view filter, const Positional&... values) : filter_(filter) {
    (append(written(values)), ...);
  }

  CallText& word(std::string_view name, std::string_view text) {
    const filters::Parameter* known = parameter(name);
    if (known == nullptr || known->fallback != text) append(fmt::format("{}={}", name, text));
    return *this;
  }

  template <class Value>
  CallText& value(std::string_view name, const Value& given) {
    return word(name, written(given));
  }

  CallText& value(std::string_view name, std::optional<int> given) {
    return given ? value(name, *given) : *this;
  }

  CallText& fill(const Tunable<std::vector<double>>& levels) {
    return written(levels) == "[]" ? *this : value("fill", levels);
  }

  // The enumerators from `first` on are in the order of the parameter's choices.
  template <class Enum>
  CallText& choice(std::string_view name, Enum given, Enum first = {}) {
    if (given < first) return *this;
    const auto index = static_cast<std::size_t>(given) - static_cast<std::size_t>(first);
    const auto& choices = parameter(name)->choices;
    return word(name, index < choices.size() ? choices[index] : "unknown");
  }

  template <class Enum>
  CallText& choice(std::string_view name, std::optional<Enum> given) {
    return given ? choice(name, *given) : *this;
  }

  Pipeline parse() const { return Pipeline::parse(fmt::format("{}({})", filter_, arguments_)); }

 private:
  void append(const std::string& text) { arguments_ += (arguments_.empty() ? "" : ", ") + text; }

  const filters::Parameter* parameter(std::string_view name) const {
    const auto& parameters = filters::find_filter(filter_).parameters;
    const auto found = std::ranges::find(parameters, name, &filters::Parameter::name);
    return found != parameters.end() ? &*found : nullptr;
  }

  std::string_view filter_;
  std::string arguments_;
};

Pipeline with_options(CallText call, const ResizeOptions& options) {
  return call.choice("method", options.method)
      .word("antialias", options.antialias ? "true" : "false")
      .parse();
}

Pipeline with_options(CallText call, const MorphologyOptions& options) {
  return call.choice("shape", options.shape).choice("border", options.border).parse();
}

Pipeline with_options(CallText call, const WarpOptions& options) {
  return call.value("width", options.width)
      .value("height", options.height)
      .choice("method", options.method)
      .fill(options.fill)
      .parse();
}

Pipeline with_arguments(CallText call, const std::vector<ShaderArgument>& arguments) {
  for (const ShaderArgument& argument : arguments) {
    std::visit([&](const auto& given) { call.value(checked_name(argument.name), given); },
               argument.value);
  }
  return call.parse();
}

}  // namespace

inline namespace builtin {

Pipeline box(int size, const BoxOptions& options) {
  return CallText("box", size)
      .choice("round", options.round)
      .choice("border", options.border)
      .parse();
}

Pipeline separable(const std::vector<double>& taps, const WindowOptions& options) {
  return CallText("separable", taps).choice("border", options.border).parse();
}

Pipeline gaussian(const Tunable<double>& sigma, const GaussianOptions& options) {
  return CallText("gaussian", sigma)
      .value("radius", options.radius)
      .choice("border", options.border)
      .parse();
}

Pipeline convolve(const std::vector<std::vector<double>>& rows, const ConvolveOptions& options) {
  return CallText("convolve", rows)
      .value("divisor", options.divisor)
      .value("offset", options.offset)
      .choice("border", options.border)
      .parse();
}

Pipeline median(int size, const WindowOptions& options) {
  return CallText("median", size).choice("border", options.border).parse();
}

Pipeline unsharp(double sigma, const UnsharpOptions& options) {
  return CallText("unsharp", sigma)
      .value("amount", options.amount)
      .value("threshold", options.threshold)
      .choice("border", options.border)
      .parse();
}

Pipeline bilateral(double sigma_space, const Tunable<double>& sigma_color,
                   const BilateralOptions& options) {
  return CallText("bilateral", sigma_space, sigma_color)
      .value("radius", options.radius)
      .choice("border", options.border)
      .parse();
}

Pipeline sobel(Gradient axis, const WindowOptions& options) {
  return CallText("sobel").choice("axis", axis).choice("border", options.border).parse();
}

Pipeline laplacian(const WindowOptions& options) {
  return CallText("laplacian").choice("border", options.border).parse();
}

Pipeline harris(const HarrisOptions& options) {
  return CallText("harris")
      .value("block", options.block)
      .value("k", options.k)
      .choice("border", options.border)
      .parse();
}

Pipeline erode(int size, const MorphologyOptions& options) {
  return with_options(CallText("erode", size), options);
}

Pipeline dilate(int size, const MorphologyOptions& options) {
  return with_options(CallText("dilate", size), options);
}

Pipeline opening(int size, const MorphologyOptions& options) {
  return with_options(CallText("open", size), options);
}

Pipeline closing(int size, const MorphologyOptions& options) {
  return with_options(CallText("close", size), options);
}

Pipeline resize(const Tunable<int>& width, const Tunable<int>& height,
                const ResizeOptions& options) {
  return with_options(CallText("resize", width, height), options);
}

Pipeline resize_short(const Tunable<int>& shorter_side, const ResizeOptions& options) {
  return with_options(CallText("resize").value("short", shorter_side), options);
}

Pipeline resize_by(const Tunable<double>& scale, const ResizeOptions& options) {
  return with_options(CallText("resize").value("scale", scale), options);
}

Pipeline crop(const Tunable<int>& x, const Tunable<int>& y, const Tunable<int>& width,
              const Tunable<int>& height) {
  return CallText("crop", x, y, width, height).parse();
}

Pipeline center_crop(const Tunable<int>& width, const Tunable<int>& height) {
  return CallText("center_crop", width, height).parse();
}

Pipeline flip(Flip axis, const Tunable<bool>& when) {
  return CallText("flip").choice("axis", axis).value("when", when).parse();
}

Pipeline transpose() { return CallText("transpose").parse(); }

Pipeline pad(int left, int top, int right, int bottom, const PadOptions& options) {
  return CallText("pad", left, top, right, bottom)
      .fill(options.fill)
      .choice("border", options.border)
      .parse();
}

Pipeline letterbox(int width, int height, const LetterboxOptions& options) {
  return CallText("letterbox", width, height)
      .fill(options.fill)
      .choice("method", options.method)
      .parse();
}

Pipeline rotate(const Tunable<double>& degrees, const RotateOptions& options) {
  return CallText("rotate", degrees)
      .word("expand", options.expand ? "true" : "false")
      .choice("method", options.method)
      .fill(options.fill)
      .parse();
}

Pipeline warp_affine(const Tunable<std::vector<std::vector<double>>>& matrix,
                     const WarpOptions& options) {
  return with_options(CallText("warp_affine", matrix), options);
}

Pipeline warp_perspective(const Tunable<std::vector<std::vector<double>>>& matrix,
                          const WarpOptions& options) {
  return with_options(CallText("warp_perspective", matrix), options);
}

Pipeline remap(const ImageArgument& map, const RemapOptions& options) {
  return CallText("remap", map).choice("method", options.method).fill(options.fill).parse();
}

Pipeline cast(SampleType type) { return CallText("cast").choice("type", type).parse(); }

Pipeline convert(const Format& format, const ConvertOptions& options) {
  if (options.chroma > Interpolation::bilinear) {
    fail<UsageError>("convert: chroma must be bilinear or nearest");
  }
  return CallText("convert")
      .word("format", format.name())
      .choice("matrix", options.matrix, Matrix::bt601)
      .choice("range", options.range, Range::limited)
      .word("chroma", options.chroma == Interpolation::nearest ? "nearest" : "bilinear")
      .choice("siting", options.siting)
      .parse();
}

Pipeline planar() { return CallText("planar").parse(); }

Pipeline assume(const AssumeOptions& options) {
  return CallText("assume")
      .choice("alpha", options.alpha)
      .choice("order", options.order)
      .choice("matrix", options.matrix, Matrix::bt601)
      .choice("range", options.range, Range::limited)
      .choice("transfer", options.transfer, Transfer::linear)
      .choice("primaries", options.primaries, Primaries::bt601_525)
      .choice("siting", options.siting)
      .choice("fields", options.fields)
      .parse();
}

Pipeline pack24(double min, double max) { return CallText("pack24", min, max).parse(); }
Pipeline unpack24(double min, double max) { return CallText("unpack24", min, max).parse(); }

Pipeline normalize(const Tunable<std::vector<double>>& mean,
                   const Tunable<std::vector<double>>& deviation) {
  return CallText("normalize", mean, deviation).parse();
}

Pipeline invert() { return CallText("invert").parse(); }

Pipeline gamma_correct(const Tunable<double>& g) { return CallText("gamma", g).parse(); }

Pipeline levels(const Tunable<double>& black, const Tunable<double>& white,
                const Tunable<double>& gamma) {
  return CallText("levels", black, white).value("gamma", gamma).parse();
}

Pipeline threshold(const Tunable<double>& level) { return CallText("threshold", level).parse(); }

Pipeline threshold_otsu() { return CallText("threshold").word("level", "otsu").parse(); }

Pipeline equalize() { return CallText("equalize").parse(); }

Pipeline clahe(const ClaheOptions& options) {
  CallText call("clahe");
  call.value("clip", options.clip);
  const std::vector<int>& tiles = options.tiles;
  return (tiles.size() == 1 ? call.value("tiles", 1.0 * tiles[0]) : call.value("tiles", tiles))
      .parse();
}

Pipeline canny(const Tunable<double>& low, const Tunable<double>& high) {
  return CallText("canny", low, high).parse();
}
Pipeline histogram(int bins) { return CallText("histogram").value("bins", 1.0 * bins).parse(); }
Pipeline stats() { return CallText("stats").parse(); }
Pipeline integral() { return CallText("integral").parse(); }

Pipeline color_matrix(const Tunable<std::vector<std::vector<double>>>& rows) {
  return CallText("color_matrix", rows).parse();
}

Pipeline lut3d(const std::filesystem::path& file) {
  return CallText("lut3d", file.string()).parse();
}

Pipeline to_profile(ColorSpace space) {
  return Pipeline::parse(space == ColorSpace::srgb ? "to_profile(srgb)" : "to_profile(display_p3)");
}

Pipeline to_profile(const std::filesystem::path& file) {
  return CallText("to_profile", file.string()).parse();
}

Pipeline flatten(const Tunable<std::vector<double>>& color) {
  return CallText("flatten", color).parse();
}

Pipeline linearize() { return CallText("linearize").parse(); }

Pipeline delinearize(Transfer transfer) {
  if (transfer == Transfer::linear) {
    fail<UsageError>("delinearize: transfer must be srgb, bt1886, pq or hlg");
  }
  return CallText("delinearize").choice("transfer", transfer, Transfer::srgb).parse();
}

Pipeline tonemap(std::optional<double> peak) {
  return (peak ? CallText("tonemap", *peak) : CallText("tonemap")).parse();
}

Pipeline dither(int bits) { return CallText("dither", bits).parse(); }

Pipeline overlay(const ImageArgument& other, const Tunable<int>& x, const Tunable<int>& y,
                 const OverlayOptions& options) {
  return CallText("overlay", other, x, y).value("opacity", options.opacity).parse();
}

Pipeline blend(const ImageArgument& other, const BlendOptions& options) {
  return CallText("blend", other)
      .value("opacity", options.opacity)
      .choice("mode", options.mode)
      .parse();
}

Pipeline deinterlace(const DeinterlaceOptions& options) {
  return CallText("deinterlace")
      .choice("rate", options.rate)
      .choice("parity", options.parity)
      .parse();
}

Pipeline denoise(const DenoiseOptions& options) {
  CallText call("denoise");
  if (options.sigma) call.value("sigma", *options.sigma);
  return call.value("strength", options.strength)
      .word("temporal", options.temporal ? "true" : "false")
      .parse();
}

Pipeline deband(const DebandOptions& options) {
  return CallText("deband")
      .value("threshold", options.threshold)
      .value("radius", options.radius)
      .parse();
}

Pipeline shader(const std::filesystem::path& file, const std::vector<ShaderArgument>& arguments) {
  return with_arguments(CallText("shader", file.string()), arguments);
}

Pipeline expr(std::string_view expression, const std::vector<ShaderArgument>& arguments) {
  return with_arguments(CallText("expr", std::string(expression)), arguments);
}

Pipeline cuda_kernel(const std::filesystem::path& file, std::string_view name,
                     const std::vector<ShaderArgument>& arguments) {
  return with_arguments(CallText("cuda_kernel", file.string(), std::string(name)), arguments);
}

Pipeline keep(const std::string& name) { return CallText("keep", KeptName{name}).parse(); }

Pipeline use(const ImageArgument& image) { return CallText("use", image).parse(); }

Pipeline write_output(const std::string& name) {
  return CallText("output", VariableName{name}).parse();
}

}  // namespace builtin
}  // namespace gaso
