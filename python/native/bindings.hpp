// What the files that use nanobind share. gaso/_native.pyi lists all that they define.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string_view>

#include "array_view.hpp"

namespace gaso::python {

namespace nb = nanobind;

// Python's `View`: samples, and whatever keeps them alive.
struct Samples : ArrayView {
  std::shared_ptr<const void> owner;
  bool writable = false;

  // These throw unless the samples can be used as they lie.
  const View& to_read() const;
  const View& to_write() const;
};

// Python's `Traits`: what is known of an image that its array's shape and type do not show.
struct Traits {
  Format format;
  Tags tags;
  Metadata metadata;
};

// Equal only for equal tags.
nb::bytes key_of(const Tags& tags);

// File names, and so messages, need not be UTF-8.
nb::str to_python(std::string_view text);
// For an error or a warning: safe to print, and with the names that Python has for options.
nb::str as_message(std::string_view text);
nb::list as_messages(const std::vector<std::string>& texts);

// Python numbers the GPUs from 0, and calls the CPU -1 and gl -2.
inline Device device_numbered(int number) {
  if (number == -2) return Device::gl();
  return number < 0 ? Device::cpu() : Device::cuda(number);
}

// One channel lies alike in either packing.
inline View packed_like(View view, const Layout& wanted) {
  if (view.layout.format.channel_count() == 1) view.layout.format.packing = wanted.format.packing;
  return view;
}

void bind_batches(nb::module_& module);
void bind_images(nb::module_& module);
void bind_traits(nb::module_& module);
void bind_pipelines(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_video(nb::module_& module);

}  // namespace gaso::python
