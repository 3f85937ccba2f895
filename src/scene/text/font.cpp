#include "gaso/scene/font.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <list>
#include <map>

#include "base/error.hpp"
#include "scene/text/atlas.hpp"
#include "scene/text/face.hpp"

namespace gaso::scene {
namespace {

struct Glyph : ShapedGlyph {
  const Face* face = nullptr;
  bool is_space = false;
};

using Line = std::vector<Glyph>;

float checked_size(float size) {
  if (!(size >= 1 && size <= 2000))
    fail<UsageError>("a font's size is from 1 to 2000 pixels, not {}", size);
  return size;
}

// Where the line that starts at `first` ends, after at least one cluster.
Line::const_iterator end_of_line(Line::const_iterator first, Line::const_iterator end,
                                 float width) {
  auto last_cluster = end;
  auto last_word = end;
  float pen = 0;
  for (auto glyph = first; glyph != end; ++glyph) {
    if (glyph != first && glyph->cluster != glyph[-1].cluster) {
      last_cluster = glyph;
      if (glyph[-1].is_space && !glyph->is_space) last_word = glyph;
    }
    pen += glyph->advance;
    if (pen > width && !glyph->is_space && last_cluster != end) {
      return last_word != end ? last_word : last_cluster;
    }
  }
  return end;
}

}  // namespace

struct Font::State {
  State(const Graphics& graphics, const FontFile& file, float em)
      : size(checked_size(em)), atlas(graphics, size > 32 ? 2048 : 1024) {
    faces.emplace_back(file, size);
  }

  const Face& face_for(char32_t character) {
    if (character == '\t' || faces.front().has(character)) return faces.front();
    const Face*& face = fallbacks[character];
    if (face != nullptr) return *face;
    auto found =
        std::ranges::find_if(faces, [&](const Face& other) { return other.has(character); });
    if (found == faces.end()) {
      const std::optional<FontFile> file = find_font_with(character);
      found = file ? std::ranges::find(faces, *file, &Face::file) : faces.begin();
      if (found == faces.end()) found = faces.emplace(faces.end(), *file, size);
    }
    face = &*found;
    return *face;
  }

  Line shape(std::vector<std::uint32_t> characters) {
    for (auto tab = characters.begin();
         (tab = std::ranges::find(characters, '\t')) != characters.end();) {
      *tab = ' ';
      characters.insert(tab, 3 - (tab - characters.begin()) % 4, ' ');
    }
    Line line;
    for (std::size_t begin = 0, end = 0; begin < characters.size(); begin = end) {
      const Face& face = face_for(characters[end++]);
      while (end < characters.size() &&
             (is_mark(characters[end]) || &face_for(characters[end]) == &face))
        ++end;
      for (const ShapedGlyph& glyph : face.shape(characters, begin, end)) {
        line.push_back({glyph, &face, characters[glyph.cluster] == ' '});
      }
    }
    return line;
  }

  std::vector<Line> lay_out(std::string_view text, float width) {
    std::vector<Line> lines;
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t end = std::min(text.find('\n', start), text.size());
      std::vector<std::uint32_t> characters = characters_of(text.substr(start, end - start));
      std::erase(characters, '\r');
      const Line whole = shape(std::move(characters));
      auto first = whole.begin();
      do {
        const auto last = width > 0 ? end_of_line(first, whole.end(), width) : whole.end();
        Line& line = lines.emplace_back(first, last);
        while (last != whole.end() && !line.empty() && line.back().is_space) line.pop_back();
        first = last;
      } while (first != whole.end());
      start = end + 1;
    }
    return lines;
  }

  // Its position is its corner's, from the pen. A blank has no texture.
  const Sprite& sprite_of(const Glyph& glyph) {
    const std::pair key(glyph.face, glyph.id);
    if (const auto found = drawn.find(key); found != drawn.end()) return found->second;
    const auto [image, corner] = glyph.face->draw(glyph.id);
    Sprite sprite = image.layout().width > 0 ? atlas.add(image) : Sprite();
    sprite.position = corner;
    return drawn[key] = sprite;
  }

  float size;
  Atlas atlas;
  std::list<Face> faces;  // The first is the font's own.
  std::map<char32_t, const Face*> fallbacks;
  std::map<std::pair<const Face*, unsigned>, Sprite> drawn;
};

Font::Font(std::shared_ptr<State> state) : state_(std::move(state)) {}

Font::Font(const Graphics& graphics, const std::filesystem::path& file, float size)
    : Font(std::make_shared<State>(graphics, FontFile{file}, size)) {}

Font Font::installed(const Graphics& graphics, std::string_view family, float size) {
  return Font(std::make_shared<State>(graphics, find_family(family), size));
}

std::vector<Sprite> Font::sprites(std::string_view text, glm::vec2 position,
                                  const TextOptions& options) const {
  std::vector<Sprite> sprites;
  glm::vec2 pen(position.x, position.y + state_->faces.front().ascent());
  for (const Line& line : state_->lay_out(text, options.width)) {
    for (const Glyph& glyph : line) {
      if (const Sprite& drawn = state_->sprite_of(glyph); drawn.texture) {
        Sprite& sprite = sprites.emplace_back(drawn);
        sprite.position += glm::round(pen + glyph.offset);  // Between pixels it would be blurred.
        sprite.tint = options.color;
      }
      pen.x += glyph.advance;
    }
    pen = {position.x, pen.y + line_height()};
  }
  return sprites;
}

glm::vec2 Font::measure(std::string_view text, const TextOptions& options) const {
  glm::vec2 size(0);
  for (const Line& line : state_->lay_out(text, options.width)) {
    float width = 0;
    for (const Glyph& glyph : line) width += glyph.advance;
    size = {std::max(size.x, width), size.y + line_height()};
  }
  return size;
}

float Font::line_height() const { return state_->faces.front().line_height(); }

}  // namespace gaso::scene
