#include "transcode/copy_team.hpp"

#include <cstring>

#include "image/layout.hpp"

namespace gaso::transcode {

CopyTeam::CopyTeam(int threads) : bands_(threads), barrier_(threads) {
  const auto help = [this](int band) {
    for (barrier_.arrive_and_wait(); !dismissed_; barrier_.arrive_and_wait()) {
      copy_band(band);
      barrier_.arrive_and_wait();
    }
  };
  try {
    for (int band = 1; band < bands_; ++band) helpers_.emplace_back(help, band);
  } catch (...) {
    dismiss();
    throw;
  }
}

CopyTeam::~CopyTeam() { dismiss(); }

void CopyTeam::dismiss() {
  dismissed_ = true;
  // It stands in for any helper that could not be started.
  static_cast<void>(barrier_.arrive(bands_ - std::ssize(helpers_)));
}

void CopyTeam::copy(const ConstView& from, const View& to) {
  from_ = from;
  to_ = to;
  barrier_.arrive_and_wait();
  copy_band(0);
  barrier_.arrive_and_wait();
}

void CopyTeam::copy_band(int band) const {
  for (int plane = 0; plane < from_.layout.format.plane_count(); ++plane) {
    const auto& source = from_.planes[plane];
    const auto& target = to_.planes[plane];
    const std::int64_t bytes = plane_row_bytes(from_.layout, plane);
    const int rows = plane_rows(from_.layout, plane);
    const int first = rows * band / bands_, end = rows * (band + 1) / bands_;
    const bool packed = source.row_stride == bytes && target.row_stride == bytes;
    const int at_once = packed ? end - first : 1;
    for (int y = first; y < end; y += at_once) {
      std::memcpy(target.row(y), source.row(y), bytes * at_once);
    }
  }
}

}  // namespace gaso::transcode
