#include "gaso/cuda/device.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/read_number.hpp"
#include "cuda/driver.hpp"

namespace gaso::cuda {
namespace {

using Attribute = detail::DeviceAttribute;

int count_of(const Device& device, Attribute which) {
  return device.attribute(static_cast<int>(which));
}

std::size_t size_of(const Device& device, Attribute which, int axis = 0) {
  return static_cast<unsigned>(device.attribute(static_cast<int>(which) + axis));
}

Extent extent_of(const Device& device, Attribute first, int axes) {
  return {size_of(device, first), axes > 1 ? size_of(device, first, 1) : 1,
          axes > 2 ? size_of(device, first, 2) : 1};
}

TextureLimits texture_limits(const Device& device) {
  return {.base_alignment = size_of(device, Attribute::texture_alignment),
          .pitch_alignment = size_of(device, Attribute::texture_pitch_alignment),
          .max_pitch = size_of(device, Attribute::texture_max_pitch),
          .linear = extent_of(device, Attribute::texture_linear_width, 1),
          .pitched = extent_of(device, Attribute::texture_pitched_width, 2),
          .array_1d = extent_of(device, Attribute::texture_1d_width, 1),
          .array_2d = extent_of(device, Attribute::texture_2d_width, 2),
          .array_3d = extent_of(device, Attribute::texture_3d_width, 3),
          .surface_1d = extent_of(device, Attribute::surface_1d_width, 1),
          .surface_2d = extent_of(device, Attribute::surface_2d_width, 2),
          .surface_3d = extent_of(device, Attribute::surface_3d_width, 3)};
}

// No attribute gives this limit. CUDA 12.1 raised it for Volta and later.
std::size_t max_argument_bytes(Architecture architecture, Version driver) {
  return architecture.major >= 7 && driver >= Version{12, 1} ? 32764 : 4096;
}

}  // namespace

std::string Version::name() const { return fmt::format("{}.{}", major, minor); }

Architecture Architecture::parse(std::string_view name) {
  const int number = name.starts_with("sm_") ? read_digits(name.substr(3)).value_or(0) : 0;
  if (number < 10) {
    fail<UsageError>("'{}' is not a CUDA architecture; write one such as sm_90", name);
  }
  return {number / 10, number % 10};
}

std::string Architecture::name() const { return fmt::format("sm_{}{}", major, minor); }

int device_count() {
  int count = 0;
  if (!why_unavailable()) detail::system_driver().device_count(&count);
  return count;
}

Version driver_version() { return version_of(detail::system_driver()); }

Device::Device(int index) : Device(detail::system_driver(), index) {}

Device::Device(const detail::Driver& driver, int index) : driver_(&driver), index_(index) {
  int count = 0;
  driver.device_count(&count);
  if (index < 0 || index >= count) {
    fail("there is no CUDA device {}: the driver sees {}, numbered from 0", index, count);
  }
  driver.device_get(&native_, index);
}

int Device::attribute(int which) const {
  int value = 0;
  driver_->device_attribute(&value, static_cast<Attribute>(which), native_);
  return value;
}

Properties Device::properties() const {
  std::array<char, 256> name{};
  driver_->device_name(name.data(), name.size() - 1, native_);
  std::size_t memory = 0;
  driver_->device_memory(&memory, native_);
  const Architecture architecture{count_of(*this, Attribute::capability_major),
                                  count_of(*this, Attribute::capability_minor)};
  return {.name = name.data(),
          .architecture = architecture,
          .multiprocessors = count_of(*this, Attribute::multiprocessors),
          .threads_per_multiprocessor = count_of(*this, Attribute::threads_per_multiprocessor),
          .copy_engines = count_of(*this, Attribute::copy_engines),
          .memory = memory,
          .l2_cache = size_of(*this, Attribute::l2_cache),
          .constant_memory = size_of(*this, Attribute::constant_memory),
          .shared_per_block = size_of(*this, Attribute::shared_per_block),
          .max_shared_per_block = std::max(size_of(*this, Attribute::shared_per_block),
                                           size_of(*this, Attribute::max_shared_per_block)),
          .shared_per_multiprocessor = size_of(*this, Attribute::shared_per_multiprocessor),
          .max_argument_bytes = max_argument_bytes(architecture, version_of(*driver_)),
          .max_threads_per_block = count_of(*this, Attribute::max_threads_per_block),
          .max_block = extent_of(*this, Attribute::max_block_x, 3),
          .max_grid = extent_of(*this, Attribute::max_grid_x, 3),
          .stream_ordered_memory = count_of(*this, Attribute::memory_pools) != 0,
          .textures = texture_limits(*this),
          .driver = version_of(*driver_)};
}

}  // namespace gaso::cuda
