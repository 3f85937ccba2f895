#pragma once

#include <barrier>
#include <thread>
#include <vector>

#include "gaso/image.hpp"

namespace gaso::transcode {

// Copies frames in host memory on several threads. One core moves a tenth of what a GPU's bus does.
class CopyTeam {
 public:
  // The caller's thread is one of them.
  explicit CopyTeam(int threads);
  CopyTeam(const CopyTeam&) = delete;
  CopyTeam& operator=(const CopyTeam&) = delete;
  ~CopyTeam();

  // One frame, between views of the same shape.
  void copy(const ConstView& from, const View& to);

 private:
  void copy_band(int band) const;
  void dismiss();

  const int bands_;
  std::barrier<> barrier_;  // Passed before and after each copy.
  ConstView from_;
  View to_;
  bool dismissed_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace gaso::transcode
