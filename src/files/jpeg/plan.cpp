#include "jpeg/plan.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "base/arithmetic.hpp"
#include "jpeg/staging.hpp"
#include "jpeg/steps.hpp"

namespace gaso::jpeg {
namespace {

// Takes `count` elements from the end of an array, and returns the index of the first.
i64 claim(i64& length, i64 count) { return std::exchange(length, length + count); }

template <class T>
T* array_at(std::byte* parcel, std::size_t offset) {
  return reinterpret_cast<T*>(parcel + offset);
}

Output output_of(const Header& header, const Target& target, Device device) {
  const Rectangle wanted = pictures::stored_part(header, target, device);
  const pictures::Turn turn = pictures::turn_of(header.orientation);
  const Rectangle corner = pictures::upright_part(header, {0, 0, 1, 1});
  const i64 channels = target.view.layout.format.channel_count();
  const BasicPlane<std::byte>& plane = target.view.planes[0];
  return {.origin = reinterpret_cast<u8*>(plane.row(corner.y)) + corner.x * channels,
          .across = (turn.mirrors_x ? -1 : 1) * (turn.transposes ? plane.row_stride : channels),
          .down = (turn.mirrors_y ? -1 : 1) * (turn.transposes ? channels : plane.row_stride),
          .channels = static_cast<int>(channels),
          .is_transposed = turn.transposes,
          .wanted = {wanted.x, wanted.y, wanted.x + wanted.width, wanted.y + wanted.height}};
}

// The blocks along one axis that pixels from `first` up to `past` need, of `size` in all. Where a
// sample covers two pixels, those read the sample of the pixel on either side too.
std::pair<int, int> blocks_along(int first, int past, int size, int pixels_a_sample, int side) {
  const int margin = pixels_a_sample - 1;
  const int pixels_a_block = side * pixels_a_sample;
  return {std::max(first - margin, 0) / pixels_a_block,
          parts_of(std::min(past + margin, size), pixels_a_block)};
}

Plane claim_plane(const Frame& frame, int index, const Box& wanted, i64& samples) {
  const int side = frame.components[index].side;
  const auto [left, right] =
      blocks_along(wanted.left, wanted.right, frame.width, frame.pixels_across(index), side);
  const auto [top, bottom] =
      blocks_along(wanted.top, wanted.bottom, frame.height, frame.pixels_down(index), side);
  const Box blocks{round_down(left, block_side / side), top, right, bottom};
  const int pitch = parts_of(blocks.width() * side, block_side);
  return {claim(samples, i64{pitch} * side * blocks.height()), blocks, pitch};
}

void claim_scratch(FileRecord& file, ScratchSizes& sizes) {
  file.first_lookup = claim(sizes.lookups, MakeLookups::groups(file));
  file.first_progress = claim(sizes.progress, file.share_count);
  file.first_block = claim(sizes.starts, file.frame.blocks);
  for (int index = 0; index < file.frame.component_count; ++index) {
    file.planes[index] = claim_plane(file.frame, index, file.output.wanted, sizes.samples);
  }
}

}  // namespace

std::size_t Plan::begin(std::span<const Header> headers) {
  slots_.clear();
  i64 shares = 0;
  i64 words = 0;
  for (const Header& header : headers) {
    Slot& slot = slots_.emplace_back();
    slot.header = header;
    if (!header.scan) continue;
    slot.first_share = claim(shares, most_shares(*header.scan));
    slot.first_word = claim(words, most_words(*header.scan));
  }
  std::size_t end = 0;
  const auto append = [&](std::size_t bytes) {
    return std::exchange(end, round_up(end + bytes, 16));
  };
  offsets_ = {.files = append(size() * sizeof(FileRecord)),
              .first_groups = append(size() * Steps::count * sizeof(int)),
              .faults = append(size() * sizeof(Faults)),
              .shares = append(shares * sizeof(Share)),
              .words = append(words * sizeof(u32))};
  return end;
}

bool Plan::stage(std::byte* parcel, std::size_t index, std::string_view file) {
  ensure(index < size(), "a JPEG batch has no such file");
  Slot& slot = slots_[index];
  const std::optional<Scan>& scan = slot.header.scan;
  if (!scan) return false;
  ensure(file.size() == scan->offset + scan->most_bytes, "a JPEG file is not that of its header");
  slot.is_staged = true;
  slot.share_count =
      stage_scan(*scan, file, array_at<Share>(parcel, offsets_.shares) + slot.first_share,
                 array_at<u32>(parcel, offsets_.words) + slot.first_word);
  return slot.share_count > 0;
}

ScratchSizes Plan::finish(std::byte* parcel, std::span<const Target> targets, Device device) {
  ensure(targets.size() == size(), "a JPEG batch needs a target for each file");
  const std::span files(array_at<FileRecord>(parcel, offsets_.files), size());
  std::fill_n(array_at<Faults>(parcel, offsets_.faults), size(), Faults{});
  ScratchSizes sizes;
  for (std::size_t index = 0; index < size(); ++index) {
    const Slot& slot = slots_[index];
    FileRecord& file = files[index];
    file.share_count = slot.share_count;
    if (slot.share_count == 0) continue;
    file.frame = slot.header.scan->frame;
    file.first_share = slot.first_share;
    file.first_word = slot.first_word;
    file.output = output_of(slot.header, targets[index], device);
    claim_scratch(file, sizes);
  }
  group_counts_.clear();
  int* first_group = array_at<int>(parcel, offsets_.first_groups);
  Steps::for_each([&]<class Step>(int /*step*/) {
    i64 count = 0;
    for (const FileRecord& file : files) {
      *first_group++ = claim(count, file.share_count > 0 ? Step::groups(file) : 0);
    }
    if (count > INT_MAX) fail("the JPEG files are too large for one batch; use smaller batches");
    group_counts_.push_back(count);
  });
  return sizes;
}

Work Plan::work(std::byte* parcel) const {
  return {.file_count = static_cast<int>(size()),
          .files = array_at<FileRecord>(parcel, offsets_.files),
          .shares = array_at<Share>(parcel, offsets_.shares),
          .words = array_at<u32>(parcel, offsets_.words),
          .faults = array_at<Faults>(parcel, offsets_.faults)};
}

const int* Plan::first_groups(const std::byte* parcel, int step) const {
  return reinterpret_cast<const int*>(parcel + offsets_.first_groups) + step * size();
}

std::vector<Status> Plan::statuses(const Faults* faults) const {
  const auto status_of = [](const Slot& slot, const Faults& found) {
    if (!slot.is_staged) return Status::not_taken;
    if (slot.share_count == 0 || found.in_scan != 0) return Status::irregular_scan;
    return found.in_range != 0 ? Status::out_of_range : Status::decoded;
  };
  std::vector<Status> all(size());
  std::ranges::transform(slots_, std::span(faults, size()), all.begin(), status_of);
  return all;
}

}  // namespace gaso::jpeg
