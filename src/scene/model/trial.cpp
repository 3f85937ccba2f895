#include "scene/model/trial.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso::scene {
namespace {

void limit(decltype(RLIMIT_AS) resource, rlim_t most) {
  rlimit limits{};
  getrlimit(resource, &limits);
  limits.rlim_cur = std::min(most, limits.rlim_max);
  setrlimit(resource, &limits);
}

}  // namespace

Trial::Trial() {
  // The program's own handlers would take this crash for theirs.
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGXCPU})
    std::signal(signal, SIG_DFL);
  limit(RLIMIT_CORE, 0);
  std::ifstream("/proc/self/statm") >> bytes_at_start_;
  bytes_at_start_ *= getpagesize();
  allow_for(0);
}

void Trial::allow_for(std::size_t bytes) {
  input_bytes_ += bytes;
  // Compressed geometry can grow a hundredfold.
  if (bytes_at_start_ != 0) limit(RLIMIT_AS, bytes_at_start_ + (1 << 30) + 256 * input_bytes_);
  limit(RLIMIT_CPU, 30 + input_bytes_ / 100'000);
}

bool Trial::survives(const std::function<void(Trial&)>& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return true;
  const Descriptor from(ends[0]), to(ends[1]);
  const pid_t child = fork();
  if (child < 0) return true;
  if (child == 0) {
    std::string answer = "!";
    try {
      Trial trial;
      work(trial);
    } catch (const std::exception& error) {
      answer += error.what();
    }
    // This much always fits in the pipe.
    _exit(write(to.get(), answer.data(), std::min<std::size_t>(answer.size(), PIPE_BUF)) < 0 ? 1
                                                                                             : 0);
  }
  // Its status is of no use: a program that reaps children itself would take it first.
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  std::array<char, PIPE_BUF> answer{};
  const ssize_t length = ::read(from.get(), answer.data(), answer.size());
  if (length > 1) throw Error(std::string(answer.data() + 1, length - 1));
  return length == 1;
}

}  // namespace gaso::scene
