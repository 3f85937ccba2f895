#include "backend/cpu/memory_access.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "backend/cpu/routine.hpp"
#include "lower/strided_reads.hpp"

namespace gaso::cpu {

using llvm::Align;
using llvm::Value;
using lower::Buffer;
using lower::Storage;

Value* MemoryAccess::argument(llvm::Type* type, Value* base, std::size_t offset) {
  llvm::LoadInst* load =
      builder_.CreateLoad(type, builder_.CreatePtrAdd(base, builder_.getInt64(offset)));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                    llvm::MDNode::get(builder_.getContext(), {}));
  return load;
}

Lanes MemoryAccess::table(Value* entries, llvm::Type* type, const Lanes& index) {
  if (index.vector == nullptr && (index.stride == 0 || index.stride == 1)) {
    Value* first = builder_.CreateGEP(type, entries, index.scalar);
    if (index.stride == 0) return {nullptr, argument(type, first, 0)};
    return {builder_.CreateAlignedLoad(builder_.vector_of(type), first, Align(4))};
  }
  return {builder_.CreateMaskedGather(builder_.vector_of(type),
                                      builder_.CreateGEP(type, entries, builder_.vector(index)),
                                      Align(4))};
}

llvm::Type* MemoryAccess::element_of(const Buffer& buffer) {
  return builder_.getIntNTy(8 * bytes_of(buffer.storage));
}

Value* MemoryAccess::field(int plane, llvm::Type* type, std::size_t offset) {
  return argument(type, planes_, plane * sizeof(HostPlane) + offset);
}

// In bytes, for a scalar or a vector of rows.
Value* MemoryAccess::row_offset(int plane, Value* row) {
  const auto like_row = [&](llvm::Type* type, std::size_t offset) {
    Value* value = field(plane, type, offset);
    return row->getType()->isVectorTy() ? builder_.CreateVectorSplat(builder_.lanes(), value)
                                        : value;
  };
  Value* first = like_row(builder_.getInt32Ty(), offsetof(HostPlane, first_row));
  Value* last = like_row(builder_.getInt32Ty(), offsetof(HostPlane, last_row));
  Value* stride = like_row(builder_.getInt64Ty(), offsetof(HostPlane, row_stride));
  Value* held = builder_.CreateBinaryIntrinsic(
      llvm::Intrinsic::smin, builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, row, first),
      last);
  return builder_.CreateMul(builder_.CreateSExt(held, stride->getType()), stride);
}

Value* MemoryAccess::address(const Buffer& buffer, int plane, Value* sample, Value* row) {
  plane += buffer.first_plane;
  Value* origin = field(plane, builder_.getPtrTy(), offsetof(HostPlane, origin));
  return builder_.CreateGEP(element_of(buffer),
                            builder_.CreatePtrAdd(origin, row_offset(plane, row)), sample);
}

// Processors gather whole words only. An aligned one never reaches into another page.
Value* MemoryAccess::gather(Value* base, Value* offsets, int bytes) {
  llvm::Type* words = builder_.vector_of(builder_.getInt32Ty());
  if (bytes == 4) {
    return builder_.CreateMaskedGather(words, builder_.CreatePtrAdd(base, offsets), Align(4));
  }
  Value* skew =
      builder_.CreateAnd(builder_.CreatePtrToInt(base, offsets->getType()->getScalarType()), 3);
  base = builder_.CreatePtrAdd(base, builder_.CreateNeg(skew));
  offsets = builder_.CreateAdd(offsets, builder_.CreateVectorSplat(builder_.lanes(), skew));
  Value* within = builder_.CreateAnd(offsets, 3);
  Value* gathered = builder_.CreateMaskedGather(
      words, builder_.CreatePtrAdd(base, builder_.CreateSub(offsets, within)), Align(4));
  Value* shift = builder_.CreateShl(builder_.CreateZExtOrTrunc(within, words), 3);
  return builder_.CreateTrunc(builder_.CreateLShr(gathered, shift),
                              builder_.vector_of(builder_.getIntNTy(8 * bytes)));
}

Value* MemoryAccess::decoded(Value* stored, const ir::Node& read) {
  const Storage storage = kernel_.buffers[read.immediate].storage;
  if (storage == Storage::f16) return builder_.half_to_float(stored);
  llvm::Type* type = LaneBuilder::shaped_like(stored, builder_.scalar_type(read.type));
  if (storage == Storage::bits32) return builder_.CreateBitCast(stored, type);
  return stored->getType()->isVectorTy() ? stored : builder_.CreateZExt(stored, type);
}

Value* MemoryAccess::sample_at(const Buffer& buffer, Value* pixel, int offset) {
  const auto number = [&](int n) { return llvm::ConstantInt::getSigned(pixel->getType(), n); };
  return builder_.CreateNSWAdd(builder_.CreateNSWMul(pixel, number(buffer.places[0].step)),
                               number(offset));
}

Lanes MemoryAccess::read(const ir::Function& code, const ir::Node& read,
                         const std::vector<Lanes>& values) {
  const Lanes& column = values[read.args[0]];
  const Lanes& row = values[read.args[1]];
  if (column.same_in_all() && row.same_in_all()) {
    const Buffer& buffer = kernel_.buffers[read.immediate];
    const ChannelPlace place = buffer.places[read.channel];
    Value* at =
        address(buffer, place.plane, sample_at(buffer, column.scalar, place.offset), row.scalar);
    return {nullptr, decoded(builder_.CreateLoad(element_of(buffer), at), read)};
  }
  Value* stored = nullptr;
  if (row.same_in_all()) {
    stored =
        column.vector == nullptr ? by_shuffle(code, read, values) : by_permute(code, read, values);
  }
  return {decoded(stored != nullptr ? stored : by_gather(read, values), read), nullptr, 0, false};
}

Value* MemoryAccess::by_shuffle(const ir::Function& code, const ir::Node& read,
                                const std::vector<Lanes>& values) {
  const std::optional<lower::StridedRead> strided = lower::strided_read(code, read);
  if (!strided) return nullptr;
  const Buffer& buffer = kernel_.buffers[read.immediate];
  const ChannelPlace place = buffer.places[read.channel];
  const int lanes = builder_.lanes();
  const int lowest = std::min(0, strided->stride * (lanes - 1)) - strided->pick;
  Value* first = sample_at(buffer, values[read.args[0]].scalar, lowest * place.step);
  Value* runs = builder_.CreateAlignedLoad(
      llvm::FixedVectorType::get(element_of(buffer),
                                 lanes * std::abs(strided->stride) * place.step),
      address(buffer, place.plane, first, values[read.args[1]].scalar),
      Align(bytes_of(buffer.storage)));
  std::vector<int> picks(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    picks[lane] = (lane * strided->stride - lowest) * place.step + place.offset;
  }
  return builder_.CreateShuffleVector(runs, picks);
}

// Resampling reads `table[x] + k`, which lie close together: a few whole vectors hold them all.
Value* MemoryAccess::by_permute(const ir::Function& code, const ir::Node& read,
                                const std::vector<Lanes>& values) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  // Only a tile has room to spare after its rows.
  if (!builder_.can_permute() || buffer.home != Buffer::Home::tile ||
      buffer.storage != Storage::bits32)
    return nullptr;
  ir::Id entry = read.args[0];
  Value* offset = builder_.getInt32(0);
  for (; code[entry].op == ir::Op::add && values[code[entry].args[1]].same_in_all();
       entry = code[entry].args[0]) {
    offset = builder_.CreateNSWAdd(offset, values[code[entry].args[1]].scalar);
  }
  if (code[entry].op != ir::Op::table || code[code[entry].args[0]].op != ir::Op::x) return nullptr;
  const int lanes = builder_.lanes();
  const int vectors = vectors_spanned(*code.tables[code[entry].immediate]);
  if (vectors > static_cast<int>(tile_margin) / (4 * lanes)) return nullptr;

  Value* first = builder_.CreateExtractElement(values[entry].vector, std::uint64_t{0});
  Value* indices =
      builder_.CreateSub(values[entry].vector, builder_.CreateVectorSplat(lanes, first));
  Value* window = builder_.CreateGEP(
      element_of(buffer),
      address(buffer, buffer.places[read.channel].plane, first, values[read.args[1]].scalar),
      offset);
  llvm::Type* words = indices->getType();
  Value* result = nullptr;
  for (int index = 0; index < vectors; ++index) {
    Value* part = builder_.CreateAlignedLoad(
        words, builder_.CreateConstGEP1_32(words, window, index), Align(4));
    part = builder_.permute(part, indices);
    const int first_index = index * lanes;
    Value* reached = builder_.CreateICmpSGE(indices, llvm::ConstantInt::get(words, first_index));
    result = index == 0 ? part : builder_.CreateSelect(reached, part, result);
  }
  return result;
}

// The most vectors from the first lane's entry to the last's; without limit if entries fall.
int MemoryAccess::vectors_spanned(const ir::Table& table) {
  const auto [known, is_new] = vectors_spanned_.try_emplace(&table, INT32_MAX);
  if (!is_new || table.bounds.low < 0 || !std::ranges::is_sorted(table.bits)) return known->second;
  const std::size_t lanes = builder_.lanes();
  std::uint32_t widest = 0;
  for (std::size_t first = 0; first < table.bits.size(); ++first) {
    widest = std::max(
        widest, table.bits[std::min(first + lanes, table.bits.size()) - 1] - table.bits[first]);
  }
  return known->second = static_cast<int>(widest / lanes + 1);
}

Value* MemoryAccess::by_gather(const ir::Node& read, const std::vector<Lanes>& values) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  const ChannelPlace place = buffer.places[read.channel];
  const Lanes& row = values[read.args[1]];
  const int bytes = bytes_of(buffer.storage);
  Value* samples = sample_at(buffer, builder_.vector(values[read.args[0]]), place.offset);
  Value* offsets =
      builder_.CreateNSWMul(samples, llvm::ConstantInt::get(samples->getType(), bytes));
  if (row.same_in_all()) {
    return gather(address(buffer, place.plane, builder_.getInt32(0), row.scalar), offsets, bytes);
  }
  const int plane = buffer.first_plane + place.plane;
  Value* rows = row_offset(plane, builder_.vector(row));
  return gather(field(plane, builder_.getPtrTy(), offsetof(HostPlane, origin)),
                builder_.CreateAdd(rows, builder_.CreateSExt(offsets, rows->getType())), bytes);
}

Lanes MemoryAccess::read_samples(const ir::Node& read, Value* sample, Value* pixels, Value* row) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  Value* offset = builder_.CreateNSWMul(pixels, builder_.getInt32(buffer.places[0].step));
  Value* at = builder_.CreateGEP(element_of(buffer), address(buffer, 0, sample, row), offset);
  Value* stored = builder_.CreateAlignedLoad(builder_.vector_of(element_of(buffer)), at,
                                             Align(bytes_of(buffer.storage)));
  return {decoded(stored, read), nullptr, 0, false};
}

void MemoryAccess::write(const Buffer& buffer, int plane, Value* first, Value* row,
                         const std::vector<Lanes>& values) {
  const int bytes = bytes_of(buffer.storage);
  std::vector<Value*> stored;
  for (const Lanes& value : values) {
    Value* bits = builder_.lanes() == 1 ? value.scalar : builder_.vector(value, 8 * bytes);
    if (buffer.storage == Storage::f16) bits = builder_.float_to_half(bits);
    stored.push_back(
        builder_.CreateTruncOrBitCast(bits, LaneBuilder::shaped_like(bits, element_of(buffer))));
  }
  Value* at = address(buffer, plane, first, row);
  if (builder_.lanes() == 1) {
    for (std::size_t index = 0; index < stored.size(); ++index) {
      builder_.CreateStore(stored[index],
                           builder_.CreateConstGEP1_64(element_of(buffer), at, index));
    }
    return;
  }
  Value* all = stored[0];
  if (stored.size() > 1) {
    all = builder_.CreateShuffleVector(llvm::concatenateVectors(builder_, stored),
                                       llvm::createInterleaveMask(builder_.lanes(), stored.size()));
  }
  builder_.CreateAlignedStore(all, at, Align(bytes));
}

}  // namespace gaso::cpu
