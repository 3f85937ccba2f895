#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shared_library.hpp"
#include "scene/model/assimp_reader.hpp"
#include "scene/model/import.hpp"

namespace gaso::scene {
namespace {

// What the helper in trial/ prints, which is nothing if it crashes or runs out of time.
std::string answer_of_trial(std::string model) {
  std::string helper = SharedLibrary::own_folder() / "gaso-try-model";
  const auto check = [&](int error) {
    if (error != 0) fail("cannot start '{}': {}", helper, std::generic_category().message(error));
  };
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno);
  const Descriptor from(ends[0]);
  Descriptor to(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, to.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const std::array<char*, 3> words{helper.data(), model.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, helper.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  check(error);
  to = Descriptor();

  std::string answer;
  std::array<char, 256> part{};
  while (const ssize_t length = TEMP_FAILURE_RETRY(::read(from.get(), part.data(), part.size()))) {
    if (length < 0) break;
    answer.append(part.data(), length);
  }
  // Its status is of no use: a program that reaps children itself would take it first.
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return answer;
}

}  // namespace

std::unique_ptr<aiScene> read_scene(Import& import) {
  const std::string answer = answer_of_trial(import.file);
  if (answer.empty()) fail("it is damaged in a way that the reader cannot survive");
  if (answer != "!") throw Error(answer.substr(1));
  ReadScene read = read_with_assimp(import.file);
  if (!read.missing_materials.empty()) {
    import.note(
        fmt::format("is drawn without its materials: '{}' was not found", read.missing_materials));
  }
  return std::move(read.scene);
}

}  // namespace gaso::scene
