// A user's shader, as stages of a graph.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/disk_cache.hpp"
#include "gaso/error.hpp"
#include "graph/graph.hpp"
#include "shader/glsl.hpp"
#include "shader/setting.hpp"
#include "shader/source.hpp"
#include "shader/texture.hpp"

namespace gaso::shader {

// The value of a uniform. Only one of the three kinds is set.
struct Argument {
  std::string name;
  std::vector<double> numbers;  // Compiled in. Matrices go column after column.
  std::string variable;         // A `$name` that each call gives.
  std::function<graph::Picture()> image;
};

// A mistake in one of the arguments.
class ArgumentError : public UsageError {
 public:
  ArgumentError(std::string argument, const std::string& message)
      : UsageError(message), argument_(std::move(argument)) {}
  const std::string& argument() const { return argument_; }

 private:
  std::string argument_;
};

struct Resource;

// What a format such as mpv's gives its shaders, by the names in the source's prologue. Each is
// made only if the code uses it.
struct Host {
  std::map<std::string, std::function<Texture()>> textures;
  std::map<std::string, std::function<ir::Values(ir::Builder&)>> numbers;
  std::map<std::string, std::function<Resource&()>> resources;
  // These run in place of the functions of the same names, whose one parameter is `const`.
  std::map<std::string, std::function<ir::Values(ir::Values)>> functions;
};

// A compute shader runs a work group of `threads` for each block of its result.
struct Blocks {
  Size block;
  Size threads;
};

struct Call {
  Source source;
  std::vector<Argument> arguments;
  Layout output;                        // Not YUV, and nor is any image.
  std::optional<graph::Picture> input;  // For the first sampler.
  Host host;
  bool regroups_sums = false;                // See opt::regroup_sums.
  std::optional<Blocks> blocks;              // If the source's dialect is `compute`.
  std::vector<Setting>* settings = nullptr;  // If set, gets each uniform that has constant numbers.
};

// Red, green, blue and alpha of the result, at the builder's pixel.
ir::Values color_of(ir::Builder& builder, graph::Graph& graph, const Call& call,
                    const Spirv& spirv);

// Runs a plain fragment shader.
graph::Picture add_stages(graph::Graph& graph, const Call& call, const DiskCache& cache);

// The shader that gives each pixel's colour by `expression`, in which `c` is the pixel. It has a
// float or vector uniform for each argument.
Source expression_source(std::string_view expression, const std::vector<Argument>& arguments);

}  // namespace gaso::shader
