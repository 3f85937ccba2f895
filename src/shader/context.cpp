#include "shader/context.hpp"

#include "base/error.hpp"

namespace gaso::shader {

Context::Context(const Source& shader, const Module& code, ir::Builder& target)
    : source(shader),
      module(code),
      builder(target),
      values(code.definitions.size()),
      pointers(code.definitions.size()) {}

ir::Values Context::zeros(SpirvId type) const {
  ir::Values result;
  for (const Scalar scalar : module.type(type).scalars) {
    result.push_back(builder.constant(ir_type(scalar), 0));
  }
  return result;
}

void Context::spend(std::size_t amount, int line) {
  constexpr std::int64_t most_effort = 30'000'000;
  constexpr ir::Id most_nodes = 2'000'000;
  effort += static_cast<std::int64_t>(amount);
  if (effort > most_effort || builder.function().size() > most_nodes) {
    source.reject(line,
                  "the shader is too large once its calls are inlined; make repeated calls in a "
                  "loop, use smaller arrays, or split it into several shaders");
  }
}

void Context::check_size(const ir::Function& body) const {
  constexpr ir::Id most_nodes = 100'000;
  if (body.size() <= most_nodes) return;
  source.reject(0, fmt::format("the shader has {} operations once its calls are inlined, and the "
                               "limit is {}; make repeated calls in a loop, or split it",
                               body.size(), most_nodes));
}

void Context::unsupported(int line, std::string_view what) const {
  source.reject(line, fmt::format("{} is not supported yet", what));
}

}  // namespace gaso::shader
