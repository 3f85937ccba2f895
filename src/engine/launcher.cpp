#include "engine/launcher.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/arithmetic.hpp"
#include "graph/history.hpp"
#include "lower/strips.hpp"

namespace gaso::engine {

using lower::Buffer;

Launcher::Piece::Piece(const lower::Plan& plan) : binding(plan) {
  for (const lower::Kernel& kernel : plan.kernels) {
    uniforms.resize(uniforms.size() + kernel.uniforms.size());
    planes.resize(planes.size() + kernel.plane_count());
    tables.resize(tables.size() + kernel.tables.size());
  }
}

Launcher::Launcher(std::shared_ptr<const Compiled> compiled, const lower::Backend& backend,
                   CUstream_st* stream)
    : compiled_(std::move(compiled)),
      plan_(compiled_->plan),
      numbers_(plan_.signature),
      temporaries_(plan_.temporary_bytes > 0 ? backend.allocate(plan_.temporary_bytes) : nullptr),
      queue_(compiled_->executable->make_queue(stream)) {
  // A plan whose sizes are known allocates nothing later, even if each frame has its own values.
  const bool may_differ = !plan_.signature.numbers.empty() &&
                          std::ranges::none_of(plan_.kernels, &lower::Kernel::varies);
  const int pieces = may_differ ? plan_.input.frames : 1;
  while (std::ssize(pieces_) < pieces) pieces_.emplace_back(plan_);
  for (const lower::Kernel& kernel : plan_.kernels) {
    work_.kernels.emplace_back().reserve(pieces);
    for (const ir::Uniform& uniform : kernel.uniforms)
      uniform_places_.push_back(numbers_.place_of(uniform));
  }
}

void Launcher::check_results(const CallViews& views) const {
  for (int port = 0; port < std::ssize(plan_.signature.results); ++port) {
    if (port > 0 && graph::is_history(plan_.signature.outputs[port - 1].name)) continue;
    const Size size = numbers_.slots()[plan_.signature.results[port]];
    const Layout& given = views.output(port).layout;
    if (size == Size{given.width, given.height}) continue;
    fail<UsageError>("{} is {}x{}, but the chain makes it {}x{}", views.output_role(port),
                     given.width, given.height, size.width, size.height);
  }
}

bool Launcher::add(const CallViews& views, int first, int frames, double time) {
  const Layout& input = views.input(0, first).layout;
  if (!numbers_.compute(first, {input.width, input.height}, time)) return false;
  check_results(views);
  if (count_ == pieces_.size()) pieces_.emplace_back(plan_);
  Piece& piece = pieces_[count_];
  for (std::size_t next = 0; const lower::Kernel& kernel : plan_.kernels) {
    for (const ir::Uniform& uniform : kernel.uniforms) {
      piece.uniforms[next] = numbers_.bits_of(uniform, uniform_places_[next]);
      ++next;
    }
  }
  piece.binding.set(numbers_.slots());
  piece.first = first;
  piece.frames = frames;
  ++count_;
  return true;
}

lower::Plane Launcher::plane_of(const CallViews& views, graph::Timeline* timeline,
                                const Piece& piece, const Buffer& buffer, int index) const {
  const auto in = [&](const ConstView& view) -> lower::Plane {
    const int frame = timeline != nullptr       ? timeline->frame_among(view.layout.frames)
                      : view.layout.frames == 1 ? 0
                                                : piece.first;
    const lower::Plane plane = lower::writable(view.planes[buffer.view_plane + index]);
    return {plane.row(0, frame), plane.row_stride,
            view.layout.frames == 1 ? 0 : plane.frame_stride};
  };
  switch (buffer.home) {
    case Buffer::Home::input: {
      const Image* kept = timeline != nullptr ? timeline->input(buffer.port) : nullptr;
      return kept != nullptr ? in(kept->view()) : in(views.input(buffer.port, piece.first));
    }
    case Buffer::Home::output: {
      Image* kept = timeline != nullptr ? timeline->output(buffer.port) : nullptr;
      return in(kept != nullptr ? kept->view() : views.output(buffer.port));
    }
    case Buffer::Home::constant:
      return in(compiled_->constants.at(buffer.image.get()));
    case Buffer::Home::temporary: {
      const std::int64_t offset = buffer.offset + index * buffer.plane_stride;
      if (buffer.room >= 0)
        return {piece.temporaries + offset, buffer.row_stride, piece.binding.temporary_bytes()};
      const std::int64_t stride =
          plan_.temporary_frames == 1 ? 0 : buffer.plane_stride * buffer.plane_count();
      return {static_cast<std::byte*>(temporaries_.get()) + offset + piece.first * stride,
              buffer.row_stride, stride};
    }
    default:
      return {};
  }
}

void Launcher::add_work(const CallViews& views, graph::Timeline* timeline, Piece& piece) {
  std::span uniforms = piece.uniforms;
  std::span planes = piece.planes;
  std::span tables = piece.tables;
  const auto take = [](auto& list, std::size_t count) {
    return std::exchange(list, list.subspan(count)).first(count);
  };
  const std::span jobs = std::span(work_.tables).last(plan_.table_slots.size());
  for (std::size_t index = 0; index < plan_.kernels.size(); ++index) {
    const lower::Kernel& code = plan_.kernels[index];
    const lower::Kernel& kernel = piece.binding.kernel(index);
    const std::span own_uniforms = take(uniforms, code.uniforms.size());
    const std::span own_planes = take(planes, code.plane_count());
    const std::span own_tables = take(tables, code.tables.size());
    if (!piece.binding.needs(index)) continue;
    std::vector<lower::Arguments>& runs = work_.kernels[index];
    if (code.distinct_frames == 0 && !runs.empty() &&
        runs.back().first_frame + runs.back().frames == piece.first) {
      runs.back().frames += piece.frames;
      continue;
    }
    for (const Buffer& buffer : kernel.buffers) {
      for (int plane = 0; plane < buffer.plane_count(); ++plane)
        own_planes[buffer.first_plane + plane] =
            plane_of(views, timeline, piece, piece.binding.chosen(buffer), plane);
    }
    for (std::size_t table = 0; table < own_tables.size(); ++table)
      own_tables[table] = lower::entries_among(plan_, jobs, *code.tables[table]);
    runs.push_back({&kernel, own_planes, own_uniforms, own_tables, piece.first, piece.frames});
  }
}

void Launcher::prepare(const CallViews& views, graph::Timeline* timeline) {
  const auto pieces = std::views::take(pieces_, count_);
  std::int64_t table_bytes = 0;
  std::int64_t bytes = 0;
  for (const Piece& piece : pieces) {
    table_bytes += piece.binding.table_bytes();
    bytes += piece.binding.table_bytes() +
             checked_multiply(piece.binding.temporary_bytes(), piece.frames);
  }
  if (bytes > scratch_bytes_) made_tables_.clear();
  std::byte* tables = queue_->scratch(bytes);
  scratch_bytes_ = std::max(scratch_bytes_, bytes);
  std::byte* temporaries = tables + table_bytes;
  work_.tables.clear();
  for (std::vector<lower::Arguments>& runs : work_.kernels) runs.clear();
  for (Piece& piece : pieces) {
    for (const auto& [layout, offset] : piece.binding.tables())
      work_.tables.push_back({layout, reinterpret_cast<std::uint32_t*>(tables + offset)});
    tables += piece.binding.table_bytes();
    piece.temporaries =
        std::exchange(temporaries, temporaries + piece.binding.temporary_bytes() * piece.frames);
    add_work(views, timeline, piece);
  }
  // The images of a list share their launches, and so cannot each have their own parts.
  if (count_ > 1 || !plan_.crops_temporaries) return;
  const std::span parts = pieces_.front().binding.parts();
  for (std::size_t index = 0; index < parts.size(); ++index) {
    for (lower::Arguments& run : work_.kernels[index]) run.part = parts[index];
  }
}

void Launcher::start_prepared(lower::Work& work) {
  // A graph that is replayed may overwrite the tables at any time.
  const bool are_made =
      !queue_->was_captured() && std::ranges::equal(std::as_bytes(std::span(work.tables)),
                                                    std::as_bytes(std::span(made_tables_)));
  are_made ? work.tables.clear() : made_tables_.clear();
  queue_->start(work);
  if (!are_made) made_tables_ = work.tables;
}

void Launcher::start(const CallViews& views, graph::Timeline* timeline) {
  if (count_ == 0) return;
  prepare(views, timeline);
  start_prepared(work_);
}

void Launcher::pace_frames(const CallViews& views, Pace& pace) {
  const std::int64_t height = views.input(0).layout.height;
  const int frames = views.frames();
  const int fewest = ceil_div(frames, pace.steps());
  Piece& piece = pieces_.front();
  for (piece.first = 0; piece.first < frames; piece.first += piece.frames) {
    const std::int64_t rows = pace.await_input(std::min(piece.first + fewest, frames) * height);
    piece.frames = static_cast<int>(std::min<std::int64_t>(rows / height, frames)) - piece.first;
    start(views);
    queue_->wait();
    pace.has_output(std::int64_t{piece.first + piece.frames} * views.output(0).layout.height);
  }
}

void Launcher::pace_strips(const CallViews& views, Pace& pace) {
  const int steps = pace.steps();
  const lower::Binding& binding = pieces_.front().binding;
  const auto strips = lower::plan_strips(plan_, binding, numbers_.slots(), steps, 1);
  const std::vector<lower::Span>& read = strips.at(0).made;
  std::map<graph::StageId, lower::Span> made;
  std::vector<std::vector<lower::Span>> held(plan_.kernels.size());
  prepare(views, nullptr);
  for (int first = 0, end = 0; first < steps; first = end) {
    // All steps whose input is there share their launches, so slow kernels get large ones.
    const std::int64_t rows = pace.await_input(read[first].end);
    while (end < steps && read[end].end <= rows) ++end;
    for (const auto& [id, planned] : strips) made[id] = {made[id].end, planned.made[end - 1].end};
    lower::Work work = work_;
    for (std::size_t index = 0; index < work.kernels.size(); ++index) {
      if (work.kernels[index].empty()) continue;
      lower::Arguments& run = work.kernels[index].front();
      held[index].clear();
      for (const Buffer& own : run.kernel->buffers) {
        const Buffer& buffer = binding.chosen(own);
        const auto part = made.find(buffer.stage);
        held[index].push_back({0, part == made.end() ? buffer.size.height : part->second.end});
      }
      run.held_rows = held[index];
      const Buffer& result = run.kernel->result();
      run.part = {{{0, result.size.width}, made.at(result.stage)}};
      if (made.at(result.stage).empty()) work.kernels[index].clear();
    }
    start_prepared(work);
    queue_->wait();
    pace.has_output(lower::rows_of_step(views.output(0).layout.height, end - 1, steps).end);
  }
}

void Launcher::start_at_pace(const CallViews& views, Pace& pace) {
  if (views.frames() > 1) return pace_frames(views, pace);
  if (pace.steps() > 1 && lower::runs_in_strips_in_place(plan_)) return pace_strips(views, pace);
  pace.await_input(Pace::all_rows);
  start(views);
}

}  // namespace gaso::engine
