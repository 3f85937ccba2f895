#include "support/jpeg_files.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "pictures/bytes.hpp"
#include "pictures/jpeg_session.hpp"

namespace gaso::test {
namespace {

int sample_for(JpegRecipe::Content content, int x, int y, int channel, Random& random) {
  using enum JpegRecipe::Content;
  if (content == noise) return random.between(0, 255);
  if (content == extremes) return 255 * random.between(0, 1);
  if (content == flat) return 40 + 70 * channel;
  const double wave = std::sin(0.11 * x * (channel + 1)) * std::cos(0.07 * y * (4 - channel));
  return static_cast<int>(128 + 120 * wave) + random.between(-6, 6);
}

// Every symbol gets 12 bits, of which the first are zeros. No quick lookup holds such a code.
void lengthen_code(JHUFF_TBL& table) {
  const int count = std::accumulate(table.bits + 1, table.bits + 17, 0);
  std::ranges::fill(table.bits, 0);
  table.bits[12] = count;
}

void set_up_encoder(jpeg_compress_struct& jpeg, const JpegRecipe& recipe) {
  using enum JpegRecipe::Colours;
  jpeg.image_width = recipe.size.width;
  jpeg.image_height = recipe.size.height;
  jpeg.input_components = recipe.colours == gray ? 1 : recipe.colours == cmyk ? 4 : 3;
  jpeg.in_color_space = recipe.colours == gray   ? JCS_GRAYSCALE
                        : recipe.colours == cmyk ? JCS_CMYK
                                                 : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  if (recipe.colours == rgb) jpeg_set_colorspace(&jpeg, JCS_RGB);
  // Low qualities then have steps of 16 bits, which make the file "extended".
  jpeg_set_quality(&jpeg, recipe.quality, FALSE);
  for (int i = 0; i < jpeg.num_components; ++i) {
    jpeg.comp_info[i].h_samp_factor = (i == 0 ? recipe.luma : recipe.chroma).width;
    jpeg.comp_info[i].v_samp_factor = (i == 0 ? recipe.luma : recipe.chroma).height;
  }
  jpeg.restart_interval = recipe.restart_interval;
  jpeg.optimize_coding = recipe.codes == JpegRecipe::Codes::optimised ? TRUE : FALSE;
  if (recipe.codes == JpegRecipe::Codes::long_words) {
    lengthen_code(*jpeg.ac_huff_tbl_ptrs[0]);
    lengthen_code(*jpeg.dc_huff_tbl_ptrs[1]);
  }
  if (recipe.codes == JpegRecipe::Codes::nearly_alike) {
    *jpeg.dc_huff_tbl_ptrs[1] = *jpeg.dc_huff_tbl_ptrs[0];
    JHUFF_TBL& chroma = *jpeg.ac_huff_tbl_ptrs[1] = *jpeg.ac_huff_tbl_ptrs[0];
    std::swap(chroma.huffval[160], chroma.huffval[161]);  // The rarest two.
  }
  if (recipe.coding == JpegRecipe::Coding::progressive) jpeg_simple_progression(&jpeg);
  jpeg.arith_code = recipe.coding == JpegRecipe::Coding::arithmetic ? TRUE : FALSE;
}

std::string exif_with_orientation(int orientation) {
  using namespace std::string_literals;
  return "Exif\0\0MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1"s + pictures::bytes_of(orientation, 2) +
         std::string(6, '\0');
}

}  // namespace

std::string jpeg_of(const JpegRecipe& recipe) {
  pictures::JpegSession<jpeg_compress_struct> session;
  jpeg_compress_struct& jpeg = session.jpeg;
  jpeg_create_compress(&jpeg);
  unsigned char* data = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &data, &size);
  set_up_encoder(jpeg, recipe);
  jpeg_start_compress(&jpeg, TRUE);
  if (recipe.orientation != 1) {
    const std::string exif = exif_with_orientation(recipe.orientation);
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, pictures::as_bytes(exif), exif.size());
  }
  Random random(recipe.seed);
  const int channels = jpeg.input_components;
  std::vector<JSAMPLE> samples(std::size_t{jpeg.image_width} * channels);
  for (int y = 0; y < recipe.size.height; ++y) {
    for (int i = 0; i < std::ssize(samples); ++i) {
      samples[i] = sample_for(recipe.content, i / channels, y, i % channels, random);
    }
    JSAMPLE* row = samples.data();
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  std::string file(pictures::as_text(data, size));
  std::free(data);
  return file;
}

JpegRecipe random_recipe(Random& random, int longest_side) {
  using enum JpegRecipe::Content;
  using enum JpegRecipe::Codes;
  const auto side = [&] { return random.between(1, random.one_in(5) ? 6 : longest_side); };
  JpegRecipe recipe{
      .size = {side(), side()},
      .content = random.pick({waves, waves, noise, extremes, flat}),
      .colours = random.one_in(6) ? JpegRecipe::Colours::gray : JpegRecipe::Colours::ycbcr,
      .luma = {random.between(1, 2), random.between(1, 2)},
      .quality = random.pick({random.between(5, 100), random.between(85, 100)}),
      .codes = random.pick({standard, standard, optimised, optimised, long_words}),
      .restart_interval = random.pick({0, 0, 1, random.between(2, 40)}),
      .orientation = random.one_in(2) ? 1 : random.between(1, 8),
      .seed = static_cast<unsigned>(random.between(0, 1 << 30))};
  // As FFmpeg writes 4:4:4 and 4:2:2.
  if (recipe.luma.height == 2 && random.one_in(6)) recipe.chroma.height = 2;
  return recipe;
}

}  // namespace gaso::test
