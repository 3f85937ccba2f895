// Everything for standard error goes through here, since messages quote names and files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gaso::cli {

void print_line(std::string_view line);
void print_error(std::string_view message);
void print_notes(const std::vector<std::string>& notes);

}  // namespace gaso::cli
