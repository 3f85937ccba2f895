// Reading and writing a picture a few rows at a time, so that all of it is never in memory.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "image/layout.hpp"

namespace gaso::pictures {

struct Rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

inline Rectangle all_of(Size size) { return {0, 0, size.width, size.height}; }

// Calls `work` with each number below `count`, on any threads, and waits.
using InParallel = void (*)(std::int64_t count, const std::function<void(std::int64_t)>& work);

inline void in_turn(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  for (std::int64_t index = 0; index < count; ++index) work(index);
}

// Errors give the cause and the way out; callers name the file.
class RowReader {
 public:
  virtual ~RowReader() = default;

  // A part that ends elsewhere than at a multiple of this has some rows decoded twice.
  virtual int rows_at_once() const { return 1; }
  virtual bool uses_all_threads() const { return false; }
  // `to` has the part's rows, but is as wide as the picture; its other columns may get anything.
  // Each part lies below the one before, and has the same columns.
  virtual void read(const Rectangle& part, const View& to) = 0;
  // After the last part. Returns what only reading could show, as in Decoded::notes.
  virtual std::vector<std::string> finish() { return {}; }
};

class RowWriter {
 public:
  virtual ~RowWriter() = default;

  // The next rows. An image of several frames or planes comes all at once.
  virtual void write(const ConstView& rows) = 0;
  virtual void finish() {}
};

}  // namespace gaso::pictures
