// The CUDA driver and NVRTC as C++ objects. Link gaso::cuda; see docs/cuda.md.
#pragma once

#include "gaso/cuda/array.hpp"
#include "gaso/cuda/compile.hpp"
#include "gaso/cuda/context.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/device.hpp"
#include "gaso/cuda/error.hpp"
#include "gaso/cuda/kernel.hpp"
#include "gaso/cuda/memory.hpp"
#include "gaso/cuda/module.hpp"
#include "gaso/cuda/opengl.hpp"
#include "gaso/cuda/resources.hpp"
#include "gaso/cuda/sampler.hpp"
#include "gaso/cuda/stream.hpp"
#include "gaso/cuda/texture.hpp"
