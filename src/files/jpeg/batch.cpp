#include "jpeg/batch.hpp"

#include "base/error.hpp"
#include "gaso/cuda/copy.hpp"
#include "jpeg/steps.hpp"

namespace gaso::jpeg {

Batch::Batch(Kernels kernels, double slack)
    : kernels_(std::move(kernels)),
      slack_(slack),
      finished_(kernels_.context(), {.timing = false, .sleep = true}) {}

Batch::~Batch() {
  try {
    finished_.synchronize();
  } catch (const Error&) {
    return;  // A context that has failed runs nothing more.
  }
}

void Batch::begin(std::span<const Header> headers) {
  finished_.synchronize();
  faults_ = nullptr;
  const std::size_t bytes = plan_.begin(headers);
  parcel_ = {host_parcel_.reserve(kernels_.context(), bytes, slack_), bytes};
}

bool Batch::stage(std::size_t index, std::string_view file) {
  return plan_.stage(parcel_.data(), index, file);
}

Work Batch::reserve_work(std::byte* parcel, const ScratchSizes& sizes) {
  const cuda::Context& context = kernels_.context();
  Work work = plan_.work(parcel);
  work.lookups = lookups_.reserve(context, sizes.lookups, slack_);
  work.progress = progress_.reserve(context, sizes.progress, slack_);
  work.starts = starts_.reserve(context, sizes.starts, slack_);
  work.samples = samples_.reserve(context, sizes.samples, slack_);
  return work;
}

void Batch::launch(std::span<const Target> targets, const cuda::StreamRef& stream) {
  ensure(faults_ == nullptr, "a JPEG batch is launched twice");
  const cuda::Context& context = kernels_.context();
  const ScratchSizes sizes =
      plan_.finish(parcel_.data(), targets, Device::cuda(context.device().index()));
  std::byte* parcel = device_parcel_.reserve(context, parcel_.size(), slack_);
  const Work work = reserve_work(parcel, sizes);
  faults_ = host_faults_.reserve(context, plan_.size(), slack_);

  cuda::copy_async(parcel_, cuda::DeviceSpan(parcel, parcel_.size()), stream);
  Steps::for_each([&]<class Step>(int step) {
    const std::size_t groups = plan_.group_count(step);
    kernels_.step(step).launch({.grid = {groups}, .block = {Step::threads}}, stream, work,
                               plan_.first_groups(parcel, step));
  });
  cuda::copy_async(cuda::DeviceSpan(work.faults, plan_.size()), std::span(faults_, plan_.size()),
                   stream);
  finished_.record(stream);
}

std::vector<Status> Batch::statuses() const {
  ensure(faults_ != nullptr, "a JPEG batch has no statuses before it is launched");
  finished_.synchronize();
  return plan_.statuses(faults_);
}

}  // namespace gaso::jpeg
