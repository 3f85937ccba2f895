#include "engine/host_link.hpp"

#include <algorithm>
#include <list>
#include <map>

#include "engine/backends.hpp"
#include "engine/round_trip.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/memory.hpp"
#include "image/layout.hpp"

namespace gaso::engine {
namespace {

// The bus is half as fast on lines that are in a core's cache, so buffers take turns until they
// have left it.
constexpr int channels_in_turn = 32;
constexpr std::size_t most_idle_bytes = 512 << 20;

}  // namespace

// What one thread needs for a piece. While it fills or empties its buffer, the bus serves others.
struct HostLink::Channel {
  explicit Channel(const cuda::Context& context)
      : stream(context), pinned(context, most_piece_bytes) {}

  // The buffer has the device's stride, so that the bus moves one run of bytes.
  void upload(Piece piece) {
    std::byte* const on_device = std::exchange(piece.to, pinned.data());
    piece.copy_to_pinned();
    const std::size_t bytes = (piece.rows - 1) * piece.to_stride + piece.row_bytes;
    cuda::copy_async(std::span(pinned.data(), bytes), cuda::DeviceSpan(on_device, bytes), stream);
    stream.synchronize();
  }

  void download(Piece piece) {
    const std::byte* const on_device = std::exchange(piece.from, pinned.data());
    const std::size_t bytes = (piece.rows - 1) * piece.from_stride + piece.row_bytes;
    cuda::copy_async(cuda::DeviceSpan(on_device, bytes), std::span(pinned.data(), bytes), stream);
    stream.synchronize();
    piece.copy();
  }

  cuda::Stream stream;
  cuda::PinnedBuffer<std::byte> pinned;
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

std::unique_ptr<HostLink::Channel> HostLink::take_channel(std::int64_t pieces) {
  std::unique_lock lock(mutex_);
  if (idle_channels_.empty() || channel_count_ < std::min<std::int64_t>(pieces, channels_in_turn)) {
    ++channel_count_;
    lock.unlock();
    return std::make_unique<Channel>(context_);
  }
  std::unique_ptr<Channel> channel = std::move(idle_channels_.front());
  idle_channels_.pop_front();
  return channel;
}

void HostLink::move(const Piece& piece, bool is_upload, std::int64_t among) {
  std::unique_ptr<Channel> channel = take_channel(among);
  is_upload ? channel->upload(piece) : channel->download(piece);
  const std::scoped_lock lock(mutex_);
  idle_channels_.push_back(std::move(channel));
}

void HostLink::copy(const ConstView& from, const View& to) {
  // The bus idles until the first piece of an upload is in its buffer, and after the last piece of
  // a download. So those are the small ones.
  const bool is_upload = to.device == device_;
  const bool is_small = packed_size(from.layout) < 2 * least_piece_bytes;
  std::vector<Piece> pieces =
      pieces_of(from, to, is_small ? least_piece_bytes : least_piece_bytes / 4, most_piece_bytes);
  if (!is_upload) std::ranges::reverse(pieces);
  in_parallel(std::ssize(pieces),
              [&](std::int64_t index) { move(pieces[index], is_upload, std::ssize(pieces)); });
}

void HostLink::copy_around(const Copy& upload, const std::function<void(Pace&)>& compute,
                           const Copy& download) {
  std::vector<Piece> up = even_pieces_of(upload.from, upload.to);
  std::vector<Piece> down = even_pieces_of(download.from, download.to);
  const auto count = static_cast<std::int64_t>(up.size() + down.size());
  make_round_trip(std::move(up), compute, std::move(down),
                  [&](const Piece& piece, bool is_upload) { move(piece, is_upload, count); });
}

}  // namespace gaso::engine
