#include "gaso/cuda/copy.hpp"

#include <cstring>

#include "base/error.hpp"
#include "cuda/extents.hpp"
#include "cuda/ownership.hpp"

namespace gaso::cuda::detail {
namespace {

bool is_flat(const Place& place) { return place.array == nullptr && place.pitch == 0; }

bool is_contiguous(const Place& place, std::size_t element) {
  const Extent extent = place.extent;
  return place.array == nullptr &&
         (place.pitch == extent.width * element || extent.height * extent.depth == 1) &&
         (place.slice_rows == extent.height || extent.depth == 1);
}

// Flat memory takes the extent of the other end.
Place shaped(Place place, Extent extent, std::size_t element) {
  if (is_flat(place)) {
    place.extent = extent;
    place.pitch = volume({extent.width, element});
    place.slice_rows = extent.height;
  }
  if (place.array != nullptr) return place;
  if (place.data == nullptr) {
    fail<UsageError>("a view of {} elements points to null", describe(extent));
  }
  check_pitch(place.extent, element, place.pitch, place.slice_rows);
  return place;
}

CopyEnd end_of(const Place& place, std::size_t element) {
  return {.x_bytes = place.offset.x * element,
          .y = place.offset.y,
          .z = place.offset.z,
          .type = place.array != nullptr ? MemoryType::array : MemoryType::unified,
          .device = place.data,
          .array = place.array,
          .pitch = place.pitch,
          .height = place.slice_rows};
}

template <class Word, class FillRows>
void fill_words(const Call<void*, Word, std::size_t, CUstream_st*>& fill, const FillRows& fill_rows,
                const Place& to, const void* value, CUstream_st* stream) {
  Word word = 0;
  std::memcpy(&word, value, sizeof word);
  const Pitched<Word> view(static_cast<Word*>(const_cast<void*>(to.data)), to.extent, to.pitch,
                           to.slice_rows);
  const auto [width, height, depth] = to.extent;
  if (is_contiguous(to, sizeof word)) {
    fill(view.data(), word, volume(to.extent), stream);
  } else if (to.slice_rows == height) {
    fill_rows(view.data(), to.pitch, word, width, height * depth, stream);
  } else {
    for (std::size_t z = 0; z < depth; ++z) {
      fill_rows(view.row(0, z), to.pitch, word, width, height, stream);
    }
  }
}

}  // namespace

void copy_bytes(Place from, Place to, std::size_t element, const StreamRef& stream) {
  const bool by_count = is_flat(from) || is_flat(to);
  if (by_count ? volume(from.extent) != volume(to.extent) : from.extent != to.extent) {
    fail<UsageError>("cannot copy {} elements into {}; take a subspan or region of the larger",
                     describe(from.extent), describe(to.extent));
  }
  const Extent extent = is_flat(from) ? to.extent : from.extent;
  if (extent.empty()) return;
  from = shaped(from, extent, element);
  to = shaped(to, extent, element);

  const In driver(stream.context());
  if (is_contiguous(from, element) && is_contiguous(to, element)) {
    driver->copy(const_cast<void*>(to.data), from.data, volume({volume(extent), element}),
                 stream.native());
  } else {
    // Unlike cuMemcpy2D, this is not documented to refuse some pitches within a device.
    const Copy3d copy{end_of(from, element), end_of(to, element), extent.width * element,
                      extent.height, extent.depth};
    driver->copy_3d(&copy, stream.native());
  }
}

void fill_bytes(const Place& to, const void* value, std::size_t element, const StreamRef& stream) {
  if (to.array != nullptr) {
    fail<UsageError>("the driver cannot fill a CUDA array; copy to it, or write through a Surface");
  }
  if (to.extent.empty()) return;
  const Place place = shaped(to, to.extent, element);
  const In driver(stream.context());
  if (element == 1) fill_words(driver->fill_8, driver->fill_rows_8, place, value, stream.native());
  if (element == 2)
    fill_words(driver->fill_16, driver->fill_rows_16, place, value, stream.native());
  if (element == 4)
    fill_words(driver->fill_32, driver->fill_rows_32, place, value, stream.native());
}

}  // namespace gaso::cuda::detail
