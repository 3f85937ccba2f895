#include "tasks/network/blocks.hpp"

#include <algorithm>
#include <atomic>

#include "base/arithmetic.hpp"
#include "network/winograd.hpp"
#include "tasks/network/layer.hpp"

namespace gaso::tasks {

void for_each_block(const network::Area& area, Size largest, int workers, ForEach for_each,
                    const std::function<void(const network::Area& block, int worker)>& compute) {
  constexpr int blocks_for_a_worker = 12;
  const ir::Span columns = area[0], rows = area[1];
  const int fewest = ceil_div(columns.size(), largest.width);
  const int wanted = workers <= 2 * fewest ? round_up(fewest, workers) : fewest;
  const int width = std::max(round_up(ceil_div(columns.size(), wanted), HostLayer::group_width),
                             RowFormula::piece);
  const std::int64_t across = ceil_div(columns.size(), width);
  const int top = round_down(rows.begin, network::most_band_rows);  // No block cuts a band.
  int height = largest.height;
  while (workers > 1 && height > network::most_band_rows &&
         across * ceil_div(rows.end - top, height) < std::int64_t{blocks_for_a_worker} * workers) {
    height /= 2;
  }
  const int down = ceil_div(rows.end - top, height);
  const std::int64_t blocks = across * down;

  std::array<std::atomic<std::int64_t>, 64> taken{};
  const std::int64_t shares = std::min<std::int64_t>(workers, taken.size());
  const auto work = [&](std::int64_t worker) {
    for (std::int64_t turn = 0; turn < shares; ++turn) {
      const std::int64_t share = (worker + turn) % shares;
      const std::int64_t end = blocks * (share + 1) / shares;
      for (std::int64_t at = 0; (at = blocks * share / shares + taken[share]++) < end;) {
        const int x = columns.begin + static_cast<int>(at / down) * width;
        const int y = top + static_cast<int>(at % down) * height;
        compute({{{x, std::min(x + width, columns.end)},
                  {std::max(y, rows.begin), std::min(y + height, rows.end)}}},
                static_cast<int>(worker));
      }
    }
  };
  for_each(std::min<std::int64_t>(workers, blocks), std::cref(work));
}

}  // namespace gaso::tasks
