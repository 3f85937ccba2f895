#include "graph/timeline.hpp"

#include <algorithm>

#include "graph/history.hpp"

namespace gaso::graph {

bool has_history(const Signature& signature) {
  return std::ranges::any_of(signature.outputs, is_history, &Signature::Image::name);
}

std::size_t history_bytes(const Signature& signature) {
  std::size_t bytes = 0;
  for (const auto* ports : {&signature.inputs, &signature.outputs}) {
    for (const auto& [name, layout] : *ports) {
      if (is_history(name)) bytes += packed_size(layout) / layout.frames;
    }
  }
  return bytes;
}

Timeline::Timeline(const Signature& signature, int input_frames, int output_frames,
                   const std::function<Image(const Layout&)>& allocate)
    : steps_(output_frames), input_frames_(input_frames) {
  for (int output = 0; output < std::ssize(signature.outputs); ++output) {
    const auto& [name, layout] = signature.outputs[output];
    steps_ = std::max(steps_, layout.frames);
    if (!is_history(name)) continue;
    Ring& ring = rings_.emplace_back();
    ring.frames = layout.frames;
    ring.ports.push_back(output + 1);
    for (int input = 0; input < std::ssize(signature.inputs); ++input) {
      if (signature.inputs[input].name == name) ring.ports.push_back(input + 1);
    }
    Layout frame = layout;
    frame.frames = 1;
    ring.images.resize(ring.ports.size());
    for (Image& image : ring.images) image = allocate(frame);
  }
}

double Timeline::time() const {
  const int steps_to_a_frame = steps_ / input_frames_;
  return frames_seen_ + static_cast<double>(step_ % steps_to_a_frame) / steps_to_a_frame;
}

const Image* Timeline::input(int port) const {
  for (const Ring& ring : rings_) {
    const auto found = std::find(ring.ports.begin() + 1, ring.ports.end(), port);
    if (found != ring.ports.end()) return &ring.images[found - ring.ports.begin()];
  }
  return nullptr;
}

Image* Timeline::output(int port) {
  for (Ring& ring : rings_) {
    if (ring.ports.front() == port) return &ring.images.front();
  }
  return nullptr;
}

void Timeline::advance() {
  ++step_;
  const auto ends_a_frame = [this](int frames) { return step_ % (steps_ / frames) == 0; };
  for (Ring& ring : rings_) {
    if (ends_a_frame(ring.frames)) std::ranges::rotate(ring.images, ring.images.end() - 1);
  }
  if (ends_a_frame(input_frames_)) frames_seen_ = std::min(frames_seen_ + 1, most_frames_counted);
  step_ %= steps_;
}

}  // namespace gaso::graph
