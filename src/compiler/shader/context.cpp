#include "shader/context.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"

namespace gaso::shader {
namespace {

constexpr std::string_view refused_variable = "#refused";

}  // namespace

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
  // Most of what is built is dead code, so the final size is checked apart.
  effort += static_cast<std::int64_t>(amount);
  if (effort > 200 * most_operations || builder.function().size() > 10 * most_operations) {
    source.reject(
        line,
        "the shader is too large once its calls are inlined; make repeated calls in a "
        "loop, use smaller arrays, split it into several shaders, or set GASO_MAX_OPERATIONS");
  }
}

void Context::count_write(int line) {
  constexpr int most = 1024;
  if (++writes > most) unsupported(line, fmt::format("a thread that makes over {} stores", most));
}

ir::Value Context::refused_if_used(int line, std::string what) {
  refusals.emplace_back(line, std::move(what));
  const auto index = static_cast<int>(refusals.size()) - 1;
  return builder.uniform({ir::Type::i32, std::string(refused_variable), index});
}

void Context::check_body(const ir::Function& body) const {
  for (const ir::Uniform& uniform : body.uniforms) {
    if (uniform.variable != refused_variable) continue;
    unsupported(refusals[uniform.component].first, refusals[uniform.component].second);
  }
  if (body.size() <= most_operations) return;
  source.reject(
      0, fmt::format(
             "the shader has {} operations once its calls are inlined, and the "
             "limit is {}; make repeated calls in a loop, split it, or set GASO_MAX_OPERATIONS",
             body.size(), most_operations));
}

void Context::unsupported(int line, std::string_view what) const {
  source.reject(line, fmt::format("{} is not supported yet", what));
}

}  // namespace gaso::shader
