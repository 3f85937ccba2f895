#pragma once

#include <memory>
#include <optional>

#include "gaso/pipeline.hpp"
#include "gaso/scene/canvas.hpp"

namespace gaso::scene {

struct PostProcessOptions {
  // By default, the CUDA device that draws the scene; and if none does, the CPU.
  std::optional<Device> device;
  CompileOptions compile;
  // Reads frames back even where they could stay on the GPU. The pixels are the same.
  bool through_host = false;
};

// Runs a chain on textures, as consecutive frames. It compiles for the first, and again whenever
// the size changes. The chain takes rgba8, and its result is converted to that.
class PostProcess {
 public:
  PostProcess(const Graphics& graphics, const Pipeline& pipeline,
              const PostProcessOptions& options = {});
  PostProcess(PostProcess&& other) noexcept;
  PostProcess& operator=(PostProcess&& other) noexcept;
  ~PostProcess();

  Device device() const;
  // Whether frames stay in the GPU's memory.
  bool shares_memory() const;

  // The result is overwritten by the next call. Images among the variables are on `device()`.
  Texture operator()(const Texture& frame, Variables variables = {});
  // Replaces the canvas's colours by the result, stretched to fit. Depth stays.
  void apply(Canvas& canvas, Variables variables = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gaso::scene
