#pragma once

#include <filesystem>
#include <string_view>

namespace gaso::test {

// A fresh folder, removed with everything in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  std::filesystem::path write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

// The folder of photographs named by GASO_TEST_DATA; empty if that is unset.
std::filesystem::path test_data();

}  // namespace gaso::test

#define GASO_NEED_TEST_DATA() \
  if (::gaso::test::test_data().empty()) GTEST_SKIP() << "GASO_TEST_DATA is not set"
