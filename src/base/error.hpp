#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "gaso/error.hpp"

namespace gaso {

// Throws a `Kind` whose message names the thing, the cause and the way out.
template <class Kind = Error, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Kind(fmt::format(message, std::forward<Args>(args)...));
}

[[noreturn]] void broken_invariant(std::string_view what);

// Checks something that no input should be able to break. It stays on in every build.
inline void ensure(bool holds, std::string_view what) {
  if (!holds) [[unlikely]] {
    broken_invariant(what);
  }
}

}  // namespace gaso
