#pragma once

#include <filesystem>
#include <string>

#include "base/error.hpp"

namespace gaso {

// Runs `work`, and gives any failure but a bug the message that `reword` makes for it. A usage
// error stays one.
template <class Work, class Reword>
auto rewording(Work work, Reword reword) {
  try {
    return work();
  } catch (const InternalError&) {
    throw;
  } catch (const Error& error) {
    const std::string message = reword(error);
    if (message == error.what()) throw;
    if (dynamic_cast<const UsageError*>(&error) != nullptr) throw UsageError(message);
    throw Error(message);
  }
}

// Runs `work`, and puts the file's name before the cause of any failure that lacks it.
template <class Work>
auto naming_file(std::string_view verb, const std::filesystem::path& path, Work work) {
  return rewording(work, [&](const Error& error) {
    const std::string start = fmt::format("cannot {} '", verb);
    const std::string cause = error.what();
    return cause.starts_with(start) ? cause : fmt::format("{}{}': {}", start, path.string(), cause);
  });
}

}  // namespace gaso
