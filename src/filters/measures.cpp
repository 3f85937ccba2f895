// Filters that end a chain with an array of numbers.
#include <bit>

#include "base/error.hpp"
#include "filters/histograms.hpp"
#include "filters/pictures.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;

// Each with its own size, and its samples as they are stored.
std::vector<Picture> planes_of(const Picture& input) {
  const Format& format = input.layout.format;
  if (!format.is_yuv()) return {input};
  const Packing packing = format.packing == Packing::planar ? format.packing : Packing::interleaved;
  const auto plane = [&](int index, Channels channels) {
    const Size size = channel_size(input.layout, index);
    return Picture{{size.width, size.height, {channels, format.type, packing}, input.layout.frames},
                   {input.stages[index]}};
  };
  return {plane(0, Channels::gray), plane(1, Channels::graya)};
}

// The bins divide the type's range equally. What belongs to none gives `bins`.
Value bin_of(Value sample, const Format& format, int bins) {
  if (!is_float(format.type)) {
    const bool shallow = format.depth != 0 && format.packing == Packing::planar;
    const int bits = shallow ? format.depth : 8 * sample_bytes(format.type);
    if (std::has_single_bit(static_cast<unsigned>(bins)) && bins <= 1 << bits) {
      return min(sample >> (bits - std::countr_zero(static_cast<unsigned>(bins))), bins);
    }
    // The whole product could overflow.
    const Value bin = bits <= 8
                          ? sample * bins >> bits
                          : ((sample >> 8) * bins + ((sample & 255) * bins >> 8)) >> (bits - 8);
    return min(bin, std::min(bins, 65535));
  }
  // A product just below a bin's edge may be rounded up to it.
  const Value rounded = floor(clamp(sample, 0, 1) * bins);
  const Value bin = to_int(rounded) - to_int(fma(sample, bins, -rounded) < 0);
  const Value from_zero = sample >= 0;
  return select(from_zero & (sample <= 1), clamp(bin, 0, bins - 1), bins);
}

Picture histogram(const Context& context, const Picture& input, const Arguments& arguments) {
  const Format& format = input.layout.format;
  const int bins = arguments.integer("bins");
  if (is_float(format.type) && bins > 65535) {
    arguments.reject("bins", "floats take at most 65535 bins; for more, put cast(u16) before it");
  }
  std::vector<Picture> sources = planes_of(input);
  for (Picture& source : sources) {
    source = binned(context.graph, source, source.layout.format.channel_count(),
                    context.graph.extent_of(source),
                    [&](Value sample) { return bin_of(sample, format, bins); });
  }
  return context.graph.add_task("histogram", tasks::Count{bins}, sources);
}

Picture stats(const Context& context, const Picture& input, const Arguments&) {
  return context.graph.add_task("stats", tasks::Stats{}, planes_of(input));
}

Picture integral(const Context& context, const Picture& input, const Arguments&) {
  if (const Format& format = input.layout.format; format.is_yuv()) {
    fail<UsageError>(
        "the planes of {} make no one array of sums; put convert({}) or convert({}) before "
        "integral",
        format.name(), Format{Channels::gray, format.type}.name(),
        Format{Channels::rgb, format.type}.name());
  }
  return context.graph.add_task("integral", tasks::Integral{}, {input});
}

}  // namespace

std::vector<Filter> measure_filters() {
  return {
      {.name = "histogram",
       .summary = "Counts the samples in equal bins, as a row of u64 for each channel.",
       .parameters = {{.name = "bins",
                       .kind = Kind::integer,
                       .help = "How many parts the range from 0 to 1 is cut into.",
                       .fallback = "256",
                       .low = 1,
                       .high = 65536}},
       .example = "histogram(64)",
       .apply = histogram,
       .takes_yuv = true,
       .array = Array{}},
      {.name = "stats",
       .summary = "Gives the minimum, maximum, mean and standard deviation, as a row of f64 for "
                  "each channel.",
       .example = "stats",
       .apply = stats,
       .takes_yuv = true,
       .array = Array{.columns = "minimum,maximum,mean,deviation"}},
      {.name = "integral",
       .summary = "Sums the samples from the top left corner to each pixel, as u64 or f64.",
       .example = "integral",
       .apply = integral,
       .takes_yuv = true,
       .array = Array{.is_image = true}},
  };
}

}  // namespace gaso::filters
