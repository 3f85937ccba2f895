#include "backend/cpu/runs.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"
#include "lower/gathers.hpp"

namespace gaso::cpu {

using llvm::Value;

Runs::Runs(const ir::Function& code, const lower::Kernel& kernel) : code_(code), kernel_(kernel) {
  for (const ir::Node& node : code.nodes) {
    if (node.op != ir::Op::read) continue;
    const auto [line, first] = line_of(node);
    Bytes& bytes = lines_[line];
    bytes = {std::min(bytes.begin, first),
             std::max(bytes.end, first + bytes_of(kernel.buffers[node.immediate].storage)),
             bytes.samples + 1};
  }
}

std::pair<Runs::Line, int> Runs::line_of(const ir::Node& read) const {
  const lower::Buffer& buffer = kernel_.buffers[read.immediate];
  const ChannelPlace place = buffer.places[read.channel];
  const auto [base, columns] = lower::split_offset(code_, read.args[0]);
  return {{buffer.first_plane + place.plane, read.args[1], base, static_cast<int>(read.border)},
          columns * buffer.pixel_bytes() + place.offset * bytes_of(buffer.storage)};
}

Run Runs::of(const ir::Node& read) const {
  constexpr int longest = 16;
  const auto [line, own] = line_of(read);
  const Bytes& bytes = lines_.at(line);
  const int first = bytes.begin + round_down(own - bytes.begin, longest);
  const auto words = static_cast<unsigned>(ceil_div(std::min(bytes.end - first, longest), 4));
  const auto loaded = static_cast<int>(std::bit_ceil(words));
  return {line[2], first, loaded, own - first, bytes.samples, first + 4 * loaded <= bytes.end};
}

// Every shuffle stays within 16 bytes, as the quick ones of x86 do.
std::vector<Value*> load_runs(LaneBuilder& builder, Value* base, Value* offsets, int words) {
  const int lanes = builder.lanes();
  if (words == 1 && builder.gathers_quickly()) {
    return {builder.CreateMaskedGather(offsets->getType(), builder.CreatePtrAdd(base, offsets),
                                       llvm::Align(1))};
  }
  std::vector<std::vector<Value*>> loads(words);
  for (int lane = 0; lane < lanes; ++lane) {
    Value* at = builder.CreatePtrAdd(base, builder.CreateExtractElement(offsets, lane));
    loads[lane % 4 * words / 4].push_back(builder.CreateAlignedLoad(
        llvm::FixedVectorType::get(builder.getInt32Ty(), words), at, llvm::Align(1)));
  }
  std::vector<Value*> vectors(words);
  for (int index = 0; index < words; ++index)
    vectors[index] = llvm::concatenateVectors(builder, loads[index]);
  // Each round puts the even words of two vectors in one, and the odd ones in another.
  for (int round = 1; round < words; round *= 2) {
    std::vector<Value*> parted(words);
    for (int index = 0; index < words; ++index) {
      std::vector<int> picks(lanes);
      for (int lane = 0; lane < lanes; ++lane)
        picks[lane] = lane / 2 % 2 * lanes + lane / 4 * 4 + lane % 2 * 2 + index / (words / 2);
      const int pair = index % (words / 2) * 2;
      parted[index] = builder.CreateShuffleVector(vectors[pair], vectors[pair + 1], picks);
    }
    vectors = parted;
  }
  return vectors;
}

}  // namespace gaso::cpu
