#include "engine/host_link.hpp"

#include <algorithm>
#include <list>
#include <map>

#include "engine/backends.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/memory.hpp"
#include "image/layout.hpp"

namespace gaso::engine {
namespace {

// The bus is half as fast on lines that are in a core's cache, so buffers take turns until they
// have left it.
constexpr std::int64_t channels_in_turn = 32;
constexpr std::size_t most_idle_bytes = 512 << 20;

}  // namespace

class HostLink::Channel final : public Carrier {
 public:
  explicit Channel(const cuda::Context& context)
      : stream_(context), pinned_(context, most_parcel_bytes) {}

  std::byte* memory() override { return pinned_.data(); }

  void upload(std::byte* on_device, std::size_t bytes) override {
    cuda::copy_async(std::span(memory(), bytes), cuda::DeviceSpan(on_device, bytes), stream_);
    stream_.synchronize();
  }

  void download(const std::byte* on_device, std::size_t bytes) override {
    cuda::copy_async(cuda::DeviceSpan(on_device, bytes), std::span(memory(), bytes), stream_);
    stream_.synchronize();
  }

 private:
  cuda::Stream stream_;
  cuda::PinnedBuffer<std::byte> pinned_;
};

// Device memory that has come back. Allocating and freeing would take longer than the copies.
struct HostLink::Blocks {
  using Block = std::shared_ptr<cuda::Buffer<std::byte>>;

  Block take(std::size_t bytes) {
    const std::scoped_lock lock(mutex);
    const auto found = std::ranges::find_if(newest_first, [&](const Block& block) {
      return block->size() >= bytes && block->size() / 4 <= bytes;
    });
    if (found == newest_first.end()) return nullptr;
    Block block = *found;
    newest_first.erase(found);
    return block;
  }

  void give_back(Block block) {
    constexpr std::size_t most_blocks = 64;
    const std::scoped_lock lock(mutex);
    newest_first.push_front(std::move(block));
    std::size_t bytes = 0;
    std::size_t count = 0;
    newest_first.remove_if([&](const Block& idle) {
      if (count == most_blocks || bytes + idle->size() > most_idle_bytes) return true;
      bytes += idle->size();
      ++count;
      return false;
    });
  }

  std::mutex mutex;
  std::list<Block> newest_first;
};

std::shared_ptr<HostLink> HostLink::to(Device device) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<HostLink>> links;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<HostLink> link = links[device.index].lock();
  if (!link) links[device.index] = link = std::make_shared<HostLink>(device);
  return link;
}

HostLink::HostLink(Device device)
    : device_(device),
      context_(cuda::Context::primary(cuda::Device(device.index))),
      blocks_(std::make_shared<Blocks>()) {}

HostLink::~HostLink() = default;

Image HostLink::borrow(const Layout& layout) {
  const std::size_t bytes = aligned_size(layout, device_row_alignment);
  Blocks::Block block = blocks_->take(bytes);
  if (!block) block = std::make_shared<cuda::Buffer<std::byte>>(context_, bytes);
  std::shared_ptr<void> memory(block->data(),
                               [blocks = blocks_, block](void*) { blocks->give_back(block); });
  const View view = aligned_view(memory.get(), layout, device_, device_row_alignment);
  return {view, std::move(memory)};
}

std::shared_ptr<Carrier> HostLink::lend_channel(std::int64_t parcels) {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Channel> channel;
  // One parcel needs no turns. With more, each may have a buffer of its own in both directions.
  if (idle_channels_.empty() || channel_count_ < std::min(2 * parcels - 1, channels_in_turn)) {
    ++channel_count_;
    lock.unlock();
    channel = std::make_unique<Channel>(context_);
  } else {
    channel = std::move(idle_channels_.front());
    idle_channels_.pop_front();
    lock.unlock();
  }
  return {channel.release(), [this](Channel* lent) {
            const std::scoped_lock again(mutex_);
            idle_channels_.emplace_back(lent);
          }};
}

void HostLink::copy(const ConstView& from, const View& to) {
  Shipment shipment;
  (to.device == device_ ? shipment.upload : shipment.download) = {from, to};
  carry_out(shipment);
}

void HostLink::carry_out(const Shipment& shipment) {
  engine::carry_out(shipment, std::bind_front(&HostLink::lend_channel, this));
}

}  // namespace gaso::engine
