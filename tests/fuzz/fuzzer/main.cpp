// libFuzzer's way in. The last argument is the corpus, a folder that is named after its target.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"
#include "fuzz/targets.hpp"

namespace {

const gaso::test::FuzzTarget* target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" const char* __lsan_default_options() {
  return "print_suppressions=0:suppressions='" GASO_LEAKS "'";
}

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  const std::filesystem::path last = (*words)[*count - 1];
  const bool is_finding = std::filesystem::is_regular_file(last);
  const std::filesystem::path corpus = is_finding ? last.parent_path() : last;
  const auto all = gaso::test::fuzz_targets();
  const auto found =
      std::ranges::find(all, corpus.filename().string(), &gaso::test::FuzzTarget::name);
  if (found == all.end()) gaso::fail("'{}' is not named after a target", corpus.string());
  target = &*found;
  // Within these, all that is valid is quick too.
  for (const char* limit : {"GASO_MAX_PIXELS", "GASO_MAX_MEMORY"}) setenv(limit, "4M", 0);
  setenv("GASO_MAX_WINDOW", "301", 0);
  if (is_finding) return 0;
  std::filesystem::create_directories(corpus);
  for (int index = 0; const std::string& example : target->examples()) {
    gaso::write_file(corpus / fmt::format("example-{}", index++), example, {.durable = false});
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  target->accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
