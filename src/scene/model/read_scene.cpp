#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <assimp/Importer.hpp>
#include <cerrno>
#include <nlohmann/json.hpp>
#include <system_error>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shared_library.hpp"
#include "scene/model/import.hpp"

namespace gaso::scene {
namespace {

// It is empty or cut short if the helper crashes or runs out of time.
std::string output_of_helper(std::string model) {
  std::string helper = SharedLibrary::own_folder() / "gaso-read-model";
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
  std::array<char, 1 << 16> part{};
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
  const auto answer = nlohmann::json::from_cbor(output_of_helper(import.file), true, false);
  if (answer.is_discarded()) fail("it is damaged in a way that the reader cannot survive");
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());

  const std::vector<std::uint8_t>& bytes = answer.at("scene").get_binary();
  Assimp::Importer importer;
  if (importer.ReadFileFromMemory(bytes.data(), bytes.size(), 0, "assbin") == nullptr)
    fail("it is damaged or incomplete ({})", importer.GetErrorString());
  std::unique_ptr<aiScene> scene(importer.GetOrphanedScene());
  for (unsigned index = 0; index < scene->mNumTextures; ++index)
    scene->mTextures[index]->mFilename = answer.at("texture_names").at(index).get<std::string>();
  import.up_axis = answer.at("up_axis");
  import.up_sign = answer.at("up_sign");
  if (const std::string missing = answer.at("missing_materials"); !missing.empty())
    import.note(fmt::format("is drawn without its materials: '{}' was not found", missing));
  return scene;
}

}  // namespace gaso::scene
