#pragma once

#include <filesystem>
#include <string>

#include "base/error.hpp"

namespace gaso {

// Runs `work`, and puts the file's name before the cause of any failure that lacks it.
template <class Work>
auto naming_file(std::string_view verb, const std::filesystem::path& path, Work work) {
  const auto message = [&](const Error& error) {
    const std::string start = fmt::format("cannot {} '", verb);
    const std::string cause = error.what();
    return cause.starts_with(start) ? cause : fmt::format("{}{}': {}", start, path.string(), cause);
  };
  try {
    return work();
  } catch (const InternalError&) {
    throw;
  } catch (const UsageError& error) {
    throw UsageError(message(error));
  } catch (const Error& error) {
    throw Error(message(error));
  }
}

}  // namespace gaso
