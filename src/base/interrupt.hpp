#pragma once

namespace gaso {

// For a program, not a library. While one exists, Ctrl-C, SIGTERM and SIGHUP are only noted, so
// that work can be wound up. The last to be destroyed then delivers the signal; a second one acts
// at once.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
  ~DeferredInterrupt();

  bool requested() const;
};

}  // namespace gaso
