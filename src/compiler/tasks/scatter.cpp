// Requests for one place may come from any row, so a frame is one thread's work.
#include <algorithm>
#include <cstring>

#include "tasks/job.hpp"

namespace gaso::tasks {
namespace {

using Word = std::uint32_t;

Word combined(Scatter::Rule rule, Word before, Word value) {
  if (rule == Scatter::Rule::add) return before + value;
  if (rule == Scatter::Rule::max) return std::max(before, value);
  return rule == Scatter::Rule::bit_or ? before | value : before ^ value;
}

}  // namespace

void run(const Scatter& scatter, const Job& job) {
  const auto width = static_cast<Word>(scatter.places.width);
  const auto height = static_cast<Word>(scatter.places.height);
  job.for_each(1, [&](int frame, std::int64_t) {
    for (Word y = 0; y < height; ++y) std::fill_n(row_of<Word>(job.result, y, frame), width, 0);
    for (int y = 0; y < job.part.size.height; ++y) {
      const Word* request = row_of<Word>(job.source, y, frame);
      for (int x = 0; x < job.part.size.width; ++x, request += 2) {
        const Word place = request[0], value = request[1];
        if (value == 0 || place / width >= height) continue;
        Word& word = row_of<Word>(job.result, place / width, frame)[place % width];
        word = combined(scatter.rule, word, value);
      }
    }
  });
}

}  // namespace gaso::tasks
