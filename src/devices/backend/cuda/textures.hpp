// The tables of a kernel that it reads through the texture unit.
#pragma once

#include "gaso/cuda/texture.hpp"
#include "ir/function.hpp"

namespace gaso::gpu {

cuda::Texture upload_texture(const cuda::Context& context, const ir::Table& table);

}  // namespace gaso::gpu
