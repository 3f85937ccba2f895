// A user's fragment shader, as stages of a graph.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/disk_cache.hpp"
#include "gaso/error.hpp"
#include "graph/graph.hpp"
#include "shader/source.hpp"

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

struct Call {
  Source source;
  std::vector<Argument> arguments;
  Layout output;  // Not YUV, and nor is any image.
};

graph::Picture apply(graph::Graph& graph, const graph::Picture& input, const Call& call,
                     const DiskCache& cache);

// The shader that gives each pixel's colour by `expression`, in which `c` is the pixel. It has a
// float or vector uniform for each argument.
Source expression_source(std::string_view expression, const std::vector<Argument>& arguments);

}  // namespace gaso::shader
