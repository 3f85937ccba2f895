#include "scene/text/system_fonts.hpp"

#include <fontconfig/fontconfig.h>

#include <memory>
#include <string>

#include "base/error.hpp"

namespace gaso::scene {
namespace {

using Pattern = std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)>;

// fontconfig always offers its nearest, however far that is. Null if there is no font at all.
Pattern nearest(const std::string& family, const FcCharSet* characters = nullptr) {
  const Pattern wanted(FcPatternCreate(), FcPatternDestroy);
  FcPatternAddString(wanted.get(), FC_FAMILY, reinterpret_cast<const FcChar8*>(family.c_str()));
  FcPatternAddBool(wanted.get(), FC_OUTLINE, FcTrue);
  if (characters != nullptr) FcPatternAddCharSet(wanted.get(), FC_CHARSET, characters);
  FcConfigSubstitute(nullptr, wanted.get(), FcMatchPattern);
  FcDefaultSubstitute(wanted.get());
  FcResult result = FcResultNoMatch;
  return {FcFontMatch(nullptr, wanted.get(), &result), FcPatternDestroy};
}

std::optional<FontFile> file_of(const Pattern& font) {
  FcChar8* path = nullptr;
  FcBool has_outlines = FcFalse;
  int index = 0;
  if (!font || FcPatternGetString(font.get(), FC_FILE, 0, &path) != FcResultMatch)
    return std::nullopt;
  FcPatternGetBool(font.get(), FC_OUTLINE, 0, &has_outlines);
  FcPatternGetInteger(font.get(), FC_INDEX, 0, &index);
  if (has_outlines == FcFalse) return std::nullopt;
  return FontFile{reinterpret_cast<const char*>(path), index};
}

bool is_of_family(const Pattern& font, const std::string& family) {
  FcChar8* name = nullptr;
  for (int i = 0; FcPatternGetString(font.get(), FC_FAMILY, i, &name) == FcResultMatch; ++i) {
    if (FcStrCmpIgnoreCase(name, reinterpret_cast<const FcChar8*>(family.c_str())) == 0)
      return true;
  }
  return family == "sans-serif" || family == "serif" || family == "monospace";
}

}  // namespace

FontFile find_family(std::string_view family) {
  const std::string name(family);
  const Pattern font = nearest(name);
  const std::optional<FontFile> file = file_of(font);
  if (!file) fail("no font is installed; install one, such as Debian's fonts-dejavu-core");
  if (!is_of_family(font, name)) {
    fail("the font '{}' is not installed; `fc-list : family` lists those that are", family);
  }
  return *file;
}

std::optional<FontFile> find_font_with(char32_t character) {
  const std::unique_ptr<FcCharSet, decltype(&FcCharSetDestroy)> wanted(FcCharSetCreate(),
                                                                       FcCharSetDestroy);
  FcCharSetAddChar(wanted.get(), character);
  const Pattern font = nearest("sans-serif", wanted.get());
  FcCharSet* offered = nullptr;
  if (!font || FcPatternGetCharSet(font.get(), FC_CHARSET, 0, &offered) != FcResultMatch ||
      FcCharSetHasChar(offered, character) == FcFalse) {
    return std::nullopt;
  }
  return file_of(font);
}

}  // namespace gaso::scene
