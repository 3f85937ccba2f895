#include "messages.hpp"

#include <cstdio>

#include "base/text.hpp"

namespace gaso::cli {

void print_line(std::string_view line) { std::fputs((printable(line) + '\n').c_str(), stderr); }

void print_error(std::string_view message) { print_line("error: " + std::string(message)); }

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) print_line("note: " + note);
}

}  // namespace gaso::cli
