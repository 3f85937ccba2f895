#include "cuda/driver.hpp"

#include <atomic>

#include "base/error.hpp"
#include "base/shared_library.hpp"

namespace gaso::cuda {
namespace detail {
namespace {

std::atomic<bool>& is_started() {
  static std::atomic<bool> started = false;
  return started;
}

struct SystemDriver {
  SystemDriver() {
    try {
      bind_driver(table, "libcuda.so.1");
      start_driver(table);
      table.keep_primary_contexts = true;
      is_started() = true;
    } catch (const Error& error) {
      fmt::format_to_n(failure.data(), failure.size() - 1, "{}", error.what());
    }
  }

  Driver table;
  std::array<char, 1024> failure{};  // Not a string, whose destructor would run at exit.
};

const SystemDriver& load_once() {
  static const SystemDriver driver;
  return driver;
}

SharedLibrary open_driver(const std::string& library) {
  try {
    return SharedLibrary(library);
  } catch (const Error& error) {
    fail("CUDA needs NVIDIA's driver, which was not found ({}); install it, or use the CPU",
         error.what());
  }
}

}  // namespace

void bind_driver(Driver& driver, const std::string& library) {
  const SharedLibrary loaded = open_driver(library);
  const auto require = [&](auto& call) {
    if (loaded.bind(call.symbol, call.raw)) return;
    fail("NVIDIA's driver is too old: {} has no {}; install version 525 (CUDA {}) or later",
         library, call.symbol, oldest_driver.name());
  };
#define GASO_REQUIRE(member, ...) require(driver.member);
#define GASO_TRY(member, ...) loaded.bind(driver.member.symbol, driver.member.raw);
  GASO_CUDA_REQUIRED_CALLS(GASO_REQUIRE)
  GASO_CUDA_OPTIONAL_CALLS(GASO_TRY)
  GASO_CUDA_OPENGL_CALLS(GASO_TRY)
#undef GASO_REQUIRE
#undef GASO_TRY
}

Version version_of(const Driver& driver) {
  int version = 0;
  driver.get_version(&version);
  return {version / 1000, version % 1000 / 10};
}

void start_driver(const Driver& driver) {
  driver.init(0);
  if (const Version version = version_of(driver); version < oldest_driver) {
    fail("NVIDIA's driver is too old: it supports CUDA {}; install version 525 (CUDA {}) or later",
         version.name(), oldest_driver.name());
  }
  int count = 0;
  driver.device_count(&count);
  if (count == 0) driver.device_count.check(Result::no_device);
}

bool has_started_driver() { return is_started(); }

const Driver& system_driver() {
  if (const auto reason = why_unavailable()) throw Error(*reason);
  return load_once().table;
}

}  // namespace detail

std::optional<std::string> why_unavailable() {
  const auto& failure = detail::load_once().failure;
  if (failure.front() == '\0') return std::nullopt;
  return failure.data();
}

}  // namespace gaso::cuda
