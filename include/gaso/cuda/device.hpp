#pragma once

#include <compare>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace gaso::cuda {

namespace detail {
struct Driver;
}

struct Version {
  int major = 0;
  int minor = 0;

  std::string name() const;  // "13.0"
  auto operator<=>(const Version&) const = default;
};

// A compute capability.
struct Architecture {
  int major = 0;
  int minor = 0;

  // Reads "sm_90".
  static Architecture parse(std::string_view name);
  std::string name() const;
  auto operator<=>(const Architecture&) const = default;
};

// A size in elements.
struct Extent {
  std::size_t width = 1;
  std::size_t height = 1;
  std::size_t depth = 1;

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
  bool operator==(const Extent&) const = default;
};

struct TextureLimits {
  std::size_t base_alignment = 0;
  std::size_t pitch_alignment = 0;
  std::size_t max_pitch = 0;
  Extent linear, pitched, array_1d, array_2d, array_3d;
  Extent surface_1d, surface_2d, surface_3d;
};

// Amounts of memory are in bytes.
struct Properties {
  std::string name;
  Architecture architecture;
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int copy_engines = 0;
  std::size_t memory = 0;
  std::size_t l2_cache = 0;
  std::size_t constant_memory = 0;
  std::size_t shared_per_block = 0;      // What a kernel may declare.
  std::size_t max_shared_per_block = 0;  // With dynamic shared memory.
  std::size_t shared_per_multiprocessor = 0;
  std::size_t max_argument_bytes = 0;
  int max_threads_per_block = 0;
  Extent max_block, max_grid;
  bool stream_ordered_memory = false;
  TextureLimits textures;
  Version driver;  // The newest CUDA that its driver supports.
};

// Why no GPU can be used, or nothing if one can. The first call loads and starts the driver.
std::optional<std::string> why_unavailable();
// Zero if there is no driver.
int device_count();
// The newest CUDA that the driver supports.
Version driver_version();

// One GPU. Naming it makes no context.
class Device {
 public:
  // Throws, saying what is missing, if there is no such GPU.
  explicit Device(int index = 0);
  Device(const detail::Driver& driver, int index);

  int index() const { return index_; }
  int native() const { return native_; }
  Properties properties() const;
  // Any CUdevice_attribute, for what Properties leaves out.
  int attribute(int which) const;

  const detail::Driver& driver() const { return *driver_; }
  bool operator==(const Device&) const = default;

 private:
  const detail::Driver* driver_;
  int index_;
  int native_ = 0;
};

}  // namespace gaso::cuda
