#include "pictures/metadata.hpp"

#include <memory>

#include <cmath>
#include "colour/profiles.hpp"
#include "files.hpp"
#include "image/layout.hpp"
#include "pictures/bytes.hpp"
#include "pictures/exif.hpp"
#include "pictures/tiff_directory.hpp"

namespace gaso {
namespace {

using namespace std::string_literals;
using test::noise;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string field(int tag, int type, int count, int value) {
  using pictures::bytes_of;
  const std::string stored = type == 3 ? bytes_of(value, 2) + "\0\0"s : bytes_of(value, 4);
  return bytes_of(tag, 2) + bytes_of(type, 2) + bytes_of(count, 4) + stored;
}

// Big-endian, as many cameras write it: a make, an orientation, a size, an exposure and a
// thumbnail.
std::string camera_exif() {
  return "MM\0*\0\0\0\x08\0\3"s + field(0x010F, 2, 6, 122) + field(0x0112, 3, 1, 6) +
         field(0x8769, 4, 1, 50) + "\0\0\0\x5C\0\3"s + field(0x829A, 5, 1, 128) +
         field(0xA002, 3, 1, 4000) + field(0xA003, 4, 1, 3000) + "\0\0\0\0\0\2"s +
         field(0x0201, 4, 1, 136) + field(0x0202, 4, 1, 9) + "\0\0\0\0Maker\0\0\0\0\1\0\0\0\xFA"s +
         "thumbnail";
}

std::string profile_for(std::string_view space, std::size_t size = 200) {
  return std::string(size, 'p').replace(16, 4, space);
}

class Carried : public test::Files {
 protected:
  // Returns what is read back.
  Metadata through(std::string_view name, const ConstView& image, const Metadata& given) {
    notes = save(image, folder / name, {.metadata = given});
    Metadata found;
    loaded = load(folder / name, {.metadata = &found});
    return found;
  }
  static Metadata metadata_of(Metadata::Content content) {
    return Metadata(std::make_shared<Metadata::Content>(std::move(content)));
  }

  Image loaded;
};

TEST_F(Carried, GoesFromEveryFormatToEveryOther) {
  const Metadata::Content camera{
      .icc = profile_for("RGB ", 70000),
      .exif = camera_exif(),
      .xmp = "<a tiff:Orientation='6'><exif:PixelXDimension>4000</exif:PixelXDimension></a>"};
  const Metadata first = through("a.jpg", noise(8, 4, "rgb8"), metadata_of(camera));
  EXPECT_THAT(notes, IsEmpty());
  EXPECT_THAT(read_file(folder / "a.jpg"), Not(HasSubstr("thumbnail")));
  EXPECT_EQ(describe(loaded.layout()), "4x8 rgb8");

  const std::array names{"b.png", "b.jpg", "b.tif", "b.webp"};
  for (const char* from : names) {
    for (const char* to : names) {
      SCOPED_TRACE(from + " to "s + to);
      const Metadata last =
          through(to, noise(5, 3, "rgb8"), through(from, noise(9, 7, "rgb8"), first));
      EXPECT_THAT(notes, IsEmpty());
      EXPECT_EQ(describe(loaded.layout()), "5x3 rgb8");
      EXPECT_EQ(last.icc_profile(), camera.icc);
      EXPECT_EQ(last.xmp(),
                "<a tiff:Orientation=\"1\"><exif:PixelXDimension>5</exif:PixelXDimension></a>");
      const pictures::TiffDirectory top = pictures::first_tiff_directory(last.exif());
      const auto details = pictures::read_tiff_directory(last.exif(), top.number(0x8769));
      ASSERT_TRUE(top.find(0x010F) != nullptr && details.find(0x829A) != nullptr);
      EXPECT_EQ(top.find(0x010F)->value, "Maker\0"s);
      EXPECT_EQ(details.find(0x829A)->value, "\1\0\0\0\xFA\0\0\0"s);
      EXPECT_EQ(details.number(0xA002), 5);
      EXPECT_EQ(details.number(0xA003), 3);
    }
  }
}

TEST_F(Carried, KeepsTheResolution) {
  for (const char* name : {"a.png", "a.jpg", "a.tif"}) {
    const Metadata found =
        through(name, noise(2, 2, "gray8"), metadata_of({.dots_across = 204, .dots_down = 98}));
    EXPECT_NEAR(found.content()->dots_across, 204, 0.02);
    EXPECT_NEAR(found.content()->dots_down, 98, 0.02);
  }
}

TEST_F(Carried, ChangesAProfileToSuitTheSamples) {
  const IccProfile steep = colour::make_profile(colour::chromaticities_of(Primaries::bt2020), 1.8);
  const auto light_of_half = [&] {
    return colour::space_of(loaded.tags())->curves[1].lights.at(2040);
  };
  Image gray = noise(2, 2, "gray8");
  gray.tags().profile = steep;
  EXPECT_TRUE(colour::is_profile_for(through("a.png", gray, {}).icc_profile(), true));
  EXPECT_NEAR(light_of_half(), std::pow(0.5, 1.8), 1e-3);
  const Image with_gray_profile = std::move(loaded);
  EXPECT_TRUE(
      colour::is_profile_for(through("a.webp", with_gray_profile, {}).icc_profile(), false));
  EXPECT_NEAR(light_of_half(), std::pow(0.5, 1.8), 1e-3);
}

TEST_F(Carried, GivesAProfileOnlyToAnImageThatSaysNothingElseOfItsColours) {
  Image image = noise(2, 2, "rgb16");
  image.tags().primaries = Primaries::display_p3;
  const Metadata wide = through("a.tif", image, {});
  EXPECT_THAT(wide.icc_profile(), Not(IsEmpty()));
  EXPECT_EQ(through("a.png", noise(2, 2, "rgb8"), wide).icc_profile(), wide.icc_profile());
  image.tags() = {.transfer = Transfer::pq, .primaries = Primaries::bt2020};
  EXPECT_THAT(through("a.png", image, wide).icc_profile(), IsEmpty());
  EXPECT_EQ(loaded.layout(), image.layout());
  through("b.tif", image, {});
  EXPECT_THAT(notes, ElementsAre(HasSubstr("tone-mapped")));
}

TEST_F(Carried, SaysWhatDoesNotFit) {
  const std::string exif = "II*\0\0\0\0\0"s + std::string(70000, 'e');
  const auto notes_of = [&](const char* name) {
    return save(noise(2, 2, "rgb8"), folder / name,
                {.metadata = metadata_of({.exif = exif}), .policy = MetadataPolicy::all});
  };
  EXPECT_THAT(notes_of("a.ppm"), ElementsAre(HasSubstr("cannot hold EXIF")));
  EXPECT_THAT(notes_of("a.jpg"), ElementsAre(HasSubstr("EXIF data of this size")));
  EXPECT_THAT(notes_of("a.png"), IsEmpty());
  EXPECT_EQ(load(folder / "a.png").view().metadata.exif(), exif);
}

TEST_F(Carried, DropsTheThumbnailInXmp) {
  const Metadata given =
      metadata_of({.xmp = "<a>x<xmp:Thumbnails kind='a'>face</xmp:Thumbnails>y</a>"});
  EXPECT_EQ(through("a.png", noise(2, 2, "rgb8"), given).xmp(), "<a>xy</a>");
}

TEST(Exif, HoldsASizeThatOutgrowsItsField) {
  std::string exif = camera_exif();
  pictures::set_exif_size(exif, 70000, 2);
  EXPECT_THAT(exif,
              AllOf(HasSubstr(field(0xA002, 4, 1, 70000)), HasSubstr(field(0xA003, 4, 1, 2))));
}

TEST(Exif, NeverGrowsHoweverItIsDamaged) {
  const std::string whole = camera_exif();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    for (std::string exif : {whole.substr(0, at), std::string(whole).replace(at, 1, 1, '\xFF'),
                             std::string(whole).replace(at, 1, 1, '\x08')}) {
      EXPECT_LT(pictures::exif_of_tiff(exif).size(), 4 * whole.size());
      pictures::set_exif_upright(exif);
      EXPECT_EQ(pictures::exif_orientation(exif), 1);
      pictures::set_exif_size(exif, 1, 1);
      pictures::remove_exif_previews(exif);
      EXPECT_LE(exif.size(), whole.size());
    }
  }
}

}  // namespace
}  // namespace gaso
