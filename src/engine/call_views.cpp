#include "engine/call_views.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/history.hpp"
#include "image/overlap.hpp"

namespace gaso::engine {
namespace {

bool tags_agree(const Layout& given, const Layout& compiled) {
  if (given.format.is_yuv()) return with_guessed_tags(given).tags == compiled.tags;
  return !given.format.has_alpha() || given.tags.alpha == compiled.tags.alpha;
}

Layout with_frames(Layout layout, int frames) {
  layout.frames = frames;
  return layout;
}

}  // namespace

CallViews::CallViews(const lower::Plan& plan, Device device)
    : plan_(plan), device_(device), frames_(plan.input.frames) {
  for (const auto& input : plan.signature.inputs) input_roles_.push_back("$" + input.name);
  for (const auto& output : plan.signature.outputs) output_roles_.push_back("$" + output.name);
  inputs_.resize(input_roles_.size());
  outputs_.resize(output_roles_.size());
  if (takes_list()) batch_as_list_.reserve(plan.input.frames);
}

void CallViews::set(const ConstView& input, const View& output, Variables variables) {
  if (!takes_list()) {
    check_input(input, plan_.input, input_roles_[0]);
    inputs_[0] = input;
    return set_others(output, variables);
  }
  check_view(input, input_roles_[0]);
  check_count(input.layout.frames);
  batch_as_list_.assign(input.layout.frames, input);
  for (int frame = 0; frame < input.layout.frames; ++frame) {
    ConstView& image = batch_as_list_[frame];
    image.layout.frames = 1;
    for (int plane = 0; plane < image.layout.format.plane_count(); ++plane) {
      image.planes[plane].data = input.planes[plane].row(0, frame);
    }
  }
  set(batch_as_list_, output, variables);
}

void CallViews::set(std::span<const ConstView> images, const View& output, Variables variables) {
  if (!takes_list()) {
    fail<UsageError>(
        "the program was compiled for {}, not for a list; compile it with any_size as the width "
        "and height",
        describe(plan_.input));
  }
  check_count(images.size());
  frames_ = static_cast<int>(images.size());
  for (int index = 0; index < frames_; ++index) {
    try {
      check_listed(images[index]);
    } catch (const UsageError& error) {
      fail<UsageError>("image {}: {}", index, error.what());
    }
  }
  list_ = images;
  inputs_[0] = images[0];
  set_others(output, variables);
}

void CallViews::check_count(std::size_t images) const {
  if (images >= 1 && images <= static_cast<std::size_t>(plan_.input.frames)) return;
  fail<UsageError>("there are {} images, but the program was compiled for 1 to {}", images,
                   plan_.input.frames);
}

void CallViews::check_fit(const ConstView& view, const Layout& wanted,
                          std::string_view role) const {
  if (!same_shape(view.layout, wanted)) {
    fail<UsageError>("{} is {}, but the program {} {}", role, describe(view.layout),
                     takes_list() ? "needs" : "was compiled for", describe(wanted));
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

void CallViews::check_listed(const ConstView& image) const {
  const auto [width, height] = std::pair(image.layout.width, image.layout.height);
  check_input(image, {width, height, plan_.input.format, 1, plan_.input.tags}, input_roles_[0]);
  if (std::max(width, height) <= graph::max_varying_extent) return;
  fail<UsageError>("the input is {}x{}; in a list, a side can be at most {}", width, height,
                   graph::max_varying_extent);
}

void CallViews::set_others(const View& output, Variables variables) {
  for (std::size_t port = 1; port < inputs_.size(); ++port) {
    const auto& [name, layout] = plan_.signature.inputs[port - 1];
    if (graph::is_history(name)) continue;
    ConstView& view = inputs_[port] = graph::input_view(name, variables);
    check_input(view, with_frames(layout, std::min(layout.frames, frames_)), input_roles_[port]);
    for (auto& plane : view.planes) plane.frame_stride *= layout.frames == 1 ? 0 : 1;
  }
  for (std::size_t port = 0; port < outputs_.size(); ++port) {
    const auto* further = port == 0 ? nullptr : &plan_.signature.outputs[port - 1];
    if (further != nullptr && graph::is_history(further->name)) continue;
    outputs_[port] = further ? graph::output_view(further->name, variables) : output;
    const ConstView view = outputs_[port];
    const std::string& role = output_roles_[port];
    const Layout& wanted = further ? further->layout : plan_.output;
    check_fit(view, takes_list() ? with_frames(wanted, frames_) : wanted, role);
    for (const ConstView& input : inputs_) check_writable(view, role, input);
    for (const ConstView& image : list_) check_writable(view, role, image);
    for (std::size_t other = 0; other < port; ++other) {
      if (!may_overlap(outputs_[other], view)) continue;
      fail<UsageError>("{} overlaps {}; give it memory of its own", role, output_roles_[other]);
    }
  }
}

}  // namespace gaso::engine
