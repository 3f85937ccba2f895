#include "base/files.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>
#include <future>
#include <thread>

#include "base/disk_cache.hpp"
#include "base/hash.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;
using test::fails_with;

class InFolder : public testing::Test {
 protected:
  std::ptrdiff_t file_count() const {
    return std::distance(fs::directory_iterator(folder.path()), {});
  }
  std::string text_of(std::string_view bytes) const {
    return read_text_file(folder.write("text", bytes));
  }

  test::TemporaryFolder folder;
};

// Stands in for a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    report_write_signals_as_errors();
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

int mode_of(const fs::path& path) { return static_cast<int>(fs::status(path).permissions()); }

using Reading = InFolder;

TEST_F(Reading, GivesEveryByte) {
  for (const std::size_t size : {0, 1, 65536, 200001}) {
    std::string bytes(size, '\0');
    for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 251);
    EXPECT_EQ(read_file(folder.write("bytes", bytes)), bytes);
  }
}

TEST_F(Reading, NamesTheFileAndTheCause) {
  EXPECT_THAT([&] { read_file(folder / "gone"); }, fails_with("gone': there is no such file"));
  EXPECT_THAT([&] { read_file(folder.path()); }, fails_with("it is a folder"));
  EXPECT_THAT([&] { text_of("\x89PNG\0\0"sv); }, fails_with("save it as UTF-8"));
  EXPECT_THAT([&] { text_of("\xFF\xFE\0\0a\0\0\0"sv); }, fails_with("save it as UTF-8"));
}

TEST_F(Reading, TextIsTheSameHoweverItWasSaved) {
  const std::string plain = "a\né語😀\n";
  EXPECT_EQ(text_of(plain), plain);
  EXPECT_EQ(text_of("\xEF\xBB\xBF" + plain), plain);
  EXPECT_EQ(text_of("a\r\né語😀\r"), plain);
  const auto little = "\xFF\xFE\x61\0\r\0\n\0\xE9\0\x9E\x8A\x3D\xD8\x00\xDE\n\0"sv;
  const auto big = "\xFE\xFF\0\x61\0\n\0\xE9\x8A\x9E\xD8\x3D\xDE\x00\0\n"sv;
  for (const std::string_view wide : {little, big}) {
    EXPECT_EQ(text_of(wide), plain);
    EXPECT_THAT([&] { text_of(wide.substr(2)); }, fails_with("save it as UTF-8"));
  }
  EXPECT_EQ(text_of("\r\r\n\n"), "\n\n\n");
  EXPECT_EQ(text_of(""), "");
}

TEST_F(Reading, BytesOfAnotherEncodingSwallowNothing) {
  EXPECT_EQ(text_of("caf\xE9\r\nx\n"), "caf\xE9\nx\n");
  EXPECT_THAT([&] { text_of("\xFF\xFE\x3D\xD8x\0y"sv); }, fails_with("as UTF-16"));
}

using Writing = InFolder;

TEST_F(Writing, ShowsNothingUntilCommit) {
  const std::string large(1 << 20, 'b');
  OutputFile file(folder / "out");
  file.write("a");
  file.write(large);
  file.write("c");
  EXPECT_FALSE(fs::exists(folder / "out"));
  file.commit();
  EXPECT_EQ(read_file(folder / "out"), "a" + large + "c");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Writing, AFailureLeavesTheOldFileAndNothingElse) {
  const fs::path old = folder.write("out", "old");
  OutputFile(old).write(std::string(1 << 20, 'x'));
  {
    const FileSizeLimit limit(1000);
    EXPECT_THAT([&] { write_file(old, std::string(5000, 'x')); }, fails_with("out': it is larger"));
  }
  EXPECT_EQ(read_file(old), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Writing, CanRefuseToReplaceEvenAFileThatCameMeanwhile) {
  {
    OutputFile file(folder / "out", {.replace = false});
    folder.write("out", "theirs");
    EXPECT_THAT([&] { file.commit(); }, fails_with("already exists"));
  }
  EXPECT_THAT([&] { check_output(folder / "out", {.replace = false}); }, fails_with("exists"));
  EXPECT_EQ(read_file(folder / "out"), "theirs");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Writing, NamesTheCause) {
  EXPECT_THAT([&] { write_file(folder / "no/out", ""); }, fails_with("folder does not exist"));
  EXPECT_THAT([&] { write_file(folder.path(), ""); }, fails_with("it is a folder"));
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THAT([&] { write_file(folder / "loop", ""); }, fails_with("symbolic links"));
}

TEST_F(Writing, TakesPermissionsFromTheUmaskOrTheOldFile) {
  const mode_t before = umask(027);
  write_file(folder / "out", "");
  umask(before);
  EXPECT_EQ(mode_of(folder / "out"), 0640);
  fs::permissions(folder / "out", fs::perms{0604});
  write_file(folder / "out", "");
  EXPECT_EQ(mode_of(folder / "out"), 0604);
}

TEST_F(Writing, FollowsLinks) {
  fs::create_symlink("real", folder / "link");
  for (const char* content : {"while it dangles", "once it exists"}) {
    write_file(folder / "link", content);
    EXPECT_TRUE(fs::is_symlink(folder / "link"));
    EXPECT_EQ(read_file(folder / "real"), content);
  }
}

TEST_F(Writing, GoesStraightIntoAPipe) {
  const fs::path pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  auto received = std::async(std::launch::async, [&] { return read_file(pipe); });
  const std::string bytes(300000, 'p');
  write_file(pipe, bytes, {.replace = false});
  EXPECT_EQ(received.get(), bytes);
  EXPECT_TRUE(fs::is_fifo(pipe));
}

class Cache : public InFolder {
 protected:
  // Returns whether the value had to be made.
  static bool misses(const DiskCache& cache, const std::string& key, std::size_t size = 100) {
    const std::string value = key + '\n' + std::string(size, '\0');
    bool made = false;
    const auto make = [&] {
      made = true;
      return std::string(value);
    };
    EXPECT_EQ(cache.get_or_make(key, make), value);
    return made;
  }
  fs::path entry(std::string_view key) const { return folder / (digest(key) + ".gaso-cache"); }
};

TEST_F(Cache, KeepsValuesPrivatelyByKey) {
  const fs::path place = folder / "a/b";
  EXPECT_TRUE(misses(DiskCache(place), "one"));
  EXPECT_TRUE(misses(DiskCache(place), "two"));
  EXPECT_FALSE(misses(DiskCache(place), "one"));
  EXPECT_EQ(mode_of(place), 0700);
  for (const auto& file : fs::directory_iterator(place)) EXPECT_EQ(mode_of(file), 0600);
}

TEST_F(Cache, RemakesADamagedEntry) {
  const DiskCache cache(folder.path());
  misses(cache, "key");
  misses(cache, "other");
  const std::string good = read_file(entry("key"));
  std::vector<std::string> damaged{good + "x", read_file(entry("other"))};
  for (std::size_t at = 0; at < good.size(); ++at) {
    damaged.push_back(good.substr(0, at));
    damaged.emplace_back(good)[at] ^= 1;
  }
  for (const std::string& bytes : damaged) {
    write_file(entry("key"), bytes, {.durable = false});
    EXPECT_TRUE(misses(cache, "key"));
    EXPECT_FALSE(misses(cache, "key"));
  }
}

TEST_F(Cache, DistrustsAnEntryThatOthersCanChange) {
  const DiskCache cache(folder.path());
  misses(cache, "key");
  fs::permissions(entry("key"), fs::perms{0666});
  EXPECT_TRUE(misses(cache, "key"));
  EXPECT_FALSE(misses(cache, "key"));
}

TEST_F(Cache, NeverWritesThroughALink) {
  fs::create_symlink(folder.write("precious", "mine"), entry("key"));
  EXPECT_TRUE(misses(DiskCache(folder.path()), "key"));
  EXPECT_EQ(read_file(folder / "precious"), "mine");
}

TEST_F(Cache, StaysWithinItsCapacityByEvictingTheLeastRecentlyUsed) {
  constexpr std::uintmax_t capacity = 256 << 10;
  const DiskCache cache(folder.path(), capacity);
  folder.write("notes.txt", "not the cache's");
  misses(cache, "favourite");
  for (int i = 0; i < 100; ++i) {
    misses(cache, std::to_string(i), 8000);
    EXPECT_FALSE(misses(cache, "favourite"));
    std::uintmax_t total = 0;
    for (const auto& file : fs::directory_iterator(folder.path())) total += file.file_size();
    EXPECT_LE(total, capacity);
  }
  EXPECT_TRUE(misses(cache, "larger than the cache", capacity));
  EXPECT_FALSE(misses(cache, "90", 8000));
  EXPECT_TRUE(misses(cache, "0", 8000));
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

TEST_F(Cache, OnlyCostsTimeWhenItCannotWrite) {
  const FileSizeLimit limit(50);
  for (const DiskCache& cache :
       {DiskCache(), DiskCache(folder.write("file", "") / "cache"), DiskCache(folder.path())}) {
    EXPECT_TRUE(misses(cache, "key"));
    EXPECT_TRUE(misses(cache, "key"));
  }
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Cache, PassesOnAFailureToMakeAValue) {
  const DiskCache cache(folder.path());
  const auto make = []() -> std::string { throw UsageError("no good"); };
  EXPECT_THAT([&] { cache.get_or_make("key", make); }, fails_with<UsageError>("no good"));
  EXPECT_TRUE(misses(cache, "key"));
}

TEST_F(Cache, GivesRightValuesToRacingUsers) {
  std::atomic<int> hits = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        const DiskCache cache(folder / "shared", 64 << 10);
        for (int i = 0; i < 100; ++i) hits += !misses(cache, std::to_string((i / 2 + thread) % 20));
      });
    }
  }
  EXPECT_GT(hits, 0);
}

}  // namespace
}  // namespace gaso
