#include <sys/resource.h>
#include <unistd.h>

#include <set>
#include <string>

#include "shell.hpp"

namespace gaso {
namespace {

namespace fs = std::filesystem;
using test::identical;
using test::layout_of;
using test::Outcome;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Names = std::set<std::string>;

class Folders : public test::CliOnDevice {
 protected:
  // Each is a PNG of `input`, whatever its name.
  void add(const Names& names) const {
    for (const std::string& name : names) {
      fs::create_directories((work / name).parent_path());
      fs::copy_file(work / "in.png", work / name);
    }
  }
  Names files_in(std::string_view folder) const {
    Names names;
    for (const auto& file : fs::recursive_directory_iterator(work / folder)) {
      if (!file.is_directory()) names.insert(file.path().lexically_relative(work / folder));
    }
    return names;
  }
  // Expects this status, and returns standard error.
  std::string messages(std::string_view arguments, int status = 0) const {
    const Outcome outcome = shell(run(arguments));
    EXPECT_EQ(outcome.status, status) << arguments << "\n" << outcome.err;
    return outcome.err;
  }
};

INSTANTIATE_TEST_SUITE_P(, Folders, testing::Values("cpu", "cuda"),
                         [](const auto& instance) { return instance.param; });

TEST_P(Folders, KeepTheirTreeAndOddNames) {
  const Names names{"a b.png",        "写真/夏 1.PNG", "100%d.png",
                    "x/y/http:z.Tif", "[1]*.png",      "-f.png",
                    "noise:1.png",    "\xFF\n.png",    std::string(251, 'n') + ".png"};
  for (const std::string& name : names) add({"from [1]/" + name});
  output_of(run("'from [1]' new/out -f invert --jobs 3"));
  EXPECT_EQ(files_in("new/out"), names);
  for (const std::string& name : names) EXPECT_TRUE(holds("new/out/" + name, "invert")) << name;
  EXPECT_THAT(read_file(work / "new/out/x/y/http:z.Tif"), testing::StartsWith("II*"));

  output_of("cd 'from [1]' && " + run("-- -f.png -g%d.png") + " && " + run("100%d.png ../one/") +
            " && " + run("'[1]*.png' ../one") + " && " + run("noise:1.png ../one --ext .tif"));
  EXPECT_TRUE(holds("from [1]/-g%d.png", ""));
  EXPECT_EQ(files_in("one"), (Names{"100%d.png", "[1]*.png", "noise:1.tif"}));
}

TEST_P(Folders, MayHoldManySizesAndFormats) {
  fs::create_directory(work / "from");
  const auto picture = [](int i) {
    return noise_image(layout_of(20 + i % 12, 9, i % 3 == 0 ? "gray16" : "rgb8"), i);
  };
  for (int i = 0; i < 30; ++i) save(picture(i), work / fmt::format("from/{}.png", i));
  output_of(run("from out -f invert -j 4") + " && " + run("out back -f invert --ext npy"));
  for (int i = 0; i < 30; ++i) {
    EXPECT_TRUE(identical(load(work / fmt::format("back/{}.npy", i)), picture(i)));
  }
}

TEST_P(Folders, DoNotCompileForEverySize) {
  constexpr int files = 16;
  fs::create_directory(work / "from");
  const auto picture = [](int i) { return noise_image(layout_of(41 + 2 * i, 20, "gray8"), i); };
  for (int i = 0; i < files; ++i) save(picture(i), work / fmt::format("from/{}.png", i));
  for (const char* chain : {"flip(x)", "center_crop(24, 16)", "letterbox(90, 20)"}) {
    fs::remove_all(scratch / "cache");
    output_of(run(fmt::format("from out -y -j 1 -f '{}'", chain)));
    EXPECT_LT(std::distance(fs::directory_iterator(scratch / "cache"), {}), files / 2) << chain;
    for (int i = 0; i < files; ++i) {
      const Image image = picture(i);
      const auto graph = engine::build_graph(Pipeline::parse(chain), image.layout(), {});
      EXPECT_TRUE(
          identical(load(work / fmt::format("out/{}.png", i)), graph::evaluate(graph, image)));
    }
  }
}

TEST_P(Folders, TakeNoMoreMemoryForTenTimesTheFiles) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer holds on to freed memory";
#endif
  const auto peak_for = [&](int files) {
    fs::create_directories(work / "from");
    for (int i = 0; i < files; ++i) {
      const fs::path file = work / fmt::format("from/{}.npy", i);
      if (!fs::exists(file)) save(noise_image(layout_of(200 + i % 50, 150, "rgb8")), file);
    }
    const std::string program = fs::canonical("/proc/self/exe").parent_path() / "gaso";
    const std::string line = fmt::format(
        "cd '{}'; GASO_CACHE_DIR=cache exec '{}' run --device {} from out -y -j 2 --ext jpg -f "
        "invert",
        work.path().string(), program, GetParam());
    const pid_t child = fork();
    if (child == 0) _exit(execl("/bin/sh", "sh", "-c", line.c_str(), nullptr));
    int status = -1;
    rusage usage{};
    wait4(child, &status, 0, &usage);
    EXPECT_EQ(status, 0);
    return static_cast<double>(usage.ru_maxrss);
  };
  peak_for(20);  // Fills the cache.
  const double few = peak_for(20);
  const double many = peak_for(200);
  EXPECT_LE(many, 1.1 * few);
  RecordProperty("kibibytes", fmt::format("{} and {}", few, many));
}

TEST_P(Folders, SendVideosThroughTheVideoPath) {
  add({"from/a.png"});
  fs::create_directory(work / "from/clips");
  output_of(run("noise:16x8x5:yuv420p 'from/clips/夏 %d.Y4M'"));
  work.write("from/bad.y4m", "YUV4MPEG2 W0");
  EXPECT_THAT(messages("from out --ext tif -f 'flip(y)'", 1),
              AllOf(HasSubstr("error: cannot read 'from/bad.y4m'"), HasSubstr("1 of 3 failed")));
  EXPECT_EQ(files_in("out"), (Names{"a.tif", "clips/夏 %d.Y4M"}));
  output_of(run("'from/clips/夏 %d.Y4M' alone.y4m -f 'flip(y)'"));
  EXPECT_EQ(read_file(work / "out/clips/夏 %d.Y4M"), read_file(work / "alone.y4m"));
  EXPECT_THAT(messages("from/clips again --ext png"), HasSubstr("--ext has no effect"));
  expect_error(run("from n%d.png"), 2, "is a video");
}

TEST_P(Folders, NeverReplaceAnAnimationByItsFirstPicture) {
  if (shell(run("noise:8x8x3:rgb8 a.webp")).status != 0) GTEST_SKIP() << "FFmpeg is missing";
  EXPECT_THAT(messages("a.webp first.png"), HasSubstr("is animated"));
  messages("a.webp a.webp -y");
  EXPECT_THAT(messages("a.webp second.png"), HasSubstr("is animated"));
}

TEST_P(Folders, GoOnAfterABadFile) {
  add({"from/a.png", "from/cut.png", "from/z.png"});
  fs::resize_file(work / "from/cut.png", 100);
  save(noise_image(layout_of(2, 2, "rgb8")), work / "from/small.png");
  fs::create_symlink("nowhere", work / "from/gone.jpg");
  EXPECT_THAT(messages("from out -f 'crop(0, 0, 9, 9)'", 1),
              AllOf(HasSubstr("error: cannot read 'from/cut.png'"), HasSubstr("'from/gone.jpg'"),
                    HasSubstr("error: 'from/small.png': "), HasSubstr("error: 3 of 5 failed\n")));
  EXPECT_EQ(files_in("out"), (Names{"a.png", "z.png"}));
  EXPECT_THAT(messages("'from/?.png' none -f 'crop(0, 0, 99, 99)'", 2), HasSubstr("2 of 2 failed"));
  EXPECT_FALSE(fs::exists(work / "none"));
}

TEST_P(Folders, FailAfterTheRestIfAPictureIsOfAKindThatIsNotRead) {
  add({"from/a.png"});
  work.write("from/raw.NEF", std::string("II*\0", 4) + std::string(99, 'x'));
  EXPECT_THAT(messages("from out", 1), HasSubstr("that gaso cannot read: 'from/raw.NEF'"));
  EXPECT_EQ(files_in("out"), (Names{"a.png"}));
  EXPECT_THAT(messages("from out.csv -f stats", 1), HasSubstr("cannot read: 'from/raw.NEF'"));
  work.write("from/cut.png", read_file(work / "from/a.png", 40));
  EXPECT_THAT(messages("from again", 1),
              testing::AllOf(HasSubstr("1 of 2 failed"), HasSubstr("'from/raw.NEF'")));
}

TEST_P(Folders, LeaveOutWhatIsNoPictureAndSaySo) {
  add({"from/a.png", "from/._a.png", "from/.git/b.png", "from/scan.001", "from/scan.002"});
  work.write("from/notes.txt", "P1 is the first thing to do, and this is not a picture of it.");
  output_of("mkfifo from/pipe.png");
  EXPECT_THAT(messages("from out"), AllOf(HasSubstr("'from/pipe.png', 'from/notes.txt'\n"),
                                          HasSubstr("hidden: 'from/._a.png'\n")));
  EXPECT_EQ(files_in("out"), (Names{"a.png", "scan.001.png", "scan.002.png"}));
  fs::create_directory(work / "empty");
  expect_error(run("empty out"), 1, "holds no pictures");
}

TEST_P(Folders, SayOnceWhatManyFilesLose) {
  add({"from/a.png", "from/b.png", "from/c.png"});
  EXPECT_EQ(messages("from out --ext jpg -f 'convert(rgba8)'"),
            "note: 'from/a.png' and 2 more: the output cannot hold alpha, so it is flattened on "
            "white\n");
}

TEST_P(Folders, ReplaceOrSkipOnlyWhenTold) {
  add({"from/a.png", "from/b.png", "out/b.png"});
  expect_error(run("from out -f invert"), 1, "'out/b.png' already exists; add -y");
  EXPECT_THAT(messages("from out -f invert --skip-existing"), HasSubstr("skipped 1 of 2"));
  EXPECT_TRUE(holds("out/a.png", "invert"));
  EXPECT_THAT(messages("from out -f invert --skip-existing -y"), HasSubstr("skipped 2 of 2"));
  EXPECT_THAT(messages("in.png out/b.png -f invert --skip-existing"), HasSubstr("is kept"));
  EXPECT_TRUE(holds("out/b.png", ""));
  output_of(run("from out -f invert -y"));
  EXPECT_TRUE(holds("out/b.png", "invert"));
}

TEST_P(Folders, NeverWriteOneFileTwiceOrOverAnotherInput) {
  add({"from/a.png", "from/a.jpg", "top/sub/x.png", "top/sub/sub/x.png", "linked/a.png"});
  expect_error(run("from out --ext tif -y"), 1,
               "'from/a.jpg' and 'from/a.png' would both be written to 'out/a.tif'");
  expect_error(run("top/sub top -y"), 1, "would replace 'top/sub/x.png', which is another input");
  fs::create_symlink("a.png", work / "linked/b.png");
  expect_error(run("linked linked -y -f invert"), 1, "would both be written");
}

TEST_P(Folders, MayBeWrittenInsideOrOverThemselves) {
  add({"from/a.png", "from/sub/b.png"});
  for (int time = 0; time < 2; ++time) output_of(run("from ./from/out/ -y -f invert"));
  EXPECT_EQ(files_in("from/out"), (Names{"a.png", "sub/b.png"}));
  expect_error(run("from/sub from/sub -f invert"), 1, "already exists");
  output_of(run("from/sub from/sub -f invert -y"));
  EXPECT_TRUE(holds("from/sub/b.png", "invert"));
}

TEST_P(Folders, FollowLinksButNotInCircles) {
  add({"from/sub/a.png", "elsewhere/b.png"});
  fs::create_directory_symlink("..", work / "from/sub/up");
  fs::create_directory_symlink("../elsewhere", work / "from/far");
  fs::create_symlink("self", work / "from/self");
  EXPECT_THAT(messages("from out"), HasSubstr("'from/sub/up' leads back"));
  EXPECT_EQ(files_in("out"), (Names{"far/b.png", "sub/a.png"}));
}

TEST_P(Folders, AreChosenFromByGlobs) {
  add({"[x]/a.png", "[x]/夏.png", "[x]/ab.jpg", "[x]/s/c.png", "[x]/s/t/d.png", "[x]/.e.png"});
  const auto found = [&](std::string_view glob) {
    fs::remove_all(work / "out");
    output_of(run(fmt::format("'{}' out", glob)));
    return files_in("out");
  };
  EXPECT_THAT(found("[x]/?.png"), ElementsAre("a.png", "夏.png"));
  EXPECT_THAT(found("[x]/*"), ElementsAre("a.png", "ab.jpg", "夏.png"));
  EXPECT_THAT(found("[x]/*/*.png"), ElementsAre("s/c.png"));
  EXPECT_THAT(found("*x*/**/[a-d].png"), ElementsAre("[x]/a.png", "[x]/s/c.png", "[x]/s/t/d.png"));
  EXPECT_THAT(found((work / "[x]/s/**").string()), ElementsAre("c.png", "t/d.png"));
  expect_error(run("'[x]/*.tif' none"), 1, "matches");
  expect_error(run("./*x*/*.png none"), 2, "put it in quotes");
}

TEST_P(Folders, MayBeNumberedSequences) {
  add({"s/f007.png", "s/f009.png", "s/f1000.png", "s/f08.png", "s/g007.png"});
  output_of(run("s/f%03d.png kept") + " && " + run("s/f%03d.png renamed/%d_%.tif"));
  EXPECT_EQ(files_in("kept"), (Names{"f007.png", "f009.png", "f1000.png"}));
  EXPECT_EQ(files_in("renamed"), (Names{"7_%.tif", "9_%.tif", "1000_%.tif"}));

  add({"n/p9.png"});
  output_of(run("in.png n/p10.png -f invert") + " && " + run("n counted/%02d.png"));
  EXPECT_TRUE(holds("counted/01.png", ""));
  EXPECT_TRUE(holds("counted/02.png", "invert"));
}

TEST_P(Folders, AreCheckedBeforeAnyWork) {
  add({"from/a.png"});
  expect_error(run("from out.png"), 2, "write to a folder");
  expect_error(run("from in.png/out"), 1, "it is a file, not a folder");
  expect_error(run("from out --ext doc"), 2, "does not write .doc");
  expect_error(run("from out --ext a/b.png"), 2, "--ext takes");
  expect_error(run("from out --quality 0"), 2, "from 1 to 100");
  expect_error(run("from out --jobs 0"), 2, "at least 1");
  expect_error(run("in.png out.png --ext jpg"), 2, "is a folder");
  expect_error(run("missing/ out/"), 1, "missing");
  expect_error(run("missing.png out/"), 1, "there is no such file");
  expect_error("CUDA_VISIBLE_DEVICES= gaso run from out --device cuda", 1, "CUDA");
}

TEST_P(Folders, ShowProgressOnlyOnATerminal) {
  add({"from/a.png", "from/b.png"});
  EXPECT_THAT(messages("from out --stats"),
              AllOf(HasSubstr("2 files in "), ContainsRegex("read .*compile .*filter .*write "),
                    Not(HasSubstr("\r"))));
  if (shell("command -v script").status != 0) GTEST_SKIP() << "there is no `script` program";
  EXPECT_THAT(output_of("TERM=xterm script -qec '" + run("from out -y") + "' /dev/null </dev/null"),
              AllOf(ContainsRegex("50%  1/2 files  [0-9.]+/s  [0-9:]+ left"),
                    testing::EndsWith("\r\x1b[K")));
}

// A limit on the size of files stands in for the disk.
TEST_P(Folders, AreNotHarmedByAFullDisk) {
  add({"from/small.png"});
  const Image large = noise_image(layout_of(1024, 1024, "rgb8"));
  for (const char* name : {"from/a.png", "from/b.tif"}) save(large, work / name);
  const Outcome outcome = shell("ulimit -f 1000; " + run("from from -y -f invert"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("cannot write 'from/a.png'"), HasSubstr("2 of 3 failed")));
  EXPECT_EQ(files_in("from"), (Names{"a.png", "b.tif", "small.png"}));
  for (const char* name : {"from/a.png", "from/b.tif"})
    EXPECT_TRUE(identical(load(work / name), large));
  EXPECT_TRUE(holds("from/small.png", "invert"));
}

TEST_P(Folders, AreNotHarmedByAClosedPipe) {
  const Outcome picture =
      shell("(" + run("noise:999x999:rgb8 /dev/stdout") + "; echo $? >&2) | true");
  EXPECT_THAT(picture.err, testing::EndsWith("the reader closed the pipe\n1\n"));
  add({"from/a.png", "from/b.png"});
  work.write("from/0.png", "This makes a message that nobody reads.");
  shell(run("from out -j 1") + " 2>&1 | true");
  EXPECT_EQ(files_in("out"), (Names{"a.png", "b.png"}));
}

// The second output is a pipe that nobody reads, so the run cannot end before the signal.
TEST_P(Folders, HoldOnlyWholeFilesWhenKilledAndCanBeResumed) {
  const Image large = noise_image(layout_of(500, 500, "rgb8"));
  save(large, work / "in.png");
  for (int i = 0; i < 12; ++i) add({fmt::format("from/{}.png", i)});
  for (const std::string signal : {"INT", "KILL"}) {
    fs::remove_all(work / "out");
    const std::string killer =
        "(for i in $(seq 6000); do test -e out/2.png && break; sleep 0.005; "
        "done; kill -s " +
        signal + " $$) &";
    work.write("killed.sh", killer + " exec env --default-signal=INT " + run("from out -j 3"));
    EXPECT_GT(shell("mkdir out; mkfifo out/1.png; sh killed.sh; exit $?").status, 128);
    fs::remove(work / "out/1.png");
    for (const std::string& name : files_in("out")) {
      if (name.starts_with(".gaso-")) continue;  // Where a file cannot be made without a name.
      EXPECT_TRUE(identical(load(work / "out" / name), large)) << name;
    }
    messages("from out --skip-existing");
    EXPECT_THAT(files_in("out"), testing::IsSupersetOf(files_in("from")));
  }
}

}  // namespace
}  // namespace gaso
