#include "shell.hpp"

namespace gaso::test {
namespace {

class CliArrays : public Cli {
 protected:
  CliArrays() { save(image_of(layout_of(2, 1, "gray8"), {0, 255}), work / "two.png"); }
};

TEST_F(CliArrays, ArePrintedAsCsv) {
  EXPECT_EQ(output_of("gaso run two.png - -f stats; gaso run two.png - -f integral; echo end"),
            "frame,channel,minimum,maximum,mean,deviation\n0,0,0,255,127.5,127.5\n"
            "frame,channel,row,0,1\n0,0,0,0,255\nend\n");
}

TEST_F(CliArrays, HaveALineForEachFileAndFrame) {
  EXPECT_EQ(
      output_of("mkdir many; cp two.png many/a,b.png; gaso run noise:2x2x2:yuv420p many/c.y4m; "
                "gaso run many all.csv -f 'convert(gray8) | histogram(1)'; cat all.csv"),
      "file,frame,channel,0\n\"a,b.png\",0,0,2\nc.y4m,0,0,4\nc.y4m,1,0,4\n");
}

TEST_F(CliArrays, AreSavedForNumPy) {
  output_of("gaso run in.png counts.npy -f histogram");
  EXPECT_THAT(read_file(work / "counts.npy"),
              testing::HasSubstr("'<u8', 'fortran_order': False, 'shape': (3, 256)"));
}

TEST_F(CliArrays, AreNotPictures) {
  expect_error("gaso run in.png out.png -f stats", 2, "cannot hold an array of f64");
  expect_error("gaso run in.png out.y4m -f stats", 2, "write to a .csv file");
  expect_error("gaso run in.png out.csv -f invert", 2, "ends in histogram, stats or integral");
}

}  // namespace
}  // namespace gaso::test
