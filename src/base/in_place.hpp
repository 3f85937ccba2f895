// Runs whose output is their input.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace gaso {

bool is_in_place(const std::filesystem::path& input, const std::filesystem::path& output);

// Refuses to replace the only copy of something. Each loss is a clause, such as "it has layers".
void check_nothing_is_lost(const std::filesystem::path& file, std::span<const std::string> losses);

}  // namespace gaso
