#include "pictures/deflate.hpp"
#include "base/error.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

namespace gaso::pictures {

std::string deflated(std::string_view bytes) {
  constexpr int level = 1;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string stream(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()), '\0');
  stream.resize(libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(),
                                         stream.data(), stream.size()));
  return stream;
}

// libdeflate cannot leave a stream open.
std::string deflated_piece(std::string_view bytes) {
  z_stream zlib{};
  if (deflateInit2(&zlib, 1, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_RLE) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> ending(&zlib, deflateEnd);
  constexpr std::size_t flush_bytes = 16;
  std::string piece(deflateBound(&zlib, bytes.size()) + flush_bytes, '\0');
  zlib.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  zlib.avail_in = bytes.size();
  zlib.next_out = reinterpret_cast<Bytef*>(piece.data());
  zlib.avail_out = piece.size();
  ensure(deflate(&zlib, Z_SYNC_FLUSH) == Z_OK && zlib.avail_out > 0, "zlib has too little room");
  piece.resize(zlib.total_out);
  return piece;
}

std::optional<std::string> inflated(std::string_view stream, std::size_t most) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  for (std::size_t room = 4 * stream.size() + 1024;; room *= 4) {
    std::string bytes(std::min(room, most), '\0');
    std::size_t size = 0;
    const libdeflate_result result = libdeflate_zlib_decompress(
        decompressor.get(), stream.data(), stream.size(), bytes.data(), bytes.size(), &size);
    if (result == LIBDEFLATE_SUCCESS) return bytes.substr(0, size);
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE || room >= most) return std::nullopt;
  }
}

}  // namespace gaso::pictures
