// Each thread takes one item at a time from its file to its frame, and decodes only what is read.
#include <list>
#include <mutex>

#include "engine/backends.hpp"
#include "image/samples.hpp"
#include "jobs/batches/feeder.hpp"

namespace gaso::jobs {
namespace {

class CpuFeeder final : public Feeder {
 public:
  explicit CpuFeeder(std::shared_ptr<BatchPrograms> programs) : Feeder(std::move(programs)) {}

 private:
  struct Bench {
    explicit Bench(BatchPrograms& programs) : lane(programs, nullptr) {}

    Lane lane;
    OpenItem open;
  };

  int fill(BatchRequest& request) override {
    engine::in_parallel(std::ssize(request.items), [&](std::int64_t item) {
      std::list<Bench> borrowed;
      std::unique_lock lock(mutex_);
      if (!idle_.empty()) borrowed.splice(borrowed.begin(), idle_, idle_.begin());
      lock.unlock();
      make(request, static_cast<int>(item),
           borrowed.empty() ? borrowed.emplace_back(*programs_) : borrowed.front());
      lock.lock();
      idle_.splice(idle_.begin(), borrowed);
    });
    int count = 0;
    for (int item = 0; item < std::ssize(request.items); ++item) {
      if (!request.items[item].damage.empty() || count++ == item) continue;
      copy_on_host(frames_of(request.images, item), frames_of(request.images, count - 1));
      if (request.masks)
        copy_on_host(frames_of(*request.masks, item), frames_of(*request.masks, count - 1));
    }
    return count;
  }

  void make(BatchRequest& request, int place, Bench& bench) const {
    Item& item = request.items[place];
    OpenItem& open = bench.open;
    if (!survives(request, item, [&] { open.open(item, *programs_); })) return;
    const jpeg::Rectangle wanted = bench.lane.part_read(request, place, open.size());
    if (open.header() &&
        !survives(request, item, [&] { open.decode_on_host(item, wanted, programs_->format()); }))
      return;
    bench.lane.start(request, {&place, 1}, {&open.pixels(), 1}, place);
    open.close();
  }

  std::mutex mutex_;
  std::list<Bench> idle_;
};

}  // namespace

std::unique_ptr<Feeder> make_cpu_feeder(const std::shared_ptr<BatchPrograms>& programs) {
  return std::make_unique<CpuFeeder>(programs);
}

}  // namespace gaso::jobs
