// A routine's loads and stores as CUDA C.
#pragma once

#include <set>

#include "backend/cuda/alignment.hpp"
#include "backend/cuda/lines.hpp"

namespace gaso::gpu {

class MemoryAccess {
 public:
  MemoryAccess(const lower::Kernel& kernel, const lower::Phase& phase,
               const lower::Routine& routine, Alignment alignment, Lines& lines);

  // The expression for an Op::table, Op::texture, Op::read or Op::word.
  std::string load(const ir::Node& node);
  // Stores the pieces of one row of one plane in row `row`, if `wanted`.
  void store(std::span<const lower::Store> pieces, const std::string& row,
             const std::string& wanted);
  // Whether stores wait for the other threads of the warp.
  bool stores_together() const { return together_; }

 private:
  struct Address {
    std::string pointer;
    int offset = 0;
  };

  std::string table_entry(const ir::Node& entry);
  std::string sample(const ir::Node& read);
  std::string word(const ir::Node& word);
  std::string skewed_word(const ir::Node& read, const lower::Buffer& buffer);
  Address address_of(const ir::Node& read, int buffer, int plane, int scale);
  std::string pointer(const lower::Buffer& buffer, int plane, const std::string& column,
                      const std::string& row);
  std::string piece(const lower::Store& store, int offset, int bytes) const;

  const lower::Kernel& kernel_;
  const lower::Phase& phase_;
  const ir::Function& code_;
  Alignment alignment_;
  Lines& lines_;
  bool is_group_;
  bool together_;
  std::set<int> prefetched_;  // Planes.
};

}  // namespace gaso::gpu
