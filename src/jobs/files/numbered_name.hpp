#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gaso::jobs {

// A path whose last part has one %d or %0Nd, such as shots/f%04d.png. Any other % is itself.
class NumberedName {
 public:
  static std::optional<NumberedName> parse(const std::filesystem::path& pattern);

  // Empty for the current one.
  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path(std::int64_t number) const { return folder_ / name(number); }
  // If a file of this name, without its folder, is one of the sequence.
  std::optional<std::int64_t> number_of(std::string_view file) const;

 private:
  std::string name(std::int64_t number) const;

  std::filesystem::path folder_;
  std::string before_;
  std::string after_;
  int digits_ = 0;
};

}  // namespace gaso::jobs
