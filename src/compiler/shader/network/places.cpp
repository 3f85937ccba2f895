#include "shader/network/places.hpp"

#include <algorithm>
#include <ranges>

#include "ir/interpreter.hpp"
#include "network/network.hpp"

namespace gaso::shader {

std::optional<Neighbour> neighbour_at(std::span<const std::uint32_t> places, int pixels,
                                      ir::Border border, int length) {
  std::vector<int> texels(pixels);
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const auto place = static_cast<int>(places[places.size() == 1 ? 0 : pixel]);
    if (border == ir::Border::inside && (place < 0 || place >= length)) return std::nullopt;
    texels[pixel] = ir::apply_border(border, place, length);
  }
  const int some_texel = std::max(std::ranges::max(texels), 0);
  const auto fits = [&](const Neighbour& neighbour) {
    return std::ranges::all_of(std::views::iota(0, pixels), [&](int pixel) {
      const int other = ir::apply_border(neighbour.border, pixel + neighbour.offset, pixels);
      return texels[pixel] ==
             (other < 0 ? -1 : other * neighbour.phase.period + neighbour.phase.index);
    });
  };
  // A compute pass may have more threads than pixels.
  for (const int period : {std::max(length / pixels, 1), 1}) {
    const Phase phase{period, some_texel % period};
    for (int turn = 0; turn < network::most_taps; ++turn) {
      const int offset = turn % 2 == 0 ? turn / 2 : -(turn + 1) / 2;
      for (const ir::Border rule : {ir::Border::clamp, ir::Border::zero}) {
        if (!fits({phase, offset, rule}) || pixels * period > length) continue;
        return Neighbour{phase, offset, offset == 0 ? ir::Border::inside : rule};
      }
    }
  }
  return std::nullopt;
}

}  // namespace gaso::shader
