#pragma once

#include <sys/types.h>

#include <string>

namespace gaso::test {

// An X server of the test's own, which DISPLAY names while this lives. It has no network port.
class Display {
 public:
  static bool is_available();

  Display();
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display();

  // Real events, in xdotool's words. A window of the display's size fills it.
  static void send(const std::string& commands);
  static constexpr int width = 700, height = 430;

 private:
  pid_t server_ = 0;
};

}  // namespace gaso::test

#define GASO_NEED_DISPLAY() \
  if (!::gaso::test::Display::is_available()) GTEST_SKIP() << "Xvfb or xdotool is not installed"
