#include "viewer/stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "image/layout.hpp"
#include "image/samples.hpp"
#include "viewer/theme.hpp"

namespace gaso::viewer {
namespace {

using scene::Rect;
using scene::Sprite;

constexpr int checks_across = 512;
constexpr float check_side = 12;

Image make_checks() {
  Image image({checks_across, checks_across, {Channels::gray}});
  std::byte* sample = image.view().planes[0].data;
  for (int i = 0; i < checks_across * checks_across; ++i) {
    sample[i] = (i + i / checks_across) % 2 == 0 ? std::byte{70} : std::byte{94};
  }
  return image;
}

float fitting(glm::vec2 size, glm::vec2 room) { return std::min(room.x / size.x, room.y / size.y); }

std::string samples_at(const ConstView& view, glm::ivec2 pixel) {
  constexpr std::array<std::string_view, 9> names{"Y",    "YA",  "RGB", "BGR", "RGBA",
                                                  "BGRA", "YUV", "YUV", "YUV"};
  const Format& format = view.layout.format;
  std::string text;
  for (int channel = 0; channel < format.channel_count(); ++channel) {
    const bool is_chroma = format.is_yuv() && channel > 0;
    const int x = is_chroma && format.channels != Channels::yuv444 ? pixel.x / 2 : pixel.x;
    const int y = is_chroma && format.channels == Channels::yuv420 ? pixel.y / 2 : pixel.y;
    text += fmt::format("  {} {:.6g}", names.at(static_cast<int>(format.channels))[channel],
                        read_sample(view, x, y, channel));
  }
  return text;
}

}  // namespace

Stage::Stage(const scene::Graphics& graphics)
    : graphics_(graphics), checks_(graphics, make_checks()) {}

glm::vec2 Stage::Side::natural_size() const {
  return glm::vec2(texture.size()) * glm::vec2(picture.pixel_aspect, 1);
}

void Stage::show(const Picture& before, const Picture& after) {
  for (int i = 0; const Picture* picture : {&before, &after}) {
    Side& side = sides_[i++];
    const ConstView& pixels = picture->shown.view;
    if (side.texture && side.picture.shown.owner == picture->shown.owner &&
        side.picture.shown.view.planes[0].data == pixels.planes[0].data) {
      continue;
    }
    const glm::ivec2 size(pixels.layout.width, pixels.layout.height);
    if (!side.texture || side.texture.size() != size) {
      side.texture = scene::Texture(graphics_, size);
    }
    side.texture.write(pixels);
    side.picture = *picture;
  }
}

glm::vec2 Stage::middle() const {
  return glm::vec2(area_.x, area_.y) + glm::vec2(area_.width, area_.height) / 2.0F;
}
int Stage::line() const {
  return area_.x + (is_split ? std::lround(std::clamp(split, 0.0F, 1.0F) * area_.width) : 0);
}
bool Stage::is_at_line(glm::vec2 point) const {
  return is_split && std::abs(point.x - line()) <= 10;
}

float Stage::zoom() const {
  const float whole = fitting(sides_[1].natural_size(), glm::vec2(area_.width, area_.height));
  // An enlargement is by a whole number, so that all pixels are alike.
  return zoom_.value_or(whole > 1 ? std::floor(whole) : whole);
}

void Stage::zoom_by(float factor, glm::vec2 about) {
  const float former = zoom();
  zoom_ = std::clamp(former * factor, 1.0F / 64, 256.0F);
  pan((about - middle()) * (1 - *zoom_ / former));
}

void Stage::pan(glm::vec2 pixels) {
  centre_ = glm::clamp(centre_ - pixels / (zoom() * sides_[1].natural_size()), -0.5F, 0.5F);
}

void Stage::fit() {
  zoom_.reset();
  centre_ = {};
}

Stage::Placement Stage::place(const Side& side) const {
  const glm::vec2 frame = zoom() * sides_[1].natural_size();
  const glm::vec2 size = side.natural_size() * fitting(side.natural_size(), frame);
  return {glm::floor(middle() - centre_ * frame - size / 2.0F),
          size / glm::vec2(side.texture.size())};
}

std::string Stage::probe(glm::vec2 point) const {
  if (is_empty() || !contains(area_, point)) return "";
  const bool is_before = point.x < line();
  const Side& side = sides_[is_before ? 0 : 1];
  const auto [corner, scale] = place(side);
  const glm::ivec2 pixel = glm::floor((point + 0.5F - corner) / scale);
  if (!contains({0, 0, side.texture.size().x, side.texture.size().y}, pixel)) return "";
  return fmt::format("{} ({}, {}){}", is_before ? "before" : "after", pixel.x, pixel.y,
                     samples_at(side.picture.samples.view, pixel));
}

void Stage::draw_side(scene::Canvas& canvas, const Side& side, int left, int right) const {
  const auto [corner, scale] = place(side);
  const glm::vec2 low = glm::max(corner, glm::vec2(left, area_.y));
  const glm::vec2 high = glm::min(glm::round(corner + scale * glm::vec2(side.texture.size())),
                                  glm::vec2(right, area_.y + area_.height));
  const Rect seen{static_cast<int>(low.x), static_cast<int>(low.y),
                  static_cast<int>(high.x - low.x), static_cast<int>(high.y - low.y)};
  if (seen.empty()) return;
  const bool has_alpha = side.picture.samples.view.layout.format.has_alpha();
  if (has_alpha) {
    canvas.draw(Sprite{.texture = checks_,
                       .position = glm::vec2(area_.x, area_.y) - low,
                       .scale = glm::vec2(check_side),
                       .sampling = scene::Sampling::nearest},
                {.viewport = seen});
  }
  const scene::Sampling sampling = scale.y < 1 ? scene::Sampling::mipmaps
                                   : scale.y < 3 && scale != glm::floor(scale)
                                       ? scene::Sampling::linear
                                       : scene::Sampling::nearest;
  canvas.draw(
      Sprite{
          .texture = side.texture, .position = corner - low, .scale = scale, .sampling = sampling},
      {.viewport = seen});
}

void Stage::draw(scene::Canvas& canvas, const scene::Font& font) const {
  canvas.clear(theme::stage, area_);
  if (is_empty()) return;
  draw_side(canvas, sides_[0], area_.x, line());
  draw_side(canvas, sides_[1], line(), area_.x + area_.width);
  if (!is_split) return;

  const glm::vec2 top(line() - area_.x, 0);
  const glm::vec2 grip = top + glm::vec2(0, area_.height / 2);
  std::vector<Sprite> sprites{box(top - glm::vec2(1, 0), {2, area_.height}, theme::text),
                              box(grip - glm::vec2(5, 22), {10, 44}, theme::text),
                              box(grip - glm::vec2(1, 12), {2, 24}, theme::panel)};
  constexpr glm::vec2 margin(9, 4);
  for (const std::string_view word : {"before", "after"}) {
    const glm::vec2 size = glm::ceil(font.measure(word)) + 2.0F * margin;
    const glm::vec2 corner = top + glm::vec2(word == "before" ? -10 - size.x : 10, 12);
    sprites.push_back(box(corner, size, {0, 0, 0, 0.6F}));
    std::ranges::move(font.sprites(word, corner + margin, {theme::text}),
                      std::back_inserter(sprites));
  }
  canvas.draw(sprites, {.viewport = area_});
}

}  // namespace gaso::viewer
