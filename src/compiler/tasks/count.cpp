#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "base/arithmetic.hpp"
#include "tasks/job.hpp"

namespace gaso::tasks {
namespace {

// Some rows of one tile, and the histogram of its first channel.
struct Band {
  const std::byte* first = nullptr;
  std::ptrdiff_t row_stride = 0;
  int rows = 0;
  int samples = 0;  // In a row.
  std::uint64_t* counts = nullptr;
  std::ptrdiff_t channel_stride = 0;  // In counts.

  void add(int channel, int bin, std::uint32_t count) const {
    if (count == 0) return;
    std::atomic_ref(counts[channel * channel_stride + bin])
        .fetch_add(count, std::memory_order_relaxed);
  }
};

// Neighbours go to different tables, since equal ones would wait for each other's counter.
template <int channels>
void count_bytes(const Band& band, int bins) {
  constexpr int ways = channels == 3 ? 6 : 8;
  std::array<std::array<std::uint32_t, 256 + 16>, ways> tables{};  // Not 4 KiB apart.
  for (int y = 0; y < band.rows; ++y) {
    const auto* row = reinterpret_cast<const std::uint8_t*>(band.first + y * band.row_stride);
    const std::uint8_t* end = row + band.samples;
    for (; end - row >= ways; row += ways) {
#pragma GCC unroll 8
      for (int way = 0; way < ways; ++way) ++tables[way][row[way]];
    }
    for (int way = 0; way < end - row; ++way) ++tables[way][row[way]];
  }
  for (int channel = 0; channel < channels; ++channel) {
    for (int bin = 0; bin < bins; ++bin) {
      std::uint32_t count = 0;
      for (int way = channel; way < ways; way += channels) count += tables[way][bin];
      band.add(channel, bin, count);
    }
  }
}

void count_words(const Band& band, int bins) {
  std::array<std::uint32_t, 65537> table;
  std::fill_n(table.begin(), bins + 1, 0);
  for (int y = 0; y < band.rows; ++y) {
    const auto* row = reinterpret_cast<const std::uint16_t*>(band.first + y * band.row_stride);
#pragma GCC unroll 4
    for (int x = 0, end = band.samples; x < end; ++x) ++table[row[x]];
  }
  for (int bin = 0; bin < bins; ++bin) band.add(0, bin, table[bin]);
}

}  // namespace

void run(const Count& count, const Job& job) {
  const Part& part = job.part;
  const int first_row = part.first_channel * count.tiles.height;
  const std::size_t row_bytes = sizeof(std::uint64_t) * count.bins * count.tiles.width;
  job.for_each(std::int64_t{part.channels} * count.tiles.height, [&](int frame, std::int64_t row) {
    std::memset(row_of<std::byte>(job.result, first_row + row, frame), 0, row_bytes);
  });

  const Size tile{part.size.width / count.tiles.width, part.size.height / count.tiles.height};
  const int samples = tile.width * part.channels;
  // Enough that adding up a band's tables costs little.
  const int band_rows = ceil_div(std::max(1 << 18, 32 * count.bins), samples);
  const std::int64_t bands = ceil_div(tile.height, band_rows);
  job.for_each(bands * count.tiles.width * count.tiles.height, [&](int frame, std::int64_t index) {
    const std::int64_t column = index % count.tiles.width;
    const std::int64_t row = index / count.tiles.width / bands;
    const int top = static_cast<int>(index / count.tiles.width % bands) * band_rows;
    const Band band{row_of<std::byte>(job.source, row * tile.height + top, frame) +
                        column * samples * sample_bytes(part.type),
                    job.source.row_stride,
                    std::min(band_rows, tile.height - top),
                    samples,
                    row_of<std::uint64_t>(job.result, first_row + row, frame) + column * count.bins,
                    job.result.row_stride / 8 * count.tiles.height};
    if (part.type == SampleType::u16) return count_words(band, count.bins);
    with_channels(part.channels, [&](auto channels) { count_bytes<channels>(band, count.bins); });
  });
}

}  // namespace gaso::tasks
