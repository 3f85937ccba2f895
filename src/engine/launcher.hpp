#pragma once

#include <deque>

#include "engine/call_views.hpp"
#include "engine/pace.hpp"
#include "graph/timeline.hpp"
#include "lower/binding.hpp"

namespace gaso::engine {

// Starts one plan on some frames of a call, and owns its scratch memory.
class Launcher {
 public:
  Launcher(std::shared_ptr<const Compiled> compiled, const lower::Backend& backend,
           CUstream_st* stream);

  const std::shared_ptr<const Compiled>& compiled() const { return compiled_; }
  graph::CallNumbers& numbers() { return numbers_; }
  lower::Queue& queue() { return *queue_; }

  std::int64_t grown_bytes() const { return scratch_bytes_; }

  // Forgets the frames that were added.
  void clear() { count_ = 0; }
  // Adds frames that share their numbers, in order, and checks those. It returns false, and adds
  // nothing, if they fail a guard.
  bool add(const CallViews& views, int first, int frames, double time = 0);
  // With a timeline, it has one frame, which makes the present step.
  void start(const CallViews& views, graph::Timeline* timeline = nullptr);
  // All frames were added at once. Each part starts when its input has come.
  void start_at_pace(const CallViews& views, Pace& pace);

 private:
  // The lists have the entries of each kernel in turn.
  struct Piece {
    explicit Piece(const lower::Plan& plan);

    lower::Binding binding;
    std::vector<std::uint32_t> uniforms;
    std::vector<lower::Plane> planes;
    std::vector<std::span<const std::uint32_t>> tables;
    int first = 0;
    int frames = 1;
    std::byte* temporaries = nullptr;  // Those whose size varies.
  };

  void check_results(const CallViews& views) const;
  lower::Plane plane_of(const CallViews& views, graph::Timeline* timeline, const Piece& piece,
                        const lower::Buffer& buffer, int index) const;
  void add_work(const CallViews& views, graph::Timeline* timeline, Piece& piece);
  void prepare(const CallViews& views, graph::Timeline* timeline);
  void start_prepared(lower::Work& work);
  void pace_frames(const CallViews& views, Pace& pace);
  void pace_strips(const CallViews& views, Pace& pace);

  std::shared_ptr<const Compiled> compiled_;
  const lower::Plan& plan_;
  graph::CallNumbers numbers_;
  std::vector<int> uniform_places_;
  std::shared_ptr<void> temporaries_;
  std::deque<Piece> pieces_;
  std::size_t count_ = 0;  // Of those that are in use.
  lower::Work work_;
  std::vector<lower::TableJob> made_tables_;  // What the scratch memory holds.
  std::int64_t scratch_bytes_ = 0;
  std::unique_ptr<lower::Queue> queue_;
};

}  // namespace gaso::engine
