// Finds the gathered reads whose pixels lie within one word, as neighbours in a warp do.
#pragma once

#include <map>
#include <set>

#include "lower/plan.hpp"

namespace gaso::cpu {

// `min(max(core + offset, least), most)`, where either limit may be missing.
struct Column {
  ir::Id core = ir::none;
  ir::Id least = ir::none;
  ir::Id most = ir::none;
  int offset = 0;
};

class SharedWords {
 public:
  SharedWords(const ir::Function& code, const lower::Kernel& kernel);

  // A column that is read too, and from whose first byte a word holds the pixel of `read`.
  Column first_column(const ir::Node& read) const;

 private:
  // The buffer, the row, and the column without its offset.
  using Line = std::array<int, 5>;

  static Line line_of(const ir::Node& read, const Column& column);

  const ir::Function& code_;
  const lower::Kernel& kernel_;
  std::map<Line, std::set<int>> offsets_;
};

}  // namespace gaso::cpu
