#pragma once

#include <span>

#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/texel.hpp"

namespace gaso::cuda {

// Predicts what a Texture returns, from host memory and with no GPU. It refuses the settings that
// Texture refuses. docs/cuda.md gives its accuracy. The memory must outlive it.
class HostSampler {
 public:
  // A double holds every float and every 32-bit integer. Absent channels are zero.
  using Value = std::array<double, 4>;

  // As tex1D, tex2D or tex3D; `dimensions` is that of ArrayOptions.
  template <class T>
  explicit HostSampler(const Pitched<T>& texels, const Sampling& sampling = {}, int dimensions = 0)
      : HostSampler(detail::place_of(texels), detail::format_of<T>(), sampling, dimensions) {}

  Value sample(float x, float y = 0, float z = 0) const;

  // As tex1Dfetch on a texture over linear memory.
  template <class T, std::size_t Size>
  static Value fetch(std::span<T, Size> texels, int index, Read read = Read::element) {
    const Pitched<T> row(texels.data(), {texels.size()});
    const HostSampler sampler(row, {.address = Address::border, .read = read}, 1);
    return sampler.as_returned(sampler.texel({index, 0, 0}));
  }

 private:
  using Index = std::array<std::int64_t, 3>;

  HostSampler(const detail::Place& texels, detail::TexelFormat format, const Sampling& sampling,
              int dimensions);
  Value texel(Index index) const;
  Value blend(const std::array<double, 3>& position) const;
  Value as_returned(Value value) const;

  detail::Place texels_;
  detail::TexelFormat format_;
  Sampling sampling_;
  int dimensions_;
};

}  // namespace gaso::cuda
