#include "base/interrupt.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace gaso {
namespace {

constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};

// Signals belong to the process, so this does too.
struct Deferral {
  std::atomic<int> caught = 0;
  std::mutex mutex;
  int holders = 0;
  std::array<struct sigaction, signals.size()> earlier{};
};
constinit Deferral deferral;

}  // namespace

DeferredInterrupt::DeferredInterrupt() {
  const std::lock_guard lock(deferral.mutex);
  if (deferral.holders++ > 0) return;
  struct sigaction note{};
  note.sa_handler = [](int signal) { deferral.caught = signal; };
  note.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &deferral.earlier[i]);
    // As under nohup.
    if (deferral.earlier[i].sa_handler != SIG_IGN) sigaction(signals[i], &note, nullptr);
  }
}

DeferredInterrupt::~DeferredInterrupt() {
  const std::lock_guard lock(deferral.mutex);
  if (--deferral.holders > 0) return;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], &deferral.earlier[i], nullptr);
  }
  if (const int signal = deferral.caught.exchange(0)) std::raise(signal);
}

bool DeferredInterrupt::requested() const { return deferral.caught != 0; }

}  // namespace gaso
