// The calls that allocate a result and wait for it.
#include "base/error.hpp"
#include "chain/call.hpp"
#include "colour/space.hpp"
#include "engine/program_cache.hpp"
#include "engine/staging.hpp"
#include "gaso/pipeline.hpp"

namespace gaso {
namespace {

CompileOptions options_for(const Pipeline& pipeline, Variables variables) {
  CompileOptions options;
  for (const Variable& variable : variables) {
    if (!variable.image || chain::writes(pipeline.calls().list, variable.name)) continue;
    options.inputs.emplace(variable.name, variable.image->layout);
  }
  return options;
}

const ConstView& first_of(std::span<const ConstView> images) {
  if (images.empty()) fail<UsageError>("the list of images is empty");
  return images.front();
}

template <class Input>
Image run_once(const Program& program, const Input& input, Variables variables, int frames,
               Device home) {
  Layout layout = program.output_layout();
  if (program.input_layout().width == any_size) layout.frames = frames;
  Image output = allocate(layout, home);
  Runner once = program.runner();
  engine::Staging(program, variables).run(once, input, output);
  once.wait();
  return output;
}

}  // namespace

Program Pipeline::program_for(const Layout& input, Device device, Variables variables) const {
  const CompileOptions options = options_for(*this, variables);
  // A file may have changed since the last call.
  if (!chain::files_of(calls_->list).empty()) return compile(input, device, options);
  const auto make = [&] {
    // Not a copy of this one, which would own the cache that owns it.
    return std::make_shared<engine::ProgramCache>(Pipeline(calls_),
                                                  engine::ProgramCache::Options{device, options});
  };
  return caches_->get({device, options.inputs}, make)->get(input);
}

Image Pipeline::operator()(const ConstView& input, Variables variables) const {
  return program_for(input.layout, input.device, variables)(input, variables);
}

Image Pipeline::operator()(std::span<const ConstView> images, Variables variables) const {
  Layout layout = first_of(images).layout;
  layout.width = layout.height = any_size;
  layout.frames = static_cast<int>(images.size());
  return program_for(layout, images[0].device, variables)(images, variables);
}

Image Program::operator()(const ConstView& input, Variables variables) const {
  Image result = run_once(*this, input, variables, input.layout.frames, input.device);
  result.metadata() = input.metadata;
  // A program that was compiled without colour tags, and adds none, leaves the colours as they are.
  if (colour::says_the_same_of_colours(input_layout().tags, {}) &&
      colour::says_the_same_of_colours(result.tags(), {})) {
    result.tags() = colour::with_colours_of(result.tags(), input.layout.tags);
  }
  return result;
}

Image Program::operator()(std::span<const ConstView> images, Variables variables) const {
  return run_once(*this, images, variables, static_cast<int>(images.size()),
                  first_of(images).device);
}

}  // namespace gaso
