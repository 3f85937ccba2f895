#include "display.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso::test {

bool Display::is_available() {
  return std::system("(command -v Xvfb && command -v xdotool) >/dev/null") == 0;
}

Display::Display() {
  std::array<int, 2> ends{};
  ensure(pipe(ends.data()) == 0, "a pipe can be made");
  const Descriptor from(ends[0]);
  const std::string tell = std::to_string(ends[1]);
  const std::string size = fmt::format("{}x{}x24", width, height);
  server_ = fork();
  if (server_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execlp("Xvfb", "Xvfb", "-displayfd", tell.c_str(), "-screen", "0", size.c_str(), "-nolisten",
           "tcp", "-noreset", nullptr);
    _exit(1);
  }
  close(ends[1]);
  // It finds a free number, and writes it once it is ready.
  std::string name = ":";
  for (char digit = 0; read(from.get(), &digit, 1) == 1 && digit != '\n';) name += digit;
  if (name == ":") fail("Xvfb did not start");
  setenv("DISPLAY", name.c_str(), 1);
  setenv("SDL_VIDEODRIVER", "x11", 1);
}

Display::~Display() {
  kill(server_, SIGTERM);
  waitpid(server_, nullptr, 0);
  unsetenv("DISPLAY");
  unsetenv("SDL_VIDEODRIVER");
}

void Display::send(const std::string& commands) {
  if (std::system(("xdotool " + commands).c_str()) != 0) fail("xdotool {} failed", commands);
}

}  // namespace gaso::test
