#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/read_number.hpp"
#include "base/text.hpp"
#include "image/layout.hpp"
#include "video/y4m.hpp"

namespace gaso::video {
namespace {

struct Colours {
  std::string_view name;
  std::string_view format;
  Siting siting = Siting::left;
};

// Deeper formats are named as "420p10" is.
constexpr auto named_colours = std::to_array<Colours>({
    {"420mpeg2", "yuv420p"},
    {"420jpeg", "yuv420p", Siting::center},
    {"420paldv", "yuv420p", Siting::top_left},
    {"420", "yuv420p", Siting::center},
    {"422", "yuv422p"},
    {"444", "yuv444p"},
    {"mono", "gray8"},
    {"mono16", "gray16"},
});

[[noreturn]] void reject(std::string_view field) {
  fail("its Y4M header is damaged, or of an unknown kind, at '{}'", field.substr(0, 40));
}

int number_in(std::string_view digits, std::string_view field) {
  const std::optional<int> number = read_digits(digits);
  if (!number) reject(field);
  return *number;
}

Rational ratio_in(std::string_view field) {
  const std::size_t colon = field.find(':');
  if (colon == std::string_view::npos) reject(field);
  return Rational::of(number_in(field.substr(1, colon - 1), field),
                      number_in(field.substr(colon + 1), field));
}

void read_colours(std::string_view field, Layout& layout) {
  const std::string_view name = field.substr(1);
  const auto* named = std::ranges::find(named_colours, name, &Colours::name);
  const Colours colours = named != named_colours.end() ? *named : Colours{};
  layout.tags.siting = colours.siting;
  try {
    layout.format = Format::parse(colours.name.empty() ? "yuv" + std::string(name)
                                                       : std::string(colours.format));
  } catch (const UsageError&) {
    reject(field);
  }
  if (is_float(layout.format.type)) reject(field);
}

std::string colours_of(const Layout& layout) {
  const std::string format = layout.format.name();
  const Colours* best = nullptr;
  for (const Colours& colours : named_colours) {
    if (colours.format != format) continue;
    if (colours.siting == layout.tags.siting) return std::string(colours.name);
    if (best == nullptr) best = &colours;
  }
  return best != nullptr ? std::string(best->name) : format.substr(3);
}

void read_field(std::string_view field, Stream& stream) {
  Layout& layout = stream.layout;
  const std::string_view value = field.substr(1);
  if (field[0] == 'W') layout.width = number_in(value, field);
  if (field[0] == 'H') layout.height = number_in(value, field);
  if (field[0] == 'F' && ratio_in(field).num > 0) stream.frame_rate = ratio_in(field);
  if (field[0] == 'A') layout.tags.pixel_aspect = ratio_in(field);
  if (field[0] == 'C') read_colours(field, layout);
  if (field == "It") layout.tags.field_order = FieldOrder::top_first;
  if (field == "Ib") layout.tags.field_order = FieldOrder::bottom_first;
  if (field == "XCOLORRANGE=FULL") layout.tags.range = Range::full;
  if (field == "XCOLORRANGE=LIMITED") layout.tags.range = Range::limited;
  // VapourSynth says how many frames follow.
  if (field.starts_with("XLENGTH=")) stream.frames = number_in(field.substr(8), field);
}

}  // namespace

bool is_plain_y4m(std::string_view start) {
  const std::string_view line = start.substr(0, start.find('\n'));
  return line.starts_with(y4m_signature) &&
         !has_any_part(line, {" C411", " C444alpha", " Cmono9", " Cmono10", " Cmono12"});
}

Stream parse_y4m_header(std::string_view line) {
  Stream stream;
  read_colours("C420", stream.layout);
  for (const std::string& field : words_of(line.substr(y4m_signature.size()))) {
    read_field(field, stream);
  }
  stream.time_base = {stream.frame_rate.den, stream.frame_rate.num};
  try {
    check_layout(stream.layout, "its frame");
  } catch (const UsageError& error) {
    throw Error(error.what());
  }
  return stream;
}

std::string y4m_header(const Stream& stream) {
  const Layout& layout = stream.layout;
  const Rational aspect = layout.tags.pixel_aspect;
  constexpr std::array ranges{"", " XCOLORRANGE=LIMITED", " XCOLORRANGE=FULL"};
  return fmt::format("{} W{} H{} F{}:{} I{} A{}:{} C{}{}", y4m_signature, layout.width,
                     layout.height, stream.frame_rate.num, stream.frame_rate.den,
                     "ptb"[static_cast<int>(layout.tags.field_order)], aspect.num,
                     aspect.num == 0 ? 0 : aspect.den, colours_of(layout),
                     ranges.at(static_cast<std::size_t>(layout.tags.range)));
}

Format y4m_format(const Format& format) {
  const SampleType type = is_float(format.type) ? SampleType::u16 : format.type;
  if (format.channels <= Channels::graya) return {Channels::gray, type};
  return {format.is_yuv() ? format.channels : Channels::yuv444, type, Packing::planar,
          format.depth};
}

}  // namespace gaso::video
