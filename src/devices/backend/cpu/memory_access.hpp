// Loads and stores for a vector whose lanes are neighbouring groups or samples.
#pragma once

#include <map>

#include "backend/cpu/lanes.hpp"
#include "backend/cpu/prefetcher.hpp"
#include "backend/cpu/routine.hpp"
#include "backend/cpu/runs.hpp"
#include "backend/cpu/shared_words.hpp"
#include "lower/plan.hpp"

namespace gaso::cpu {

class MemoryAccess {
 public:
  // `planes` points to the kernel's HostPlanes. `y` grows by `y_step` from a group to the next.
  MemoryAccess(LaneBuilder& builder, const lower::Kernel& kernel, const ir::Function& code,
               llvm::Value* planes, int y_step)
      : builder_(builder),
        kernel_(kernel),
        code_(code),
        planes_(planes),
        words_(code, kernel),
        runs_(code, kernel),
        prefetcher_(builder, code, kernel.buffers, y_step) {}

  void start_group(llvm::Value* y) { prefetcher_.start_group(y); }

  // A load of something that no routine writes.
  llvm::Value* argument(llvm::Type* type, llvm::Value* base, std::size_t offset);
  Lanes table(llvm::Value* entries, const ir::Node& entry, const std::vector<Lanes>& values);

  // `values` holds those of all nodes before the read.
  Lanes read(const ir::Node& read, const std::vector<Lanes>& values);
  // For a channelwise phase: the samples `pixels` to the right of those from `sample` on.
  Lanes read_samples(const ir::Node& read, llvm::Value* sample, llvm::Value* pixels,
                     llvm::Value* row);

  // Interleaves the lanes of `samples`, and stores them from sample `first` of the row.
  void write(const lower::Buffer& buffer, int plane, llvm::Value* first, llvm::Value* row,
             std::span<const ir::Id> samples, const std::vector<Lanes>& values);

 private:
  llvm::Type* element_of(const lower::Buffer& buffer);
  llvm::Value* field(int plane, llvm::Type* type, std::size_t offset);
  llvm::Value* row_offset(int plane, llvm::Value* row);
  llvm::Value* address(const lower::Buffer& buffer, int plane, llvm::Value* sample,
                       llvm::Value* row);
  llvm::Value* column_of(const Column& column, const std::vector<Lanes>& values);
  // A pointer, and what each lane adds to it.
  std::pair<llvm::Value*, llvm::Value*> lane_addresses(const ir::Node& read, llvm::Value* offsets,
                                                       const std::vector<Lanes>& values);
  llvm::Value* sample_at(const lower::Buffer& buffer, llvm::Value* pixel, int offset);
  bool takes_words(int samples, const lower::Buffer& buffer) const;
  llvm::Value* load_words(llvm::Value* at, int run_bytes);
  llvm::Value* as_runs(const std::vector<llvm::Value*>& samples, int count);
  llvm::Value* interleaved(const std::vector<llvm::Value*>& vectors);
  // The first two give null if they cannot serve the read.
  llvm::Value* by_shuffle(const ir::Node& read, const std::vector<Lanes>& values);
  std::pair<ir::Id, llvm::Value*> split_common_offset(ir::Id sum, const std::vector<Lanes>& values);
  llvm::Value* by_permute(const ir::Node& read, const std::vector<Lanes>& values);
  llvm::Value* stride_of(const ir::Node& read);
  llvm::Value* by_runs(const ir::Node& read, const std::vector<Lanes>& values);
  llvm::Value* by_gather(const ir::Node& read, const std::vector<Lanes>& values);
  llvm::Value* with_further_vectors(llvm::Value* window, llvm::Value* indices, int start,
                                    llvm::Value* last, llvm::Value* near);
  llvm::Value* permuted(llvm::Value* window, llvm::Value* indices, llvm::Value* first,
                        llvm::Value* earlier);
  int vectors_spanned(const ir::Table& table);
  llvm::Value* decoded(llvm::Value* stored, const ir::Node& read);

  LaneBuilder& builder_;
  const lower::Kernel& kernel_;
  const ir::Function& code_;
  llvm::Value* planes_;
  SharedWords words_;
  Runs runs_;
  Prefetcher prefetcher_;
  // By the block, and then the plane or table, the row, the base and first byte.
  std::map<std::pair<llvm::BasicBlock*, std::array<int, 4>>, std::vector<llvm::Value*>>
      loaded_runs_;
  std::map<const ir::Table*, int> vectors_spanned_;
};

}  // namespace gaso::cpu
