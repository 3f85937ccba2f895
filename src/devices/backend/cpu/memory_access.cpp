#include "backend/cpu/memory_access.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "lower/cpu/strided_reads.hpp"
#include "lower/gathers.hpp"

namespace gaso::cpu {

using llvm::Align;
using llvm::Value;
using lower::Buffer;
using lower::Storage;

Value* MemoryAccess::argument(llvm::Type* type, Value* base, std::size_t offset) {
  llvm::LoadInst* load = builder_.CreateAlignedLoad(
      type, builder_.CreatePtrAdd(base, builder_.getInt64(offset)), Align(1));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                    llvm::MDNode::get(builder_.getContext(), {}));
  return load;
}

Lanes MemoryAccess::table(Value* entries, const ir::Node& entry, const std::vector<Lanes>& values) {
  llvm::Type* type = builder_.scalar_type(entry.type);
  const Lanes& index = values[entry.args[0]];
  const auto [base, offset] = lower::split_offset(code_, entry.args[0]);
  const ir::Node& product = code_[base];
  const ir::Table& table = *code_.tables[entry.immediate];
  if (index.vector != nullptr && builder_.can_look_up_bytes() && table.slot < 0 &&
      table.bits.size() == byte_values && entry.type == ir::Type::i32 &&
      table.bounds.within(0, 255)) {
    Value* words = argument(llvm::FixedVectorType::get(type, byte_values), entries, 0);
    Value* bytes =
        builder_.CreateTrunc(words, LaneBuilder::shaped_like(words, builder_.getInt8Ty()));
    return {builder_.look_up_bytes(bytes, builder_.vector(index, 8)), nullptr, 0, false};
  }
  if (index.vector != nullptr && product.op == ir::Op::mul &&
      code_[product.args[1]].op == ir::Op::constant && code_[product.args[1]].immediate % 4 == 0 &&
      table.slot < 0 && table.bits.size() % 4 == 0) {
    const int first = offset & -4;
    std::vector<Value*>& four =
        loaded_runs_[{builder_.GetInsertBlock(), {entry.immediate, ir::none, base, first}}];
    if (four.empty()) {
      four = load_runs(builder_, builder_.CreateGEP(type, entries, builder_.getInt64(first)),
                       builder_.CreateShl(builder_.vector(values[base]), 2), 4);
    }
    return {builder_.CreateBitCast(four[offset & 3], builder_.vector_of(type))};
  }
  if (index.vector == nullptr && index.stride >= -1 && index.stride <= 1) {
    Value* first = builder_.CreateGEP(type, entries, index.scalar);
    if (index.stride == 0) return {nullptr, argument(type, first, 0)};
    const bool falls = index.stride < 0;
    if (falls) first = builder_.CreateGEP(type, first, builder_.getInt32(1 - builder_.lanes()));
    Value* run = builder_.CreateAlignedLoad(builder_.vector_of(type), first, Align(4));
    return {falls ? builder_.CreateVectorReverse(run) : run};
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

// In bytes.
Value* MemoryAccess::row_offset(int plane, Value* row) {
  Value* first = field(plane, builder_.getInt32Ty(), offsetof(HostPlane, first_row));
  Value* last = field(plane, builder_.getInt32Ty(), offsetof(HostPlane, last_row));
  Value* stride = field(plane, builder_.getInt64Ty(), offsetof(HostPlane, row_stride));
  Value* held = builder_.smaller(builder_.larger(row, first), last);
  return builder_.CreateMul(builder_.CreateSExt(held, stride->getType()), stride);
}

Value* MemoryAccess::address(const Buffer& buffer, int plane, Value* sample, Value* row) {
  // Planes that gaso lays out have their rows at the same offsets.
  const bool alike = buffer.home == Buffer::Home::tile || buffer.home == Buffer::Home::temporary;
  Value* offset = row_offset(buffer.first_plane + (alike ? 0 : plane), row);
  Value* origin =
      field(buffer.first_plane + plane, builder_.getPtrTy(), offsetof(HostPlane, origin));
  return builder_.CreateGEP(element_of(buffer), builder_.CreatePtrAdd(origin, offset), sample);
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

Lanes MemoryAccess::read(const ir::Node& read, const std::vector<Lanes>& values) {
  const Lanes& column = values[read.args[0]];
  const Lanes& row = values[read.args[1]];
  const Buffer& buffer = kernel_.buffers[read.immediate];
  if (column.same_in_all() && row.same_in_all()) {
    const ChannelPlace place = buffer.places[read.channel];
    Value* at =
        address(buffer, place.plane, sample_at(buffer, column.scalar, place.offset), row.scalar);
    return {nullptr, decoded(builder_.CreateLoad(element_of(buffer), at), read)};
  }
  if (row.same_in_all() && column.vector != nullptr && builder_.can_look_up_bytes() &&
      buffer.pixel_bytes() == 1 && buffer.home != Buffer::Home::tile &&
      has_a_column_for_each_byte(buffer)) {
    Value* at =
        address(buffer, buffer.places[read.channel].plane, builder_.getInt32(0), row.scalar);
    Value* entries = argument(llvm::FixedVectorType::get(builder_.getInt8Ty(), byte_values), at, 0);
    return {builder_.look_up_bytes(entries, builder_.vector(column, 8)), nullptr, 0, false};
  }
  Value* stored = nullptr;
  if (row.same_in_all()) {
    stored = column.vector == nullptr ? by_shuffle(read, values) : by_permute(read, values);
  }
  return {decoded(stored != nullptr ? stored : by_gather(read, values), read), nullptr, 0, false};
}

// Where lanes are 32 bits wide, shifts part and join a lane's samples more cheaply than shuffles
// do.
bool MemoryAccess::takes_words(int samples, const Buffer& buffer) const {
  const int bytes = samples * bytes_of(buffer.storage);
  return builder_.has_word_lanes() && samples > 1 && (bytes == 3 || bytes == 4);
}

// A word for each lane, from runs of three or four bytes.
Value* MemoryAccess::load_words(Value* at, int run_bytes) {
  const int lanes = builder_.lanes();
  llvm::Type* words = builder_.vector_of(builder_.getInt32Ty());
  if (run_bytes == 4) return builder_.CreateAlignedLoad(words, at, Align(1));
  const auto bytes = [&](int count) {
    return llvm::FixedVectorType::get(builder_.getInt8Ty(), count);
  };
  Value* runs = nullptr;
  if (lanes == 16) {
    // LLVM would load 48 bytes in two parts, and shuffle each by itself.
    Value* mask =
        builder_.CreateBitCast(builder_.getInt16(0xFFF), builder_.vector_of(builder_.getInt1Ty()));
    runs = builder_.CreateBitCast(builder_.CreateMaskedLoad(words, at, Align(1), mask), bytes(64));
  } else {
    runs = builder_.CreateAlignedLoad(bytes(3 * lanes), at, Align(1));
  }
  std::vector<int> picks(std::size_t{4} * lanes);
  for (int byte = 0; byte < 4 * lanes; ++byte) picks[byte] = byte / 4 * 3 + std::min(byte % 4, 2);
  return builder_.CreateBitCast(builder_.CreateShuffleVector(runs, picks), words);
}

// The reverse, from the samples of each lane, of which each `count` make a word.
Value* MemoryAccess::as_runs(const std::vector<Value*>& samples, int count) {
  llvm::Type* type = builder_.vector_of(builder_.getInt32Ty());
  const std::uint64_t bits = samples[0]->getType()->getScalarSizeInBits();
  std::vector<Value*> words(samples.size() / count, llvm::Constant::getNullValue(type));
  for (std::size_t index = 0; index < samples.size(); ++index) {
    Value*& word = words[index / count];
    word = builder_.CreateOr(
        word, builder_.CreateShl(builder_.CreateZExt(samples[index], type), index % count * bits));
  }
  Value* all = interleaved(words);
  if (count != 3) return all;
  const std::size_t runs = builder_.lanes() * words.size();
  std::vector<int> picks(3 * runs);
  for (int byte = 0; byte < std::ssize(picks); ++byte) picks[byte] = byte / 3 * 4 + byte % 3;
  return builder_.CreateShuffleVector(
      builder_.CreateBitCast(all, llvm::FixedVectorType::get(builder_.getInt8Ty(), 4 * runs)),
      picks);
}

Value* MemoryAccess::interleaved(const std::vector<Value*>& vectors) {
  if (vectors.size() == 1) return vectors[0];
  return builder_.CreateShuffleVector(llvm::concatenateVectors(builder_, vectors),
                                      llvm::createInterleaveMask(builder_.lanes(), vectors.size()));
}

Value* MemoryAccess::by_shuffle(const ir::Node& read, const std::vector<Lanes>& values) {
  const std::optional<lower::StridedRead> strided = lower::strided_read(code_, read);
  if (!strided) return nullptr;
  const Buffer& buffer = kernel_.buffers[read.immediate];
  const ChannelPlace place = buffer.places[read.channel];
  const int lanes = builder_.lanes();
  const int lowest = std::min(0, strided->stride * (lanes - 1)) - strided->pick;
  Value* first = sample_at(buffer, values[read.args[0]].scalar, lowest * place.step);
  Value* at = address(buffer, place.plane, first, values[read.args[1]].scalar);
  const int run = strided->stride * place.step;
  prefetcher_.for_row(read, at, lanes * run * bytes_of(buffer.storage), stride_of(read));
  if (takes_words(run, buffer)) {
    const int shift = 8 * bytes_of(buffer.storage) * (place.offset - lowest * place.step);
    Value* shifted = builder_.CreateLShr(load_words(at, run * bytes_of(buffer.storage)), shift);
    return builder_.CreateTrunc(shifted, builder_.vector_of(element_of(buffer)));
  }
  Value* runs = builder_.CreateAlignedLoad(
      llvm::FixedVectorType::get(element_of(buffer), lanes * std::abs(run)), at,
      Align(bytes_of(buffer.storage)));
  // Or LLVM would part the channels by its own recipe, which uses no permutes of bytes.
  if (builder_.can_permute_bytes()) runs = builder_.CreateFreeze(runs);
  std::vector<int> picks(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    picks[lane] = (lane * strided->stride - lowest) * place.step + place.offset;
  }
  return builder_.CreateShuffleVector(runs, picks);
}

// A sum as what differs between the lanes, and what they all add to that.
std::pair<ir::Id, Value*> MemoryAccess::split_common_offset(ir::Id sum,
                                                            const std::vector<Lanes>& values) {
  Value* offset = builder_.getInt32(0);
  for (; code_[sum].op == ir::Op::add && values[code_[sum].args[1]].same_in_all();
       sum = code_[sum].args[0]) {
    offset = builder_.CreateNSWAdd(offset, values[code_[sum].args[1]].scalar);
  }
  return {sum, offset};
}

// Resampling reads `table[x] + k`, which lie close together: a few whole vectors hold them all.
Value* MemoryAccess::by_permute(const ir::Node& read, const std::vector<Lanes>& values) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  // Only a tile has room to spare after its rows.
  if (!builder_.can_permute() || buffer.home != Buffer::Home::tile ||
      buffer.storage != Storage::bits32 || buffer.places[0].step > 1)
    return nullptr;
  const auto [entry, offset] = split_common_offset(read.args[0], values);
  if (code_[entry].op != ir::Op::table) return nullptr;
  const Lanes& place = values[code_[entry].args[0]];
  if (place.vector != nullptr || (place.stride != 1 && place.stride != -1)) return nullptr;
  const int lanes = builder_.lanes();
  const ir::Table& table = *code_.tables[code_[entry].immediate];
  const int vectors = table.slot >= 0 ? 2 : vectors_spanned(table);
  const bool runs_are_cheaper = vectors > 1 && runs_.of(read).samples >= 4;
  if (runs_are_cheaper || vectors > static_cast<int>(tile_margin) / (4 * lanes)) return nullptr;

  const int leftmost = place.stride < 0 ? lanes - 1 : 0;
  Value* first = builder_.CreateExtractElement(values[entry].vector, leftmost);
  Value* indices =
      builder_.CreateSub(values[entry].vector, builder_.CreateVectorSplat(lanes, first));
  Value* window =
      address(buffer, buffer.places[read.channel].plane, first, values[read.args[1]].scalar);
  window = builder_.CreateGEP(element_of(buffer), window, offset);
  Value* result = nullptr;
  for (int index = 0; index < vectors; ++index)
    result = permuted(window, indices, builder_.getInt32(index * lanes), result);
  if (table.slot < 0) return result;
  Value* last = builder_.CreateExtractElement(indices, lanes - 1 - leftmost);
  return with_further_vectors(window, indices, vectors * lanes, last, result);
}

// If a table is made at the call, only that knows how far apart the lanes' entries lie.
Value* MemoryAccess::with_further_vectors(Value* window, Value* indices, int start, Value* last,
                                          Value* near) {
  const auto new_block = [&] {
    return llvm::BasicBlock::Create(builder_.getContext(), "",
                                    builder_.GetInsertBlock()->getParent());
  };
  llvm::BasicBlock* before = builder_.GetInsertBlock();
  llvm::BasicBlock* loop = new_block();
  llvm::BasicBlock* after = new_block();
  builder_.CreateCondBr(builder_.CreateICmpSGE(last, builder_.getInt32(start)), loop, after);
  const auto merged = [&](Value* at_first) {
    llvm::PHINode* phi = builder_.CreatePHI(at_first->getType(), 2);
    phi->addIncoming(at_first, before);
    return phi;
  };
  builder_.SetInsertPoint(loop);
  llvm::PHINode* first = merged(builder_.getInt32(start));
  llvm::PHINode* so_far = merged(near);
  Value* picked = permuted(window, indices, first, so_far);
  Value* next = builder_.CreateNSWAdd(first, builder_.getInt32(builder_.lanes()));
  first->addIncoming(next, loop);
  so_far->addIncoming(picked, loop);
  builder_.CreateCondBr(builder_.CreateICmpSGE(last, next), loop, after);
  builder_.SetInsertPoint(after);
  llvm::PHINode* result = merged(near);
  result->addIncoming(picked, loop);
  return result;
}

// The words at `indices` from `window`, where those are in the vector that starts at `first`.
// Smaller indices keep what is `earlier`.
Value* MemoryAccess::permuted(Value* window, Value* indices, Value* first, Value* earlier) {
  Value* part = builder_.CreateAlignedLoad(
      indices->getType(), builder_.CreateGEP(builder_.getInt32Ty(), window, first), Align(4));
  part = builder_.permute(part, indices);
  if (earlier == nullptr) return part;
  Value* reached =
      builder_.CreateICmpSGE(indices, builder_.CreateVectorSplat(builder_.lanes(), first));
  return builder_.CreateSelect(reached, part, earlier);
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

Value* MemoryAccess::column_of(const Column& column, const std::vector<Lanes>& values) {
  Value* result = builder_.vector(values[column.core]);
  result =
      builder_.CreateAdd(result, llvm::ConstantInt::getSigned(result->getType(), column.offset));
  if (column.least != ir::none)
    result = builder_.larger(result, builder_.vector(values[column.least]));
  if (column.most != ir::none)
    result = builder_.smaller(result, builder_.vector(values[column.most]));
  return result;
}

// `offsets` are in bytes from the start of each lane's row.
std::pair<Value*, Value*> MemoryAccess::lane_addresses(const ir::Node& read, Value* offsets,
                                                       const std::vector<Lanes>& values) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  const int plane = buffer.plane_of(read.channel);
  Value* origin = field(plane, builder_.getPtrTy(), offsetof(HostPlane, origin));
  const Lanes& row = values[read.args[1]];
  if (row.same_in_all())
    return {builder_.CreatePtrAdd(origin, row_offset(plane, row.scalar)), offsets};
  const auto in_each_lane = [&](Value* value) {
    return builder_.CreateVectorSplat(builder_.lanes(),
                                      builder_.CreateTrunc(value, builder_.getInt32Ty()));
  };
  Value* stride = stride_of(read);
  const auto from_row = [&](Value* first, Value* rows) {
    return std::pair{
        builder_.CreatePtrAdd(
            origin, builder_.CreateMul(builder_.CreateSExt(first, stride->getType()), stride)),
        builder_.CreateAdd(builder_.CreateMul(rows, in_each_lane(stride)), offsets)};
  };
  // The rows of a window then share their offsets.
  if (read.border == ir::Border::far_inside) {
    const auto [top, below] = lower::split_offset(code_, read.args[1]);
    return from_row(builder_.getInt32(below), builder_.vector(values[top]));
  }
  Value* first = field(plane, builder_.getInt32Ty(), offsetof(HostPlane, first_row));
  Value* last = field(plane, builder_.getInt32Ty(), offsetof(HostPlane, last_row));
  Value* held = builder_.smaller(builder_.larger(builder_.vector(row), in_each_lane(first)),
                                 in_each_lane(last));
  return from_row(first, builder_.CreateSub(held, in_each_lane(first)));
}

Value* MemoryAccess::stride_of(const ir::Node& read) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  return field(buffer.plane_of(read.channel), builder_.getInt64Ty(),
               offsetof(HostPlane, row_stride));
}

Value* MemoryAccess::by_runs(const ir::Node& read, const std::vector<Lanes>& values) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  const Run run = runs_.of(read);
  const int plane = buffer.plane_of(read.channel);
  std::vector<Value*>& words =
      loaded_runs_[{builder_.GetInsertBlock(), {plane, read.args[1], run.base, run.first}}];
  if (std::ssize(words) < run.words) {
    // A loop over taps then takes its lanes' offsets apart only once.
    const auto [own, common] = buffer.home == Buffer::Home::tile
                                   ? split_common_offset(run.base, values)
                                   : std::pair<ir::Id, Value*>{run.base, builder_.getInt32(0)};
    const auto in_bytes = [&](Value* columns) {
      return builder_.CreateMul(columns,
                                llvm::ConstantInt::get(columns->getType(), buffer.pixel_bytes()));
    };
    const auto [row, offsets] =
        lane_addresses(read, in_bytes(builder_.vector(values[own])), values);
    Value* base = builder_.CreatePtrAdd(row, in_bytes(common));
    prefetcher_.for_lanes(read, base, offsets);
    words = load_runs(builder_, builder_.CreatePtrAdd(base, builder_.getInt64(run.first)), offsets,
                      run.words);
  }
  return builder_.CreateTrunc(
      builder_.CreateLShr(words[run.within / 4], std::uint64_t{8} * (run.within % 4)),
      builder_.vector_of(element_of(buffer)));
}

// Processors gather whole words only. Those of reads that share one are merged by LLVM.
Value* MemoryAccess::by_gather(const ir::Node& read, const std::vector<Lanes>& values) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  const ChannelPlace place = buffer.places[read.channel];
  // A tile has room to spare after its rows too.
  if (read.border == ir::Border::far_inside || buffer.home == Buffer::Home::tile ||
      runs_.of(read).is_covered)
    return by_runs(read, values);
  const int plane = buffer.first_plane + place.plane;
  const int bytes = bytes_of(buffer.storage);
  const int word = place.offset * bytes / 4 * 4;
  const int within = place.offset * bytes - word;
  llvm::Type* words = builder_.vector_of(builder_.getInt32Ty());
  const auto word_of = [&](Value* column) {
    return builder_.CreateAdd(
        builder_.CreateMul(column, llvm::ConstantInt::get(words, buffer.pixel_bytes())),
        llvm::ConstantInt::get(words, word));
  };
  Value* own = word_of(builder_.vector(values[read.args[0]]));
  Value* start = own;
  if (buffer.pixel_bytes() % 4 != 0) {
    Value* last = field(plane, builder_.getInt32Ty(), offsetof(HostPlane, last_word));
    start = builder_.smaller(word_of(column_of(words_.first_column(read), values)),
                             builder_.CreateVectorSplat(builder_.lanes(), last));
  }
  const auto [base, offsets] = lane_addresses(read, start, values);
  Value* gathered = load_runs(builder_, base, offsets, 1)[0];
  gathered = builder_.CreateLShr(gathered, builder_.CreateShl(builder_.CreateSub(own, start), 3));
  return builder_.CreateTrunc(builder_.CreateLShr(gathered, std::uint64_t{8} * within),
                              builder_.vector_of(element_of(buffer)));
}

Lanes MemoryAccess::read_samples(const ir::Node& read, Value* sample, Value* pixels, Value* row) {
  const Buffer& buffer = kernel_.buffers[read.immediate];
  Value* offset = builder_.CreateNSWMul(pixels, builder_.getInt32(buffer.places[0].step));
  Value* at = builder_.CreateGEP(
      element_of(buffer), address(buffer, buffer.places[read.channel].plane, sample, row), offset);
  prefetcher_.for_row(read, at, builder_.lanes() * bytes_of(buffer.storage), stride_of(read));
  Value* stored = builder_.CreateAlignedLoad(builder_.vector_of(element_of(buffer)), at,
                                             Align(bytes_of(buffer.storage)));
  return {decoded(stored, read), nullptr, 0, false};
}

void MemoryAccess::write(const Buffer& buffer, int plane, Value* first, Value* row,
                         std::span<const ir::Id> samples, const std::vector<Lanes>& values) {
  const int bytes = bytes_of(buffer.storage);
  Value* at = address(buffer, plane, first, row);
  if (Value* packed = bytes == 1 ? builder_.packed_bytes(code_, samples, values) : nullptr) {
    builder_.CreateAlignedStore(packed, at, Align(1));
    return;
  }
  std::vector<Value*> stored;
  for (const ir::Id sample : samples) {
    const Lanes value =
        samples.size() == 1 ? builder_.saturated(code_, sample, 8 * bytes, values) : values[sample];
    Value* bits = builder_.lanes() == 1 ? value.scalar : builder_.vector(value, 8 * bytes);
    if (buffer.storage == Storage::f16) bits = builder_.float_to_half(bits);
    stored.push_back(
        builder_.CreateTruncOrBitCast(bits, LaneBuilder::shaped_like(bits, element_of(buffer))));
  }
  if (builder_.lanes() == 1) {
    for (std::size_t index = 0; index < stored.size(); ++index) {
      builder_.CreateStore(stored[index],
                           builder_.CreateConstGEP1_64(element_of(buffer), at, index));
    }
    return;
  }
  const int count = static_cast<int>(stored.size());
  const int in_a_word = takes_words(count, buffer) ? count : buffer.places[0].step;
  Value* all = count % in_a_word == 0 && takes_words(in_a_word, buffer) ? as_runs(stored, in_a_word)
                                                                        : interleaved(stored);
  builder_.CreateAlignedStore(all, at, Align(bytes));
}

}  // namespace gaso::cpu
