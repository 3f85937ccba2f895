// The one table through which the driver is called. Tests fill it with a fake.
#pragma once

#include <string>

#include "cuda/driver_types.hpp"
#include "gaso/cuda/device.hpp"

// X(member, symbol, parameters...). CUDA 12.0's driver has all of these.
#define GASO_CUDA_REQUIRED_CALLS(X)                                                                \
  X(init, cuInit, unsigned)                                                                        \
  X(get_version, cuDriverGetVersion, int*)                                                         \
  X(get_error_name, cuGetErrorName, Result, const char**)                                          \
  X(get_error_string, cuGetErrorString, Result, const char**)                                      \
  X(device_count, cuDeviceGetCount, int*)                                                          \
  X(device_get, cuDeviceGet, int*, int)                                                            \
  X(device_name, cuDeviceGetName, char*, int, int)                                                 \
  X(device_memory, cuDeviceTotalMem_v2, std::size_t*, int)                                         \
  X(device_attribute, cuDeviceGetAttribute, int*, DeviceAttribute, int)                            \
  X(primary_retain, cuDevicePrimaryCtxRetain, CUctx_st**, int)                                     \
  X(primary_release, cuDevicePrimaryCtxRelease_v2, int)                                            \
  X(context_create, cuCtxCreate_v2, CUctx_st**, unsigned, int)                                     \
  X(context_destroy, cuCtxDestroy_v2, CUctx_st*)                                                   \
  X(context_current, cuCtxGetCurrent, CUctx_st**)                                                  \
  X(context_push, cuCtxPushCurrent_v2, CUctx_st*)                                                  \
  X(context_pop, cuCtxPopCurrent_v2, CUctx_st**)                                                   \
  X(context_synchronize, cuCtxSynchronize)                                                         \
  X(stream_create, cuStreamCreateWithPriority, CUstream_st**, unsigned, int)                       \
  X(stream_destroy, cuStreamDestroy_v2, CUstream_st*)                                              \
  X(stream_synchronize, cuStreamSynchronize, CUstream_st*)                                         \
  X(stream_query, cuStreamQuery, CUstream_st*)                                                     \
  X(stream_wait, cuStreamWaitEvent, CUstream_st*, CUevent_st*, unsigned)                           \
  X(stream_call, cuLaunchHostFunc, CUstream_st*, HostFunction, void*)                              \
  X(event_create, cuEventCreate, CUevent_st**, unsigned)                                           \
  X(event_destroy, cuEventDestroy_v2, CUevent_st*)                                                 \
  X(event_record, cuEventRecord, CUevent_st*, CUstream_st*)                                        \
  X(event_synchronize, cuEventSynchronize, CUevent_st*)                                            \
  X(event_query, cuEventQuery, CUevent_st*)                                                        \
  X(event_elapsed, cuEventElapsedTime, float*, CUevent_st*, CUevent_st*)                           \
  X(capture_begin, cuStreamBeginCapture_v2, CUstream_st*, int)                                     \
  X(capture_end, cuStreamEndCapture, CUstream_st*, CUgraph_st**)                                   \
  X(capture_info, cuStreamGetCaptureInfo_v2, CUstream_st*, CaptureStatus*, std::uint64_t*,         \
    CUgraph_st**, const void**, std::size_t*)                                                      \
  X(capture_mode, cuThreadExchangeStreamCaptureMode, int*)                                         \
  X(graph_destroy, cuGraphDestroy, CUgraph_st*)                                                    \
  X(graph_instantiate, cuGraphInstantiateWithFlags, CUgraphExec_st**, CUgraph_st*, std::uint64_t)  \
  X(graph_exec_destroy, cuGraphExecDestroy, CUgraphExec_st*)                                       \
  X(graph_launch, cuGraphLaunch, CUgraphExec_st*, CUstream_st*)                                    \
  X(user_object_create, cuUserObjectCreate, CUuserObject_st**, void*, HostFunction, unsigned,      \
    unsigned)                                                                                      \
  X(user_object_release, cuUserObjectRelease, CUuserObject_st*, unsigned)                          \
  X(graph_retain, cuGraphRetainUserObject, CUgraph_st*, CUuserObject_st*, unsigned, unsigned)      \
  X(memory_info, cuMemGetInfo_v2, std::size_t*, std::size_t*)                                      \
  X(allocate, cuMemAlloc_v2, void**, std::size_t)                                                  \
  X(allocate_pitched, cuMemAllocPitch_v2, void**, std::size_t*, std::size_t, std::size_t,          \
    unsigned)                                                                                      \
  X(allocate_ordered, cuMemAllocAsync, void**, std::size_t, CUstream_st*)                          \
  X(allocate_pinned, cuMemHostAlloc, void**, std::size_t, unsigned)                                \
  X(free, cuMemFree_v2, void*)                                                                     \
  X(free_ordered, cuMemFreeAsync, void*, CUstream_st*)                                             \
  X(free_pinned, cuMemFreeHost, void*)                                                             \
  X(copy, cuMemcpyAsync, void*, const void*, std::size_t, CUstream_st*)                            \
  X(copy_3d, cuMemcpy3DAsync_v2, const Copy3d*, CUstream_st*)                                      \
  X(fill_8, cuMemsetD8Async, void*, std::uint8_t, std::size_t, CUstream_st*)                       \
  X(fill_16, cuMemsetD16Async, void*, std::uint16_t, std::size_t, CUstream_st*)                    \
  X(fill_32, cuMemsetD32Async, void*, std::uint32_t, std::size_t, CUstream_st*)                    \
  X(fill_rows_8, cuMemsetD2D8Async, void*, std::size_t, std::uint8_t, std::size_t, std::size_t,    \
    CUstream_st*)                                                                                  \
  X(fill_rows_16, cuMemsetD2D16Async, void*, std::size_t, std::uint16_t, std::size_t, std::size_t, \
    CUstream_st*)                                                                                  \
  X(fill_rows_32, cuMemsetD2D32Async, void*, std::size_t, std::uint32_t, std::size_t, std::size_t, \
    CUstream_st*)                                                                                  \
  X(array_create, cuArray3DCreate_v2, CUarray_st**, const ArrayDescriptor*)                        \
  X(array_describe, cuArray3DGetDescriptor_v2, ArrayDescriptor*, CUarray_st*)                      \
  X(array_destroy, cuArrayDestroy, CUarray_st*)                                                    \
  X(texture_create, cuTexObjectCreate, std::uint64_t*, const ResourceDescriptor*,                  \
    const TextureDescriptor*, const void*)                                                         \
  X(texture_destroy, cuTexObjectDestroy, std::uint64_t)                                            \
  X(surface_create, cuSurfObjectCreate, std::uint64_t*, const ResourceDescriptor*)                 \
  X(surface_destroy, cuSurfObjectDestroy, std::uint64_t)                                           \
  X(link_create, cuLinkCreate_v2, unsigned, JitOption*, void**, CUlinkState_st**)                  \
  X(link_add, cuLinkAddData_v2, CUlinkState_st*, int, void*, std::size_t, const char*, unsigned,   \
    JitOption*, void**)                                                                            \
  X(link_complete, cuLinkComplete, CUlinkState_st*, void**, std::size_t*)                          \
  X(link_destroy, cuLinkDestroy, CUlinkState_st*)                                                  \
  X(module_load, cuModuleLoadData, CUmod_st**, const void*)                                        \
  X(module_unload, cuModuleUnload, CUmod_st*)                                                      \
  X(module_function, cuModuleGetFunction, CUfunc_st**, CUmod_st*, const char*)                     \
  X(module_global, cuModuleGetGlobal_v2, void**, std::size_t*, CUmod_st*, const char*)             \
  X(function_attribute, cuFuncGetAttribute, int*, FunctionAttribute, CUfunc_st*)                   \
  X(function_set_attribute, cuFuncSetAttribute, CUfunc_st*, FunctionAttribute, int)                \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, CUfunc_st*, int, std::size_t)    \
  X(graphics_unregister, cuGraphicsUnregisterResource, CUgraphicsResource_st*)                     \
  X(graphics_map, cuGraphicsMapResources, unsigned, CUgraphicsResource_st**, CUstream_st*)         \
  X(graphics_unmap, cuGraphicsUnmapResources, unsigned, CUgraphicsResource_st**, CUstream_st*)     \
  X(graphics_array, cuGraphicsSubResourceGetMappedArray, CUarray_st**, CUgraphicsResource_st*,     \
    unsigned, unsigned)                                                                            \
  X(graphics_memory, cuGraphicsResourceGetMappedPointer_v2, void**, std::size_t*,                  \
    CUgraphicsResource_st*)                                                                        \
  X(launch_with, cuLaunchKernelEx, const LaunchConfig*, CUfunc_st*, void**, void**)                \
  X(launch, cuLaunchKernel, CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned,          \
    unsigned, unsigned, CUstream_st*, void**, void**)

// Null before CUDA 12.4.
#define GASO_CUDA_OPTIONAL_CALLS(X) \
  X(function_parameter, cuFuncGetParamInfo, CUfunc_st*, std::size_t, std::size_t*, std::size_t*)

// Null in the toolkit's stub, and in drivers without graphics.
#define GASO_CUDA_OPENGL_CALLS(X)                                                                \
  X(gl_devices, cuGLGetDevices_v2, unsigned*, int*, unsigned, int)                               \
  X(gl_register_buffer, cuGraphicsGLRegisterBuffer, CUgraphicsResource_st**, unsigned, unsigned) \
  X(gl_register_image, cuGraphicsGLRegisterImage, CUgraphicsResource_st**, unsigned, unsigned,   \
    unsigned)

#define GASO_CUDA_CALLS(X) \
  GASO_CUDA_REQUIRED_CALLS(X) GASO_CUDA_OPTIONAL_CALLS(X) GASO_CUDA_OPENGL_CALLS(X)

namespace gaso::cuda::detail {

constexpr Version oldest_driver{12, 0};

// Throws the DriverError for `result`. `detail` goes before the usual hint.
[[noreturn]] void throw_driver_error(const Driver& driver, const char* symbol, Result result,
                                     const std::string& detail = {});

// One entry of the table. Calling it throws on failure; `raw` returns the result instead.
template <class... Parameters>
struct Call {
  const Driver* driver;
  const char* symbol;
  Result (*raw)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const { check(raw(arguments...)); }
  void check(Result result) const {
    if (result != Result::success) [[unlikely]] {
      throw_driver_error(*driver, symbol, result);
    }
  }
  [[noreturn]] void fail(Result result, const std::string& detail) const {
    throw_driver_error(*driver, symbol, result, detail);
  }
};

// Trivially destructible, so it is still there for destructors that run at exit.
struct Driver {
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

#define GASO_DECLARE(member, symbol, ...) Call<__VA_ARGS__> member{this, #symbol};
  GASO_CUDA_CALLS(GASO_DECLARE)
#undef GASO_DECLARE

  // Whether a primary context, once used, is kept until exit.
  bool keep_primary_contexts = false;
};

// Fills the table from a library. Throws if that is missing or too old.
void bind_driver(Driver& driver, const std::string& library);
// Throws unless the driver is recent enough, starts, and has a GPU.
void start_driver(const Driver& driver);
Version version_of(const Driver& driver);

// The started libcuda.so.1. Throws if there is none.
const Driver& system_driver();
// Whether this process, or one that it was forked from, has started that. Asking starts nothing.
bool has_started_driver();

}  // namespace gaso::cuda::detail
