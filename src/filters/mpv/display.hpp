// The linear light that libplacebo shows to shaders, which is that of a display: 1 is SDR's white
// of 203 cd/m², and SDR's black is a thousandth of that.
#pragma once

#include "gaso/format.hpp"
#include "ir/builder.hpp"

namespace gaso::filters::mpv {

class Display {
 public:
  explicit Display(const Tags& tags);

  // The light of the highest level.
  double brightest() const { return brightest_; }
  // These take RGB or RGBA, and leave alpha alone.
  ir::Values light_of(ir::Values levels) const;
  ir::Values levels_of(ir::Values light) const;

 private:
  // HLG's display raises the scene's luminance to this power.
  double hlg_gamma() const;

  Transfer transfer_;
  double brightest_ = 1;
};

}  // namespace gaso::filters::mpv
