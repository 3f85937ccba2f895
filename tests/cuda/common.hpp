#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "gaso/cuda.hpp"

#define GASO_NEED_NVRTC() \
  if (const auto reason = ::gaso::cuda::why_no_nvrtc()) GTEST_SKIP() << *reason

#define GASO_NEED_GPU()                                                             \
  if (const auto reason = ::gaso::cuda::why_unavailable()) GTEST_SKIP() << *reason; \
  GASO_NEED_NVRTC()

namespace gaso::cuda {

// Whether `action` throws a `Kind` whose message holds `words`.
template <class Kind = UsageError>
testing::AssertionResult refuses(std::string_view words, const std::function<void()>& action) {
  try {
    action();
  } catch (const Kind& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "it said: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

// Runs in the primary context of the first GPU, or is skipped.
class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    GASO_NEED_GPU();
    stream_.emplace(Context::primary());
  }
  const Stream& stream() const { return *stream_; }
  const Context& context() const { return stream_->context(); }

  template <class T>
  std::vector<T> download(const Buffer<T>& buffer) const {
    std::vector<T> values(buffer.size());
    copy(buffer, values, stream());
    return values;
  }

 private:
  std::optional<Stream> stream_;
};

}  // namespace gaso::cuda
