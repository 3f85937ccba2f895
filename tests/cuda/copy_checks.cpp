#include "copy_checks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

namespace gaso::cuda {
namespace {

template <class T>
std::vector<T> counting(Extent extent) {
  std::vector<T> values(extent.width * extent.height * extent.depth);
  std::iota(values.begin(), values.end(), T{1});
  return values;
}

template <class T>
void copy_on_host(const Pitched<T>& from, const Pitched<T>& to) {
  for (std::size_t z = 0; z < from.extent().depth; ++z) {
    for (std::size_t y = 0; y < from.extent().height; ++y) {
      std::copy_n(from.row(y, z), from.extent().width, to.row(y, z));
    }
  }
}

// A box goes through every kind of memory, at another place in each.
template <class T>
void check_region(const StreamRef& stream, Extent whole, Extent part, Offset from, Offset to) {
  const Context& context = stream.context();
  std::vector<T> input = counting<T>(whole);
  std::vector<T> output(input.size());
  std::vector<T> expected(input.size());
  const Pitched<T> source = Pitched(input.data(), whole).region(from, part);
  copy_on_host(source, Pitched(expected.data(), whole).region(to, part));

  PitchedBuffer<T> pitched(context, whole);
  Buffer<T> tight(context, input.size());
  PinnedBuffer<T> flat(context, counting<T>(part).size());
  const Pitched<T> unaligned = Pitched(tight.data(), whole).region(from, part);
  const Array<T> first(context, whole);
  const Array<T> second(context, whole);
  copy_async(source, pitched.view().region(to, part), stream);
  copy_async(pitched.view().region(to, part), unaligned, stream);
  copy_async(unaligned, first.region(to, part), stream);
  copy_async(first.region(to, part), second.region(from, part), stream);
  copy_async(second.region(from, part), flat, stream);
  copy_async(flat, pitched.view().region(from, part), stream);
  copy(pitched.view().region(from, part), Pitched(output.data(), whole).region(to, part), stream);
  EXPECT_EQ(output, expected);
}

template <class T>
void check_fill(const StreamRef& stream) {
  constexpr Extent whole{7, 5, 3};
  constexpr Extent part{3, 2, 2};
  std::vector<T> sevens(12, 7);
  std::vector<T> expected(105, 2);
  copy_on_host(Pitched(sevens.data(), part),
               Pitched(expected.data(), whole).region({1, 2, 1}, part));

  PitchedBuffer<T> pitched(stream.context(), whole);
  fill_async(pitched, 2, stream);
  fill_async(pitched.view().region({1, 2, 1}, part), 7, stream);
  std::vector<T> result(105);
  copy(pitched, result, stream);
  EXPECT_EQ(result, expected);

  Buffer<T> flat(stream.context(), 5);
  fill_async(flat, 1, stream);
  fill_async(flat.span().subspan(1, 3), 9, stream);
  result.resize(5);
  copy(flat, result, stream);
  EXPECT_EQ(result, (std::vector<T>{1, 9, 9, 9, 1}));
}

}  // namespace

void check_flat_copies(const StreamRef& stream) {
  const std::vector<int> input = counting<int>({1001});
  Buffer<int> plain(stream.context(), 1001);
  auto ordered = Buffer<int>::on_stream(stream, 1001);
  PinnedBuffer<int> pinned(stream.context(), 1001);
  const Array<int> array(stream.context(), {1001}, {.dimensions = 1});
  std::vector<int> output(1001);
  copy_async(input, plain, stream);
  copy_async(plain, ordered, stream);
  copy_async(ordered, array, stream);
  copy_async(array, pinned, stream);
  copy(pinned, output, stream);
  EXPECT_EQ(output, input);

  std::array<int, 2> pair{};
  copy(plain.span().subspan(999, 2), pair, stream);
  EXPECT_EQ(pair, (std::array{1000, 1001}));
  copy(Buffer<int>(stream.context(), 0), std::vector<int>(), stream);
}

void check_copies_of_regions(const StreamRef& stream) {
  check_region<std::uint8_t>(stream, {13, 7}, {5, 3}, {1, 2}, {8, 4});
  check_region<std::uint8_t>(stream, {13, 7}, {13, 7}, {}, {});
  check_region<std::uint8_t>(stream, {13, 7}, {1, 7}, {12, 0}, {3, 0});
  check_region<std::uint16_t>(stream, {13, 7}, {5, 1}, {1, 2}, {8, 6});
  check_region<float>(stream, {9, 6, 5}, {4, 3, 2}, {5, 0, 3}, {1, 3, 1});
  check_region<float>(stream, {9, 6, 5}, {9, 3, 5}, {0, 1, 0}, {0, 3, 0});
  check_region<float>(stream, {9, 6, 5}, {9, 1, 5}, {0, 1, 0}, {0, 3, 0});
}

void check_fills(const StreamRef& stream) {
  check_fill<std::uint8_t>(stream);
  check_fill<std::int16_t>(stream);
  check_fill<float>(stream);
}

}  // namespace gaso::cuda
