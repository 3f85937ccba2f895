// gaso's PNG writer beside libpng's and libspng's, on the 8-bit RGB pictures that are named.
#include <fmt/format.h>
#include <png.h>
#include <spng.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <functional>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "gaso/io.hpp"

namespace gaso {
namespace {

// zlib's level, and whether each row is filtered by Paeth's rule in place of the best of five.
struct Effort {
  int level = 6;
  bool only_paeth = false;
};

std::string by_libpng(const ConstView& image, Effort effort) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep data, std::size_t size) {
    *static_cast<std::string*>(png_get_io_ptr(writer)) += as_text(data, size);
  };
  png_set_write_fn(png, &bytes, append, nullptr);
  png_set_compression_level(png, effort.level);
  if (effort.only_paeth) png_set_filter(png, 0, PNG_FILTER_PAETH);
  png_set_IHDR(png, info, image.layout.width, image.layout.height, 8, PNG_COLOR_TYPE_RGB, 0, 0, 0);
  png_write_info(png, info);
  for (int y = 0; y < image.layout.height; ++y)
    png_write_row(png, reinterpret_cast<png_const_bytep>(image.planes[0].row(y)));
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

std::string by_libspng(const ConstView& image, Effort effort) {
  std::string bytes;
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> png(spng_ctx_new(SPNG_CTX_ENCODER),
                                                                spng_ctx_free);
  const auto append = [](spng_ctx*, void* to, void* data, std::size_t size) {
    *static_cast<std::string*>(to) += as_text(data, size);
    return 0;
  };
  spng_set_png_stream(png.get(), append, &bytes);
  spng_set_option(png.get(), SPNG_IMG_COMPRESSION_LEVEL, effort.level);
  if (effort.only_paeth) spng_set_option(png.get(), SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_PAETH);
  spng_ihdr header{static_cast<std::uint32_t>(image.layout.width),
                   static_cast<std::uint32_t>(image.layout.height), 8, SPNG_COLOR_TYPE_TRUECOLOR};
  spng_set_ihdr(png.get(), &header);
  spng_encode_image(png.get(), image.planes[0].data, packed_size(image.layout), SPNG_FMT_PNG,
                    SPNG_ENCODE_FINALIZE);
  return bytes;
}

void report(std::string_view writer, const ConstView& image,
            const std::function<std::string()>& write) {
  const std::string bytes = write();
  if (std::memcmp(decode(bytes).view().planes[0].data, image.planes[0].data,
                  packed_size(image.layout)) != 0)
    fail("{} wrote other pixels", writer);
  double best = 1e9;
  for (int round = 0; round < 3; ++round) {
    const std::clock_t start = std::clock();
    write();
    best = std::min(best, 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  fmt::print("  {:28}{:10.1f}{:10}\n", writer, best, bytes.size() / 1000);
}

void compare(const char* name) {
  const Image image = load(name);
  if (image.layout().format != Format{Channels::rgb}) fail("'{}' is not rgb8", name);
  fmt::print("{}\n  {:18}{:>20}{:>10}\n", name, "writer", "processor ms", "KB");
  report("gaso", image, [&] { return encode(image, "png"); });
  for (const Effort effort : {Effort{1, true}, Effort{}}) {
    const std::string_view how = effort.only_paeth ? "level 1 and Paeth" : "its defaults";
    report(fmt::format("libpng, {}", how), image, [&] { return by_libpng(image, effort); });
    report(fmt::format("libspng, {}", how), image, [&] { return by_libspng(image, effort); });
  }
}

}  // namespace
}  // namespace gaso

int main(int count, char** words) try {
  std::for_each(words + 1, words + count, gaso::compare);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
