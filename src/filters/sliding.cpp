// Down the image, a window is taken in cells, as van Herk does: the windows of a cell's pixels have
// a common part, and each adds a suffix of what precedes it and a prefix of what follows. A long
// common part is itself a window, over an image of whole cells. Nothing is subtracted, so the order
// of a float sum depends only on the pixel's place in the image.
//
// A CPU's lanes lie along a row, where they cannot share a cell's work. So across the image a
// window is made of runs, each a few shorter ones. Integers give the same result in any order, so
// for them a GPU takes cells across too.
#include "filters/sliding.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/arithmetic.hpp"

namespace gaso::filters {
namespace {

using graph::StageBuilder;
using graph::StageId;
using ir::Border;
using ir::Value;
using ir::Values;
using Keep = graph::WindowPart::Keep;

constexpr int cell = 8;
// More taps than these are worth a stage that joins them in part. They were fitted to an H100,
// which adds neighbouring integers in fewer steps than it compares them.
constexpr int most_common_taps = 20;
constexpr int most_common_terms_across = 48;
constexpr int most_runs = 7;

enum class Axis : std::uint8_t { across, down };

// Result p joins the pixels of `from` from p + `first` on.
struct Line {
  StageId from = 0;
  Axis axis = Axis::across;
  int size = 1;
  int first = 0;
  int results = 0;
  Border border = Border::inside;
};

class Slider {
 public:
  Slider(graph::Graph& graph, const SlidingWindow& window) : graph_(graph), window_(window) {}

  // The far side of a wrapping row cannot be in a tile, so it is put beside the near one first.
  StageId with_sides(StageId from) {
    if (window_.border != Border::wrap) return from;
    const Size size = graph_[from].size;
    margin_ = round_up(window_.size.width / 2, 16);
    StageBuilder stage(graph_, window_.name + ".sides", {size.width + 2 * margin_, size.height});
    const Value x = stage.x() - margin_;
    return finish(stage, stage.pixel(from, x, stage.y(), Border::wrap), {Keep::inlined});
  }

  StageId down(StageId from) const {
    const int size = window_.size.height;
    return by_cells({from, Axis::down, size, -size / 2, graph_[from].size.height, window_.border},
                    Keep::rows);
  }

  // `from` has sides.
  StageId across(StageId from, Keep keep) const {
    const int size = window_.size.width;
    const Line line{from,
                    Axis::across,
                    size,
                    margin_ - size / 2,
                    graph_[from].size.width - 2 * margin_,
                    margin_ > 0 ? Border::inside : window_.border};
    if (std::ranges::count(graph_[from].channels, ir::Type::f32, &ir::Channel::type) > 0) {
      return by_runs(line, {keep});
    }
    const graph::Stage for_gpu = graph_[by_cells(line, keep)];
    const StageId id = by_runs(line, *for_gpu.window_part);
    graph_.set_gpu_body(id, for_gpu.body);
    return id;
  }

 private:
  StageBuilder begin(const char* part, const Line& line, int results) const {
    Size size = graph_[line.from].size;
    (line.axis == Axis::across ? size.width : size.height) = results;
    return {graph_, window_.name + (line.axis == Axis::across ? ".across" : ".down") + part, size};
  }

  StageId finish(StageBuilder& stage, const Values& pixel, const graph::WindowPart& part) const {
    const StageId id = stage.finish(pixel);
    graph_.set_window_part(id, part);
    return id;
  }

  static Value place(StageBuilder& stage, const Line& line) {
    return line.axis == Axis::across ? stage.x() : stage.y();
  }

  static Values tap(StageBuilder& stage, const Line& line, Value at) {
    const Value x = stage.x();
    const Value y = stage.y();
    return line.axis == Axis::across ? stage.pixel(line.from, at + line.first, y, line.border)
                                     : stage.pixel(line.from, x, at + line.first, line.border);
  }

  Values taps(StageBuilder& stage, const Line& line, Value at, int count, int step = 1) const {
    return joined(window_.reduction, count, [&](int k) { return tap(stage, line, at + k * step); });
  }

  Values join(Values a, const Values& b) const {
    return joined(window_.reduction, std::move(a), b);
  }

  static Values chosen(Value condition, Values a, const Values& b) {
    for (std::size_t c = 0; c < a.size(); ++c) a[c] = select(condition, a[c], b[c]);
    return a;
  }

  StageId by_cells(const Line& line, Keep keep) const {
    if (line.size <= cell) {
      StageBuilder stage = begin("", line, line.results);
      return finish(stage, taps(stage, line, place(stage, line), line.size), {keep});
    }
    const Line common{common_parts(line), line.axis};
    StageBuilder stage = begin("", line, line.results);
    const Value at = place(stage, line);
    // Constants for each pixel of a whole cell, which leaves two chains that the pixels share.
    const Value index = floor_div(at, cell);
    const Value before = at - index * cell;
    Values suffix = tap(stage, common, index);
    Values prefix = tap(stage, line, at + (line.size - cell + 1));
    for (int k = cell - 2; k >= 0; --k) {
      suffix = chosen(before + k < cell - 1, join(suffix, tap(stage, line, at + k)), suffix);
      if (k == cell - 2) continue;
      const Values next = tap(stage, line, at + (line.size - 1 - k));
      prefix = chosen(before > k + 1, join(prefix, next), next);
    }
    const Values pixel = chosen(before > 0, join(suffix, prefix), suffix);
    return finish(stage, bounded(pixel, line),
                  {keep, line.axis == Axis::across ? Size{cell, 1} : Size{1, cell}});
  }

  // The choices hide that a sum has only as many terms as the window.
  Values bounded(Values pixel, const Line& line) const {
    for (const ir::Channel& channel : graph_[line.from].channels) {
      const double most = channel.bounds.high * line.size;
      if (channel.type == ir::Type::i32 && channel.bounds.low >= 0 && most < 0x1p31)
        pixel[channel.index] = min(pixel[channel.index], most);
    }
    return pixel;
  }

  // For each cell, what the windows of all its pixels cover.
  StageId common_parts(Line line) const {
    const bool is_across = line.axis == Axis::across;
    line.size -= cell - 1;
    line.first += cell - 1;
    line.results = ceil_div(line.results, cell);
    StageBuilder stage = begin(".common", line, line.results);
    const Value index = place(stage, line);
    const bool adds_across = is_across && window_.reduction == Reduction::sum;
    if (line.size <= (adds_across ? most_common_terms_across : most_common_taps)) {
      return finish(stage, taps(stage, line, index * cell, line.size), {Keep::inlined});
    }
    // Along a row, whole cells start where a wide load can.
    const int head = is_across ? floor_mod(-line.first, cell) : 0;
    const int count = (line.size - head) / cell;
    const int tail = line.size - head - count * cell;
    const Keep keep = is_across ? Keep::rows : Keep::image;
    StageBuilder cells = begin(".cells", line, line.results + count - 1);
    Line whole{finish(cells, taps(cells, line, place(cells, line) * cell + head, cell), {keep}),
               line.axis, count, 0, line.results};
    if (count > most_runs) whole = {by_cells(whole, keep), line.axis};
    Values pixel =
        join(taps(stage, line, index * cell, head), taps(stage, whole, index, whole.size));
    pixel = join(pixel, taps(stage, line, index * cell + (line.size - tail), tail));
    return finish(stage, pixel, {Keep::inlined});
  }

  // How many runs make one of the next length: fewer, if that keeps a sum in 16 bits.
  int radix_for(const Line& runs, int wanted) const {
    const ir::Channel& channel = graph_[runs.from].channels.back();
    const bool outgrows = window_.reduction == Reduction::sum && channel.type == ir::Type::i32 &&
                          channel.bounds.high * 4 <= 65535 && channel.bounds.high * 8 > 65535;
    return outgrows || wanted <= 4 * most_runs ? 4 : 8;
  }

  StageId by_runs(const Line& line, const graph::WindowPart& part) const {
    // The `size` of each is the length of its runs.
    std::vector<Line> lengths{line};
    lengths[0].size = 1;
    while (line.size / lengths.back().size > most_runs) {
      const Line shorter = lengths.back();
      const int radix = radix_for(shorter, line.size / shorter.size);
      const int length = shorter.size * radix;
      StageBuilder stage = begin(".runs", line, line.results + line.size - length);
      const Values pixel = taps(stage, shorter, stage.x(), radix, shorter.size);
      lengths.push_back({finish(stage, pixel, {Keep::rows}), Axis::across, length});
    }
    StageBuilder stage = begin("", line, line.results);
    const Value x = stage.x();
    if (window_.reduction != Reduction::sum) {
      const Line& runs = lengths.back();
      const Values last = tap(stage, runs, x + (line.size - runs.size));
      const int others = (line.size - 1) / runs.size;
      return finish(stage, join(taps(stage, runs, x, others, runs.size), last), part);
    }
    // From both ends inwards, so that the single pixels are near the centre and seldom outside.
    Values pixel;
    int begin = 0;
    int end = line.size;
    for (const auto& runs : std::views::reverse(lengths)) {
      const int count = (end - begin) / runs.size;
      const int left = std::min(count, (line.size / 2 - begin + runs.size / 2) / runs.size);
      const int on_left = std::max(left, 0);
      pixel = join(pixel, taps(stage, runs, x + begin, on_left, runs.size));
      begin += on_left * runs.size;
      end -= (count - on_left) * runs.size;
      pixel = join(pixel, taps(stage, runs, x + end, count - on_left, runs.size));
    }
    return finish(stage, pixel, part);
  }

  graph::Graph& graph_;
  const SlidingWindow& window_;
  int margin_ = 0;  // The columns that `with_sides` added on each side.
};

}  // namespace

Values joined(Reduction reduction, Values a, const Values& b) {
  if (a.empty()) return b;
  for (std::size_t c = 0; c < b.size(); ++c) {
    a[c] = reduction == Reduction::sum     ? a[c] + b[c]
           : reduction == Reduction::least ? min(a[c], b[c])
                                           : max(a[c], b[c]);
  }
  return a;
}

Values joined(Reduction reduction, int count, const std::function<Values(int)>& tap) {
  if (count <= 1) return count == 1 ? tap(0) : Values{};
  const auto half = static_cast<int>(std::bit_ceil<unsigned>(count) / 2);
  Values first = joined(reduction, half, tap);
  return joined(reduction, std::move(first),
                joined(reduction, count - half, [&](int k) { return tap(half + k); }));
}

bool is_large(Size window) { return std::max(window.width, window.height) > cell + 1; }

StageId slide_rectangle(graph::Graph& graph, StageId from, const SlidingWindow& window, Keep keep) {
  Slider slider(graph, window);
  return slider.across(slider.down(slider.with_sides(from)), keep);
}

StageId slide_cross(graph::Graph& graph, StageId from, const SlidingWindow& window) {
  Slider slider(graph, window);
  const StageId column = slider.down(from);
  const StageId row = slider.across(slider.with_sides(from), Keep::inlined);
  StageBuilder stage(graph, window.name, graph[from].size);
  Values pixel = stage.pixel(row);
  const StageId both =
      stage.finish(joined(window.reduction, std::move(pixel), stage.pixel(column)));
  graph.set_window_part(both, {Keep::image});
  return both;
}

}  // namespace gaso::filters
