#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/cubin.hpp"
#include "cuda/driver.hpp"

namespace gaso::cuda {

// A driver with one H100 that runs no kernels. Its device memory is host memory. It fails the test
// on a call in the wrong context, on a dead handle, and on anything still alive when it is
// destroyed. One exists at a time, and one thread uses it at a time.
struct FakeDriver {
  struct Object {
    std::string_view kind;
    CUctx_st* context = nullptr;
    std::vector<std::byte> bytes;
    detail::ArrayDescriptor array{};
  };
  struct Launch {
    Extent grid, block;
    unsigned shared_bytes = 0;
    CUstream_st* stream = nullptr;
    std::size_t packed_bytes = 0;
  };
  struct HostCall {
    detail::HostFunction function;
    void* data;
  };

  FakeDriver();
  FakeDriver(const FakeDriver&) = delete;
  FakeDriver& operator=(const FakeDriver&) = delete;
  ~FakeDriver();

  Device device() const { return {table, 0}; }
  static CUctx_st* current();
  int alive(std::string_view kind) const;
  int count(std::string_view symbol) const;
  // From now on every call fails, as after the driver's own exit handler.
  void shut_down();

  detail::Driver table;
  std::map<const void*, Object> objects;
  std::vector<std::string_view> calls;

  // The call with this position in `calls`, and all calls of this symbol, return `failure`.
  std::optional<std::size_t> fail_at;
  std::string_view fail_symbol;
  detail::Result failure = detail::Result::unknown;

  int version = 13000;
  int devices = 1;
  int opengl_device = 0;
  std::map<int, int> attributes;
  std::string jit_cubin;  // What PTX compiles to.
  std::string jit_errors;
  std::vector<detail::Parameter> parameters{{0, 8}, {8, 4}};

  Launch launch;
  unsigned share_flags = 0;
  detail::TextureDescriptor texture{};
  detail::ResourceDescriptor resource{};
  int dynamic_shared_limit = 47 * 1024;

  bool is_shut_down = false;
  int primary_shares = 0;
  CUctx_st* primary = nullptr;
  CUgraph_st* capturing = nullptr;
  std::vector<HostCall> graph_calls;
  std::vector<HostCall> graph_objects;
  char* error_log = nullptr;
};

}  // namespace gaso::cuda
