#include <cstdio>
#include <gaso/gaso.hpp>

int main(int count, char** words) try {
  if (count != 3) return 2;
  gaso::save(gaso::invert()(gaso::load(words[1])), words[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return dynamic_cast<const gaso::Error*>(&error) != nullptr ? 3 : 4;
}
