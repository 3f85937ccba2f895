// Copies from the host to the device, within the device, and back.
#include "example.hpp"

namespace {

void copies() {
  const auto context = cuda::Context::primary();
  const cuda::Stream stream(context);

  constexpr std::size_t count = 1 << 26;
  constexpr std::size_t bytes = count * sizeof(int);
  const std::vector<int> input = example::random_values<int>(count, 1'000'000);
  cuda::Buffer<int> first(context, count);
  cuda::Buffer<int> second(context, count);
  std::vector<int> output(count);

  // One function copies in every direction, and returns when the data has arrived.
  cuda::copy(input, first, stream);
  cuda::copy(first, second, stream);
  cuda::copy(second, output, stream);
  example::check(output == input, "the round trip");

  // The GPU reads pinned memory by itself. Ordinary memory goes through the driver's own buffer.
  cuda::PinnedBuffer<int> pinned(context, count);
  const auto time = [&](const char* what, const auto& from, auto& to, std::size_t moved) {
    const auto enqueue = [&] { cuda::copy_async(from, to, stream); };
    example::report(what, example::milliseconds(stream, enqueue), moved);
  };
  time("host to device", input, first, bytes);
  time("device to device", first, second, 2 * bytes);
  time("device to host", second, output, bytes);
  time("device to pinned", second, pinned, bytes);
  time("pinned to device", pinned, first, bytes);
  example::check(std::ranges::equal(pinned, input), "the copy to pinned memory");
}

}  // namespace

int main() { return example::run(copies); }
