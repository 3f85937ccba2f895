#include "engine/staging.hpp"

#include <string>

#include "graph/variables.hpp"

namespace gaso::engine {

Staging::Staging(const Program& program, Variables variables)
    : device_(program.device().memory()), variables_(variables.begin(), variables.end()) {
  for (Variable& variable : variables_) {
    if (!variable.image || variable.image->device == device_) continue;
    const std::string name(variable.name);
    if (program.further_outputs().contains(name)) {
      const View wanted = graph::output_view(name, variables);
      variable.image = outputs_.emplace_back(allocate(wanted.layout, device_), wanted).first.view();
    } else {
      variable.image = on_device(*variable.image);
    }
  }
}

ConstView Staging::on_device(const ConstView& view) {
  if (view.device == device_) return view;
  return copies_.emplace_back(copy_to(device_, view)).view();
}

void Staging::finish() const {
  for (const auto& [written, wanted] : outputs_) copy(written, wanted);
}

}  // namespace gaso::engine
