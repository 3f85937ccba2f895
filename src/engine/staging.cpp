#include "engine/staging.hpp"

#include <string>

#include "engine/host_link.hpp"
#include "engine/pieces.hpp"
#include "engine/program_state.hpp"
#include "gaso/error.hpp"
#include "graph/variables.hpp"
#include "image/overlap.hpp"

namespace gaso::engine {
namespace {

void settle(Runner& runner) noexcept {
  try {
    runner.wait();
  } catch (const Error&) {
    return;  // The error that came first is the one to report.
  }
}

}  // namespace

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

void Staging::finish(Runner& runner, const std::function<void()>& start) const {
  if (images_.empty()) return start();
  try {
    start();
  } catch (...) {
    settle(runner);  // Its images are about to be lent to another thread.
    throw;
  }
  runner.wait();
  for (const auto& [written, wanted] : outputs_) move(written, wanted);
}

void Staging::run(Runner& runner, const ConstView& input, const View& output) {
  const auto is_worth_overlapping = [&](const ConstView& view) {
    return link_ && view.device == Device::cpu() &&
           packed_size(view.layout) > 2 * bytes_for_a_thread;
  };
  if (!is_worth_overlapping(input) || !is_worth_overlapping(output) || may_overlap(input, output)) {
    const ConstView from = to_read(input);
    const View to = to_write(output);
    return finish(runner, [&] { runner.run(from, to, variables_); });
  }
  check_view(input, "the source");
  check_view(output, "the target");
  const View from = make_room(input.layout).view();
  const View to = make_room(output.layout).view();
  const auto compute = [&](Pace& pace) { run_at_pace(runner, from, to, variables_, pace); };
  finish(runner, [&] { link_->carry_out({{{input, from}}, compute, {{to, output}}}); });
}

void Staging::run(Runner& runner, std::span<const ConstView> images, const View& output) {
  std::vector<ConstView> moved;
  moved.reserve(images.size());
  for (const ConstView& image : images) moved.push_back(to_read(image));
  const View to = to_write(output);
  finish(runner, [&] { runner.run(moved, to, variables_); });
}

}  // namespace gaso::engine
