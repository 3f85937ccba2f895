#include "support/files.hpp"

#include <cstdlib>
#include <fstream>

#include "base/error.hpp"

namespace gaso::test {

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "gaso-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail("cannot make the folder {}", pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryFolder::write(std::string_view name,
                                             std::string_view content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

std::filesystem::path test_data() {
  const char* folder = std::getenv("GASO_TEST_DATA");
  return folder != nullptr ? folder : "";
}

}  // namespace gaso::test
