// Bounds on what input may ask for. Each can be set in the environment; see docs/limits.md.
#pragma once

#include <cstdint>
#include <string_view>

namespace gaso {

enum class Limit : std::uint8_t {
  pixels,
  window,
  filters,
  nesting,
  chain_bytes,
  shader_bytes,
  text_bytes,
  operations,
  passes,
  model_bytes,
  model_nodes,
  model_weights,
  metadata_bytes,
  parts,
  scans,
  pages,
  subtitles,
  repeats,
  memory,
  cache,
};

// Throws UsageError if its variable holds no number that it can take.
std::int64_t limit_of(Limit limit);
// Throws UsageError if `amount` is over it. `subject` starts the message, as in "the chain".
void check_limit(Limit limit, std::int64_t amount, std::string_view subject);

}  // namespace gaso
