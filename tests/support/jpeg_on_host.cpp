#include "support/jpeg_on_host.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "jpeg/steps.hpp"
#include "pictures/load.hpp"

namespace gaso::test {
namespace {

// Threads go last first, so that code which leans on the usual order is found out.
template <int threads>
struct SerialGroup {
  template <class F>
  void each(F f) const {
    for (int thread = threads - 1; thread >= 0; --thread) f(thread);
  }
  template <class F>
  bool any(F f) const {
    bool found = false;
    each([&](int thread) { found |= f(thread); });
    return found;
  }
};

// A GPU's memory is not cleared either. The length is exact, for the address sanitizer.
template <class T>
std::vector<T> dirty_array(std::size_t size) {
  std::vector<T> values(size);
  std::ranges::fill(std::as_writable_bytes(std::span(values)), std::byte{0xA5});
  return values;
}

}  // namespace

std::vector<jpeg::Status> run_jpeg_kernels(std::span<const jpeg::Header> headers,
                                           std::span<const std::string_view> files,
                                           std::span<const jpeg::Target> targets) {
  jpeg::Plan plan;
  auto parcel = dirty_array<std::byte>(plan.begin(headers));
  for (std::size_t i = 0; i < files.size(); ++i) plan.stage(parcel.data(), i, files[i]);
  const jpeg::ScratchSizes sizes = plan.finish(parcel.data(), targets, Device::cpu());
  auto lookups = dirty_array<jpeg::Lookup>(sizes.lookups);
  auto progress = dirty_array<jpeg::Progress>(sizes.progress);
  auto starts = dirty_array<jpeg::BlockStart>(sizes.starts);
  auto samples = dirty_array<jpeg::BlockRow>(sizes.samples);
  jpeg::Work work = plan.work(parcel.data());
  work.lookups = lookups.data();
  work.progress = progress.data();
  work.starts = starts.data();
  work.samples = samples.data();
  jpeg::Steps::for_each([&]<class Step>(int step) {
    auto shared = dirty_array<Step>(1);
    for (int group = plan.group_count(step) - 1; group >= 0; --group) {
      jpeg::run_step(shared[0], SerialGroup<Step::threads>{}, work,
                     plan.first_groups(parcel.data(), step), group);
    }
  });
  return plan.statuses(work.faults);
}

void check_jpeg_kernels(std::string_view file) {
  const jpeg::Header header = jpeg::read_header(file);
  if (!header.suits_gpu()) fail("the kernels do not take this kind of file");
  Image image(header.layout());
  const jpeg::Target target{image};
  if (run_jpeg_kernels({&header, 1}, {&file, 1}, {&target, 1})[0] != jpeg::Status::decoded) {
    fail("the kernels hand this file back");
  }
  Image expected;
  try {
    expected = pictures::load_bytes(file, "file", {});
  } catch (const Error& error) {
    fail<InternalError>("the kernels decode a file that load refuses: {}", error.what());
  }
  ensure(same_shape(image.layout(), expected.layout()) &&
             std::memcmp(image.view().planes[0].data, expected.view().planes[0].data,
                         packed_size(image.layout())) == 0,
         "the kernels' pixels are not those of load");
}

}  // namespace gaso::test
