// OpenEXR files, whose samples are linear light that is multiplied by alpha.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfIO.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>

#include <Iex.h>
#include <ImfIntAttribute.h>
#include <climits>
#include <set>
#include "base/privacy.hpp"
#include "colour/profiles.hpp"
#include "image/memory.hpp"
#include "pictures/exr_headers.hpp"
#include "pictures/picture.hpp"

namespace gaso::pictures {
namespace {

constexpr std::array<std::string_view, 1> exr_extensions{".exr"};

// Marks a file whose A is an array's last channel, and not what the others are multiplied by.
constexpr const char* bands_attribute = "gaso:independentChannels";

using ChannelNames = std::vector<std::string>;

class ExrBytes final : public Imf::IStream {
 public:
  explicit ExrBytes(std::string_view bytes) : IStream("EXR"), bytes_(bytes) {}

  bool read(char into[], int count) override {
    ran_out_ |= count < 0 || at_ > bytes_.size() || std::size_t(count) > bytes_.size() - at_;
    if (ran_out_) throw Iex::InputExc("the file ends early");
    at_ += bytes_.copy(into, count, at_);
    return at_ < bytes_.size();
  }
  std::uint64_t tellg() override { return at_; }
  void seekg(std::uint64_t at) override { at_ = at; }
  bool ran_out() const { return ran_out_; }

 private:
  std::string_view bytes_;
  std::uint64_t at_ = 0;
  bool ran_out_ = false;
};

// The colour of the first layer that has one, with its alpha; or else one channel as gray.
ChannelNames choose_channels(const Imf::ChannelList& channels) {
  std::set<std::string> layers;
  channels.layers(layers);
  layers.insert("");
  const auto has = [&](const std::string& name) { return channels.findChannel(name) != nullptr; };
  for (const std::string& layer : layers) {
    const std::string start = layer.empty() ? "" : layer + '.';
    ChannelNames names{start + 'R', start + 'G', start + 'B'};
    if (std::ranges::none_of(names, has)) names = {start + 'Y'};
    if (std::ranges::none_of(names, has)) continue;
    if (has(start + 'A')) names.push_back(start + 'A');
    return names;
  }
  if (channels.begin() == channels.end()) fail("it has no channels");
  return {channels.begin().name()};
}

void note_unread_channels(const Imf::ChannelList& channels, const ChannelNames& read,
                          Decoded& decoded) {
  constexpr std::size_t most_named = 8;
  ChannelNames others;
  for (auto channel = channels.begin(); channel != channels.end(); ++channel) {
    if (std::ranges::count(read, channel.name()) == 0) {
      if (others.size() < most_named) others.emplace_back(channel.name());
    } else if (channel.channel().type == Imf::UINT) {
      decoded.left_out.push_back(fmt::format(
          "has integers in {}, which become floats of the nearest value", channel.name()));
    }
  }
  if (others.empty()) return;
  decoded.left_out.push_back(
      fmt::format("has channels that are not read ({})", fmt::join(others, ", ")));
}

Layout layout_of_window(const Imath::Box2i& window, int channels, std::string_view file) {
  const std::int64_t width = std::int64_t{window.max.x} - window.min.x + 1;
  const std::int64_t height = std::int64_t{window.max.y} - window.min.y + 1;
  if (std::max(width, height) > max_extent) fail_too_short_for(width, height);
  check_is_long_enough(file, width, height);
  return picture_layout(width, height, channels, SampleType::f32);
}

// The library unpacks a tile, or up to 256 rows, with all of its channels.
void check_block_size(const Imf::Header& header, const Layout& layout) {
  double pixels = 1.0 * layout.width * std::min(layout.height, 256);
  if (header.hasTileDescription())
    pixels = 1.0 * header.tileDescription().xSize * header.tileDescription().ySize;
  double bytes = 0;
  for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel)
    bytes += pixels * (channel.channel().type == Imf::HALF ? 2 : 4);
  check_host_memory(static_cast<std::size_t>(std::min(bytes, 1e18)));
}

Imf::FrameBuffer buffer_of(const ConstView& image, const ChannelNames& names,
                           const Imath::Box2i& window) {
  const bool halves = image.layout.format.type == SampleType::f16;
  const std::size_t size = sample_bytes(image.layout.format.type);
  Imf::FrameBuffer buffer;
  for (std::size_t c = 0; c < names.size(); ++c) {
    buffer.insert(names[c],
                  Imf::Slice::Make(halves ? Imf::HALF : Imf::FLOAT, image.planes[0].data + c * size,
                                   window, size * names.size(), image.planes[0].row_stride));
  }
  return buffer;
}

std::span<float> floats_of(const View& packed) {
  return {reinterpret_cast<float*>(packed.planes[0].data),
          packed_size(packed.layout) / sizeof(float)};
}

// Luminance with subsampled chroma, which the library turns into RGBA halves.
void read_luminance_and_chroma(std::string_view bytes, const View& to) {
  ExrBytes stream(bytes);
  Imf::RgbaInputFile file(stream);
  const Imath::Box2i window = file.dataWindow();
  std::vector<Imf::Rgba> pixels(std::size_t{1} * to.layout.width * to.layout.height);
  file.setFrameBuffer(Imf::ComputeBasePointer(pixels.data(), window), 1, to.layout.width);
  file.readPixels(window.min.y, window.max.y);
  float* out = floats_of(to).data();
  for (const Imf::Rgba& pixel : pixels) {
    out = std::copy_n(std::array<float, 4>{pixel.r, pixel.g, pixel.b, pixel.a}.begin(),
                      to.layout.format.channel_count(), out);
  }
}

// Pixels are stored for the data window, and the picture is the display window.
Image in_display_window(Image stored, const Imf::Header& header, Decoded& decoded) {
  const Imath::Box2i &data = header.dataWindow(), &display = header.displayWindow();
  if (data == display) return stored;
  if (!display.intersects(data.min) || !display.intersects(data.max)) {
    decoded.left_out.emplace_back("has pixels beyond its display window, which are not read");
  }
  const int channels = stored.layout().format.channel_count();
  Layout layout = stored.layout();
  layout.width = std::min<std::int64_t>(std::int64_t{display.max.x} - display.min.x + 1, INT_MAX);
  layout.height = std::min<std::int64_t>(std::int64_t{display.max.y} - display.min.y + 1, INT_MAX);
  Image shown(layout);
  std::ranges::fill(floats_of(shown), 0);
  const std::ptrdiff_t pixel = channels * sizeof(float);
  const int left = std::max(data.min.x, display.min.x);
  const int right = std::min(data.max.x, display.max.x);
  for (int y = std::max(data.min.y, display.min.y);
       left <= right && y <= std::min(data.max.y, display.max.y); ++y) {
    std::memcpy(shown.view().planes[0].row(y - display.min.y) + (left - display.min.x) * pixel,
                stored.view().planes[0].row(y - data.min.y) + (left - data.min.x) * pixel,
                (right - left + 1) * pixel);
  }
  return shown;
}

void make_alpha_straight(Decoded& decoded) {
  const std::size_t channels = decoded.image.layout().format.channel_count();
  const std::span<float> samples = floats_of(decoded.image);
  bool glows = false;
  for (std::size_t at = 0; at < samples.size(); at += channels) {
    const float alpha = samples[at + channels - 1];
    for (float& sample : samples.subspan(at, channels - 1)) {
      glows |= alpha == 0 && sample != 0;
      if (alpha != 0) sample /= alpha;
    }
  }
  if (glows)
    decoded.left_out.emplace_back("has light where its alpha is 0, which counts as hidden");
}

void tag_exr(const Imf::Header& header, Tags& tags) {
  tags.transfer = Transfer::linear;
  if (const float aspect = header.pixelAspectRatio(); aspect != 1) {
    tags.pixel_aspect = Rational::of(std::llround(aspect * 1e6), 1000000);
  }
  if (!Imf::hasChromaticities(header)) return;
  const Imf::Chromaticities& given = Imf::chromaticities(header);
  tags.profile = colour::make_profile({{{given.red.x, given.red.y},
                                        {given.green.x, given.green.y},
                                        {given.blue.x, given.blue.y},
                                        {given.white.x, given.white.y}}});
}

Decoded read_exr(ExrBytes& stream, std::string_view bytes) {
  Imf::MultiPartInputFile file(stream, 0, /*reconstructChunkOffsetTable=*/false);
  const Imf::Header& header = file.header(0);
  if (header.hasType() && header.type().starts_with("deep")) {
    fail("it holds deep samples; flatten it first");
  }
  Decoded decoded;
  if (file.parts() > 1)
    decoded.left_out.push_back(
        fmt::format("has {} parts, and only the first is read", file.parts()));
  if (header.hasTileDescription() && header.tileDescription().mode != Imf::ONE_LEVEL) {
    decoded.left_out.emplace_back("holds smaller copies of its picture, which are not read");
  }
  ChannelNames names = choose_channels(header.channels());
  const bool has_chroma = names[0] == "Y" && header.channels().findChannel("RY") != nullptr;
  if (has_chroma) names.insert(names.begin(), {"RY", "BY"});
  note_unread_channels(header.channels(), names, decoded);

  const Imath::Box2i& window = header.dataWindow();
  Image stored(layout_of_window(window, names.size(), bytes));
  check_block_size(header, stored.layout());
  if (has_chroma) {
    read_luminance_and_chroma(bytes, stored);
  } else {
    Imf::InputPart part(file, 0);
    part.setFrameBuffer(buffer_of(stored, names, window));
    part.readPixels(window.min.y, window.max.y);
  }
  decoded.image = in_display_window(std::move(stored), header, decoded);
  decoded.metadata.source.has_bands = header.find(bands_attribute) != header.end();
  if (decoded.metadata.source.has_bands) decoded.image.tags().alpha = Alpha::independent;
  if (decoded.image.tags().alpha == Alpha::straight) make_alpha_straight(decoded);
  tag_exr(header, decoded.image.tags());
  decoded.metadata.exr_header = header;
  if (!names[0].starts_with('R') && names[0] != "Y") {
    decoded.metadata.source.losses.push_back(
        fmt::format("its channel {} would be renamed", names[0]));
  }
  return decoded;
}

Decoded decode_exr(std::string_view bytes, const LoadOptions& /*options*/) {
  check_exr_headers(bytes);
  ExrBytes stream(bytes);
  try {
    return read_exr(stream, bytes);
  } catch (const Iex::BaseExc& error) {
    if (stream.ran_out()) fail_cut_off();
    fail("the OpenEXR data is cut off, damaged or of an unsupported kind ({})", error.what());
  }
}

Storage exr_storage(const Layout& layout) {
  const bool keeps_halves = layout.format.type == SampleType::f16 && !layout.format.has_alpha();
  const SampleType type = keeps_halves ? SampleType::f16 : SampleType::f32;
  Storage storage = picture_storage(
      layout, {.name = exr_codec.name, .shallowest = type, .deepest = type, .alpha = true});
  storage.medium.is_linear = storage.medium.holds_pixel_aspect = true;
  return storage;
}

// The attributes that describe the shot, such as its owner and time code.
void copy_attributes(const Imf::Header& from, MetadataPolicy policy, Imf::Header& to) {
  constexpr std::array structural{"tiles",      "type",           "name",      "version",
                                  "chunkCount", "chromaticities", "multiView", bands_attribute};
  for (auto each = from.begin(); each != from.end(); ++each) {
    const std::string_view name = each.name();
    if (to.find(each.name()) != to.end() || std::ranges::count(structural, name) > 0 ||
        is_preview_name(name) || each.attribute().typeName() == std::string_view("preview") ||
        (policy == MetadataPolicy::safe && is_private_name(name))) {
      continue;
    }
    to.insert(each.name(), each.attribute());
  }
}

Imf::Header header_for(const Layout& layout, const Encoding& encoding) {
  const Tags& tags = layout.tags;
  Imf::Header header(layout.width, layout.height,
                     has_square_pixels(tags) ? 1 : tags.pixel_aspect.value());
  const auto* old = std::any_cast<Imf::Header>(&encoding.metadata.exr_header);
  if (old != nullptr) copy_attributes(*old, encoding.policy, header);
  const bool is_unchanged =
      colour::says_the_same_of_colours(tags, encoding.metadata.source.layout.tags);
  if (old != nullptr && is_unchanged && Imf::hasChromaticities(*old)) {
    Imf::addChromaticities(header, Imf::chromaticities(*old));
  } else if (!colour::has_srgb_primaries(tags)) {
    const colour::Chromaticities points = colour::chromaticities_of(tags);
    const auto point = [&](int index) { return Imath::V2f(points[index][0], points[index][1]); };
    Imf::addChromaticities(header, {point(0), point(1), point(2), point(3)});
  }
  return header;
}

Image premultiplied(const ConstView& image) {
  Image result = convert_picture(image, image.layout.format);
  const std::size_t channels = image.layout.format.channel_count();
  const std::span<float> samples = floats_of(result);
  for (std::size_t at = 0; at < samples.size(); at += channels) {
    const float alpha = samples[at + channels - 1];
    for (float& sample : samples.subspan(at, channels - 1))
      sample = alpha == 0 ? 0 : sample * alpha;
  }
  return result;
}

void write_exr(const ConstView& image, OutputFile& file, const Encoding& encoding) {
  const Format& format = image.layout.format;
  ChannelNames names = format.channel_count() < 3 ? ChannelNames{"Y"} : ChannelNames{"R", "G", "B"};
  if (format.has_alpha()) names.emplace_back("A");
  Imf::Header header = header_for(image.layout, encoding);
  for (const std::string& name : names) {
    header.channels().insert(name,
                             Imf::Channel(format.type == SampleType::f16 ? Imf::HALF : Imf::FLOAT));
  }
  const Tags& tags = image.layout.tags;
  const bool has_bands =
      format.has_alpha() && tags.alpha == Alpha::independent &&
      (tags.transfer == Transfer::unspecified || encoding.metadata.source.has_bands);
  if (has_bands) header.insert(bands_attribute, Imf::IntAttribute(1));
  const Image samples =
      format.has_alpha() && !has_bands ? premultiplied(image) : convert_picture(image, format);
  Imf::StdOSStream bytes;
  try {
    Imf::OutputFile encoder(bytes, header, 0);
    encoder.setFrameBuffer(buffer_of(samples, names, header.dataWindow()));
    encoder.writePixels(image.layout.height);
  } catch (const Iex::BaseExc& error) {
    fail("the OpenEXR encoder failed ({})", error.what());
  }
  file.write(bytes.str());
}

}  // namespace

constinit const Codec exr_codec{
    .name = "OpenEXR",
    .extensions = exr_extensions,
    .recognises = [](std::string_view start) { return has_signature(start, "\x76\x2F\x31\x01"); },
    .decode = decode_exr,
    .storage_for = exr_storage,
    .encode = write_exr};

}  // namespace gaso::pictures
