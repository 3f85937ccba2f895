#include "engine/round_trip.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "engine/backends.hpp"

namespace gaso::engine {
namespace {

// Pieces that threads take in order.
class Line {
 public:
  // `key` is the row that decides whether a piece is due.
  Line(std::vector<Piece> pieces, std::int64_t Piece::* key)
      : pieces_(std::move(pieces)), key_(key) {
    std::ranges::stable_sort(pieces_, {}, key);
  }

  const std::vector<Piece>& pieces() const { return pieces_; }
  std::int64_t left() const { return std::ssize(pieces_) - next_; }

  // The next, unless its key is above `row`.
  const Piece* take_up_to(std::int64_t row) {
    for (std::int64_t index = next_; index < std::ssize(pieces_) && pieces_[index].*key_ <= row;) {
      if (next_.compare_exchange_weak(index, index + 1)) return &pieces_[index];
    }
    return nullptr;
  }

 private:
  std::vector<Piece> pieces_;
  std::int64_t Piece::* key_;
  std::atomic<std::int64_t> next_ = 0;
};

class RoundTrip final : public Pace {
 public:
  RoundTrip(std::vector<Piece> uploads, std::vector<Piece> downloads, const MovePiece& move)
      : uploads_(std::move(uploads), &Piece::top),
        downloads_(std::move(downloads), &Piece::bottom),
        move_(move),
        has_arrived_(uploads_.pieces().size()) {}

  void run(const std::function<void(Pace&)>& compute) {
    in_parallel(1 + std::max(uploads_.left(), downloads_.left()), [&](std::int64_t turn) {
      if (turn > 0) return help();
      compute(*this);
      in_parallel(downloads_.left(), [&](std::int64_t /*piece*/) { download_one(); });
    });
  }

  int steps() const override {
    constexpr std::size_t most_steps = 16;
    return static_cast<int>(
        std::min({uploads_.pieces().size(), downloads_.pieces().size(), most_steps}));
  }

  std::int64_t await_input(std::int64_t rows) override {
    while (true) {
      while (arrived_ < has_arrived_.size() && has_arrived_[arrived_]) ++arrived_;
      if (arrived_ == has_arrived_.size()) return all_rows;
      if (const std::int64_t top = uploads_.pieces()[arrived_].top; top >= rows) return top;
      if (!upload_one(rows - 1)) std::this_thread::yield();
    }
  }

  void has_output(std::int64_t rows) override { finished_rows_ = rows; }

 private:
  bool upload_one(std::int64_t last_row) {
    const Piece* piece = uploads_.take_up_to(last_row);
    if (piece == nullptr) return false;
    std::atomic<bool>& has_arrived = has_arrived_[piece - uploads_.pieces().data()];
    try {
      move_(*piece, true);
    } catch (...) {
      has_failed_ = has_arrived = true;  // Or the run would wait for ever.
      throw;
    }
    return has_arrived = true;
  }

  bool download_one() {
    const Piece* piece = downloads_.take_up_to(finished_rows_);
    if (piece != nullptr && !has_failed_) move_(*piece, false);
    return piece != nullptr;
  }

  // A short wait costs less than waking again, but slow kernels must not keep every core busy.
  void help() {
    constexpr std::chrono::milliseconds patience(1);
    using Clock = std::chrono::steady_clock;
    auto last_progress = Clock::now();
    for (std::int64_t seen = 0; !has_stalled_ && downloads_.left() > 0;) {
      const std::int64_t finished = finished_rows_;
      if (download_one() || upload_one(all_rows) || std::exchange(seen, finished) != finished) {
        last_progress = Clock::now();
      } else if (Clock::now() - last_progress > patience) {
        has_stalled_ = true;
      } else {
        std::this_thread::yield();
      }
    }
  }

  Line uploads_;
  Line downloads_;
  const MovePiece& move_;
  std::vector<std::atomic<bool>> has_arrived_;  // For each upload.
  std::size_t arrived_ = 0;                     // Those before this have.
  std::atomic<std::int64_t> finished_rows_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> has_stalled_ = false;
};

}  // namespace

void make_round_trip(std::vector<Piece> uploads, const std::function<void(Pace&)>& compute,
                     std::vector<Piece> downloads, const MovePiece& move) {
  RoundTrip(std::move(uploads), std::move(downloads), move).run(compute);
}

}  // namespace gaso::engine
