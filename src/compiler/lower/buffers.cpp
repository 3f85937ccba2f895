#include "lower/buffers.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>

#include "base/arithmetic.hpp"

namespace gaso::lower {
namespace {

Storage storage_of(SampleType type) {
  return std::array{Storage::u8,     Storage::u16,    Storage::f16, Storage::bits32,
                    Storage::bits64, Storage::bits64, Storage::u16}
      .at(static_cast<std::size_t>(type));
}

Storage narrowest_storage(const graph::Stage& stage) {
  const auto all_up_to = [&](double high) {
    return std::ranges::all_of(stage.channels, [&](const ir::Channel& channel) {
      return channel.type == ir::Type::i32 && channel.bounds.within(0, high);
    });
  };
  if (stage.holds_halves) return Storage::f16;
  if (all_up_to(255)) return Storage::u8;
  return all_up_to(65535) ? Storage::u16 : Storage::bits32;
}

void follow_format(Buffer& buffer, const Format& format, int first_channel, int channels) {
  buffer.storage = storage_of(format.type);
  buffer.view_plane = place_of(format, first_channel).plane;
  for (int channel = 0; channel < channels; ++channel) {
    ChannelPlace place = place_of(format, first_channel + channel);
    place.plane -= buffer.view_plane;
    buffer.places.push_back(place);
  }
}

// Rows a multiple of 1 KiB apart would compete for the same few sets of a CPU's cache.
std::int64_t spread_over_cache(std::int64_t row_stride) {
  return row_stride % 1024 == 0 ? row_stride + 64 : row_stride;
}

// Whole lines of a cache; but a narrow image must not take many times its size.
std::int64_t aligned_row(int bytes) {
  constexpr int line = 128;
  return bytes >= line ? round_up(bytes, line) : static_cast<int>(std::bit_ceil<unsigned>(bytes));
}

struct Reservation {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::size_t last_use = 0;
};

std::int64_t first_gap(std::vector<Reservation> taken, std::int64_t bytes) {
  std::ranges::sort(taken, {}, &Reservation::begin);
  std::int64_t begin = 0;
  for (const Reservation& other : taken) {
    if (begin + bytes <= other.begin) break;
    begin = std::max(begin, other.end);
  }
  return begin;
}

}  // namespace

Buffer buffer_for(const graph::Graph& graph, StageId id, const Target& target, int interleaved) {
  const graph::Stage& stage = graph[id];
  const int channels = static_cast<int>(stage.channels.size());
  Buffer buffer{.stage = id, .extent = stage.extent, .size = stage.size};
  buffer.is_scattered = stage.extent.varies();
  if (stage.as<graph::Stage::Choice>() != nullptr) {
    buffer.home = Buffer::Home::chosen;
    buffer.is_scattered = true;
    follow_format(buffer, *stage.stored_as, 0, channels);
  } else if (!stage.is_computed()) {
    if (const auto* constant = stage.as<graph::Stage::Constant>()) buffer.image = constant->image;
    if (const auto* input = stage.as<graph::Stage::Input>()) buffer.port = input->port;
    buffer.is_scattered = graph.is_general() && !buffer.image && buffer.port == 0;
    buffer.home = buffer.image ? Buffer::Home::constant : Buffer::Home::input;
    const auto [layout, first_channel] = graph.source_of(id);
    follow_format(buffer, layout.format, first_channel, channels);
  } else if (const graph::Port* output = graph.output_with(id)) {
    const graph::Picture& picture = output->picture;
    buffer.home = Buffer::Home::output;
    buffer.port = static_cast<int>(output - graph.outputs().data());
    follow_format(buffer, picture.layout.format, id == picture.stage() ? 0 : 1, channels);
  } else if (stage.stored_as) {
    follow_format(buffer, *stage.stored_as, 0, channels);
  } else {
    buffer.storage = narrowest_storage(stage);
    // Networks have too much code for wide groups, so a GPU should load their pixels whole.
    const bool whole_pixels = target.has_wide_accesses && stage.holds_halves && stage.ends_filter &&
                              !stage.window_part && channels % 2 == 0;
    const int step = whole_pixels ? channels : interleaved;
    for (int channel = 0; channel < channels; ++channel) {
      buffer.places.push_back({channel / step, channel % step, step});
    }
  }
  return buffer;
}

void set_strides(Buffer& temporary, const Target& target) {
  temporary.row_stride = aligned_row(temporary.size.width * temporary.pixel_bytes());
  if (target.has_vector_lanes) temporary.row_stride = spread_over_cache(temporary.row_stride);
  temporary.plane_stride = temporary.row_stride * temporary.size.height;
}

void place_tiles(Kernel& kernel, const Target& target) {
  kernel.tile_bytes = 0;
  for (const Phase& phase : kernel.phases) {
    Buffer& tile = kernel.buffers[phase.buffer];
    if (tile.home != Buffer::Home::tile) continue;
    int columns = 0;
    for (const Span span : phase.columns) {
      columns = std::max(columns, span.end - round_down(span.begin, column_alignment(tile)));
    }
    const int rows = std::ranges::max(phase.rows, {}, &Span::size).size();
    tile.offset = kernel.tile_bytes;
    tile.row_stride = round_up(columns * tile.pixel_bytes(), target.has_vector_lanes ? 64 : 16);
    if (target.has_vector_lanes) tile.row_stride = spread_over_cache(tile.row_stride);
    tile.plane_stride = tile.row_stride * round_up(rows, phase.shape.height);
    kernel.tile_bytes += tile.plane_stride * tile.plane_count();
  }
}

void place_temporaries(Plan& plan, int frames, const std::function<bool(StageId)>& is_placed) {
  std::map<StageId, std::size_t> last_use;
  for (std::size_t index = 0; index < plan.kernels.size(); ++index) {
    for (const Buffer& buffer : plan.kernels[index].buffers) last_use[buffer.stage] = index;
  }
  for (const Choice& choice : std::views::reverse(plan.choices)) {
    for (const Buffer& option : choice.options)
      last_use[option.stage] = std::max(last_use[option.stage], last_use[choice.stage]);
  }
  std::map<StageId, std::int64_t> places;
  // Bytes for those whose size is known, and numbered rooms for the others.
  std::array<std::vector<Reservation>, 2> taken;
  std::array<std::int64_t, 2> ends{};
  for (std::size_t index = 0; index < plan.kernels.size(); ++index) {
    for (auto& list : taken)
      std::erase_if(list, [&](const Reservation& old) { return old.last_use < index; });
    for (Buffer& buffer : plan.kernels[index].buffers) {
      if (buffer.home != Buffer::Home::temporary || !is_placed(buffer.stage)) continue;
      set_strides(buffer, plan.target);
      const bool varies = buffer.extent.varies();
      if (!places.contains(buffer.stage)) {
        const std::int64_t length =
            varies ? 1
                   : round_up(checked_multiply(buffer.plane_stride * buffer.plane_count(), frames),
                              128);
        const std::int64_t begin = places[buffer.stage] = first_gap(taken[varies], length);
        taken[varies].push_back({begin, begin + length, last_use[buffer.stage]});
        plan.shares_temporaries |= begin < ends[varies];
        ends[varies] = std::max(ends[varies], begin + length);
      }
      if (varies)
        buffer.room = static_cast<int>(places[buffer.stage]);
      else
        buffer.offset = places[buffer.stage];
    }
  }
  for (Choice& choice : plan.choices) {
    for (Buffer& option : choice.options) {
      if (!places.contains(option.stage)) continue;
      set_strides(option, plan.target);
      if (option.extent.varies())
        option.room = static_cast<int>(places[option.stage]);
      else
        option.offset = places[option.stage];
    }
  }
  plan.temporary_bytes = ends[0];
  plan.temporary_frames = frames;
  plan.rooms = static_cast<int>(ends[1]);
}

}  // namespace gaso::lower
