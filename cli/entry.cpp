#include "entry.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "commands.hpp"
#include "console.hpp"

namespace {

constexpr int failed = 1;
constexpr int wrong_usage = 2;

void print(const std::string& text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader such as `head` may stop early on purpose.
  if (written || errno == EPIPE) return;
  gaso::fail("cannot write to standard output: {}", std::generic_category().message(errno));
}

[[noreturn]] void become_scene_program(int count, const char* const* words) {
  const std::filesystem::path program = gaso::SharedLibrary::own_folder() / "gaso-scene";
  std::vector<const char*> arguments(words, words + count);
  arguments.push_back(nullptr);
  execv(program.c_str(), const_cast<char* const*>(arguments.data()));
  gaso::fail("view and render need the program '{}': {}; build gaso from source with GASO_SCENE=ON",
             program.string(), std::generic_category().message(errno));
}

int report(const char* message, int status) {
  gaso::cli::print_message(gaso::MessageKind::error, message);
  return status;
}

}  // namespace

int gaso::cli::run_command(int count, const char* const* words, SceneCommands scene) {
  gaso::report_write_signals_as_errors();
  try {
    const Request request = parse_command_line(count, words);
    if (request.command == Command::view || request.command == Command::render) {
      scene != nullptr ? scene(request) : become_scene_program(count, words);
    } else {
      const std::string text = perform(request);
      print(request.json ? text : printable(text));
    }
    return 0;
  } catch (const gaso::UsageError& error) {
    return report(error.what(), wrong_usage);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use a smaller image or fewer frames", failed);
  } catch (const std::exception& error) {
    return report(error.what(), failed);
  }
}
