// The GPU's JPEG kernels, compiled for the host.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "jpeg/plan.hpp"

namespace gaso::test {

// What a jpeg::Batch does, with targets in host memory.
std::vector<jpeg::Status> run_jpeg_kernels(std::span<const jpeg::Header> headers,
                                           std::span<const std::string_view> files,
                                           std::span<const jpeg::Target> targets);

// Throws an Error if the kernels hand the file back, and an InternalError if they give anything but
// the pixels of `load`.
void check_jpeg_kernels(std::string_view file);

}  // namespace gaso::test
