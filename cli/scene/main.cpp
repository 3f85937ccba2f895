#include <charconv>

#include "base/error.hpp"
#include "entry.hpp"
#include "scene/commands.hpp"

namespace gaso::cli {

glm::ivec2 size_in(const Request& request) {
  const std::string& text = request.scene.size;
  const char* end = text.data() + text.size();
  glm::ivec2 size(0);
  const char* next = std::from_chars(text.data(), end, size.x).ptr;
  if (*next == 'x' || *next == 'X') next = std::from_chars(next + 1, end, size.y).ptr;
  if (next != end || size.x < 1 || size.y < 1) {
    fail<UsageError>("--size takes WIDTHxHEIGHT, such as 1280x720, not '{}'", text);
  }
  return size;
}

}  // namespace gaso::cli

int main(int count, char** words) {
  using namespace gaso::cli;
  return run_command(count, words, [](const Request& request) {
    request.command == Command::view ? view(request) : render(request);
  });
}
