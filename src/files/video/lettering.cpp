#include "video/lettering.hpp"

#include <ass/ass.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"
#include "base/naming_file.hpp"
#include "base/shared_library.hpp"
#include "video/module.hpp"

namespace gaso::video {

#define GASO_LIBASS_FUNCTIONS(each)                                                            \
  each(ass_library_init) each(ass_library_done) each(ass_set_message_cb)                       \
      each(ass_set_extract_fonts) each(ass_add_font) each(ass_renderer_init)                   \
          each(ass_renderer_done) each(ass_set_frame_size) each(ass_set_storage_size)          \
              each(ass_set_pixel_aspect) each(ass_set_fonts) each(ass_new_track)               \
                  each(ass_free_track) each(ass_process_codec_private) each(ass_process_chunk) \
                      each(ass_flush_events) each(ass_set_cache_limits) each(ass_render_frame)

struct Libass {
#define GASO_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  GASO_LIBASS_FUNCTIONS(GASO_DECLARE)
#undef GASO_DECLARE
};

namespace {

Libass load_libass() try {
  const SharedLibrary library("libass.so.9");
  Libass functions;
#define GASO_BIND(name) \
  if (!library.bind(#name, functions.name)) fail("it lacks " #name);
  GASO_LIBASS_FUNCTIONS(GASO_BIND)
#undef GASO_BIND
  return functions;
} catch (const Error& error) {
  fail("text and subtitles need libass, which could not be loaded ({}); install libass9",
       error.what());
}

const Libass& libass() {
  static const Libass once = load_libass();
  return once;
}

// One colour through a mask, over samples whose alpha is straight.
void lay_over(const View& canvas, const ASS_Image& mask) {
  const int opacity = 255 - static_cast<int>(mask.color & 255);
  for (int y = 0; y < mask.h; ++y) {
    auto* pixel =
        reinterpret_cast<std::uint8_t*>(canvas.planes[0].row(mask.dst_y + y)) + 4L * mask.dst_x;
    for (const int cover : std::span(mask.bitmap + std::ptrdiff_t{y} * mask.stride, mask.w)) {
      if (const int over = cover * opacity; over != 0) {
        const int whole = over + (pixel[3] * (255 * 255 - over) + 127) / 255;
        for (int c = 0; c < 3; ++c) {
          const int colour = static_cast<int>(mask.color >> (24 - 8 * c) & 255);
          pixel[c] = (colour * over + pixel[c] * (whole - over) + whole / 2) / whole;
        }
        pixel[3] = (whole + 127) / 255;
      }
      pixel += 4;
    }
  }
}

}  // namespace

Script read_subtitles(const Source& source, int stream) {
  return naming_file("read", source.name,
                     [&] { return ffmpeg().read_subtitles(*source.open(), stream); });
}

struct Lettering::State {
  static void listen(int /*level*/, const char* format, va_list values, void* self) {
    if (!std::string_view(format).starts_with("fontselect: failed")) return;
    std::array<char, 128> text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    // Glyph 0 stands for the font as a whole.
    static_cast<State*>(self)->has_no_font |= std::strstr(text.data(), "glyph 0x0 ") != nullptr;
  }

  const Libass& api = libass();
  bool has_no_font = false;
  std::unique_ptr<ASS_Library, void (*)(ASS_Library*)> library{api.ass_library_init(),
                                                               api.ass_library_done};
  std::unique_ptr<ASS_Track, void (*)(ASS_Track*)> track{nullptr, api.ass_free_track};
  std::unique_ptr<ASS_Renderer, void (*)(ASS_Renderer*)> renderer{nullptr, api.ass_renderer_done};

  // Older versions of libass take text that they do not change as `char*`.
  void add(Script::Event event) const {
    api.ass_process_chunk(track.get(), event.line.data(), static_cast<int>(event.line.size()),
                          event.start, event.duration);
  }
};

Layout Lettering::layer_for(const Layout& picture) {
  return {picture.width, picture.height, {Channels::rgba}, 1, {.alpha = Alpha::straight}};
}

Lettering::Lettering(const Script& script, const Layout& picture)
    : state_(std::make_unique<State>()) {
  const Libass& api = state_->api;
  ASS_Library* library = state_->library.get();
  if (library == nullptr) throw std::bad_alloc();
  api.ass_set_message_cb(library, State::listen, state_.get());
  api.ass_set_extract_fonts(library, 1);
  for (Script::Font font : script.fonts)
    api.ass_add_font(library, font.name.data(), font.bytes.data(),
                     static_cast<int>(font.bytes.size()));
  state_->track.reset(api.ass_new_track(library));
  state_->renderer.reset(api.ass_renderer_init(library));
  if (!state_->track || !state_->renderer) throw std::bad_alloc();
  std::string header = script.header;
  api.ass_process_codec_private(state_->track.get(), header.data(),
                                static_cast<int>(header.size()));
  for (const Script::Event& event : script.events) state_->add(event);

  ASS_Renderer* renderer = state_->renderer.get();
  api.ass_set_frame_size(renderer, picture.width, picture.height);
  // By default it keeps the last 192 MB that it has drawn, though a line is seldom shown again.
  const auto frame_megabytes = static_cast<int>(std::int64_t{picture.width} * picture.height >> 20);
  api.ass_set_cache_limits(renderer, 0, 2 + 16 * frame_megabytes);
  api.ass_set_storage_size(renderer, picture.width, picture.height);
  // Letters are stored narrower where a player will widen them.
  api.ass_set_pixel_aspect(
      renderer, has_square_pixels(picture.tags) ? 1 : 1 / picture.tags.pixel_aspect.value());
  api.ass_set_fonts(renderer, nullptr, "sans-serif", ASS_FONTPROVIDER_AUTODETECT, nullptr, 1);

  // It starts as zeros, and the pages that are never drawn on cost nothing.
  const std::shared_ptr<void> samples = MemoryPool().take(packed_size(layer_for(picture)));
  canvas_ = packed_view(samples.get(), layer_for(picture));
  layer_ = {canvas_, samples};
}

Lettering::~Lettering() = default;

void Lettering::replace_events(const Script::Event& event) {
  state_->api.ass_flush_events(state_->track.get());
  state_->add(event);
  is_stale_ = true;
}

bool Lettering::draw(std::int64_t milliseconds) {
  int change = 0;
  const ASS_Image* mask = state_->api.ass_render_frame(state_->renderer.get(), state_->track.get(),
                                                       milliseconds, &change);
  if (state_->has_no_font)
    fail("there is no font to draw text with; install one, such as fonts-dejavu-core");
  if (!std::exchange(is_stale_, false) && change == 0) return false;
  for (int y = drawn_.top; y < drawn_.bottom; ++y)
    std::fill_n(canvas_.planes[0].row(y) + 4L * drawn_.left, 4 * (drawn_.right - drawn_.left),
                std::byte{});
  drawn_ = {canvas_.layout.width, canvas_.layout.height, 0, 0};
  for (; mask != nullptr; mask = mask->next) {
    if (mask->w == 0 || mask->h == 0) continue;
    lay_over(canvas_, *mask);
    drawn_ = {std::min(drawn_.left, mask->dst_x), std::min(drawn_.top, mask->dst_y),
              std::max(drawn_.right, mask->dst_x + mask->w),
              std::max(drawn_.bottom, mask->dst_y + mask->h)};
  }
  if (drawn_.bottom == 0) drawn_ = {};
  return true;
}

}  // namespace gaso::video
