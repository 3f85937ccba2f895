#include "jpeg/header.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "pictures/jpeg_session.hpp"

namespace gaso::jpeg {
namespace {

// The kernels count a scan's bits in an int.
constexpr std::size_t longest_scan = std::size_t{255} << 20;

bool has_one_huffman_scan(const jpeg_decompress_struct& jpeg) {
  if (jpeg.progressive_mode != FALSE || jpeg.arith_code != FALSE || jpeg.data_precision != 8 ||
      jpeg.comps_in_scan != jpeg.num_components) {
    return false;
  }
  // From version 3 on, libjpeg-turbo also reads lossless files, which name a predictor here.
  if (jpeg.Ss != 0) return false;
  for (int i = 0; i < jpeg.num_components; ++i) {
    if (jpeg.cur_comp_info[i] != &jpeg.comp_info[i]) return false;
  }
  return true;
}

bool has_usual_components(const jpeg_decompress_struct& jpeg) {
  if (jpeg.jpeg_color_space == JCS_GRAYSCALE) return true;
  const jpeg_component_info& luma = jpeg.comp_info[0];
  return jpeg.jpeg_color_space == JCS_YCbCr && jpeg.max_h_samp_factor <= 2 &&
         jpeg.max_v_samp_factor <= 2 && luma.h_samp_factor == jpeg.max_h_samp_factor &&
         luma.v_samp_factor == jpeg.max_v_samp_factor;
}

// Returns false for one that is missing, or that libjpeg refuses once it starts decoding.
bool copy_code(std::span<JHUFF_TBL* const> tables, std::size_t number, bool is_dc, Code& code) {
  if (number >= tables.size() || tables[number] == nullptr) return false;
  const JHUFF_TBL& table = *tables[number];
  int symbols = 0;
  int unused_words = 1;
  for (int length = 1; length <= 16; ++length) {
    code.counts[length - 1] = table.bits[length];
    symbols += table.bits[length];
    unused_words = 2 * unused_words - table.bits[length];
    if (unused_words < 1) return false;  // The word of all ones must stay unused.
  }
  if (symbols > std::ssize(code.symbols)) return false;
  std::copy_n(table.huffval, symbols, code.symbols);
  return !is_dc || std::ranges::max(code.symbols) <= 15;
}

bool add_component(const jpeg_decompress_struct& jpeg, int index, Frame& frame) {
  const jpeg_component_info& given = jpeg.comp_info[index];
  Component& component = frame.components[index];
  // A scan of one component goes block by block, whatever its factors are.
  component.across = jpeg.num_components == 1 ? 1 : given.h_samp_factor;
  component.down = jpeg.num_components == 1 ? 1 : given.v_samp_factor;
  component.first_block = frame.mcu_blocks;
  // Chroma that is halved both ways is shrunk less, so that it need not be enlarged again.
  const bool is_halved =
      given.h_samp_factor < jpeg.max_h_samp_factor && given.v_samp_factor < jpeg.max_v_samp_factor;
  component.side = std::min<int>(block_side, (is_halved ? 2 : 1) * block_side / jpeg.scale_denom);
  for (int i = 0; i < component.across * component.down; ++i) {
    frame.owners |= index << 2 * frame.mcu_blocks++;
  }
  if (given.quant_tbl_no >= NUM_QUANT_TBLS) return false;
  const JQUANT_TBL* steps = jpeg.quant_tbl_ptrs[given.quant_tbl_no];
  if (steps == nullptr) return false;
  std::ranges::copy(steps->quantval, component.steps);
  const int dc = 2 * index;
  return copy_code(jpeg.dc_huff_tbl_ptrs, given.dc_tbl_no, true, frame.codes[dc]) &&
         copy_code(jpeg.ac_huff_tbl_ptrs, given.ac_tbl_no, false, frame.codes[dc + 1]);
}

// A thread learns which block of an MCU it is in only from the codes. If all components have the
// same, it never does, and one thread would decode a whole interval while the batch waits.
bool would_be_serial(const Scan& scan) {
  constexpr int harmless_bytes = 4096;
  const Frame& frame = scan.frame;
  const auto is_as_luma = [&](int first) {
    return std::memcmp(frame.codes, frame.codes + first, 2 * sizeof(Code)) == 0;
  };
  return is_as_luma(2) && is_as_luma(4) && scan.most_bytes / frame.intervals() > harmless_bytes;
}

std::optional<Scan> scan_of(const pictures::JpegReading& reading) {
  const jpeg_decompress_struct& jpeg = reading.jpeg;
  const std::size_t bytes = reading.unread().size();
  if (!has_one_huffman_scan(jpeg) || !has_usual_components(jpeg) || bytes > longest_scan) {
    return std::nullopt;
  }
  const Size size = reading.shape(false).size;
  Scan scan{
      .frame = {.width = size.width, .height = size.height, .component_count = jpeg.num_components},
      .offset = reading.file.size() - bytes,
      .most_bytes = static_cast<int>(bytes)};
  Frame& frame = scan.frame;
  for (int index = 0; index < frame.component_count; ++index) {
    if (!add_component(jpeg, index, frame)) return std::nullopt;
  }
  const Component& luma = frame.components[0];
  frame.mcus_across = parts_of(frame.width, luma.side * luma.across);
  const int mcus = frame.mcus_across * parts_of(frame.height, luma.side * luma.down);
  const int interval = static_cast<int>(jpeg.restart_interval);
  frame.blocks = mcus * frame.mcu_blocks;
  frame.interval_blocks = (interval == 0 ? mcus : std::min(interval, mcus)) * frame.mcu_blocks;
  // A block takes two bits or more, so a short file cannot ask for much of the GPU's memory.
  if (frame.mcu_blocks > D_MAX_BLOCKS_IN_MCU || frame.blocks > 4 * scan.most_bytes ||
      would_be_serial(scan)) {
    return std::nullopt;
  }
  return scan;
}

}  // namespace

Header read_header(std::string_view file, bool upright, int shrink) {
  const pictures::JpegReading reading(file, shrink);
  return {reading.shape(upright), scan_of(reading)};
}

}  // namespace gaso::jpeg
