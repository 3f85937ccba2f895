// The parts of a chain that can be turned, and the chain that results.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/build_graph.hpp"
#include "filters/parameter.hpp"

namespace gaso::viewer {

struct Knob : shader::Setting {
  int call = -1;      // Its place in the chain; or -1 for one of the chain's `$name`s.
  std::string group;  // Such as "gaussian", "gaussian 2" or "grain.glsl".
  std::vector<double> initial;
  const filters::Parameter* parameter = nullptr;  // Unless it is a shader's, or a `$name`.

  bool is_turned() const { return values != initial; }
  // Takes the nearest value that is allowed, and keeps no more digits than a slider shows.
  void set(std::size_t component, double value);
};

// Those with up to four numbers.
std::vector<Knob> find_knobs(const Pipeline& pipeline, const engine::ShaderReports& reports,
                             Variables variables);
// Keeps what was turned, unless the chain now gives it another value.
void carry_over(std::span<const Knob> from, std::span<Knob> to);

// The name by which `tuned` refers to the knob that is `moving`, so that it is not compiled in.
inline constexpr std::string_view moving_variable = "slider_in_motion";
Pipeline tuned(const Pipeline& pipeline, std::span<const Knob> knobs, const Knob* moving = nullptr);
// The chain; and on a second line the --set options, if it has any `$name`.
std::string as_typed(const Pipeline& pipeline, std::span<const Knob> knobs);

}  // namespace gaso::viewer
