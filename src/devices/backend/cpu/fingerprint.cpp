#include "backend/cpu/fingerprint.hpp"

#include <set>

#include "backend/cpu/routine.hpp"
#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "lower/cpu/strided_reads.hpp"

namespace gaso::cpu {
namespace {

class Record {
 public:
  // None may have padding.
  template <class... Plain>
  void add(const Plain&... values) {
    (bytes_.append(as_text(&values, sizeof values)), ...);
  }

  template <class Plain>
  void add_list(const std::vector<Plain>& values) {
    add(values.size());
    bytes_.append(as_text(values.data(), values.size() * sizeof(Plain)));
  }

  void add_buffer(const lower::Buffer& buffer) {
    add(buffer.home, buffer.storage, buffer.first_plane, has_a_column_for_each_byte(buffer));
    add_list(buffer.places);
  }

  // The entries that each call makes are only an example.
  void add_table(const ir::Table& table) {
    add(table.type, table.bounds, table.slot < 0);
    if (table.slot < 0) add_list(table.bits);
  }

  void add_routine(const lower::Routine& routine) {
    const ir::Function& code = routine.code;
    add(routine.may_miss, routine.branches.size());
    for (const lower::Branch& branch : routine.branches) {
      add(branch.first, branch.end, branch.when);
      add_list(branch.conditions);
    }
    add_list(code.nodes);
    add_list(code.bounds);
    add_list(code.results);
    std::set<int> tables;
    for (const ir::Node& node : code.nodes) {
      if (node.op == ir::Op::table && tables.insert(node.immediate).second)
        add_table(*code.tables[node.immediate]);
      // Only through this do the values of uniforms reach the code.
      if (node.op == ir::Op::read) add(lower::strided_read(code, node).has_value());
    }
  }

  std::string digest() const { return gaso::digest(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace

std::string fingerprint_of(const lower::Kernel& kernel, const lower::Phase& phase,
                           const Processor& processor) {
  Record record;
  record.add(kernel.open_ended.empty(), kernel.buffers.size(), phase.buffer, phase.shape,
             phase.row_period, phase.channelwise, lanes_for(kernel, phase, processor));
  for (const lower::Buffer& buffer : kernel.buffers) record.add_buffer(buffer);
  record.add_routine(phase.group);
  record.add_routine(phase.pixel);
  if (phase.missed_row) record.add_routine(*phase.missed_row);
  return record.digest();
}

}  // namespace gaso::cpu
