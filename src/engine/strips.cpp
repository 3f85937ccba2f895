#include "engine/strips.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "engine/backends.hpp"
#include "engine/program_state.hpp"
#include "engine/staging.hpp"
#include "graph/history.hpp"
#include "image/memory.hpp"
#include "image/samples.hpp"
#include "lower/regions.hpp"
#include "lower/strips.hpp"

namespace gaso::engine {
namespace {

using lower::Span;

std::map<std::string, Layout> outputs_of(const Program& program) {
  std::map<std::string, Layout> outputs = program.further_outputs();
  outputs[""] = program.output_layout();
  return outputs;
}

// Memory for some consecutive rows of an image, which move down it.
class RowWindow {
 public:
  RowWindow(int planes, std::int64_t row_stride, int rows)
      : planes_(planes),
        row_stride_(row_stride),
        capacity_(rows),
        memory_(allocate_on_host(planes * row_stride * rows)) {}

  void clear() const { std::memset(memory_.get(), 0, planes_ * row_stride_ * capacity_); }

  // Those that it held already keep their samples.
  void hold(Span rows) {
    if (rows.empty()) return;
    if (rows.end > top_ + capacity_) {
      const std::int64_t kept = std::max(end_ - rows.begin, 0) * row_stride_;
      for (int index = 0; index < planes_ && kept > 0; ++index)
        std::memmove(plane(index).row(top_), plane(index).row(rows.begin), kept);
      top_ = rows.begin;
    }
    end_ = rows.end;
  }

  // It points to where row 0 would be.
  lower::Plane plane(int index) const {
    const std::int64_t offset = (std::int64_t{index} * capacity_ - top_) * row_stride_;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): no pointer may lie that far outside its memory.
    return {reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(memory_.get()) + offset),
            row_stride_};
  }

  View view(const Layout& whole, Span rows) const {
    View view{whole};
    for (int index = 0; index < planes_; ++index) view.planes[index] = plane(index);
    return rows_of(view, rows.begin, rows.size());
  }

 private:
  int planes_;
  std::int64_t row_stride_;
  int capacity_;
  std::shared_ptr<void> memory_;
  int top_ = 0;
  int end_ = 0;
};

class StripRun {
 public:
  StripRun(const Program& program, Variables variables, const StripJob& job,
           const graph::CallNumbers& numbers)
      : program_(program),
        compiled_(*program.state().compiled),
        plan_(compiled_.plan),
        variables_(variables),
        job_(job),
        numbers_(numbers),
        binding_(plan_),
        queue_(compiled_.executable->make_queue(nullptr)) {
    binding_.set(numbers.slots());
    const auto [columns, rows] = lower::input_required(plan_, numbers.slots());
    columns_ = columns;
    std::int64_t bytes = plane_row_bytes(program.input_layout(), 0) * rows.size();
    for (const auto& [name, layout] : outputs_of(program))
      bytes = std::max<std::int64_t>(bytes, packed_size(layout));
    steps_ = static_cast<int>(std::min<std::int64_t>(ceil_div(bytes, job.strip_bytes), 1 << 16));
    strips_ = lower::plan_strips(plan_, binding_, numbers.slots(), steps_, job.rows_at_once);
    make_windows();
  }

  // At each tick, the step of that number is filtered.
  void run() {
    make_tables();
    for (int tick = -1; tick <= steps_; ++tick) {
      for (auto& [id, image] : images_) image.window.hold(held_at(image, tick));
      const std::array<std::function<void()>, 3> parts{
          [&] { read(tick + int{job_.reads_ahead}); }, [&] { filter(tick); },
          [&] { write(tick - int{job_.writes_behind}); }};
      // Those that belong to one step go in order.
      const std::array<int, 3> turns{job_.reads_ahead ? 0 : 1, 1, job_.writes_behind ? 2 : 1};
      const auto take_turn = [&](std::int64_t turn) {
        for (int part = 0; part < 3; ++part) {
          if (turns[part] == turn) parts[part]();
        }
      };
      job_.reads_ahead || job_.writes_behind ? in_parallel(3, take_turn) : take_turn(1);
    }
  }

 private:
  struct Held {
    const lower::StripRows& rows;
    bool is_input = false;
    std::optional<std::string> output;  // Its name, if it is one.
    Layout layout;                      // Of the input or an output.
    RowWindow window{0, 0, 0};
  };

  bool is_step(int step) const { return step >= 0 && step < steps_; }

  Span held_at(const Held& image, int tick) const {
    const int first = std::max(tick - int{image.output && job_.writes_behind}, 0);
    const int last = std::min(tick + int{image.is_input && job_.reads_ahead}, steps_ - 1);
    Span all;
    for (int step = first; step <= last; ++step) {
      const Span rows = image.rows.held[step];
      if (!rows.empty()) all = {all.empty() ? rows.begin : all.begin, rows.end};
    }
    return all;
  }

  void add_window(graph::StageId id, Held image, int planes, std::int64_t row_stride) {
    int most = 1;
    for (int tick = -1; tick <= steps_; ++tick) most = std::max(most, held_at(image, tick).size());
    image.window = RowWindow(planes, row_stride, most);
    images_.emplace(id, std::move(image));
  }

  void make_windows() {
    const Layout& input = program_.input_layout();
    add_window(0, {strips_.at(0), true, {}, input}, 1, plane_row_bytes(input, 0));
    // Kernels compute whole rows, also from the columns that are never read.
    if (columns_.size() < input.width) images_.at(0).window.clear();
    for (std::size_t index = 0; index < plan_.kernels.size(); ++index) {
      if (!binding_.needs(index)) continue;
      const lower::Buffer& result = binding_.kernel(index).result();
      Held image{strips_.at(result.stage)};
      std::int64_t row_stride = result.row_stride;
      if (result.home == lower::Buffer::Home::output) {
        image.output = result.port == 0 ? "" : plan_.signature.outputs[result.port - 1].name;
        image.layout = outputs_of(program_).at(*image.output);
        row_stride = plane_row_bytes(image.layout, 0);
      }
      add_window(result.stage, std::move(image), result.plane_count(), row_stride);
    }
  }

  void make_tables() {
    std::byte* memory = queue_->scratch(binding_.table_bytes());
    for (const auto& [layout, offset] : binding_.tables())
      tables_.push_back({layout, reinterpret_cast<std::uint32_t*>(memory + offset)});
    queue_->start({tables_, std::vector<std::vector<lower::Arguments>>(plan_.kernels.size())});
  }

  void read(int step) const {
    const Held& input = images_.at(0);
    if (!is_step(step) || input.rows.made[step].empty()) return;
    job_.read(columns_, input.rows.made[step],
              input.window.view(input.layout, input.rows.made[step]));
  }

  void write(int step) const {
    for (const auto& [id, image] : images_) {
      if (!is_step(step) || !image.output) continue;
      const Span rows = lower::rows_of_step(image.layout.height, step, steps_);
      if (!rows.empty()) job_.write.at (*image.output)(image.window.view(image.layout, rows));
    }
  }

  lower::Plane plane_of(const lower::Buffer& buffer, int index) const {
    if (buffer.home == lower::Buffer::Home::tile) return {};
    if (const auto held = images_.find(buffer.stage); held != images_.end())
      return held->second.window.plane(index);
    const ConstView whole =
        buffer.image ? compiled_.constants.at(buffer.image.get()).view()
                     : graph::input_view(plan_.signature.inputs[buffer.port - 1].name, variables_);
    return lower::writable(whole.planes[buffer.view_plane + index]);
  }

  void filter(int step) const {
    for (std::size_t index = 0; is_step(step) && index < plan_.kernels.size(); ++index) {
      if (!binding_.needs(index)) continue;
      const lower::Kernel& kernel = binding_.kernel(index);
      const Span rows = strips_.at(kernel.result().stage).made[step];
      if (rows.empty()) continue;
      std::vector<lower::Plane> planes;
      std::vector<Span> held;
      for (const lower::Buffer& own : kernel.buffers) {
        const lower::Buffer& buffer = binding_.chosen(own);
        for (int plane = 0; plane < own.plane_count(); ++plane)
          planes.push_back(plane_of(buffer, plane));
        held.push_back(strips_.contains(buffer.stage) ? strips_.at(buffer.stage).held[step]
                                                      : Span{0, buffer.size.height});
      }
      const lower::Kernel& code = plan_.kernels[index];
      std::vector<std::uint32_t> uniforms;
      uniforms.reserve(code.uniforms.size());
      for (const ir::Uniform& uniform : code.uniforms)
        uniforms.push_back(numbers_.bits_of(uniform, numbers_.place_of(uniform)));
      std::vector<std::span<const std::uint32_t>> tables;
      tables.reserve(code.tables.size());
      for (const auto& table : code.tables)
        tables.push_back(lower::entries_among(plan_, tables_, *table));
      lower::Work work{.kernels = std::vector<std::vector<lower::Arguments>>(plan_.kernels.size())};
      work.kernels[index].push_back({&kernel, planes, uniforms, tables, 0, 1,
                                     lower::Part{{{0, kernel.result().size.width}, rows}}, held});
      queue_->start(work);
    }
  }

  const Program& program_;
  const Compiled& compiled_;
  const lower::Plan& plan_;
  const Variables variables_;
  const StripJob& job_;
  const graph::CallNumbers& numbers_;
  lower::Binding binding_;
  const std::unique_ptr<lower::Queue> queue_;
  Span columns_;
  int steps_ = 1;
  std::map<graph::StageId, lower::StripRows> strips_;
  std::map<graph::StageId, Held> images_;
  std::vector<lower::TableJob> tables_;
};

// Calls `visit` with each strip of those rows, and host memory for it.
template <class Visit>
void for_each_strip(const Layout& layout, Span rows, std::int64_t bytes, int unit, Visit visit) {
  const auto wanted = static_cast<int>(
      std::min<std::int64_t>(ceil_div(bytes, plane_row_bytes(layout, 0)), layout.height));
  const int height = round_up(wanted, unit);
  Image room(with_size(layout, {layout.width, std::min(height, layout.height)}));
  std::memset(room.view().planes[0].data, 0, packed_size(room.layout()));
  for (int top = rows.begin, end = 0; top < rows.end; top = end) {
    end = std::min(round_up(top + 1, height), rows.end);
    visit(Span{top, end}, rows_of(room.view(), 0, end - top));
  }
}

void run_on_whole_images(const Program& program, Variables given, const StripJob& job,
                         const std::array<Span, 2>& wanted) {
  Image input = allocate(program.input_layout(), program.device());
  for_each_strip(input.layout(), wanted[1], job.strip_bytes, job.rows_at_once,
                 [&](Span rows, const View& strip) {
                   job.read(wanted[0], rows, strip);
                   copy(strip, rows_of(input.view(), rows.begin, rows.size()));
                 });
  std::vector<Variable> variables(given.begin(), given.end());
  std::map<std::string, Image> results;
  for (const auto& [name, layout] : outputs_of(program)) {
    const auto result = results.emplace(name, allocate(layout, program.device())).first;
    if (!name.empty()) variables.emplace_back(result->first, result->second);
  }
  const Staging staging(program, variables);
  Runner runner = program.runner();
  runner.run(input, results.at(""), staging.variables());
  runner.wait();
  for (const auto& entry : results) {
    const ConstView result = entry.second;
    for_each_strip(result.layout, {0, result.layout.height}, job.strip_bytes, 1,
                   [&](Span rows, const View& strip) {
                     copy(rows_of(result, rows.begin, rows.size()), strip);
                     job.write.at(entry.first)(strip);
                   });
  }
}

}  // namespace

bool can_run_in_strips(const Program& program) {
  const auto has_plain_rows = [](const Layout& layout) {
    return layout.frames == 1 && !layout.format.is_yuv();
  };
  return has_plain_rows(program.input_layout()) &&
         program.input_layout().format.plane_count() == 1 &&
         !graph::has_history(program.state().compiled->plan.signature) &&
         std::ranges::all_of(outputs_of(program),
                             [&](const auto& entry) { return has_plain_rows(entry.second); });
}

void run_in_strips(const Program& program, Variables variables, const StripJob& job) {
  const Program::State& state = program.state();
  graph::CallNumbers numbers(state.compiled->plan.signature);
  numbers.read(variables, 1);
  if (!numbers.compute(0, {state.input.width, state.input.height})) {
    // A `$name` has failed a guard.
    const Variants::Values values = numbers.values_of(0);
    return run_in_strips(
        program_of(state.variants->find(state.input, values), state.variants, state.input, values),
        variables, job);
  }
  if (program.device() == Device::cpu()) return StripRun(program, variables, job, numbers).run();
  run_on_whole_images(program, variables, job,
                      lower::input_required(state.compiled->plan, numbers.slots()));
}

}  // namespace gaso::engine
