#include "engine/shipment.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "engine/backends.hpp"
#include "engine/pieces.hpp"
#include "image/layout.hpp"

namespace gaso::engine {
namespace {

constexpr std::int64_t least_parcel_bytes = 512 << 10;
constexpr int wanted_parcels = 8;
constexpr int pieces_of_a_parcel = 10;
// With more, threads would only queue for the bus, or memory for threads.
constexpr std::int64_t most_parcels_under_way = 6;

std::int64_t bytes_of(const std::optional<Shipment::Copy>& copy) {
  return copy ? static_cast<std::int64_t>(packed_size(copy->from.layout)) : 0;
}

// The next index, if `may_take` allows it.
template <class MayTake>
std::optional<std::int64_t> take(std::atomic<std::int64_t>& next, MayTake may_take) {
  for (std::int64_t index = next; may_take(index);) {
    if (next.compare_exchange_weak(index, index + 1)) return index;
  }
  return std::nullopt;
}

// One direction's parcels and their pieces, which threads take in order.
class Cargo {
 public:
  // `due` is the row that decides when a parcel's turn comes.
  Cargo(const std::optional<Shipment::Copy>& copy, std::int64_t Piece::* due,
        const LendCarrier& lend)
      : lend_(lend) {
    if (!copy) return;
    const std::int64_t parcel_bytes =
        std::clamp(bytes_of(copy) / wanted_parcels, least_parcel_bytes, most_parcel_bytes);
    std::vector<Piece> wholes = pieces_of(copy->from, copy->to, parcel_bytes);
    std::ranges::stable_sort(wholes, {}, due);
    for (const Piece& whole : wholes) {
      const std::vector<Piece> own = whole.cut_up(parcel_bytes / pieces_of_a_parcel);
      for (const Piece& piece : own) pieces_.push_back({piece, std::ssize(parcels_)});
      parcels_.emplace_back(whole, std::ssize(own));
    }
  }

  bool is_all_taken() const { return next_piece_ == std::ssize(pieces_); }
  std::int64_t progress() const { return next_piece_ + crossed_; }

  // Each of these returns whether there was something to do.
  bool upload_some(std::int64_t last_row) {
    const auto index = take(next_piece_, [&](std::int64_t next) {
      return next < std::ssize(pieces_) && parcels_[pieces_[next].parcel].whole.top <= last_row &&
             pieces_[next].parcel < crossed_ + most_parcels_under_way;
    });
    if (!index) return false;
    auto [piece, place] = pieces_[*index];
    Parcel& parcel = parcels_[place];
    Carrier& carrier = carrier_of(parcel);
    piece.to = carrier.memory() + (piece.to - parcel.whole.to);
    piece.copy_to_pinned();
    if (--parcel.pieces_left > 0) return true;
    carrier.upload(parcel.whole.to, parcel.whole.bytes_at(parcel.whole.to_stride));
    parcel.carrier.reset();
    mark_crossed(parcel);
    return true;
  }

  bool download_some(std::int64_t finished_rows) {
    if (const auto place = take(next_parcel_, [&](std::int64_t next) {
          const std::int64_t piece = std::min<std::int64_t>(next_piece_, std::ssize(pieces_) - 1);
          return next < std::ssize(parcels_) && parcels_[next].whole.bottom <= finished_rows &&
                 next < pieces_[piece].parcel + most_parcels_under_way;
        })) {
      Parcel& parcel = parcels_[*place];
      carrier_of(parcel).download(parcel.whole.from,
                                  parcel.whole.bytes_at(parcel.whole.from_stride));
      mark_crossed(parcel);
      return true;
    }
    const auto index = take(next_piece_, [&](std::int64_t next) {
      return next < std::ssize(pieces_) && parcels_[pieces_[next].parcel].has_crossed;
    });
    if (!index) return false;
    auto [piece, place] = pieces_[*index];
    Parcel& parcel = parcels_[place];
    piece.from = parcel.carrier->memory() + (piece.from - parcel.whole.from);
    piece.copy();
    if (--parcel.pieces_left == 0) parcel.carrier.reset();
    return true;
  }

  // For one thread only.
  std::int64_t uploaded_rows() {
    while (leading_ < parcels_.size() && parcels_[leading_].has_crossed) ++leading_;
    return leading_ == parcels_.size() ? Pace::all_rows : parcels_[leading_].whole.top;
  }

 private:
  struct Parcel {
    Parcel(const Piece& all, std::int64_t pieces) : whole(all), pieces_left(pieces) {}

    Piece whole;  // The carrier has it with the device's stride, so it crosses as one run of bytes.
    std::atomic<std::int64_t> pieces_left;
    std::atomic<bool> has_crossed = false;
    std::mutex lending;
    std::shared_ptr<Carrier> carrier;
  };

  struct Part {
    Piece piece;
    std::int64_t parcel = 0;
  };

  Carrier& carrier_of(Parcel& parcel) {
    // Threads come together, and one that slept here would wake long after the others had finished.
    while (!parcel.lending.try_lock()) std::this_thread::yield();
    const std::scoped_lock lock(std::adopt_lock, parcel.lending);
    if (!parcel.carrier) parcel.carrier = lend_(std::ssize(parcels_));
    return *parcel.carrier;
  }

  void mark_crossed(Parcel& parcel) {
    parcel.has_crossed = true;
    ++crossed_;
  }

  const LendCarrier& lend_;
  std::deque<Parcel> parcels_;
  std::vector<Part> pieces_;
  std::atomic<std::int64_t> next_piece_ = 0;
  std::atomic<std::int64_t> next_parcel_ = 0;  // To download.
  std::atomic<std::int64_t> crossed_ = 0;
  std::size_t leading_ = 0;  // All parcels before this have been uploaded.
};

class Crew final : public Pace {
 public:
  Crew(const Shipment& shipment, const LendCarrier& lend)
      : shipment_(shipment),
        up_(shipment.upload, &Piece::top, lend),
        down_(shipment.download, &Piece::bottom, lend) {}

  void run() {
    const std::int64_t threads =
        std::max(bytes_of(shipment_.upload), bytes_of(shipment_.download)) / bytes_for_a_thread + 1;
    take_turns(threads, [&](std::int64_t turn) {
      if (turn > 0) return help();
      if (shipment_.compute) shipment_.compute(*this);
      await_input(all_rows);
      finished_rows_ = all_rows;
      // The others have left if the run kept them waiting.
      take_turns(has_stalled_ ? threads : 1, [&](std::int64_t /*turn*/) { help(); });
    });
  }

  int steps() const override {
    constexpr std::int64_t most_steps = 16;
    const std::int64_t bytes = std::min(bytes_of(shipment_.upload), bytes_of(shipment_.download));
    return static_cast<int>(std::clamp<std::int64_t>(bytes / least_parcel_bytes, 1, most_steps));
  }

  std::int64_t await_input(std::int64_t rows) override {
    while (!has_failed_) {
      if (const std::int64_t there = up_.uploaded_rows(); there >= rows) return there;
      if (!up_.upload_some(rows - 1)) std::this_thread::yield();
    }
    throw Abandoned();
  }

  void has_output(std::int64_t rows) override { finished_rows_ = rows; }

 private:
  struct Abandoned : std::exception {};

  void take_turns(std::int64_t count, const std::function<void(std::int64_t)>& work) {
    in_parallel(count, [&](std::int64_t turn) {
      try {
        work(turn);
      } catch (const Abandoned&) {
        return;  // Another thread's error ends the call.
      } catch (...) {
        has_failed_ = true;  // Or the others would wait for ever.
        throw;
      }
    });
  }

  // A short wait costs less than waking again, but slow kernels must not keep every core busy.
  void help() {
    constexpr std::chrono::milliseconds patience(1);
    using Clock = std::chrono::steady_clock;
    auto last_change = Clock::now();
    for (std::int64_t seen = 0; !up_.is_all_taken() || !down_.is_all_taken();) {
      const std::int64_t finished = finished_rows_;
      if (has_failed_ || (has_stalled_ && finished != all_rows)) return;
      if (down_.download_some(finished) || up_.upload_some(all_rows)) continue;
      const std::int64_t progress = up_.progress() + down_.progress();
      if (std::exchange(seen, progress) != progress) last_change = Clock::now();
      if (up_.is_all_taken() && Clock::now() - last_change > patience) has_stalled_ = true;
      std::this_thread::yield();
    }
  }

  const Shipment& shipment_;
  Cargo up_;
  Cargo down_;
  std::atomic<std::int64_t> finished_rows_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> has_stalled_ = false;
};

}  // namespace

void carry_out(const Shipment& shipment, const LendCarrier& lend) { Crew(shipment, lend).run(); }

}  // namespace gaso::engine
