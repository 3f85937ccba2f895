#include "fake_driver.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "gaso/cuda/texel.hpp"

namespace gaso::cuda {
namespace {

using namespace detail;

// The table holds plain functions, as the real one does, so they find their state here.
FakeDriver* the_fake = nullptr;
thread_local std::vector<CUctx_st*> context_stack;

bool needs_context(std::string_view symbol) {
  return std::ranges::none_of(
      std::array{"cuInit", "cuDriver", "cuGetError", "cuDevice", "cuCtxCreate", "cuCtxDestroy",
                 "cuCtxGet", "cuCtxPush", "cuGLGetDevices"},
      [&](const char* prefix) { return symbol.starts_with(prefix); });
}

Result enter(std::string_view symbol) {
  if (the_fake->is_shut_down) return Result::deinitialized;
  if (needs_context(symbol) && !the_fake->objects.contains(FakeDriver::current())) {
    ADD_FAILURE() << symbol << " was called with no live context current";
  }
  the_fake->calls.push_back(symbol);
  const bool fails =
      the_fake->fail_at == the_fake->calls.size() - 1 || the_fake->fail_symbol == symbol;
  return fails ? the_fake->failure : Result::success;
}

// `Body` may return a Result, or nothing for success.
template <auto Member, class Body, class... Parameters>
void install(Call<Parameters...>& call) {
  call.raw = [](Parameters... arguments) {
    const Result result = enter((the_fake->table.*Member).symbol);
    if (result != Result::success) return result;
    if constexpr (std::is_void_v<decltype(Body()(arguments...))>) {
      Body()(arguments...);
      return result;
    } else {
      return Body()(arguments...);
    }
  };
}

template <auto Member, class Body>
void on(Body /*body*/) {
  install<Member, Body>(the_fake->table.*Member);
}

// The handle is the address of the object's bytes, aligned as the driver's allocations are.
template <class Handle>
FakeDriver::Object& make(Handle* handle, std::string_view kind, std::size_t size = 1) {
  FakeDriver::Object object{kind, FakeDriver::current(), std::vector<std::byte>(size + 512)};
  const std::uintptr_t address =
      round_up(reinterpret_cast<std::uintptr_t>(object.bytes.data()), 512);
  std::memcpy(static_cast<void*>(handle), &address, sizeof address);
  return the_fake->objects[reinterpret_cast<void*>(address)] = std::move(object);
}

void check_alive(const void* handle, std::string_view kind) {
  const auto found = the_fake->objects.find(handle);
  ASSERT_TRUE(found != the_fake->objects.end() && found->second.kind == kind) << "no such " << kind;
  EXPECT_EQ(found->second.context, FakeDriver::current()) << kind << " in the wrong context";
}

void check_stream(const CUstream_st* stream) {
  if (stream != nullptr) check_alive(stream, "stream");
}

void destroy(const void* handle, std::string_view kind) {
  check_alive(handle, kind);
  the_fake->objects.erase(handle);
}

void destroy_context(CUctx_st* context) {
  EXPECT_EQ(the_fake->objects.erase(context), 1U);
  for (const auto& [handle, object] : the_fake->objects) {
    EXPECT_TRUE(object.kind == "context" || object.context != context)
        << "a context was destroyed before its " << object.kind;
  }
  if (FakeDriver::current() == context) context_stack.pop_back();
}

void install_devices() {
  the_fake->attributes = {{1, 1024},    {2, 1024},    {3, 1024},     {4, 64},     {5, 0x7fffffff},
                          {6, 65535},   {7, 65535},   {8, 49152},    {14, 512},   {16, 132},
                          {21, 131072}, {22, 131072}, {23, 65536},   {24, 16384}, {25, 16384},
                          {26, 16384},  {39, 2048},   {51, 32},      {55, 32768}, {56, 131072},
                          {57, 65536},  {58, 16384},  {59, 16384},   {60, 16384}, {69, 1 << 28},
                          {70, 131072}, {71, 65000},  {72, 2097120}, {75, 9},     {81, 233472},
                          {97, 232448}, {115, 1}};
  on<&Driver::get_version>([](int* version) { *version = the_fake->version; });
  on<&Driver::get_error_name>([](Result result, const char** name) {
    if (result == Result::out_of_memory) *name = "CUDA_ERROR_OUT_OF_MEMORY";
  });
  on<&Driver::device_count>([](int* count) { *count = the_fake->devices; });
  on<&Driver::device_name>([](char* name, int size, int) { std::strncpy(name, "Fake", size); });
  on<&Driver::device_attribute>([](int* value, DeviceAttribute which, int) {
    *value = the_fake->attributes[static_cast<int>(which)];
  });
}

void install_contexts() {
  on<&Driver::primary_retain>([](CUctx_st** context, int) {
    if (the_fake->primary_shares++ == 0) make(&the_fake->primary, "context");
    *context = the_fake->primary;
  });
  on<&Driver::primary_release>([](int) {
    if (--the_fake->primary_shares == 0) destroy_context(the_fake->primary);
  });
  on<&Driver::context_create>([](CUctx_st** context, unsigned, int) {
    make(context, "context");
    context_stack.push_back(*context);
  });
  on<&Driver::context_destroy>([](CUctx_st* context) { destroy_context(context); });
  on<&Driver::context_current>([](CUctx_st** context) { *context = FakeDriver::current(); });
  on<&Driver::context_push>([](CUctx_st* context) { context_stack.push_back(context); });
  on<&Driver::context_pop>([](CUctx_st**) { context_stack.pop_back(); });
}

void install_streams() {
  on<&Driver::stream_create>([](CUstream_st** stream, unsigned, int) { make(stream, "stream"); });
  on<&Driver::stream_destroy>([](CUstream_st* stream) { destroy(stream, "stream"); });
  on<&Driver::stream_synchronize>([](CUstream_st* stream) { check_stream(stream); });
  on<&Driver::stream_call>([](CUstream_st*, HostFunction function, void* data) {
    if (the_fake->capturing == nullptr) return function(data);
    the_fake->graph_calls.push_back({function, data});
  });
  on<&Driver::event_create>([](CUevent_st** event, unsigned) { make(event, "event"); });
  on<&Driver::event_destroy>([](CUevent_st* event) { destroy(event, "event"); });
  on<&Driver::event_record>([](CUevent_st* event, CUstream_st*) { check_alive(event, "event"); });
}

void release_graph_objects() {
  if (the_fake->alive("graph") + the_fake->alive("executable") != 0) return;
  for (const auto [destructor, data] : std::exchange(the_fake->graph_objects, {})) destructor(data);
  the_fake->graph_calls.clear();
}

void install_graphs() {
  on<&Driver::capture_begin>([](CUstream_st*, int) { make(&the_fake->capturing, "graph"); });
  // Ending a capture ends it even when that reports an error.
  the_fake->table.capture_end.raw = [](CUstream_st*, CUgraph_st** graph) {
    const Result result = enter(the_fake->table.capture_end.symbol);
    *graph = std::exchange(the_fake->capturing, nullptr);
    if (result != Result::success) destroy(std::exchange(*graph, nullptr), "graph");
    release_graph_objects();
    return result;
  };
  on<&Driver::capture_info>([](auto, CaptureStatus* status, auto, CUgraph_st** graph, auto...) {
    *status = the_fake->capturing != nullptr ? CaptureStatus::active : CaptureStatus::none;
    *graph = the_fake->capturing;
  });
  on<&Driver::graph_destroy>([](CUgraph_st* graph) {
    destroy(graph, "graph");
    release_graph_objects();
  });
  on<&Driver::graph_instantiate>(
      [](CUgraphExec_st** graph, auto...) { make(graph, "executable"); });
  on<&Driver::graph_exec_destroy>([](CUgraphExec_st* graph) {
    destroy(graph, "executable");
    release_graph_objects();
  });
  on<&Driver::graph_launch>([](auto...) {
    for (const auto [function, data] : the_fake->graph_calls) function(data);
  });
  on<&Driver::user_object_create>([](auto object, void* data, HostFunction destructor, auto...) {
    make(object, "user object");
    the_fake->graph_objects.push_back({destructor, data});
  });
  on<&Driver::graph_retain>([](auto, auto object, auto...) { destroy(object, "user object"); });
  on<&Driver::user_object_release>([](auto object, unsigned) { destroy(object, "user object"); });
}

std::byte* row_of(const CopyEnd& end, std::size_t y, std::size_t z) {
  const bool is_array = end.type == MemoryType::array;
  auto* start = static_cast<std::byte*>(is_array ? end.array : const_cast<void*>(end.device));
  const ArrayDescriptor* array = is_array ? &the_fake->objects.at(end.array).array : nullptr;
  const std::size_t pitch = is_array ? array->width * 16 : end.pitch;
  const std::size_t height = is_array ? array->height : end.height;
  return start + ((end.z + z) * height + end.y + y) * pitch + end.x_bytes;
}

void install_memory() {
  on<&Driver::allocate>([](void** data, std::size_t size) { make(data, "memory", size); });
  on<&Driver::allocate_pitched>([](void** data, std::size_t* pitch, auto row, auto rows, auto) {
    *pitch = round_up(row, 512);
    make(data, "memory", *pitch * rows);
  });
  on<&Driver::allocate_ordered>([](void** data, auto size, auto) { make(data, "ordered", size); });
  on<&Driver::allocate_pinned>([](void** data, auto size, auto) { make(data, "pinned", size); });
  on<&Driver::free>([](void* data) { destroy(data, "memory"); });
  on<&Driver::free_pinned>([](void* data) { destroy(data, "pinned"); });
  on<&Driver::free_ordered>([](void* data, CUstream_st* stream) {
    check_stream(stream);
    destroy(data, "ordered");
  });
  on<&Driver::copy>(
      [](void* to, const void* from, auto size, auto) { std::memcpy(to, from, size); });
  on<&Driver::copy_3d>([](const Copy3d* copy, auto) {
    for (std::size_t z = 0; z < copy->depth; ++z) {
      for (std::size_t y = 0; y < copy->height; ++y) {
        std::memcpy(row_of(copy->to, y, z), row_of(copy->from, y, z), copy->width_bytes);
      }
    }
  });
  const auto fill_rows = [](void* data, auto pitch, auto value, auto width, auto height, auto) {
    for (std::size_t y = 0; y < height; ++y) {
      void* row = static_cast<std::byte*>(data) + y * pitch;
      std::fill_n(static_cast<decltype(value)*>(row), width, value);
    }
  };
  on<&Driver::fill_rows_8>(fill_rows);
  on<&Driver::fill_rows_16>(fill_rows);
  on<&Driver::fill_rows_32>(fill_rows);
  const auto fill = [](void* data, auto value, auto count, auto) {
    std::fill_n(static_cast<decltype(value)*>(data), count, value);
  };
  on<&Driver::fill_8>(fill);
  on<&Driver::fill_16>(fill);
  on<&Driver::fill_32>(fill);
}

void install_textures() {
  on<&Driver::array_create>([](CUarray_st** array, const ArrayDescriptor* shape) {
    const std::size_t size = 16 * shape->width * (shape->height + 1) * (shape->depth + 1);
    make(array, "array", size).array = *shape;
  });
  on<&Driver::array_describe>(
      [](auto shape, auto array) { *shape = the_fake->objects.at(array).array; });
  on<&Driver::array_destroy>([](CUarray_st* array) { destroy(array, "array"); });
  on<&Driver::texture_create>([](std::uint64_t* object, auto resource, auto texture, auto) {
    the_fake->resource = *resource;
    the_fake->texture = *texture;
    make(object, "texture");
  });
  on<&Driver::texture_destroy>([](auto id) { destroy(reinterpret_cast<void*>(id), "texture"); });
  on<&Driver::surface_create>([](std::uint64_t* object, auto) { make(object, "surface"); });
  on<&Driver::surface_destroy>([](auto id) { destroy(reinterpret_cast<void*>(id), "surface"); });
}

// Every OpenGL object has 2x2 texels of 4 bytes. Its array and its memory have its own address.
void install_opengl() {
  on<&Driver::gl_devices>([](unsigned* count, int* devices, auto...) {
    *count = 1;
    *devices = the_fake->opengl_device;
  });
  const auto share = [](CUgraphicsResource_st** resource, auto... arguments) {
    make(resource, "shared", 64).array = {2, 2, 0, static_cast<int>(scalar_of<std::uint8_t>()),
                                          4, 0};
    the_fake->share_flags = std::array{arguments...}.back();
  };
  on<&Driver::gl_register_image>(share);
  on<&Driver::gl_register_buffer>(share);
  on<&Driver::graphics_unregister>([](auto resource) { destroy(resource, "shared"); });
  on<&Driver::graphics_map>([](auto, CUgraphicsResource_st** resource, CUstream_st* stream) {
    check_stream(stream);
    check_alive(*resource, "shared");
    the_fake->objects.at(*resource).kind = "mapped";
  });
  on<&Driver::graphics_unmap>([](auto, CUgraphicsResource_st** resource, CUstream_st* stream) {
    check_stream(stream);
    check_alive(*resource, "mapped");
    the_fake->objects.at(*resource).kind = "shared";
  });
  on<&Driver::graphics_array>([](CUarray_st** array, auto resource, auto...) {
    check_alive(resource, "mapped");
    *array = reinterpret_cast<CUarray_st*>(resource);
  });
  on<&Driver::graphics_memory>([](void** data, std::size_t* size, auto resource) {
    check_alive(resource, "mapped");
    *data = resource;
    *size = 16;
  });
}

void install_modules() {
  on<&Driver::link_create>([](unsigned count, JitOption* options, void** values, auto link) {
    const auto index = std::find(options, options + count, JitOption::error_log) - options;
    the_fake->error_log = static_cast<char*>(values[index]);
    make(link, "linker");
  });
  on<&Driver::link_add>([](auto...) {
    std::ranges::copy(the_fake->jit_errors, the_fake->error_log);
    return the_fake->jit_errors.empty() ? Result::success : Result::invalid_ptx;
  });
  on<&Driver::link_complete>([](auto, void** cubin, std::size_t* size) {
    *cubin = the_fake->jit_cubin.data();
    *size = the_fake->jit_cubin.size();
  });
  on<&Driver::link_destroy>([](CUlinkState_st* link) { destroy(link, "linker"); });
  on<&Driver::module_load>([](CUmod_st** module, auto) { make(module, "module", 12); });
  on<&Driver::module_unload>([](CUmod_st* module) { destroy(module, "module"); });
  // A function has its module's address, and so has the one variable.
  on<&Driver::module_function>([](CUfunc_st** function, CUmod_st* module, std::string_view name) {
    *function = reinterpret_cast<CUfunc_st*>(module);
    return name == "absent" ? Result::not_found : Result::success;
  });
  on<&Driver::module_global>([](void** data, auto size, auto module, std::string_view name) {
    *data = module;
    *size = 12;
    return name == "absent" ? Result::not_found : Result::success;
  });
}

void install_kernels() {
  on<&Driver::function_attribute>([](int* value, FunctionAttribute which, auto) {
    if (which == FunctionAttribute::max_threads_per_block) *value = 512;
    if (which == FunctionAttribute::shared_bytes) *value = 1024;
    if (which == FunctionAttribute::max_dynamic_shared_bytes)
      *value = the_fake->dynamic_shared_limit;
  });
  on<&Driver::function_set_attribute>(
      [](auto, auto, int to) { the_fake->dynamic_shared_limit = to; });
  on<&Driver::function_parameter>([](auto, std::size_t index, auto offset, auto size) {
    if (index >= the_fake->parameters.size()) return Result::invalid_value;
    *offset = the_fake->parameters[index].offset;
    *size = the_fake->parameters[index].size;
    return Result::success;
  });
  on<&Driver::launch>([](CUfunc_st* function, auto gx, auto gy, auto gz, auto bx, auto by, auto bz,
                         unsigned shared, CUstream_st* stream, void**, void** packed) {
    check_alive(function, "module");
    check_stream(stream);
    EXPECT_LE(static_cast<int>(shared), the_fake->dynamic_shared_limit);
    const std::size_t size = packed != nullptr ? *static_cast<std::size_t*>(packed[3]) : 0;
    the_fake->launch = {{gx, gy, gz}, {bx, by, bz}, shared, stream, size};
  });
  on<&Driver::launch_with>(
      [](const detail::LaunchConfig* config, CUfunc_st* function, void**, void**) {
        check_alive(function, "module");
        check_stream(config->stream);
        EXPECT_EQ(config->attribute_count, 1);
        EXPECT_EQ(config->attributes->id, detail::programmatic_stream_serialization);
        const auto& [grid, block] = std::tie(config->grid, config->block);
        the_fake->launch = {{grid[0], grid[1], grid[2]},
                            {block[0], block[1], block[2]},
                            config->shared_bytes,
                            config->stream};
      });
}

}  // namespace

FakeDriver::FakeDriver() {
  the_fake = this;
  const auto succeed = [](auto...) {};
#define GASO_SUCCEED(member, ...) on<&Driver::member>(succeed);
  GASO_CUDA_CALLS(GASO_SUCCEED)
#undef GASO_SUCCEED
  for (const auto part :
       {install_devices, install_contexts, install_streams, install_graphs, install_memory,
        install_textures, install_opengl, install_modules, install_kernels}) {
    part();
  }
}

FakeDriver::~FakeDriver() {
  for (const auto& [handle, object] : objects) ADD_FAILURE() << "leaked: " << object.kind;
  EXPECT_TRUE(context_stack.empty()) << "a context was left current";
  context_stack.clear();
  the_fake = nullptr;
}

CUctx_st* FakeDriver::current() { return context_stack.empty() ? nullptr : context_stack.back(); }

int FakeDriver::alive(std::string_view kind) const {
  return static_cast<int>(
      std::ranges::count_if(objects, [&](const auto& entry) { return entry.second.kind == kind; }));
}

int FakeDriver::count(std::string_view symbol) const {
  return static_cast<int>(std::ranges::count(calls, symbol));
}

void FakeDriver::shut_down() {
  is_shut_down = true;
  objects.clear();
  context_stack.clear();
}

}  // namespace gaso::cuda
