#include "base/in_place.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso {

bool is_in_place(const std::filesystem::path& input, const std::filesystem::path& output) {
  std::error_code unknown;
  return is_file(input) && std::filesystem::equivalent(input, output, unknown);
}

void check_nothing_is_lost(const std::filesystem::path& file, std::span<const std::string> losses) {
  if (losses.empty()) return;
  fail("writing over '{}' would lose part of it: {}. Write to another file, or add --accept-loss",
       file.string(), fmt::join(losses, "; "));
}

}  // namespace gaso
