// Memory that any thread may write anywhere, even where pixels decide the place. Threads run in
// step, so a read sees every write before it in the code. Of several stores to one cell at one
// step, the last thread's stays.
#pragma once

#include "shader/compute/invocations.hpp"

namespace gaso::shader {

// One execution of a store or an atomic operation, by all threads.
struct Write {
  enum class Rule : std::uint8_t {
    store,
    add,
    min,
    max,
    min_unsigned,
    max_unsigned,
    bit_and,
    bit_or,
    bit_xor,
  };

  Rule rule = Rule::store;
  ir::Value happens;
  ir::Value x;  // Nothing is written outside the cells.
  ir::Value y;
  ir::Values values;  // One for each channel. Only a store takes more than one, or floats.
};

// Each cell is a pixel of a stage, and each settling makes a new stage.
class Cells {
 public:
  Cells(graph::Graph& graph, graph::StageId first) : graph_(graph), stage_(first) {}

  Size size() const { return graph_[stage_].size; }
  int channels() const { return static_cast<int>(graph_[stage_].channels.size()); }

  // The invocations must outlive the next settling.
  void write(const Invocations& invocations, Write write);
  // Gives zeros outside the cells.
  ir::Values read(ir::Value x, ir::Value y);
  // The stage that holds all writes so far.
  graph::StageId settled();
  // Of the same size and channels.
  void replace(graph::StageId stage) { stage_ = stage; }

 private:
  void store_in_place(const Write& write);
  void scatter(std::span<const Write> writes);

  graph::Graph& graph_;
  graph::StageId stage_;
  const Invocations* invocations_ = nullptr;
  std::vector<Write> pending_;  // All of one rule.
};

// Pictures have no 32-bit integers, so each is held as two 16-bit channels, the lower half first.
inline constexpr Format word_format{Channels::graya, SampleType::u16};
ir::Values halves_of(ir::Value word);
ir::Value word_of(const ir::Values& halves);

}  // namespace gaso::shader
