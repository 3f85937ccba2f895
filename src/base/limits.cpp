#include "base/limits.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "base/error.hpp"
#include "base/read_number.hpp"
#include "base/text.hpp"

namespace gaso {
namespace {

constexpr std::int64_t kibi = 1024, mebi = kibi * kibi, gibi = kibi * mebi, vast = gibi * gibi;

struct Rule {
  const char* variable;
  std::string_view unit;
  std::int64_t usual;
  std::int64_t highest;  // Beyond this, arithmetic or the stack would overflow.
};

// The machine's, or its container's if that is less.
std::int64_t memory_here() {
  static const std::int64_t bytes = [] {
    std::int64_t least = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    for (const char* file :
         {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
      std::string word;
      std::ifstream(file) >> word;
      if (const auto most = read_number(word); most && *most < static_cast<double>(least))
        least = *most;
    }
    return least;
  }();
  return bytes;
}

Rule rule_of(Limit limit) {
  constexpr auto rules = std::to_array<Rule>({
      {"GASO_MAX_PIXELS", "pixels", 8 * gibi, vast},
      {"GASO_MAX_WINDOW", "pixels across", 8193, 8193},
      {"GASO_MAX_FILTERS", "filters", 1000, vast},
      {"GASO_MAX_NESTING", "levels of lists", 16, 256},
      {"GASO_MAX_CHAIN_BYTES", "bytes", mebi, gibi},
      {"GASO_MAX_SHADER_BYTES", "bytes", 32 * mebi, gibi},
      {"GASO_MAX_TEXT_BYTES", "bytes", 128 * mebi, vast},
      {"GASO_MAX_OPERATIONS", "operations", 100'000, 10'000'000},
      {"GASO_MAX_PASSES", "passes", 1000, vast},
      {"GASO_MAX_MODEL_BYTES", "bytes", 256 * mebi, 2 * gibi},
      {"GASO_MAX_MODEL_NODES", "nodes", 10'000, 1'000'000},
      {"GASO_MAX_MODEL_WEIGHTS", "numbers", 64 * mebi, 2 * gibi},
      {"GASO_MAX_METADATA_BYTES", "bytes of metadata", 64 * mebi, gibi},
      {"GASO_MAX_PARTS", "parts", 10'000, vast},
      {"GASO_MAX_SCANS", "scans", 500, vast},
      {"GASO_MAX_PAGES", "pages", 100'000, 1'000'000},
      {"GASO_MAX_SUBTITLES", "subtitles", 500'000, vast},
      {"GASO_MAX_REPEATS", "copies", 1'000'000, vast},
      {"GASO_MAX_MEMORY", "bytes", 0, vast},
      {"GASO_MAX_CACHE_BYTES", "bytes", 512 * mebi, vast},
  });
  Rule rule = rules.at(static_cast<std::size_t>(limit));
  if (limit == Limit::memory) rule.usual = memory_here();
  return rule;
}

}  // namespace

std::int64_t limit_of(Limit limit) {
  const Rule rule = rule_of(limit);
  const char* setting = std::getenv(rule.variable);
  if (setting == nullptr || *setting == '\0') return rule.usual;
  std::string text = lower_case(setting);
  const std::size_t power = std::string_view("kmgt").find(text.back()) + 1;
  if (power > 0) text.pop_back();
  const double number =
      read_number(text).value_or(-1) * static_cast<double>(std::int64_t{1} << (10 * power));
  if (!(number >= 0 && number <= static_cast<double>(rule.highest))) {
    fail<UsageError>("{} is '{}'; it must be a number from 0 to {}, which may end in K, M, G or T",
                     rule.variable, setting, rule.highest);
  }
  return static_cast<std::int64_t>(number);
}

void check_limit(Limit limit, std::int64_t amount, std::string_view subject) {
  const std::int64_t most = limit_of(limit);
  if (amount <= most) return;
  const Rule rule = rule_of(limit);
  // Readers stop just past the limit, and so do not know the whole amount.
  const std::string found = amount - 1 == most ? "more" : std::to_string(amount);
  fail<UsageError>("{} may have {} {}, and has {}{}", subject, most, rule.unit, found,
                   most < rule.highest ? fmt::format("; set {} to allow more", rule.variable) : "");
}

}  // namespace gaso
