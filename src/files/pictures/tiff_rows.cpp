#include "pictures/tiff_rows.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "base/arithmetic.hpp"
#include "image/memory.hpp"
#include "image/samples.hpp"

namespace gaso::pictures {
namespace {

// Each thread decodes blocks with a state of libtiff's to itself.
class TiffBlocks final : public RowReader {
 public:
  TiffBlocks(const FileBytes& file, TiffPage page, Size block, InParallel in_parallel)
      : file_(file), page_(std::move(page)), block_(block), in_parallel_(in_parallel) {}

  int rows_at_once() const override { return block_.height; }
  bool uses_all_threads() const override { return true; }

  void read(const Rectangle& part, const View& to) override {
    constexpr std::int64_t pixels_for_a_thread = 1 << 17;
    const auto blocks =
        static_cast<int>(ceil_div(pixels_for_a_thread, std::int64_t{block_.width} * block_.height));
    const bool are_strips = block_.width >= page_.layout.width;
    const Size share{block_.width * (are_strips ? 1 : blocks),
                     block_.height * (are_strips ? blocks : 1)};
    std::vector<Rectangle> pieces;
    for (int y = part.y, bottom = 0; y < part.y + part.height; y = bottom) {
      bottom = std::min(round_up(y + 1, share.height), part.y + part.height);
      for (int x = part.x, right = 0; x < part.x + part.width; x = right) {
        right = std::min(round_up(x + 1, share.width), part.x + part.width);
        pieces.push_back({x, y, right - x, bottom - y});
      }
    }
    in_parallel_(std::ssize(pieces), [&](std::int64_t index) {
      const Rectangle& piece = pieces[index];
      std::list<TiffFile> own;
      std::unique_lock lock(mutex_);
      if (!idle_.empty()) own.splice(own.begin(), idle_, idle_.begin());
      lock.unlock();
      if (own.empty()) own.emplace_back(file_, TiffFile::Use::blocks);
      read_tiff_part(own.front(), page_, piece, rows_of(to, piece.y - part.y, piece.height));
      lock.lock();
      idle_.splice(idle_.begin(), own);
    });
  }

 private:
  const FileBytes& file_;
  const TiffPage page_;
  const Size block_;
  const InParallel in_parallel_;
  std::mutex mutex_;
  std::list<TiffFile> idle_;
};

class TiffLongStrips final : public RowReader {
 public:
  TiffLongStrips(const FileBytes& file, TiffPage page)
      : file_(file), tiff_(file, TiffFile::Use::rows), page_(std::move(page)) {}

  void read(const Rectangle& part, const View& to) override {
    read_tiff_rows(tiff_, page_, next_row_, part, to);
    next_row_ = part.y + part.height;
    file_.release();
  }

 private:
  const FileBytes& file_;
  TiffFile tiff_;
  const TiffPage page_;
  int next_row_ = 0;
};

// Some writers claim more bytes for a block than it needs, so such a block is tried.
void check_blocks_are_there(TiffFile& tiff, std::uint64_t file_bytes) {
  const bool tiled = TIFFIsTiled(tiff.get()) != 0;
  for (std::uint32_t left = (tiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff.get());
       left-- > 0;) {
    const std::uint64_t start = TIFFGetStrileOffset(tiff.get(), left);
    if (start <= file_bytes && TIFFGetStrileByteCount(tiff.get(), left) <= file_bytes - start)
      continue;
    const tmsize_t size = (tiled ? TIFFTileSize : TIFFStripSize)(tiff.get());
    check_host_memory(size);
    const auto block = std::make_unique_for_overwrite<std::uint8_t[]>(size);
    const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    tiff.check_decoding([&] { return read(tiff.get(), left, block.get(), size) > 0; });
  }
}

}  // namespace

std::unique_ptr<RowReader> tiff_rows(const FileBytes& file, const TiffPage& page,
                                     InParallel in_parallel) {
  constexpr std::int64_t longest_held_strip = 32 << 20;
  TiffFile tiff(file, TiffFile::Use::blocks);
  const Size block = tiff_block_size(tiff, page);
  check_blocks_are_there(tiff, file.view().size());
  if (TIFFIsTiled(tiff.get()) == 0 && !page.planar && page.colour != TiffPage::Colour::other &&
      plane_row_bytes(page.layout, 0) * block.height > longest_held_strip)
    return std::make_unique<TiffLongStrips>(file, page);
  return std::make_unique<TiffBlocks>(file, page, block, in_parallel);
}

}  // namespace gaso::pictures
