#include "backend/cuda/textures.hpp"

namespace gaso::gpu {
namespace {

cuda::Address address_for(ir::Border border) {
  if (border == ir::Border::wrap) return cuda::Address::wrap;
  if (border == ir::Border::symmetric) return cuda::Address::mirror;
  return border == ir::Border::zero ? cuda::Address::border : cuda::Address::clamp;
}

template <class Sample>
cuda::Texture texture_of(const cuda::Context& context, const ir::Table& table) {
  using Texel = std::array<Sample, 4>;
  const cuda::Extent extent{static_cast<std::size_t>(table.texture->width),
                            static_cast<std::size_t>(table.texture->height)};
  cuda::Array<Texel> array(context, extent);
  cuda::copy(cuda::Pitched(reinterpret_cast<const Texel*>(table.bits.data()), extent), array,
             context);
  return cuda::Texture(array, {.address = address_for(table.texture->border),
                               .filter = cuda::Filter::linear,
                               .normalized_coordinates = true});
}

}  // namespace

cuda::Texture upload_texture(const cuda::Context& context, const ir::Table& table) {
  return table.texture->holds_halves ? texture_of<cuda::Half>(context, table)
                                     : texture_of<float>(context, table);
}

}  // namespace gaso::gpu
