// Where each lane reads several neighbouring samples, one load for each lane takes them all, and a
// few shuffles turn those loads into vectors. That is much faster than a gather for each sample.
#pragma once

#include <map>
#include <optional>

#include "backend/cpu/lanes.hpp"
#include "lower/plan.hpp"

namespace gaso::cpu {

// Up to 16 bytes that hold a read's sample, counted from the first byte of the column `base`.
struct Run {
  ir::Id base = ir::none;
  int first = 0;
  int words = 0;            // 1, 2 or 4.
  int within = 0;           // The sample's first byte, from the run's.
  int samples = 0;          // That are read around `base` in this row.
  bool is_covered = false;  // It ends where the last of those does, or before.
};

class Runs {
 public:
  Runs(const ir::Function& code, const lower::Kernel& kernel);

  // A run may end up to 7 bytes after the last sample that is read.
  Run of(const ir::Node& read) const;

 private:
  struct Bytes {
    int begin = INT32_MAX;
    int end = INT32_MIN;
    int samples = 0;
  };
  using Line = std::array<int, 4>;  // The plane, the row, the base and the border.

  // And the read's first byte.
  std::pair<Line, int> line_of(const ir::Node& read) const;

  const ir::Function& code_;
  const lower::Kernel& kernel_;
  std::map<Line, Bytes> lines_;
};

// A vector for each of the `words` that lie at `base + offsets[lane]`.
std::vector<llvm::Value*> load_runs(LaneBuilder& builder, llvm::Value* base, llvm::Value* offsets,
                                    int words);

}  // namespace gaso::cpu
