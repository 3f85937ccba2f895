#include "engine/staging.hpp"

#include <string>

#include "engine/host_link.hpp"
#include "engine/program_state.hpp"
#include "graph/variables.hpp"

namespace gaso::engine {

Staging::Staging(const Program& program, Variables variables)
    : device_(program.device().memory()),
      link_(program.state().host_link),
      variables_(variables.begin(), variables.end()) {
  for (Variable& variable : variables_) {
    if (!variable.image || variable.image->device == device_) continue;
    const std::string name(variable.name);
    variable.image = program.further_outputs().contains(name)
                         ? ConstView(to_write(graph::output_view(name, variables)))
                         : to_read(*variable.image);
  }
}

Image& Staging::make_room(const Layout& layout) {
  return images_.emplace_back(link_ ? link_->borrow(layout) : gaso::allocate(layout, device_));
}

void Staging::move(const ConstView& from, const View& to) const {
  const bool has_host = from.device == Device::cpu() || to.device == Device::cpu();
  link_&& has_host ? link_->copy(from, to) : copy(from, to);
}

ConstView Staging::to_read(const ConstView& view) {
  if (view.device == device_) return view;
  check_view(view, "the source");
  const View room = make_room(view.layout).view();
  move(view, room);
  return room;
}

View Staging::to_write(const View& view) {
  if (view.device == device_) return view;
  check_view(view, "the target");
  return outputs_.emplace_back(make_room(view.layout).view(), view).first;
}

void Staging::finish() const {
  for (const auto& [written, wanted] : outputs_) move(written, wanted);
}

}  // namespace gaso::engine
