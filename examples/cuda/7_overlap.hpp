// Upload, compute and download, in turn and at once. The benchmark times them too.
#pragma once

#include <span>

#include "example.hpp"

namespace overlap {

// Enough arithmetic to take about as long as a transfer.
constexpr auto source = R"(
extern "C" __global__ void scramble(unsigned* values, int count, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  unsigned x = values[i];
  for (int round = 0; round < rounds; ++round) x = (x ^ x >> 15) * 2654435761u + 1;
  values[i] = x;
})";

constexpr int rounds = 640;
constexpr std::size_t count = 1 << 26;

inline unsigned scramble(unsigned x) {
  for (int round = 0; round < rounds; ++round) x = (x ^ x >> 15) * 2654435761U + 1;
  return x;
}

// Sends the data through in `pieces`, dealt out to `stream_count` streams. Checks the result, and
// returns the time.
inline double check_and_time(const cuda::Kernel& kernel, std::size_t pieces, int stream_count) {
  const cuda::Context& context = kernel.context();
  // A copy overlaps with other work only if its host memory is pinned.
  cuda::PinnedBuffer<unsigned> input(context, count);
  cuda::PinnedBuffer<unsigned> output(context, count);
  cuda::Buffer<unsigned> device(context, count);
  std::ranges::copy(example::random_values<unsigned>(count, 1 << 30), input.begin());
  std::ranges::fill(output, 0);

  const cuda::Stream main(context);
  const cuda::Event event(context, {.timing = false});
  std::vector<cuda::Stream> streams;
  streams.reserve(stream_count);
  for (int i = 0; i < stream_count; ++i) streams.emplace_back(context);

  const double time = example::milliseconds(main, [&] {
    event.record(main);
    for (const cuda::Stream& stream : streams) stream.wait(event);
    // A stream keeps its own work in order, and different streams run at once.
    const std::size_t size = count / pieces;
    for (std::size_t i = 0; i < pieces; ++i) {
      const cuda::Stream& stream = streams[i % streams.size()];
      const cuda::DeviceSpan<unsigned> piece = device.span().subspan(i * size, size);
      cuda::copy_async(std::span(input).subspan(i * size, size), piece, stream);
      kernel.launch(cuda::cover({size}, {256}), stream, piece, static_cast<int>(size), rounds);
      cuda::copy_async(piece, std::span(output).subspan(i * size, size), stream);
    }
    for (const cuda::Stream& stream : streams) {
      event.record(stream);
      main.wait(event);
    }
  });
  // The host would need a minute or more to check them all.
  for (std::size_t i = 0; i < count; i += 1021) {
    example::check(output[i] == scramble(input[i]), "scramble");
  }
  return time;
}

inline void compare() {
  const auto module = cuda::Module::from_source(cuda::Context::primary(), source);
  const double serial = check_and_time(module.kernel("scramble"), 1, 1);
  const double overlapped = check_and_time(module.kernel("scramble"), 16, 4);
  example::report("serial", serial, 2 * count * sizeof(unsigned));
  example::report("16 pieces on 4 streams", overlapped, 2 * count * sizeof(unsigned));
  std::printf("overlapping is %.2f times as fast\n", serial / overlapped);
}

}  // namespace overlap
