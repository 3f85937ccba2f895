#include "engine/host_link.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstring>
#include <list>
#include <map>

#include "engine/backends.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/memory.hpp"
#include "image/layout.hpp"

namespace gaso::engine {
namespace {

constexpr std::int64_t least_piece_bytes = 512 << 10;  // It repays waking a thread.
constexpr std::int64_t most_piece_bytes = 2 << 20;
// The bus is half as fast on lines that are in a core's cache, so buffers take turns until they
// have left it.
constexpr int channels_in_turn = 32;
constexpr std::size_t most_idle_bytes = 512 << 20;

// As memcpy, for what a GPU reads next: it leaves nothing in the cache.
void stream_bytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
  std::int64_t done = 0;
#ifdef __SSE2__
  constexpr int vector = 16;
  done = std::min<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % vector, bytes);
  std::memcpy(to, from, done);
  for (; done + vector <= bytes; done += vector) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

// Some rows of one plane, or a part of one long row.
struct Piece {
  const std::byte* from;
  std::byte* to;
  std::int64_t from_stride;
  std::int64_t to_stride;
  std::int64_t row_bytes;
  std::int64_t rows;

  template <class CopyBytes>
  void copy_with(CopyBytes copy_bytes) const {
    const bool packed = from_stride == row_bytes && to_stride == row_bytes;
    const std::int64_t at_once = packed ? rows : 1;
    for (std::int64_t y = 0; y < rows; y += at_once) {
      copy_bytes(to + y * to_stride, from + y * from_stride, row_bytes * at_once);
    }
  }

  void copy_to_pinned() const {
    copy_with(stream_bytes);
#ifdef __SSE2__
    _mm_sfence();
#endif
  }
};

// Within those bounds, a piece has an eighth of the bytes before it. A core then copies it in about
// the time that the bus needs for those.
std::vector<Piece> pieces_of(const ConstView& from, const View& to, std::int64_t least_bytes,
                             std::int64_t most_bytes) {
  std::vector<Piece> pieces;
  const Layout& layout = from.layout;
  std::int64_t done = 0;
  const auto next_bytes = [&] { return std::clamp(done / 8, least_bytes, most_bytes); };
  for (int plane = 0; plane < layout.format.plane_count(); ++plane) {
    const auto& source = from.planes[plane];
    const auto& target = to.planes[plane];
    const std::int64_t bytes = plane_row_bytes(layout, plane);
    const std::int64_t longest =
        std::max({bytes, std::abs(source.row_stride), std::abs(target.row_stride)});
    const std::int64_t rows = plane_rows(layout, plane);
    for (int frame = 0; frame < layout.frames; ++frame) {
      for (int y = 0; y < rows; y += static_cast<int>(pieces.back().rows)) {
        const std::int64_t at_once = std::clamp<std::int64_t>(next_bytes() / longest, 1, rows - y);
        for (std::int64_t start = 0; start < bytes; start += pieces.back().row_bytes) {
          const std::int64_t length = std::min(bytes - start, next_bytes());
          pieces.push_back({source.row(y, frame) + start, target.row(y, frame) + start,
                            source.row_stride, target.row_stride, length, at_once});
          done += length * at_once;
        }
      }
    }
  }
  return pieces;
}

}  // namespace

void copy_for_upload(const ConstView& from, const View& to) {
  constexpr int wanted_pieces = 24;
  const std::int64_t bytes =
      std::clamp(static_cast<std::int64_t>(packed_size(from.layout) / wanted_pieces),
                 least_piece_bytes, most_piece_bytes);
  const std::vector<Piece> pieces = pieces_of(from, to, bytes, bytes);
  in_parallel(std::ssize(pieces), [&](std::int64_t index) { pieces[index].copy_to_pinned(); });
}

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
    piece.copy_with([](std::byte* to, const std::byte* from, std::int64_t count) {
      std::memcpy(to, from, count);
    });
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

void HostLink::copy(const ConstView& from, const View& to) {
  // The bus idles until the first piece of an upload is in its buffer, and after the last piece of
  // a download. So those are the small ones.
  const bool is_upload = to.device == device_;
  const bool is_small = packed_size(from.layout) < 2 * least_piece_bytes;
  std::vector<Piece> pieces =
      pieces_of(from, to, is_small ? least_piece_bytes : least_piece_bytes / 4, most_piece_bytes);
  if (!is_upload) std::ranges::reverse(pieces);
  in_parallel(std::ssize(pieces), [&](std::int64_t index) {
    std::unique_ptr<Channel> channel = take_channel(std::ssize(pieces));
    is_upload ? channel->upload(pieces[index]) : channel->download(pieces[index]);
    const std::scoped_lock lock(mutex_);
    idle_channels_.push_back(std::move(channel));
  });
}

}  // namespace gaso::engine
