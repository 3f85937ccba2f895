// The part of cuda.h that this library uses, so that it builds without the toolkit.
// tests/cuda/header_test.cpp compares the two. A CUdeviceptr is written as the pointer that it is.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gaso/cuda/native.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct CUlinkState_st;
struct CUuserObject_st;
// NOLINTEND(readability-identifier-naming)

namespace gaso::cuda::detail {

static_assert(sizeof(void*) == 8, "CUDA is 64-bit only");

enum class Result : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  deinitialized = 4,
  stub_library = 34,
  device_unavailable = 46,
  no_device = 100,
  invalid_image = 200,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  jit_compiler_not_found = 221,
  unsupported_ptx_version = 222,
  invalid_source = 300,
  invalid_handle = 400,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  launch_out_of_resources = 701,
  launch_timeout = 702,
  context_is_destroyed = 709,
  assertion = 710,
  hardware_stack_error = 714,
  illegal_instruction = 715,
  misaligned_address = 716,
  launch_failed = 719,
  not_permitted = 800,
  not_supported = 801,
  system_driver_mismatch = 803,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_unjoined = 904,
  capture_implicit = 906,
  unknown = 999,
};

// Where a limit has several axes, the others follow the first.
enum class DeviceAttribute : int {
  max_threads_per_block = 1,
  max_block_x = 2,
  max_grid_x = 5,
  shared_per_block = 8,
  constant_memory = 9,
  texture_alignment = 14,
  multiprocessors = 16,
  texture_1d_width = 21,
  texture_2d_width = 22,
  texture_3d_width = 24,
  l2_cache = 38,
  threads_per_multiprocessor = 39,
  copy_engines = 40,
  texture_pitch_alignment = 51,
  surface_1d_width = 55,
  surface_2d_width = 56,
  surface_3d_width = 58,
  texture_linear_width = 69,
  texture_pitched_width = 70,
  texture_max_pitch = 72,
  capability_major = 75,
  capability_minor = 76,
  shared_per_multiprocessor = 81,
  max_shared_per_block = 97,
  memory_pools = 115,
};

enum class FunctionAttribute : int {
  max_threads_per_block = 0,
  shared_bytes = 1,
  local_bytes = 3,
  registers = 4,
  max_dynamic_shared_bytes = 8,
};

enum class JitOption : int {
  info_log = 3,
  info_log_size = 4,
  error_log = 5,
  error_log_size = 6,
  verbose = 12,
};

enum class MemoryType : int { array = 3, unified = 4 };
enum class ResourceType : int { array = 0, linear = 2, pitched = 3 };
enum class CaptureStatus : int { none = 0, active = 1, invalidated = 2 };

constexpr unsigned stream_non_blocking = 1;
constexpr unsigned event_blocking_sync = 1;
constexpr unsigned event_disable_timing = 2;
constexpr unsigned host_alloc_portable = 1;
constexpr int capture_thread_local = 1;
constexpr int capture_relaxed = 2;
constexpr unsigned user_object_no_destructor_sync = 1;
constexpr unsigned graph_user_object_move = 1;
constexpr int jit_input_ptx = 1;
constexpr std::uintptr_t launch_buffer_pointer = 1;
constexpr std::uintptr_t launch_buffer_size = 2;
constexpr int programmatic_stream_serialization = 6;
constexpr unsigned array_layered = 1;
constexpr unsigned array_surface = 2;
constexpr unsigned register_surface = 4;
constexpr int gl_all_devices = 1;
constexpr unsigned gl_texture_2d = 0x0DE1;
constexpr unsigned array_cubemap = 4;
constexpr unsigned texture_read_as_integer = 1;
constexpr unsigned texture_normalized_coordinates = 2;
constexpr unsigned texture_srgb = 0x10;

struct CopyEnd {
  std::size_t x_bytes, y, z, level;
  MemoryType type;
  const void* host;
  const void* device;
  CUarray_st* array;
  void* reserved;
  std::size_t pitch, height;
};

struct Copy3d {
  CopyEnd from, to;
  std::size_t width_bytes, height, depth;
};

// A height or depth of zero means that the axis is absent.
struct ArrayDescriptor {
  std::size_t width, height, depth;
  int format;
  unsigned channels, flags;
};

// The driver's union, as its longest member. The others are prefixes of it.
struct ResourceDescriptor {
  ResourceType type;
  const void* memory;
  int format;
  unsigned channels;
  std::size_t width;  // In bytes for linear memory.
  std::size_t height, pitch;
  std::array<int, 22> reserved;
  unsigned flags;
};

struct TextureDescriptor {
  std::array<int, 3> address;
  int filter;
  unsigned flags;
  std::array<int, 5> mipmapping;
  std::array<float, 4> border;
  std::array<int, 12> reserved;
};

using HostFunction = void (*)(void*);

struct LaunchAttribute {
  int id = 0;
  alignas(8) std::array<int, 16> value{};
};

struct LaunchConfig {
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  CUstream_st* stream = nullptr;
  const LaunchAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

}  // namespace gaso::cuda::detail
