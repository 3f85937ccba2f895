#include "backend/cuda/network/tensor_shape.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/half.hpp"
#include "base/lists.hpp"

namespace gaso::gpu {
namespace {

constexpr int most_batch_words = 24;
constexpr int most_batch_registers = 48;
constexpr int most_sum_columns = 192;  // A thread holds half as many sums.

std::vector<Chunk> chunks_of(int channels, int widest) {
  std::vector<Chunk> chunks;
  for (int first = 0, count = widest; first < channels; first += count) {
    while (count > 8 && first + count > channels) count /= 2;
    chunks.push_back({first, count});
  }
  return chunks;
}

// What every card of the kind gives a block.
int shared_limit(TensorCores cores) {
  return (cores == TensorCores::hopper ? 227 : cores == TensorCores::ampere ? 99 : 64) << 10;
}

std::vector<Piece> pieces_of(const StepWriter& writer, bool slides) {
  const network::Layer& layer = *writer.layer;
  std::vector<Piece> pieces;
  for (int index = 0; index < std::ssize(layer.inputs); ++index) {
    const network::Input& input = layer.inputs[index];
    const auto [across, down] = input.taps;
    std::vector<int> columns;
    for (int i = 0; i < 2 * across.count; ++i)
      find_or_add(columns, across.at(i / 2) + i % 2 * layer.stride[0]);
    const int widest = across.count <= 5 ? 32 : across.count <= 11 ? 16 : 8;
    for (int tap = 0; tap < (slides ? 1 : down.count); ++tap) {
      for (const Chunk chunk : chunks_of(writer.formats.padded(input.feature.operands[0]), widest))
        pieces.push_back({index, chunk, slides ? reach_of(layer, 1)[1] : down.at(tap), columns});
    }
  }
  return pieces;
}

std::vector<Batch> batches_of(const StepWriter& writer, bool slides) {
  std::vector<Batch> batches(1);
  for (const Piece& piece : pieces_of(writer, slides)) {
    const network::Input& input = writer.layer->inputs[piece.input];
    const int words = input.taps[0].count * piece.chunk.words();
    // Features of the same tensors, such as their two signs, share their loads.
    const auto is_loaded = [&](const Piece& other) {
      return writer.layer->inputs[other.input].feature.operands == input.feature.operands &&
             other.chunk.first == piece.chunk.first && other.row == piece.row &&
             other.columns == piece.columns;
    };
    int registers = 0;
    for (const network::TensorId id : input.feature.operands) {
      registers += static_cast<int>(piece.columns.size()) * piece.chunk.words() *
                   (writer.formats.has_halves(id) ? 1 : 2);
    }
    const auto new_registers = [&] {
      return std::ranges::any_of(batches.back().pieces, is_loaded) ? 0 : registers;
    };
    if (const Batch& last = batches.back();
        !last.pieces.empty() && (std::ssize(last.words) + words > most_batch_words ||
                                 last.registers + new_registers() > most_batch_registers)) {
      batches.emplace_back();
    }
    Batch& batch = batches.back();
    batch.registers += new_registers();
    for (int i = 0; i < words; ++i) {
      batch.words.push_back({static_cast<int>(batch.pieces.size()), i / piece.chunk.words(),
                             i % piece.chunk.words()});
    }
    batch.pieces.push_back(piece);
  }
  return batches;
}

// The channel that each column of a slice's sums stands for.
std::vector<int> result_channels(int width) {
  std::vector<int> channels;
  for (const Chunk chunk : chunks_of(width, 32)) {
    for (int column = 0; column < chunk.count; ++column)
      channels.push_back(chunk.channel(column / 8, column % 8 / 2) + column % 2);
  }
  return channels;
}

}  // namespace

int TensorShape::steps() const {
  int count = 0;
  for (const Batch& batch : batches) count += batch.steps();
  return count;
}

TensorShape tensor_shape(const StepWriter& writer) {
  const network::Layer& layer = *writer.layer;
  const auto [top, bottom] = reach_of(layer, 1);
  const auto has_no_gaps = [](const network::Input& input) { return input.taps[1].dilation == 1; };
  const bool slides = layer.stride[1] == 1 && bottom - top < network::most_taps &&
                      std::ranges::all_of(layer.inputs, has_no_gaps);
  TensorShape shape{.rows = slides ? bottom - top + 1 : 1, .batches = batches_of(writer, slides)};
  const int room = shared_limit(writer.formats.cores()) - writer.data_bytes();
  const int all = round_up(writer.padded, 8);
  const auto take_widest = [&](int least, int most_bytes) {
    for (shape.width = 64; shape.width >= std::min(least, all); shape.width -= 8) {
      shape.slices = all / shape.width;
      if (all % shape.width == 0 && shape.rows * shape.width <= most_sum_columns &&
          shape.slice_bytes() <= most_bytes) {
        return true;
      }
    }
    return false;
  };
  // Tensor cores draw so much power that the card slows down, so it pays to multiply less. Narrower
  // layers gain nothing, and three rows of a larger batch would not fit in registers.
  const bool is_one_small_batch = shape.batches.size() == 1 && shape.batches[0].registers <= 32;
  if (band_rows_of(writer.network, writer.step) > 1 && all % 64 == 0 && is_one_small_batch &&
      shape.steps() >= 6) {
    const int rows = std::exchange(shape.rows, 1);
    shape.pairs_rows = true;
    if (take_widest(64, room)) return shape;
    shape.pairs_rows = false;
    shape.rows = rows;
  }
  // Each slice loads all the input again, so narrow ones are worse than weights in the cache.
  shape.has_shared_weights = take_widest(16, room);
  if (!shape.has_shared_weights) take_widest(8, std::numeric_limits<int>::max());
  // Hopper multiplies so quickly that moving the sums would slow it. Each turn has its own code.
  if (writer.formats.cores() == TensorCores::hopper && shape.rows == 3) {
    shape.turns = shape.rows;
    if (shape.slice_bytes() > room) shape.turns = 1;
  }
  return shape;
}

std::vector<std::uint32_t> tensor_weights(const StepWriter& writer, const TensorShape& shape) {
  const std::vector<int> results = result_channels(shape.width);
  const std::size_t columns = shape.columns();
  std::vector<std::uint32_t> words(std::size_t{1} * shape.slices * shape.slice_bytes() / 4);
  const std::vector<network::Input>& inputs = writer.layer->inputs;
  std::vector<std::vector<float>> of_points(inputs.size());
  for (std::size_t i = 0; shape.pairs_rows && i < inputs.size(); ++i)
    of_points[i] = point_weights(inputs[i], 2);
  const auto add_word = [&](const Piece& piece, const Word& word, std::size_t step,
                            std::size_t half) {
    const network::Input& input = inputs[piece.input];
    const std::vector<float>& weights = shape.pairs_rows ? of_points[piece.input] : input.weights;
    const int rows = shape.pairs_rows ? network::points_for(2) : input.taps[1].count;
    const int count = writer.network.channels_of(input);
    const auto [across, down] = input.taps;
    for (std::size_t place = 0; place < shape.slices * columns; ++place) {
      const std::size_t slice = place / columns;
      const std::size_t column = place % columns;
      const std::size_t result = slice * shape.width + results[column % shape.width];
      // Row 0 of the sums is the one that this row of the input completes.
      const auto block = static_cast<int>(column / shape.width);
      const int row =
          shape.pairs_rows ? block : (piece.row - block % shape.rows - down.first) / down.dilation;
      if (row < 0 || row >= rows || std::cmp_greater_equal(result, writer.channels)) continue;
      std::uint32_t* to = &words[(slice * shape.steps() + step) * columns * 8 + column / 8 * 64 +
                                 half * 32 + column % 8 * 4];
      for (int k = 0; k < 8; ++k) {
        const int channel = piece.chunk.channel(word.word, k / 2) + k % 2;
        if (channel >= count) continue;
        const float weight =
            weights[((result * count + channel) * rows + row) * across.count + word.tap];
        to[k / 2] |= std::uint32_t{float_to_half(weight)} << k % 2 * 16;
      }
    }
  };
  std::size_t first_step = 0;
  for (const Batch& batch : shape.batches) {
    for (int index = 0; const Word& word : batch.words) {
      add_word(batch.pieces[word.piece], word, first_step + index / 2, index % 2);
      ++index;
    }
    first_step += batch.steps();
  }
  return words;
}

}  // namespace gaso::gpu
