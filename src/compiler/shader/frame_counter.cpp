#include "shader/frame_counter.hpp"

#include "graph/history.hpp"

namespace gaso::shader {

ir::Value FrameCounter::count(ir::Builder& builder) {
  if (!stage_) {
    const graph::History history(graph_, {1, 1, {Channels::gray, SampleType::f32}, frames_}, 1);
    graph::StageBuilder stage(graph_, "frame", {1, 1});
    const ir::Value next = (to_int(stage.pixel(history.earlier(1).stage())[0]) + 1) & 0xFFFFFF;
    const ir::Value is_first = equal(graph::frames_before(stage, graph_, frames_), 0);
    stage_ = stage.finish(ir::Values{to_float(select(is_first, 0, next))});
    history.keep(*stage_);
  }
  const ir::Value zero = builder.integer(0);
  return to_int(builder.load(graph_[*stage_].channels[0], zero, zero, ir::Border::inside));
}

}  // namespace gaso::shader
