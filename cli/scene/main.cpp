
#include "base/error.hpp"
#include "base/read_number.hpp"
#include "base/text.hpp"
#include "entry.hpp"
#include "scene/commands.hpp"

namespace gaso::cli {

glm::ivec2 size_in(const Request& request) {
  const std::string& text = request.scene.size;
  const std::vector<std::string_view> sides = split(text, "xX");
  const glm::ivec2 size(read_digits(sides[0]).value_or(0), read_digits(sides.back()).value_or(0));
  if (sides.size() != 2 || size.x < 1 || size.y < 1) {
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
