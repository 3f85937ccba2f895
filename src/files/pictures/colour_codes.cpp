#include "pictures/colour_codes.hpp"

#include "colour/space.hpp"

namespace gaso::pictures {
namespace {

// sRGB's come first.
constexpr std::array<std::pair<Primaries, int>, 5> primaries_codes{{{Primaries::bt709, 1},
                                                                    {Primaries::bt601_625, 5},
                                                                    {Primaries::bt601_525, 6},
                                                                    {Primaries::bt2020, 9},
                                                                    {Primaries::display_p3, 12}}};
constexpr std::array<std::pair<Transfer, int>, 5> transfer_codes{{{Transfer::srgb, 13},
                                                                  {Transfer::bt1886, 1},
                                                                  {Transfer::linear, 8},
                                                                  {Transfer::pq, 16},
                                                                  {Transfer::hlg, 18}}};

}  // namespace

ColourCodes colour_codes_of(const Tags& tags) {
  const auto code = [](const auto& codes, auto value) {
    for (const auto& [tag, number] : codes) {
      if (tag == value) return number;
    }
    return codes.front().second;
  };
  return {code(primaries_codes, tags.primaries), code(transfer_codes, tags.transfer)};
}

bool read_colour_codes(ColourCodes codes, Tags& tags) {
  const auto primaries =
      std::ranges::find(primaries_codes, codes.primaries, &std::pair<Primaries, int>::second);
  const auto transfer =
      std::ranges::find(transfer_codes, codes.transfer, &std::pair<Transfer, int>::second);
  if (primaries == primaries_codes.end() || transfer == transfer_codes.end()) return false;
  tags.primaries = primaries->first;
  tags.transfer = transfer->first;
  return true;
}

void tag_with_video_codes(ColourCodes codes, Decoded& decoded) {
  if (!decoded.metadata.icc.empty()) return;
  const ColourCodes srgb = colour_codes_of({});
  if (codes.primaries == ColourCodes{}.primaries) codes.primaries = srgb.primaries;
  if (codes.transfer == ColourCodes{}.transfer) codes.transfer = srgb.transfer;
  // BT.601 and BT.2020 have numbers of their own for BT.709's curve.
  if (codes.transfer == 6 || codes.transfer == 14 || codes.transfer == 15) codes.transfer = 1;
  Tags tags = decoded.image.tags();
  if (!read_colour_codes(codes, tags)) {
    decoded.left_out.emplace_back(
        "is in a colour space that gaso does not know, and is taken for sRGB");
  } else if (!colour::is_like_srgb(tags)) {
    decoded.image.tags() = tags;
  }
}

}  // namespace gaso::pictures
