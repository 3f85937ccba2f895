// gaso-try-model FILE reads a model with limits on its memory and time, before a program risks it.
// If it survives, it prints "!" and then the error, if there is one. It is no sandbox.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "scene/model/assimp_reader.hpp"

namespace {

void limit(decltype(RLIMIT_AS) resource, rlim_t most) {
  rlimit limits{};
  getrlimit(resource, &limits);
  limits.rlim_cur = std::min(most, limits.rlim_max);
  setrlimit(resource, &limits);
}

std::string error_from_reading(const char* file) {
  limit(RLIMIT_CORE, 0);
  std::size_t pages_at_start = 0;
  std::ifstream("/proc/self/statm") >> pages_at_start;
  std::size_t input_bytes = 0;
  try {
    gaso::scene::read_with_assimp(file, [&](std::size_t bytes) {
      input_bytes += bytes;
      // Compressed geometry can grow a hundredfold.
      if (pages_at_start != 0)
        limit(RLIMIT_AS, pages_at_start * getpagesize() + (1 << 30) + 256 * input_bytes);
      limit(RLIMIT_CPU, 30 + input_bytes / 100'000);
    });
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  std::printf("!%s", error_from_reading(words[1]).c_str());
}
