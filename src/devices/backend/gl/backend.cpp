#include "backend/gl/backend.hpp"

#include <algorithm>
#include <cstring>
#include <set>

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
  const Kernel* kernel = nullptr;
  std::vector<Shader> shaders;
  std::optional<Texture> tables;
  std::vector<int> uploads;  // The buffers in host memory that no earlier shader reads.
  bool reads_back = false;   // The result is an output, or a task reads it.
};

struct Compiled {
  Features features;
  TexturePlan textures;
  std::vector<CompiledKernel> kernels;
  std::int64_t task_bytes = 0;
};

// Takes one frame at a time through all the kernels, so that textures hold only one and its
// read-back overlaps the next one's work. Launches are therefore noted until the last.
class GlQueue final : public lower::Queue {
 public:
  explicit GlQueue(const Compiled& compiled)
      : compiled_(compiled),
        painter_(compiled.features.version),
        scratch_(allocate_on_host(compiled.task_bytes)),
        launches_(compiled.kernels.size()) {
    for (const TextureShape& shape : compiled.textures.shapes) {
      textures_.emplace_back(shape, compiled.features.largest_side);
    }
  }

  void launch(std::size_t index, const lower::Arguments& arguments) override {
    Launch& noted = launches_[index];
    noted.planes.assign(arguments.planes.begin(), arguments.planes.end());
    noted.uniforms.assign(arguments.uniforms.begin(), arguments.uniforms.end());
    noted.arguments = arguments;
    noted.arguments.planes = noted.planes;
    noted.arguments.uniforms = noted.uniforms;
    if (index + 1 == launches_.size()) run(arguments.frames);
  }

  void wait() override {}

 private:
  struct Launch {
    std::vector<lower::Plane> planes;
    std::vector<std::uint32_t> uniforms;
    lower::Arguments arguments;
  };

  void run(int frames) {
    const Current current;
    read_back_.abandon();  // A run that failed may have left some, for memory that is gone.
    for (int frame = 0; frame < frames; ++frame) {
      for (std::size_t index = 0; index < launches_.size(); ++index) {
        compiled_.kernels[index].kernel->task ? run_task(index, frame) : run_shaders(index, frame);
      }
    }
    read_back_.finish();
    check("read a result back");
    has_constants_ = true;
  }

  lower::Plane plane_of(std::size_t index, const Buffer& buffer, int plane, int frame) const {
    const bool holds_one_frame = buffer.home == Buffer::Home::temporary;
    return launches_[index].arguments.plane_of(buffer, plane, holds_one_frame ? 0 : frame);
  }

  Texture& texture_of(const Buffer& buffer) {
    return textures_[compiled_.textures.index_of.at(buffer.stage)];
  }

  void run_task(std::size_t index, int frame) {
    const Kernel& kernel = *compiled_.kernels[index].kernel;
    read_back_.finish();
    task_planes_.clear();
    for (const Buffer& buffer : kernel.buffers) {
      for (int plane = 0; plane < buffer.plane_count(); ++plane) {
        task_planes_.push_back(plane_of(index, buffer, plane, frame));
      }
    }
    tasks::run_on_host(*kernel.task, task_planes_, 1, static_cast<std::byte*>(scratch_.get()),
                       tasks::one_by_one);
  }

  void upload(std::size_t index, const Buffer& buffer, int frame) {
    if (buffer.home == Buffer::Home::constant && has_constants_) return;
    Texture& texture = texture_of(buffer);
    if (buffer.varies) {
      const Layout& layout = launches_[index].arguments.list[frame].layout;
      TextureShape shape = texture.shape();
      shape.size = {layout.width, layout.height};
      if (shape != texture.shape()) texture = Texture(shape, compiled_.features.largest_side);
    }
    const bool may_serve_all = !buffer.varies && buffer.home != Buffer::Home::temporary;
    for (int plane = 0; plane < buffer.plane_count(); ++plane) {
      const lower::Plane from = plane_of(index, buffer, plane, frame);
      if (frame == 0 || !may_serve_all || from.frame_stride != 0) texture.upload(plane, from);
    }
  }

  void run_shaders(std::size_t index, int frame) {
    const CompiledKernel& compiled = compiled_.kernels[index];
    const Kernel& kernel = *compiled.kernel;
    for (const int buffer : compiled.uploads) upload(index, kernel.buffers[buffer], frame);
    const std::span given = launches_[index].arguments.uniforms_of(frame);
    numbers_.assign(given.begin(), given.end());
    numbers_.resize(round_up(given.size(), 4));
    const Buffer& result = kernel.result();
    const int sources = kernel.phases.back().buffer;
    for (const Shader& shader : compiled.shaders) {
      shader.use();
      shader.set_numbers(numbers_);
      for (int source = 0; source < sources; ++source) {
        shader.set_image(source, texture_of(kernel.buffers[source]));
      }
      if (compiled.tables) shader.set_image(sources, *compiled.tables);
      if (!painter_.paint(shader, texture_of(result), frame)) {
        fail(
            "a loop in kernel {} takes more steps than gl allows; if it does end, use --device "
            "cpu or cuda",
            index + 1);
      }
    }
    check("run a shader");
    for (int plane = 0; compiled.reads_back && plane < result.plane_count(); ++plane) {
      read_back_.start(texture_of(result), plane, plane_of(index, result, plane, frame),
                       result.places.front().step);
    }
  }

  const Compiled& compiled_;
  Painter painter_;
  ReadBack read_back_;
  std::vector<Texture> textures_;
  bool has_constants_ = false;
  std::shared_ptr<void> scratch_;
  std::vector<Launch> launches_;
  std::vector<lower::Plane> task_planes_;
  std::vector<std::uint32_t> numbers_;
};

Texture upload_tables(const Kernel& kernel, const Features& features) {
  const TextureShape shape = shape_of_tables(kernel);
  std::vector<std::uint32_t> bits;
  for (const auto& table : kernel.tables) {
    bits.insert(bits.end(), table->bits.begin(), table->bits.end());
  }
  bits.resize(shape.bytes() / sizeof bits[0]);
  Texture texture(shape, features.largest_side);
  texture.upload(0, {reinterpret_cast<std::byte*>(bits.data()), shape.bytes() / shape.size.height});
  check("upload a table");
  return texture;
}

class GlExecutable final : public lower::Executable {
 public:
  GlExecutable(const lower::Plan& plan, const Features& features)
      : compiled_{features, TexturePlan(plan, features)} {
    const Current current;
    std::set<graph::StageId> in_textures;
    std::set<graph::StageId> read_by_tasks;
    for (const Kernel& kernel : plan.kernels) {
      if (!kernel.task) continue;
      for (const Buffer& buffer : kernel.buffers) read_by_tasks.insert(buffer.stage);
      compiled_.task_bytes =
          std::max(compiled_.task_bytes, tasks::host_scratch_bytes(*kernel.task));
    }
    for (const Kernel& kernel : plan.kernels) {
      CompiledKernel& compiled = compiled_.kernels.emplace_back(CompiledKernel{&kernel});
      if (kernel.task) continue;
      for (Source& source : sources_of(kernel, features)) {
        compiled.shaders.emplace_back(std::move(source), features.version);
      }
      if (!kernel.tables.empty()) compiled.tables = upload_tables(kernel, features);
      const Buffer& result = kernel.result();
      in_textures.insert(result.stage);
      for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer) {
        if (in_textures.insert(kernel.buffers[buffer].stage).second) {
          compiled.uploads.push_back(buffer);
        }
      }
      compiled.reads_back =
          result.home == Buffer::Home::output || read_by_tasks.contains(result.stage);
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
