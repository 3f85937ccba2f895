#include "filters/mpv/display.hpp"

#include <cmath>
#include <span>

#include "filters/transfer.hpp"

namespace gaso::filters::mpv {
namespace {

constexpr double display_white = 203;
constexpr double display_black = 0.001;
constexpr double usual_hlg_peak = 1000;

// BT.1886 raises black before its curve, and sRGB after it.
double black_level() { return std::pow(display_black, 1 / 2.4); }

ir::Value raised(ir::Value x, double black) { return fma(x, 1 - black, black); }
ir::Value lowered(ir::Value x, double black) { return (x - black) * (1 / (1 - black)); }

std::span<ir::Value> colours_in(ir::Values& pixel) { return std::span(pixel).first(3); }

}  // namespace

Display::Display(const Tags& tags) : transfer_(transfer_of(tags)) {
  if (transfer_ == Transfer::pq) brightest_ = pq_white / display_white;
  if (transfer_ == Transfer::hlg)
    brightest_ = (tags.peak > 0 ? tags.peak : usual_hlg_peak) / display_white;
}

double Display::hlg_gamma() const {
  return 1.2 * std::pow(1.111, std::log2(brightest_ * display_white / usual_hlg_peak));
}

ir::Values Display::light_of(ir::Values levels) const {
  if (transfer_ == Transfer::linear) return levels;
  for (ir::Value& colour : colours_in(levels)) {
    colour = max(colour, 0);
    if (transfer_ == Transfer::bt1886) colour = raised(colour, black_level());
    colour = to_light(colour, transfer_);
    if (transfer_ == Transfer::srgb) colour = raised(colour, display_black);
  }
  if (transfer_ == Transfer::hlg) levels = hlg_displayed(levels, hlg_gamma());
  for (ir::Value& colour : colours_in(levels)) colour = colour * brightest_;
  return levels;
}

ir::Values Display::levels_of(ir::Values light) const {
  if (transfer_ == Transfer::linear) return light;
  for (ir::Value& colour : colours_in(light)) {
    if (transfer_ == Transfer::srgb) colour = lowered(colour, display_black);
    colour = max(colour * (1 / brightest_), 0);
  }
  if (transfer_ == Transfer::hlg) light = hlg_displayed(light, 1 / hlg_gamma());
  for (ir::Value& colour : colours_in(light)) {
    colour = from_light(colour, transfer_);
    if (transfer_ == Transfer::bt1886) colour = lowered(colour, black_level());
  }
  return light;
}

}  // namespace gaso::filters::mpv
