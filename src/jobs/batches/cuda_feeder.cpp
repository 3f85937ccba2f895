// The host only reads files and copies their scans. The GPU decodes them all at once.
#include <deque>

#include "base/arithmetic.hpp"
#include "engine/backends.hpp"
#include "jobs/batches/feeder.hpp"
#include "jpeg/batch.hpp"
#include "tasks/host.hpp"

namespace gaso::jobs {
namespace {

// Large photographs go a few at a time.
constexpr std::int64_t most_decoded_bytes = 1 << 29;

class CudaFeeder final : public Feeder {
 public:
  explicit CudaFeeder(std::shared_ptr<BatchPrograms> programs)
      : Feeder(std::move(programs)),
        context_(programs_->decoder()->context()),
        stream_(context_),
        finished_(context_, {.timing = false, .sleep = true}),
        lane_(*programs_, stream_.native()),
        decoder_(*programs_->decoder()) {}

 private:
  void for_each(const BatchRequest& request, std::size_t count,
                const std::function<void(std::int64_t)>& work) const {
    (request.uses_all_threads ? engine::in_parallel : tasks::one_by_one)(
        static_cast<std::int64_t>(count), work);
  }

  int fill(BatchRequest& request) override {
    std::vector<Item>& items = request.items;
    // An array on the GPU may still be on its way.
    if (request.after && std::ranges::any_of(items, [](const Item& item) {
          return std::holds_alternative<ConstView>(item.source);
        }))
      request.after->synchronize();
    if (open_.size() < items.size()) open_.resize(items.size());
    for_each(request, items.size(), [&](std::int64_t item) {
      survives(request, items[item], [&] { open_[item].open(items[item], *programs_); });
    });
    int count = 0;
    for (int next = 0; next < std::ssize(items);) {
      std::vector<int> some;
      for (std::int64_t bytes = 0; next < std::ssize(items) && bytes < most_decoded_bytes; ++next) {
        if (!items[next].damage.empty()) continue;
        some.push_back(next);
        bytes += bytes_for(open_[next]);
      }
      count += make(request, some, count);
    }
    for (OpenItem& open : open_) open.close();
    return count;
  }

  std::int64_t row_bytes(const OpenItem& open) const {
    return round_up(std::int64_t{open.size().width} * programs_->format().channel_count(), 16);
  }
  std::int64_t bytes_for(const OpenItem& open) const {
    return row_bytes(open) * open.size().height;
  }

  std::vector<jpeg::Target> targets_for(const BatchRequest& request, std::span<const int> items) {
    std::size_t bytes = 0;
    for (const int item : items) bytes += open_[item].header() ? bytes_for(open_[item]) : 0;
    if (!decoded_ || decoded_->size() < bytes) decoded_.emplace(context_, bytes + bytes / 4 + 1);
    std::vector<jpeg::Target> targets;
    for (std::byte* next = decoded_->data(); const int item : items) {
      const OpenItem& open = open_[item];
      const View view{{open.size().width, open.size().height, programs_->format()},
                      {{{next, row_bytes(open)}}},
                      programs_->images().device()};
      targets.push_back({view, lane_.part_read(request, item, open.size())});
      if (open.header()) next += bytes_for(open);
    }
    return targets;
  }

  // Returns how many frames it has written.
  int make(BatchRequest& request, std::span<const int> items, int first) {
    const std::vector<jpeg::Target> targets = targets_for(request, items);
    std::vector<jpeg::Header> headers;
    for (const int item : items) headers.push_back(open_[item].header().value_or(jpeg::Header{}));
    decoder_.begin(headers);
    for_each(request, items.size(), [&](std::int64_t place) {
      if (headers[place].suits_gpu()) decoder_.stage(place, open_[items[place]].bytes());
    });
    decoder_.launch(targets, stream_);
    const std::vector<jpeg::Status> statuses = decoder_.statuses();
    for_each(request, items.size(), [&](std::int64_t place) {
      Item& item = request.items[items[place]];
      OpenItem& open = open_[items[place]];
      if (!open.header() || statuses[place] == jpeg::Status::decoded) return;
      survives(request, item,
               [&] { open.decode_on_host(item, *targets[place].wanted, programs_->format()); });
    });
    std::vector<int> sound;
    std::vector<ConstView> pixels;
    for (std::size_t place = 0; place < items.size(); ++place) {
      if (!request.items[items[place]].damage.empty()) continue;
      sound.push_back(items[place]);
      pixels.push_back(statuses[place] == jpeg::Status::decoded ? targets[place].view
                                                                : open_[items[place]].pixels());
    }
    if (sound.empty()) return 0;
    if (request.after) stream_.wait(*request.after);
    try {
      lane_.start(request, sound, pixels, first);
    } catch (...) {
      stream_.synchronize();  // The caller is about to free what is being written.
      throw;
    }
    finished_.record(stream_);
    finished_.synchronize();
    return static_cast<int>(sound.size());
  }

  cuda::Context context_;
  cuda::Stream stream_;
  cuda::Event finished_;
  Lane lane_;
  jpeg::Batch decoder_;
  std::deque<OpenItem> open_;
  std::optional<cuda::Buffer<std::byte>> decoded_;
};

}  // namespace

std::unique_ptr<Feeder> make_cuda_feeder(const std::shared_ptr<BatchPrograms>& programs) {
  return std::make_unique<CudaFeeder>(programs);
}

}  // namespace gaso::jobs
