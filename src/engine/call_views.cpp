#include "engine/call_views.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/history.hpp"
#include "image/overlap.hpp"
#include "image/samples.hpp"

namespace gaso::engine {
namespace {

bool tags_agree(const Layout& given, const Layout& compiled) {
  if (given.format.is_yuv())
    return with_guessed_tags(given).tags == with_guessed_tags(compiled).tags;
  return !given.format.has_alpha() || given.tags.alpha == compiled.tags.alpha;
}

Size size_in(const ConstView& view) { return {view.layout.width, view.layout.height}; }

}  // namespace

CallViews::CallViews(const Program::State& program)
    : program_(program),
      signature_(program.compiled->plan.signature),
      device_(program.backend->device()),
      frames_(program.input.frames) {
  for (const auto& input : signature_.inputs) input_roles_.push_back("$" + input.name);
  for (const auto& output : signature_.outputs) output_roles_.push_back("$" + output.name);
  inputs_.resize(input_roles_.size());
  outputs_.resize(output_roles_.size());
  if (is_list()) batch_as_list_.reserve(program_.input.frames);
}

void CallViews::set(const ConstView& input, const View& output, Variables variables) {
  if (!is_list()) {
    check_input(input,
                program_.is_general ? with_size(program_.input, size_in(input)) : program_.input,
                input_roles_[0]);
    inputs_[0] = input;
    return set_others(output, variables);
  }
  check_view(input, input_roles_[0]);
  check_count(input.layout.frames);
  batch_as_list_.clear();
  for (int frame = 0; frame < input.layout.frames; ++frame)
    batch_as_list_.push_back(frames_of(input, frame));
  set(batch_as_list_, output, variables);
}

void CallViews::set(std::span<const ConstView> images, const View& output, Variables variables) {
  if (!is_list()) {
    fail<UsageError>(
        "the program was compiled for {}, not for a list; compile it with any_size as the width "
        "and height",
        describe(program_.input));
  }
  check_count(images.size());
  frames_ = static_cast<int>(images.size());
  for (int index = 0; index < frames_; ++index) {
    try {
      const Layout wanted = with_frames(with_size(program_.input, size_in(images[index])), 1);
      check_input(images[index], wanted, input_roles_[0]);
      check_layout(wanted, input_roles_[0]);
    } catch (const UsageError& error) {
      fail<UsageError>("image {}: {}", index, error.what());
    }
  }
  list_ = images;
  inputs_[0] = images[0];
  set_others(output, variables);
}

void CallViews::check_count(std::size_t images) const {
  if (images >= 1 && images <= static_cast<std::size_t>(program_.input.frames)) return;
  fail<UsageError>("there are {} images, but the program was compiled for 1 to {}", images,
                   program_.input.frames);
}

void CallViews::check_fit(const ConstView& view, const Layout& wanted,
                          std::string_view role) const {
  if (!same_shape(view.layout, wanted)) {
    fail<UsageError>("{} is {}, but the program {} {}", role, describe(view.layout),
                     is_list() ? "needs" : "was compiled for", describe(wanted));
  }
  if (view.device != device_.memory()) {
    fail<UsageError>("{} is on {}, but the program runs on {}; move it with copy_to()", role,
                     view.device.name(), device_.name());
  }
  check_view(view, role);
}

void CallViews::check_input(const ConstView& view, const Layout& wanted,
                            std::string_view role) const {
  check_fit(view, wanted, role);
  if (!tags_agree(view.layout, wanted)) {
    fail<UsageError>("{} has other tags than the program was compiled for", role);
  }
}

void CallViews::set_others(const View& output, Variables variables) {
  for (std::size_t port = 1; port < inputs_.size(); ++port) {
    const auto& [name, layout] = signature_.inputs[port - 1];
    if (graph::is_history(name)) continue;
    ConstView& view = inputs_[port] = graph::input_view(name, variables);
    // The plan for one image of a list does not say whether the others have their own.
    const bool is_shared = is_list() ? view.layout.frames == 1 : layout.frames == 1;
    check_input(view, with_frames(layout, is_shared ? 1 : frames_), input_roles_[port]);
  }
  for (std::size_t port = 0; port < outputs_.size(); ++port) {
    const auto* further = port == 0 ? nullptr : &signature_.outputs[port - 1];
    if (further != nullptr && graph::is_history(further->name)) continue;
    outputs_[port] = further ? graph::output_view(further->name, variables) : output;
    const ConstView view = outputs_[port];
    const std::string& role = output_roles_[port];
    Layout wanted = further ? further->layout : program_.output;
    if (program_.is_general)
      wanted = with_size(wanted, size_in(view));  // The launcher checks that.
    check_fit(view, is_list() ? with_frames(wanted, frames_) : wanted, role);
    for (const ConstView& input : inputs_) check_writable(view, role, input);
    for (const ConstView& image : list_) check_writable(view, role, image);
    for (std::size_t other = 0; other < port; ++other) {
      if (!may_overlap(outputs_[other], view)) continue;
      fail<UsageError>("{} overlaps {}; give it memory of its own", role, output_roles_[other]);
    }
  }
}

}  // namespace gaso::engine
