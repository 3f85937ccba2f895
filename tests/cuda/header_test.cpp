// Compares the declarations in src/devices/cuda with the toolkit's headers, where those are
// installed.
#include <gtest/gtest.h>

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>) && __has_include(<cuda_occupancy.h>)

// Declares the older versions of calls too.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier)
#include <cuda.h>
#include <cuda_occupancy.h>
#include <nvrtc.h>
#if __has_include(<cudaGL.h>) && __has_include(<GL/gl.h>)
#include <cudaGL.h>
#endif

#include "cuda/driver.hpp"
#include "cuda/nvrtc.hpp"
#include "gaso/cuda.hpp"

namespace gaso::cuda::detail {
namespace {

// The size of a parameter, and of the number or complete struct that it points to.
template <class T>
std::pair<std::size_t, std::size_t> shape() {
  using Target = std::remove_pointer_t<T>;
  // NOLINTBEGIN(bugprone-sizeof-expression)
  if constexpr (std::is_pointer_v<T> && requires { sizeof(Target[1]); }) {
    return {sizeof(T), sizeof(Target)};
  } else {
    return {sizeof(T), 0};
  }
  // NOLINTEND(bugprone-sizeof-expression)
}

template <class R, class... P>
std::vector<std::pair<std::size_t, std::size_t>> shapes(R (*)(P...)) {
  return {shape<R>(), shape<P>()...};
}

template <class Ours, class Theirs>
void expect_alike(const char* symbol) {
  auto ours = shapes(Ours{});
  const auto theirs = shapes(Theirs{});
  // The view of a texture is always null, so it has no type here.
  if (std::string_view(symbol) == "cuTexObjectCreate") ours.back() = theirs.back();
  EXPECT_EQ(ours, theirs) << symbol;
}

TEST(Header, CallsHaveTheSameParameters){
#define GASO_DRIVER(member, symbol, ...) \
  expect_alike<Result (*)(__VA_ARGS__), decltype(&(symbol))>(#symbol);
#define GASO_NVRTC(member, symbol, ...) \
  expect_alike<int (*)(__VA_ARGS__), decltype(&(symbol))>(#symbol);
    GASO_CUDA_REQUIRED_CALLS(GASO_DRIVER)
#if CUDA_VERSION >= 12040
        GASO_CUDA_OPTIONAL_CALLS(GASO_DRIVER)
#endif
#ifdef CUDAGL_H
            GASO_CUDA_OPENGL_CALLS(GASO_DRIVER)
#endif
                GASO_NVRTC_CALLS(GASO_NVRTC)}

#define SAME(ours, theirs) static_assert(static_cast<long>(ours) == static_cast<long>(theirs))
#define RESULT(ours, theirs) SAME(Result::ours, CUDA_ERROR_##theirs)
#define ATTRIBUTE(ours, theirs) SAME(DeviceAttribute::ours, CU_DEVICE_ATTRIBUTE_##theirs)
#define FIELD(Ours, ours, Theirs, theirs) SAME(offsetof(Ours, ours), offsetof(Theirs, theirs))

RESULT(invalid_value, INVALID_VALUE);
RESULT(out_of_memory, OUT_OF_MEMORY);
RESULT(not_initialized, NOT_INITIALIZED);
RESULT(deinitialized, DEINITIALIZED);
RESULT(stub_library, STUB_LIBRARY);
RESULT(device_unavailable, DEVICE_UNAVAILABLE);
RESULT(no_device, NO_DEVICE);
RESULT(invalid_image, INVALID_IMAGE);
RESULT(invalid_context, INVALID_CONTEXT);
RESULT(no_binary_for_gpu, NO_BINARY_FOR_GPU);
RESULT(invalid_ptx, INVALID_PTX);
RESULT(jit_compiler_not_found, JIT_COMPILER_NOT_FOUND);
RESULT(unsupported_ptx_version, UNSUPPORTED_PTX_VERSION);
RESULT(invalid_source, INVALID_SOURCE);
RESULT(invalid_handle, INVALID_HANDLE);
RESULT(not_found, NOT_FOUND);
RESULT(not_ready, NOT_READY);
RESULT(illegal_address, ILLEGAL_ADDRESS);
RESULT(launch_out_of_resources, LAUNCH_OUT_OF_RESOURCES);
RESULT(launch_timeout, LAUNCH_TIMEOUT);
RESULT(context_is_destroyed, CONTEXT_IS_DESTROYED);
RESULT(assertion, ASSERT);
RESULT(hardware_stack_error, HARDWARE_STACK_ERROR);
RESULT(illegal_instruction, ILLEGAL_INSTRUCTION);
RESULT(misaligned_address, MISALIGNED_ADDRESS);
RESULT(launch_failed, LAUNCH_FAILED);
RESULT(not_permitted, NOT_PERMITTED);
RESULT(not_supported, NOT_SUPPORTED);
RESULT(system_driver_mismatch, SYSTEM_DRIVER_MISMATCH);
RESULT(capture_unsupported, STREAM_CAPTURE_UNSUPPORTED);
RESULT(capture_invalidated, STREAM_CAPTURE_INVALIDATED);
RESULT(capture_unjoined, STREAM_CAPTURE_UNJOINED);
RESULT(capture_implicit, STREAM_CAPTURE_IMPLICIT);
RESULT(unknown, UNKNOWN);

ATTRIBUTE(max_threads_per_block, MAX_THREADS_PER_BLOCK);
ATTRIBUTE(max_block_x, MAX_BLOCK_DIM_X);
ATTRIBUTE(max_grid_x, MAX_GRID_DIM_X);
ATTRIBUTE(shared_per_block, MAX_SHARED_MEMORY_PER_BLOCK);
ATTRIBUTE(constant_memory, TOTAL_CONSTANT_MEMORY);
ATTRIBUTE(texture_alignment, TEXTURE_ALIGNMENT);
ATTRIBUTE(multiprocessors, MULTIPROCESSOR_COUNT);
ATTRIBUTE(texture_1d_width, MAXIMUM_TEXTURE1D_WIDTH);
ATTRIBUTE(texture_2d_width, MAXIMUM_TEXTURE2D_WIDTH);
ATTRIBUTE(texture_3d_width, MAXIMUM_TEXTURE3D_WIDTH);
ATTRIBUTE(l2_cache, L2_CACHE_SIZE);
ATTRIBUTE(threads_per_multiprocessor, MAX_THREADS_PER_MULTIPROCESSOR);
ATTRIBUTE(copy_engines, ASYNC_ENGINE_COUNT);
ATTRIBUTE(texture_pitch_alignment, TEXTURE_PITCH_ALIGNMENT);
ATTRIBUTE(surface_1d_width, MAXIMUM_SURFACE1D_WIDTH);
ATTRIBUTE(surface_2d_width, MAXIMUM_SURFACE2D_WIDTH);
ATTRIBUTE(surface_3d_width, MAXIMUM_SURFACE3D_WIDTH);
ATTRIBUTE(texture_linear_width, MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
ATTRIBUTE(texture_pitched_width, MAXIMUM_TEXTURE2D_LINEAR_WIDTH);
ATTRIBUTE(texture_max_pitch, MAXIMUM_TEXTURE2D_LINEAR_PITCH);
ATTRIBUTE(capability_major, COMPUTE_CAPABILITY_MAJOR);
ATTRIBUTE(capability_minor, COMPUTE_CAPABILITY_MINOR);
ATTRIBUTE(shared_per_multiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
ATTRIBUTE(max_shared_per_block, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
ATTRIBUTE(memory_pools, MEMORY_POOLS_SUPPORTED);

SAME(FunctionAttribute::max_threads_per_block, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME(FunctionAttribute::shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
SAME(FunctionAttribute::local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
SAME(FunctionAttribute::registers, CU_FUNC_ATTRIBUTE_NUM_REGS);
SAME(FunctionAttribute::max_dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME(JitOption::info_log, CU_JIT_INFO_LOG_BUFFER);
SAME(JitOption::info_log_size, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES);
SAME(JitOption::error_log, CU_JIT_ERROR_LOG_BUFFER);
SAME(JitOption::error_log_size, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
SAME(JitOption::verbose, CU_JIT_LOG_VERBOSE);
SAME(MemoryType::array, CU_MEMORYTYPE_ARRAY);
SAME(MemoryType::unified, CU_MEMORYTYPE_UNIFIED);
SAME(ResourceType::array, CU_RESOURCE_TYPE_ARRAY);
SAME(ResourceType::linear, CU_RESOURCE_TYPE_LINEAR);
SAME(ResourceType::pitched, CU_RESOURCE_TYPE_PITCH2D);
SAME(CaptureStatus::active, CU_STREAM_CAPTURE_STATUS_ACTIVE);
SAME(stream_non_blocking, CU_STREAM_NON_BLOCKING);
SAME(event_blocking_sync, CU_EVENT_BLOCKING_SYNC);
SAME(event_disable_timing, CU_EVENT_DISABLE_TIMING);
SAME(host_alloc_portable, CU_MEMHOSTALLOC_PORTABLE);
SAME(capture_thread_local, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
SAME(capture_relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME(user_object_no_destructor_sync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
SAME(graph_user_object_move, CU_GRAPH_USER_OBJECT_MOVE);
SAME(jit_input_ptx, CU_JIT_INPUT_PTX);
SAME(launch_buffer_pointer, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
SAME(launch_buffer_size, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
SAME(array_layered, CUDA_ARRAY3D_LAYERED);
SAME(array_surface, CUDA_ARRAY3D_SURFACE_LDST);
SAME(register_surface, CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST);
SAME(Access::read, CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY);
SAME(Access::write, CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD);
#ifdef CUDAGL_H
SAME(gl_all_devices, CU_GL_DEVICE_LIST_ALL);
SAME(gl_texture_2d, GL_TEXTURE_2D);
#endif
SAME(array_cubemap, CUDA_ARRAY3D_CUBEMAP);
SAME(texture_read_as_integer, CU_TRSF_READ_AS_INTEGER);
SAME(texture_normalized_coordinates, CU_TRSF_NORMALIZED_COORDINATES);
SAME(texture_srgb, CU_TRSF_SRGB);
SAME(Address::wrap, CU_TR_ADDRESS_MODE_WRAP);
SAME(Address::clamp, CU_TR_ADDRESS_MODE_CLAMP);
SAME(Address::mirror, CU_TR_ADDRESS_MODE_MIRROR);
SAME(Address::border, CU_TR_ADDRESS_MODE_BORDER);
SAME(Filter::linear, CU_TR_FILTER_MODE_LINEAR);
SAME(scalar_of<std::uint8_t>(), CU_AD_FORMAT_UNSIGNED_INT8);
SAME(scalar_of<std::uint16_t>(), CU_AD_FORMAT_UNSIGNED_INT16);
SAME(scalar_of<std::uint32_t>(), CU_AD_FORMAT_UNSIGNED_INT32);
SAME(scalar_of<std::int8_t>(), CU_AD_FORMAT_SIGNED_INT8);
SAME(scalar_of<std::int16_t>(), CU_AD_FORMAT_SIGNED_INT16);
SAME(scalar_of<std::int32_t>(), CU_AD_FORMAT_SIGNED_INT32);
SAME(scalar_of<Half>(), CU_AD_FORMAT_HALF);
SAME(scalar_of<float>(), CU_AD_FORMAT_FLOAT);
SAME(nvrtc_invalid_option, NVRTC_ERROR_INVALID_OPTION);
SAME(nvrtc_compilation_failed, NVRTC_ERROR_COMPILATION);

FIELD(Copy3d, from.z, CUDA_MEMCPY3D_v2, srcZ);
FIELD(Copy3d, from.type, CUDA_MEMCPY3D_v2, srcMemoryType);
FIELD(Copy3d, from.device, CUDA_MEMCPY3D_v2, srcDevice);
FIELD(Copy3d, from.array, CUDA_MEMCPY3D_v2, srcArray);
FIELD(Copy3d, from.pitch, CUDA_MEMCPY3D_v2, srcPitch);
FIELD(Copy3d, to.x_bytes, CUDA_MEMCPY3D_v2, dstXInBytes);
FIELD(Copy3d, to.height, CUDA_MEMCPY3D_v2, dstHeight);
FIELD(Copy3d, depth, CUDA_MEMCPY3D_v2, Depth);
FIELD(ArrayDescriptor, format, CUDA_ARRAY3D_DESCRIPTOR_v2, Format);
FIELD(ArrayDescriptor, flags, CUDA_ARRAY3D_DESCRIPTOR_v2, Flags);
FIELD(ResourceDescriptor, memory, CUDA_RESOURCE_DESC, res.array.hArray);
FIELD(ResourceDescriptor, channels, CUDA_RESOURCE_DESC, res.linear.numChannels);
FIELD(ResourceDescriptor, width, CUDA_RESOURCE_DESC, res.linear.sizeInBytes);
FIELD(ResourceDescriptor, width, CUDA_RESOURCE_DESC, res.pitch2D.width);
FIELD(ResourceDescriptor, pitch, CUDA_RESOURCE_DESC, res.pitch2D.pitchInBytes);
FIELD(ResourceDescriptor, flags, CUDA_RESOURCE_DESC, flags);
FIELD(LaunchAttribute, value, CUlaunchAttribute, value);
FIELD(LaunchConfig, shared_bytes, CUlaunchConfig, sharedMemBytes);
FIELD(LaunchConfig, stream, CUlaunchConfig, hStream);
FIELD(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs);
SAME(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
SAME(programmatic_stream_serialization, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
FIELD(TextureDescriptor, filter, CUDA_TEXTURE_DESC, filterMode);
FIELD(TextureDescriptor, flags, CUDA_TEXTURE_DESC, flags);
FIELD(TextureDescriptor, border, CUDA_TEXTURE_DESC, borderColor);

int toolkits_blocks(Architecture architecture, int registers, int threads, std::size_t shared) {
  // The toolkit's calculator knows the rules but must be told the sizes.
  std::size_t most = 48 << 10;
  while (occupancy(architecture, {}, 32, most + 1024).blocks != 0) most += 1024;
  cudaOccDeviceProp device;
  device.computeMajor = architecture.major;
  device.computeMinor = architecture.minor;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = occupancy(architecture, {}, 32).max_warps * 32;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.numSms = 1;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerBlockOptin = most;
  device.reservedSharedMemPerBlock = architecture.major >= 8 ? 1024 : 0;
  device.sharedMemPerMultiprocessor = most + device.reservedSharedMemPerBlock;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = registers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = most;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const auto error =
      cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, shared);
  return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -1;
}

TEST(Header, OccupancyIsTheToolkits) {
  for (const int number : {70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121}) {
    if (CUDA_VERSION < 13000 && (number == 88 || number > 90)) continue;
    const Architecture architecture{number / 10, number % 10};
    for (const int registers : {8, 32, 33, 72, 168, 255}) {
      for (const int threads : {1, 32, 96, 200, 256, 1024}) {
        for (const std::size_t shared : {0, 1, 5000, 32768, 60000, 120000}) {
          ASSERT_EQ(occupancy(architecture, {.registers = registers}, threads, shared).blocks,
                    toolkits_blocks(architecture, registers, threads, shared))
              << "sm_" << number << ' ' << registers << ' ' << threads << ' ' << shared;
        }
      }
    }
  }
}

}  // namespace
}  // namespace gaso::cuda::detail

#else

TEST(Header, MatchesTheToolkits) { GTEST_SKIP() << "the CUDA toolkit's headers are not installed"; }

#endif
