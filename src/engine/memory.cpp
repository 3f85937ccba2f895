// Images on any device.
#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/program_state.hpp"
#include "image/overlap.hpp"
#include "image/samples.hpp"

namespace gaso {

Image engine::allocate(const Layout& layout, const lower::Backend& backend) {
  std::shared_ptr<void> memory = backend.allocate(aligned_size(layout, device_row_alignment));
  const View view =
      aligned_view(memory.get(), layout, backend.device().memory(), device_row_alignment);
  return {view, std::move(memory)};
}

Image allocate(const Layout& layout, Device device) {
  return device.memory() == Device::cpu() ? Image(layout)
                                          : engine::allocate(layout, *engine::backend_for(device));
}

void copy(const ConstView& from, const View& to) {
  check_view(from, "the source");
  check_view(to, "the target");
  if (!same_shape(from.layout, to.layout)) {
    fail<UsageError>("cannot copy {} to {}; sizes and formats must be equal", describe(from.layout),
                     describe(to.layout));
  }
  check_writable(to, "the target", from);
  const Device device = (to.device.memory() == Device::cpu() ? from.device : to.device).memory();
  device == Device::cpu() ? copy_on_host(from, to) : engine::backend_for(device)->copy(from, to);
}

Image copy_to(Device device, const ConstView& from) {
  Image image = allocate(from.layout, device);
  copy(from, image);
  image.metadata() = from.metadata;
  return image;
}

}  // namespace gaso
