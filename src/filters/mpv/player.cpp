#include "filters/mpv/player.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "filters/mpv/display.hpp"
#include "filters/mpv/scaler.hpp"
#include "filters/names.hpp"
#include "filters/pictures.hpp"
#include "filters/yuv/coding.hpp"
#include "filters/yuv/convert.hpp"
#include "ir/math.hpp"

namespace gaso::filters::mpv {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;
using shader::Texture;
using shader::mpv::Area;
using shader::mpv::Hooks;
using shader::mpv::Plane;

// The curve in which players enlarge, so that ringing is less.
constexpr double sigmoid_centre = 0.75;
constexpr double sigmoid_slope = 6.5;

double logistic(double x) { return 1 / (1 + std::exp(sigmoid_slope * (sigmoid_centre - x))); }

Value to_sigmoid(Value light) {
  const Value height = fma(clamp(light, 0, 1), logistic(1) - logistic(0), logistic(0));
  return fma(ir::log(1 / height - 1), -1 / sigmoid_slope, sigmoid_centre);
}

Value from_sigmoid(Value level) {
  const Value height = 1 / (1 + ir::exp((sigmoid_centre - clamp(level, 0, 1)) * sigmoid_slope));
  return (height - logistic(0)) * (1 / (logistic(1) - logistic(0)));
}

Area whole(Size size) { return {{}, {1.0 * size.width, 1.0 * size.height}}; }

Area chroma_area(const Layout& layout) {
  const auto [across, down] = yuv::chroma_grid(layout);
  const auto corner = [](yuv::Spacing spacing) {
    return 0.5 - (spacing.origin + 1.0) / (2 * spacing.step);
  };
  return {{corner(across), corner(down)},
          {1.0 * layout.width / across.step, 1.0 * layout.height / down.step}};
}

// What a pass reads for a stored 1 of YUV. It sees the codes, and not levels with black at 0.
double unit_of(const Layout& layout) {
  const Format& format = layout.format;
  if (format.type != SampleType::u16) return 1.0 / full_scale(format.type);
  const int padding = yuv::padding_bits(format);
  const int depth = yuv::depth_of(format);
  if (layout.tags.range == Range::full) return std::ldexp(1.0 / ((1 << depth) - 1), -padding);
  return std::ldexp(1.0 / 65535, 16 - depth - padding);
}

// Makes channel `from` of another texture this one's channel `to`.
void take_channel(Texture& texture, int to, const Texture& other, int from) {
  texture.rgba[to] = other.rgba[from];
  texture.fill[to] = other.fill[from];
}

Plane plane_of_channels(const Plane& plane, std::initializer_list<int> channels) {
  Plane part{{plane.texture.size}, plane.area};
  for (int to = 0; const int from : channels) take_channel(part.texture, to++, plane.texture, from);
  return part;
}

class Player {
 public:
  Player(graph::Graph& graph, Hooks& hooks, const Picture& input, const Layout& output)
      : graph_(graph), hooks_(hooks), input_(input), output_(output) {}

  Picture run() {
    input_.layout.format.is_yuv() ? read_yuv() : read_levels();
    hooks_.set_source(first_.area);
    if (chroma_) hooks_.offer("CHROMA", *chroma_);
    if (alpha_) hooks_.offer("ALPHA", *alpha_);
    first_ = hooks_.run(has_luma_ ? "LUMA" : "RGB", first_);
    if (chroma_) chroma_ = hooks_.run("CHROMA", *chroma_);
    if (alpha_) alpha_ = hooks_.run("ALPHA", *alpha_);
    if (output_.format.is_yuv() && !needs_rgb()) return write_planes();

    const Plane native = hooked("NATIVE", merged());
    const Plane main = hooked("MAIN", has_luma_ ? decoded(native) : native);
    return write(hooked("OUTPUT", hooked("PREOUTPUT", enlarged(main))));
  }

 private:
  Size output_size() const { return {output_.width, output_.height}; }

  bool needs_rgb() const {
    constexpr std::array points{"CHROMA_SCALED", "NATIVE",     "MAIN",   "LINEAR",    "SIGMOID",
                                "PREKERNEL",     "POSTKERNEL", "SCALED", "PREOUTPUT", "OUTPUT"};
    return std::ranges::any_of(points,
                               [&](const char* point) { return hooks_.has_pass_at(point); });
  }

  Plane mapped(std::string name, const Plane& plane, const std::function<Values(Values)>& change) {
    ir::Builder builder;
    const Values texel = change(shader::texel_of(builder, plane.texture));
    return {shader::add_texture(graph_, std::move(name), plane.texture.size, texel), plane.area};
  }

  Plane curved(std::string name, const Plane& plane, const std::function<Value(Value)>& curve) {
    return mapped(std::move(name), plane, [&](Values texel) {
      std::transform(texel.begin(), texel.begin() + 3, texel.begin(), curve);
      return texel;
    });
  }

  // A player draws the image into a texture of halves for the passes that hook it.
  Plane hooked(const std::string& point, Plane plane) {
    const auto is_half = [&](const std::optional<ir::Channel>& channel) {
      return !channel || graph_[channel->image].holds_halves;
    };
    if (hooks_.has_pass_at(point) && !std::ranges::all_of(plane.texture.rgba, is_half)) {
      ir::Builder builder;
      plane.texture = shader::add_half_texture(graph_, "hook." + point, plane.texture.size,
                                               shader::texel_of(builder, plane.texture));
    }
    return hooks_.run(point, plane);
  }

  void read_yuv() {
    const Layout& layout = input_.layout;
    const double unit = unit_of(layout);
    const auto read = [&](int index, const char* name) {
      return shader::texture_in(graph_,
                                map_pixels(graph_, name, input_.stages[index], [&](Values pixel) {
                                  for (Value& sample : pixel)
                                    sample = divide_by_constant(to_float(sample), 1 / unit);
                                  return pixel;
                                }));
    };
    first_ = {read(0, "codes.y"), whole(size_of(input_))};
    chroma_ = {read(1, "codes.uv"), chroma_area(layout)};
    const auto coding = [&](yuv::Plane plane) {
      const auto [zero, span] = yuv::coding_of(layout, plane);
      return yuv::Coding{zero * unit, span * unit};
    };
    luma_coding_ = coding(yuv::Plane::luma);
    chroma_coding_ = coding(yuv::Plane::chroma);
    matrix_ = layout.tags.matrix;
  }

  void read_levels() {
    const Plane all{shader::texture_of(graph_, input_), whole(size_of(input_))};
    if (input_.layout.format.has_alpha()) alpha_ = plane_of_channels(all, {3});
    if (is_gray(input_.layout.format)) {
      first_ = plane_of_channels(all, {0});
    } else if (hooks_.needs_yuv()) {
      const yuv::Rows rows = yuv::rgb_to_yuv(matrix_);
      const Plane planes = mapped("convert.yuv", all, [&](const Values& rgb) {
        // Relative to green, so that gray has no chroma exactly.
        const auto off_green = [&](const std::array<double, 3>& row) {
          return fma(rgb[0] - rgb[1], row[0], (rgb[2] - rgb[1]) * row[2]);
        };
        return Values{off_green(rows[0]) + rgb[1], off_green(rows[1]) + chroma_coding_.zero,
                      off_green(rows[2]) + chroma_coding_.zero};
      });
      first_ = plane_of_channels(planes, {0});
      chroma_ = plane_of_channels(planes, {1, 2});
    } else {
      first_ = all;
      has_luma_ = false;
    }
  }

  // All planes on the texels of the first. A fraction of a texel in its offset is left for the last
  // scaler, so that it is blurred only once.
  Plane merged() {
    Area area = first_.area;
    for (double& corner : area.corner) corner -= std::trunc(corner);
    const Size size{std::max(static_cast<int>(std::lround(area.size[0])), 1),
                    std::max(static_cast<int>(std::lround(area.size[1])), 1)};
    Plane all = scaled(graph_, first_, has_luma_ ? 1 : 3, size, area);
    if (has_luma_)
      all.texture.fill[1] = all.texture.fill[2] = static_cast<float>(chroma_coding_.zero);
    if (chroma_) {
      const Plane chroma = hooked("CHROMA_SCALED", scaled(graph_, *chroma_, 2, size, area));
      take_channel(all.texture, 1, chroma.texture, 0);
      take_channel(all.texture, 2, chroma.texture, 1);
    }
    if (alpha_) {
      alpha_ = hooked("ALPHA_SCALED", scaled(graph_, *alpha_, 1, size, area));
      take_channel(all.texture, 3, alpha_->texture, 0);
    }
    hooks_.set_source(area);
    return all;
  }

  static Value level_of(Value code, const yuv::Coding& coding) {
    return (code - coding.zero) * (1 / coding.span);
  }

  Plane decoded(const Plane& native) {
    if (!chroma_) return plane_of_channels(native, {0, 0, 0, 3});
    const yuv::Rows rows = yuv::yuv_to_rgb(matrix_);
    return mapped("convert", native, [&](const Values& codes) {
      const Value y = level_of(codes[0], luma_coding_);
      const Value u = level_of(codes[1], chroma_coding_);
      const Value v = level_of(codes[2], chroma_coding_);
      return Values{fma(v, rows[0][2], y), fma(u, rows[1][1], fma(v, rows[1][2], y)),
                    fma(u, rows[2][1], y), codes[3]};
    });
  }

  // Scaling is in the picture's own curve, unless a pass asks for another.
  Plane enlarged(Plane plane) {
    const Display display(input_.layout.tags);
    const double top = display.brightest();
    const bool in_sigmoid = hooks_.has_pass_at("SIGMOID");
    const bool in_light = in_sigmoid || hooks_.has_pass_at("LINEAR");
    if (in_light) {
      plane = hooked("LINEAR",
                     mapped("linearize", plane, std::bind_front(&Display::light_of, display)));
    }
    if (in_sigmoid) {
      plane = hooked("SIGMOID",
                     curved("sigmoid", plane, [&](Value v) { return to_sigmoid(v * (1 / top)); }));
    }
    plane = hooked("PREKERNEL", plane);
    plane = hooked("POSTKERNEL",
                   scaled(graph_, plane, alpha_ ? 4 : 3, output_size(), whole(output_size())));
    if (in_sigmoid)
      plane = curved("unsigmoid", plane, [&](Value v) { return from_sigmoid(v) * top; });
    plane = hooked("SCALED", plane);
    if (!in_light) return plane;
    return mapped("delinearize", plane, std::bind_front(&Display::levels_of, display));
  }

  // Shaders are written for video, and many treat alpha as a fourth colour or leave anything in it.
  // So what they write counts only where the input is neither opaque nor clear.
  Value opacity(graph::StageBuilder& stage, Value written) const {
    if (!alpha_) return stage.real(1);
    const Texture& texture = alpha_->texture;
    if (!texture.rgba[0]) return stage.real(texture.fill[0]);
    const auto along = [&](int axis, Value pixel, int pixels, int texels) {
      const Value share = (to_float(pixel) + 0.5) / to_float(stage.extent(axis, pixels));
      return fma(share, alpha_->area.size[axis] / texels, alpha_->area.corner[axis] / texels);
    };
    const Value u = along(0, stage.x(), output_.width, texture.size.width);
    const Value v = along(1, stage.y(), output_.height, texture.size.height);
    const Value given = stage.sample(*texture.rgba[0], u, v, ir::Border::clamp);
    const Value is_clear = equal(given, 0);
    return select(is_clear | equal(given, 1), given, written);
  }

  Picture write(const Plane& plane) {
    Layout layout = output_;
    if (layout.format.is_yuv()) layout.format = {Channels::rgb, SampleType::f32};
    graph::StageBuilder stage(graph_, "shader", output_size());
    Values rgba = shader::texel_of(stage, plane.texture);
    rgba[3] = opacity(stage, rgba[3]);
    Picture result{layout, {stage.finish(shader::samples_of(rgba, layout.format))}};
    if (!output_.format.is_yuv()) return result;
    return yuv::from_rgb(graph_, result, output_, yuv::chroma_grid(output_), yuv::Chroma::bilinear);
  }

  // Without the detour through RGB, a plane that no pass changes is not blurred.
  Picture write_planes() {
    const auto write_plane = [&](const char* name, const Plane& plane, int channels,
                                 const Area& area) {
      const Size size = channel_size(output_, channels - 1);
      const Texture texture = scaled(graph_, plane, channels, size, area).texture;
      graph::StageBuilder stage(graph_, name, size);
      Values samples = shader::texel_of(stage, texture);
      samples.resize(channels);
      for (Value& sample : samples) {
        sample = yuv::sample_for(sample, 1 / unit_of(output_), 0, output_.format);
      }
      return stage.finish(samples);
    };
    const graph::StageId luma = write_plane("shader.y", first_, 1, whole(output_size()));
    return {output_, {luma, write_plane("shader.uv", *chroma_, 2, chroma_area(output_))}};
  }

  graph::Graph& graph_;
  Hooks& hooks_;
  const Picture& input_;
  const Layout& output_;

  Plane first_;  // Luma, or RGB.
  bool has_luma_ = true;
  std::optional<Plane> chroma_;
  std::optional<Plane> alpha_;
  // These defaults are for planes that are made from gray or RGB.
  yuv::Coding luma_coding_;
  yuv::Coding chroma_coding_{0.5, 1};
  Matrix matrix_ = Matrix::bt709;
};

[[noreturn]] void reject_idle(const std::vector<shader::PassReport>& reports, bool is_same_size) {
  const shader::PassReport& first = reports.front();
  const bool by_size = first.detail.find("OUTPUT.") != std::string::npos;
  if (by_size && is_same_size) {
    fail<UsageError>(
        "{}: this shader is an upscaler, and does nothing unless the picture is to grow; add "
        "scale=2, or width= and height= (no pass ran: {})",
        first.place, first.detail);
  }
  fail<UsageError>(
      "{}: no pass ran{}: {}{}", first.place, reports.size() > 1 ? ", starting with this one" : "",
      first.detail,
      by_size ? "; OUTPUT is the size that scale=, or width= and height=, ask for" : "");
}

// The sources of the passes that will run, if they are long enough to be worth compiling ahead.
// Which those are, and what each is given, is known only by going through the hook points.
std::vector<shader::Source> rehearse(const graph::Graph& graph, const Picture& input,
                                     const Layout& output,
                                     const std::vector<shader::mpv::File>& files,
                                     const shader::mpv::Player& player) {
  constexpr std::size_t least_bytes = 100'000;
  std::size_t bytes = 0;
  for (const shader::mpv::File& file : files) {
    for (const shader::mpv::Pass& pass : file.passes) bytes += pass.code.size();
  }
  if (bytes < least_bytes) return {};
  graph::Graph rehearsal = graph;
  Hooks hooks(rehearsal, nullptr, files, player);
  try {
    Player(rehearsal, hooks, input, output).run();
  } catch (const Error&) {
    return {};  // The real run may meet an earlier mistake.
  }
  return hooks.rehearsed();
}

}  // namespace

Picture play(const Context& context, const Picture& input, const Layout& output,
             const std::vector<shader::mpv::File>& files) {
  const shader::Source first = files.front().source;
  context.graph.pin(input.stage());
  const graph::StageId first_stage = context.graph.size();
  const Display display(input.layout.tags);
  const shader::mpv::Player player{.output = {output.width, output.height},
                                   .frames = input.layout.frames,
                                   .linearize = std::bind_front(&Display::light_of, display),
                                   .delinearize = std::bind_front(&Display::levels_of, display)};
  shader::CompileAhead compiler(rehearse(context.graph, input, output, files, player),
                                context.cache);
  Hooks hooks(context.graph, &compiler, files, player);
  if (hooks.reports().empty()) first.reject(0, "there is no pass with a //!HOOK");
  Picture result = Player(context.graph, hooks, input, output).run();
  if (std::ranges::none_of(hooks.reports(), &shader::PassReport::ran))
    reject_idle(hooks.reports(), size_of(input) == Size{output.width, output.height});
  hooks.finish();
  shader::recognise_networks(context.graph, first_stage, hooks.loose_passes(), result);
  context.names.add_passes(hooks.reports());
  return result;
}

}  // namespace gaso::filters::mpv
