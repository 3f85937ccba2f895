#include "backend/gl/backend.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "backend/gl/shader.hpp"
#include "base/arithmetic.hpp"
#include "image/memory.hpp"
#include "lower/host_backend.hpp"
#include "tasks/host.hpp"

namespace gaso::gl {
namespace {

using lower::Buffer;
using lower::Kernel;

struct CompiledKernel {
  std::vector<Shader> shaders;
  std::vector<int> uploads;  // The buffers in host memory that no earlier shader reads.
  bool reads_back = false;   // The result is an output, or a task reads it.
};

struct Compiled {
  Features features;
  TexturePlan textures;
  std::vector<CompiledKernel> kernels;
  std::int64_t task_bytes = 0;
  bool has_choices = false;
};

// Takes one frame at a time through all the kernels, so that textures hold only one and its
// read-back overlaps the next one's work.
class GlQueue final : public lower::HostQueue {
 public:
  explicit GlQueue(const Compiled& compiled)
      : compiled_(compiled), painter_(compiled.features.version), tables_(compiled.kernels.size()) {
    task_scratch_.of(compiled.task_bytes);
    for (const TextureShape& shape : compiled.textures.shapes) {
      textures_.emplace_back(shape, compiled.features.largest_side);
    }
  }

  void start(const lower::Work& work) override {
    const Current current;
    read_back_.abandon();  // A run that failed may have left some, for memory that is gone.
    std::ranges::for_each(work.tables, make);
    pending_.assign(work.kernels.begin(), work.kernels.end());
    is_first_frame_ = true;
    for (const lower::Arguments& last : work.kernels.back()) {
      for (int frame = last.first_frame; frame < last.first_frame + last.frames; ++frame) {
        for (std::size_t index = 0; index < pending_.size(); ++index) {
          std::span<const lower::Arguments>& runs = pending_[index];
          if (!runs.empty() && frame >= runs[0].first_frame + runs[0].frames)
            runs = runs.subspan(1);
          if (runs.empty() || frame < runs[0].first_frame) continue;
          const int own = frame - runs[0].first_frame;
          runs[0].kernel->task ? run_task(runs[0], own) : run_shaders(index, runs[0], own);
        }
        is_first_frame_ = false;
      }
    }
    read_back_.finish();
    check("read a result back");
    has_constants_ = true;
  }

 private:
  struct Tables {
    std::optional<Texture> texture;
    std::vector<std::uint32_t> starts;
  };

  // With the buffer's size.
  Texture& texture_of(const Buffer& buffer) {
    Texture& texture = textures_[compiled_.textures.index_of.at(buffer.stage)];
    if (TextureShape shape = texture.shape(); std::exchange(shape.size, buffer.size) != buffer.size)
      texture = Texture(shape, compiled_.features.largest_side);
    return texture;
  }

  void run_task(const lower::Arguments& run, int frame) {
    read_back_.finish();
    task_planes_.clear();
    for (const Buffer& buffer : run.kernel->buffers) {
      for (int plane = 0; plane < buffer.plane_count(); ++plane) {
        task_planes_.push_back(run.plane_of(buffer, plane, frame));
      }
    }
    const tasks::Task& task = *run.kernel->task;
    tasks::run_on_host(task, task_planes_, 1, task_scratch_.of(tasks::host_scratch_bytes(task)),
                       tasks::one_by_one);
  }

  void upload(const lower::Arguments& run, const Buffer& buffer, int frame) {
    // Under a choice, the kernel that would have uploaded it before may not have run.
    if (buffer.home == Buffer::Home::constant && has_constants_ && !compiled_.has_choices) return;
    if (buffer.home == Buffer::Home::chosen) read_back_.finish();
    const bool may_serve_all =
        !compiled_.has_choices && !buffer.is_scattered && buffer.home != Buffer::Home::temporary;
    for (int plane = 0; plane < buffer.plane_count(); ++plane) {
      const lower::Plane from = run.plane_of(buffer, plane, frame);
      if (is_first_frame_ || !may_serve_all || from.frame_stride != 0)
        texture_of(buffer).upload(plane, from);
    }
  }

  void upload(const lower::Arguments& run, Tables& tables) const {
    std::vector<std::uint32_t> bits;
    tables.starts.clear();
    for (std::size_t index = 0; index < run.tables.size(); ++index) {
      tables.starts.push_back(bits.size());
      const std::span<const std::uint32_t> entries = run.entries_of(index);
      bits.insert(bits.end(), entries.begin(), entries.end());
    }
    const TextureShape shape = shape_of_tables(std::ssize(bits));
    bits.resize(shape.bytes() / sizeof bits[0]);
    tables.texture.emplace(shape, compiled_.features.largest_side)
        .upload(0, {reinterpret_cast<std::byte*>(bits.data()), shape.bytes() / shape.size.height});
    check("upload a table");
  }

  void run_shaders(std::size_t index, const lower::Arguments& run, int frame) {
    const CompiledKernel& compiled = compiled_.kernels[index];
    const Kernel& kernel = *run.kernel;
    for (const int buffer : compiled.uploads) upload(run, kernel.buffers[buffer], frame);
    Tables& tables = tables_[index];
    if (!run.tables.empty() && (!tables.texture || (kernel.varies && frame == 0)))
      upload(run, tables);
    numbers_.assign(run.uniforms.begin(), run.uniforms.end());
    numbers_.insert(numbers_.end(), tables.starts.begin(), tables.starts.end());
    numbers_.resize(round_up(numbers_.size(), 4));
    const Buffer& result = kernel.result();
    const Texture& target = texture_of(result);
    const int sources = kernel.phases.back().buffer;
    for (const Shader& shader : compiled.shaders) {
      shader.use();
      shader.set_numbers(numbers_);
      for (int source = 0; source < sources; ++source) {
        shader.set_image(source, texture_of(kernel.buffers[source]));
      }
      if (tables.texture) shader.set_image(sources, *tables.texture);
      if (!painter_.paint(shader, target)) {
        fail(
            "a loop in kernel {} takes more steps than gl allows; if it does end, use --device "
            "cpu or cuda",
            index + 1);
      }
    }
    check("run a shader");
    for (int plane = 0; compiled.reads_back && plane < result.plane_count(); ++plane) {
      read_back_.start(target, plane, run.plane_of(result, plane, frame),
                       result.places.front().step);
    }
  }

  const Compiled& compiled_;
  Painter painter_;
  ReadBack read_back_;
  std::vector<Texture> textures_;
  std::vector<Tables> tables_;  // For each kernel.
  bool has_constants_ = false;
  bool is_first_frame_ = true;
  lower::HostScratch task_scratch_;
  std::vector<std::span<const lower::Arguments>> pending_;
  std::vector<lower::Plane> task_planes_;
  std::vector<std::uint32_t> numbers_;
};

class GlExecutable final : public lower::Executable {
 public:
  GlExecutable(const lower::Plan& plan, const Features& features)
      : compiled_{features, TexturePlan(plan, features)} {
    const Current current;
    std::set<graph::StageId> in_textures;
    std::set<graph::StageId> read_on_host;
    compiled_.has_choices = !plan.choices.empty();
    for (const lower::Choice& choice : plan.choices) {
      for (const Buffer& option : choice.options) read_on_host.insert(option.stage);
    }
    for (const Kernel& kernel : plan.kernels) {
      if (!kernel.task) continue;
      for (const Buffer& buffer : kernel.buffers) read_on_host.insert(buffer.stage);
      compiled_.task_bytes =
          std::max(compiled_.task_bytes, tasks::host_scratch_bytes(*kernel.task));
    }
    for (const Kernel& kernel : plan.kernels) {
      CompiledKernel& compiled = compiled_.kernels.emplace_back();
      if (kernel.task) continue;
      for (Source& source : sources_of(kernel, features)) {
        compiled.shaders.emplace_back(std::move(source), features.version);
      }
      const Buffer& result = kernel.result();
      in_textures.insert(result.stage);
      for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer) {
        const graph::StageId stage = kernel.buffers[buffer].stage;
        if (compiled_.has_choices ? !in_textures.contains(stage)
                                  : in_textures.insert(stage).second) {
          compiled.uploads.push_back(buffer);
        }
      }
      compiled.reads_back =
          result.home == Buffer::Home::output || read_on_host.contains(result.stage);
    }
  }

  std::unique_ptr<lower::Queue> make_queue(CUstream_st* /*stream*/) const override {
    const Current current;
    return std::make_unique<GlQueue>(compiled_);
  }
  std::int64_t scratch_bytes() const override {
    return compiled_.textures.bytes() + compiled_.task_bytes;
  }

 private:
  Compiled compiled_;
};

class GlBackend final : public lower::HostBackend {
 public:
  explicit GlBackend(const Features& features) : features_(features) {}

  Device device() const override { return Device::gl(); }
  lower::Target target() const override { return gl::target(); }

  // Drivers keep shaders on disk themselves.
  std::unique_ptr<lower::Executable> compile(const lower::Plan& plan,
                                             const DiskCache& /*cache*/) const override {
    return std::make_unique<GlExecutable>(plan, features_);
  }

  void start_copy(const void* from, void* to, std::size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }

 private:
  Features features_;
};

}  // namespace

std::shared_ptr<const lower::Backend> make_backend(const Features& features) {
  return std::make_shared<GlBackend>(features);
}

}  // namespace gaso::gl
