#include "shader/interface.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "shader/arguments.hpp"
#include "shader/compute/workgroup.hpp"

namespace gaso::shader {
namespace {

using ir::Value;
using ir::Values;

// The variables that some instruction loads from, stores to or passes on.
std::set<SpirvId> mentioned_in(const Module& module) {
  std::set<SpirvId> ids;
  for (const auto& [id, function] : module.functions) {
    for (const Block& block : function.blocks) {
      for (const Instruction& next : block.body) {
        if (next.op == spv::OpLoad || next.op == spv::OpStore || next.op == spv::OpAccessChain) {
          ids.insert(next.operands[0]);
        }
        if (next.op == spv::OpFunctionCall) ids.insert(next.operands.begin(), next.operands.end());
      }
    }
  }
  return ids;
}

class Binder {
 public:
  Binder(Context& context, graph::Graph& graph, const Call& call, Memory& memory)
      : context_(context),
        module_(context.module),
        builder_(context.builder),
        graph_(graph),
        call_(call),
        memory_(memory),
        mentioned_(mentioned_in(module_)) {}

  Output run() {
    context_.discarded = memory_.add({builder_.boolean(false)});
    for (const auto& [id, function] : module_.functions) {
      const auto own = call_.host.functions.find(function.name);
      if (own != call_.host.functions.end()) context_.replaced_functions[id] = own->second;
    }
    const Global* output = context_.workgroup != nullptr ? nullptr : &find_output();
    for (const Global& global : module_.globals) {
      if (global.storage == spv::StorageClassWorkgroup) continue;
      const int variable = memory_.add(global.initializer != 0 ? context_.values[global.initializer]
                                                               : context_.zeros(global.type));
      context_.pointers[global.id] = {variable};
      context_.spend(memory_[variable].size(), 0);
      if (global.storage == spv::StorageClassInput) {
        bind_input(global, variable);
      } else if (global.storage == spv::StorageClassOutput) {
        bind_output(global, variable, &global == output);
      } else if (global.storage != spv::StorageClassPrivate) {
        bind_uniform(global, variable);
      }
    }
    check_names();
    return output_;
  }

 private:
  const Type& type_of(const Global& global) const { return module_.type(global.type); }

  // Makes touching `count` scalars from `first` an error.
  static void forbid(std::map<Slot, std::string>& slots, Slot first, int count,
                     const std::string& message) {
    for (int i = 0; i < count; ++i) slots[{first.variable, first.offset + i}] = message;
  }

  const Global& find_output() const {
    const Global* found = nullptr;
    for (const Global& global : module_.globals) {
      const bool is_color = global.storage == spv::StorageClassOutput &&
                            global.name != "gl_FragDepth" && global.name != "gl_SampleMask";
      if (!is_color || !mentioned_.contains(global.id)) continue;
      if (found == nullptr || global.location < found->location) found = &global;
    }
    if (found == nullptr) {
      context_.source.reject(0, "no colour is written; assign to an `out vec4` or gl_FragColor");
    }
    return *found;
  }

  void bind_output(const Global& global, int variable, bool is_result) {
    const Type& type = type_of(global);
    const int components = type.kind == spv::OpTypeArray ? type.size() / type.length : type.size();
    const bool usable = is_result && type.scalars.at(0) == Scalar::real;
    const int kept = usable ? components : 0;
    forbid(
        context_.unwritable, {variable, kept}, type.size() - kept,
        is_result && !usable
            ? fmt::format("the integer output '{}' is not supported yet; use a vec4", global.name)
            : fmt::format("a second output ('{}') is not supported; a filter makes one image",
                          global.name));
    if (!usable) return;
    if (components == 4) memory_.write(variable)[3] = builder_.real(1);
    output_ = {variable, components};
  }

  Values pixel_center() const {
    return {ir::to_float(builder_.x()) + 0.5, ir::to_float(builder_.y()) + 0.5};
  }

  Values texture_coordinate() const {
    const Values center = pixel_center();
    return {center[0] / ir::to_float(builder_.extent(0, call_.output.width)),
            center[1] / ir::to_float(builder_.extent(1, call_.output.height)), builder_.real(0),
            builder_.real(1)};
  }

  // The leading scalars of an input that have a value.
  Values input_values(const Global& global) {
    if (context_.workgroup != nullptr) return context_.workgroup->input(global.name);
    const auto own = call_.host.numbers.find(global.name);
    if (own != call_.host.numbers.end()) return own->second(builder_);
    const Value one = builder_.real(1);
    if (global.name == "gl_FragCoord") {
      const Values center = pixel_center();
      if (!module_.whole_pixel_centers) return {center[0], center[1], builder_.real(0.5), one};
      return {ir::to_float(builder_.x()), ir::to_float(builder_.y()), builder_.real(0.5), one};
    }
    if (global.name == "gl_TexCoord") return texture_coordinate();
    if (global.name == "gl_Color") return {one, one, one, one};
    if (global.name == "gl_FrontFacing") return {builder_.boolean(true)};

    const bool is_vec2 = type_of(global).scalars == std::vector{Scalar::real, Scalar::real};
    if (!is_vec2 || global.name.starts_with("gl_") || !mentioned_.contains(global.id) ||
        std::exchange(has_coordinate_, true)) {
      return {};
    }
    Values uv = texture_coordinate();
    uv.resize(2);
    return uv;
  }

  void bind_input(const Global& global, int variable) {
    const Values values = input_values(global);
    std::ranges::copy(values, memory_.write(variable).begin());
    const int count = static_cast<int>(values.size());
    forbid(context_.unreadable, {variable, count}, type_of(global).size() - count,
           fmt::format("{} has no value, since there is no vertex shader; compute it from the "
                       "texture coordinate, which is the first `in vec2`, or make it a uniform",
                       global.name.empty() ? "an input block" : "input '" + global.name + "'"));
  }

  void bind_uniform(const Global& global, int variable) {
    const Type& type = type_of(global);
    if (!type.unsupported.empty()) {
      if (argument_for(global.name) != nullptr) context_.unsupported(0, type.unsupported);
    } else if (type.kind == spv::OpTypeImage) {
      bind_sampler(global, variable);
    } else if (type.is_block) {
      for (int i = 0; i < std::ssize(type.members); ++i) {
        const Part part = module_.part(global.type, i);
        bind_numbers(type.member_names.at(i), part.type, {variable, part.offset}, false);
      }
    } else if (call_.host.numbers.contains(global.name) && argument_for(global.name) == nullptr) {
      if (!mentioned_.contains(global.id)) return;
      memory_.write(variable) = call_.host.numbers.at(global.name)(builder_);
      ensure(std::ssize(memory_[variable]) == type.size(), "a host's numbers fit their uniform");
    } else if (type.size() > 0) {
      bind_numbers(global.name, global.type, {variable, 0}, global.initializer != 0);
    }
  }

  void bind_texture(int variable, const Texture& texture) {
    memory_.write(variable)[0] = builder_.integer(static_cast<int>(context_.textures.size()));
    context_.textures.push_back(texture);
  }

  void bind_sampler(const Global& global, int variable) {
    const std::string& name = global.name;
    if (const auto own = call_.host.textures.find(name); own != call_.host.textures.end()) {
      names_.push_back(name);
      if (mentioned_.contains(global.id)) bind_texture(variable, own->second());
      return;
    }
    const Argument* argument = argument_for(name);
    if (const int dimensions = type_of(global).dimensions; dimensions != 2) {
      forbid(context_.unreadable, {variable, 0}, 1,
             fmt::format("sampler{}D is not supported yet", dimensions));
      return;
    }
    if (module_.type(type_of(global).element).kind != spv::OpTypeFloat) {
      forbid(context_.unreadable, {variable, 0}, 1, "an integer sampler is not supported yet");
      return;
    }
    const bool is_input = call_.input && !std::exchange(has_input_, true);
    if (argument != nullptr && is_input) {
      reject(call_, *argument, "is the first sampler, and so the filter's input; it takes no file");
    }
    if (argument != nullptr && !argument->image) {
      reject(call_, *argument, fmt::format("is a sampler; give it a file, as {}=\"FILE\"", name));
    }
    if (argument == nullptr && !is_input) {
      forbid(context_.unreadable, {variable, 0}, 1,
             fmt::format("sampler '{}' has no image; pass one as {}", name,
                         example_call(call_, name, "\"FILE\"")));
      return;
    }
    bind_texture(variable, texture_of(graph_, is_input ? *call_.input : argument->image()));
  }

  void bind_numbers(const std::string& name, SpirvId type, Slot first, bool initialised) {
    const int size = module_.type(type).size();
    if (const Argument* argument = argument_for(name)) {
      const Values values = uniform_values(builder_, call_, *argument, module_.type(type));
      std::ranges::copy(values, memory_.write(first.variable).begin() + first.offset);
    } else if (!initialised) {
      forbid(context_.unreadable, first, size, missing_value(call_, name, module_.type(type)));
      return;
    }
    if (call_.settings != nullptr && size > 0) report(name, module_.type(type), first);
  }

  void report(const std::string& name, const Type& type, Slot first) const {
    const Scalar scalar = type.scalars[0];
    Setting setting{.name = name,
                    .kind = scalar == Scalar::real      ? Setting::Kind::real
                            : scalar == Scalar::boolean ? Setting::Kind::boolean
                                                        : Setting::Kind::whole,
                    .may_vary = true};
    if (scalar == Scalar::unsigned_int) setting.low = 0;
    for (int i = 0; i < type.size(); ++i) {
      const std::optional<double> number = memory_[first.variable][first.offset + i].constant();
      if (!number) return;
      setting.values.push_back(*number);
    }
    call_.settings->push_back(std::move(setting));
  }

  const Argument* argument_for(const std::string& name) {
    if (std::ranges::count(names_, name) == 0) names_.push_back(name);
    const auto found = std::ranges::find(call_.arguments, name, &Argument::name);
    return found == call_.arguments.end() ? nullptr : &*found;
  }

  void check_names() const {
    for (const Argument& argument : call_.arguments) {
      if (std::ranges::count(names_, argument.name) == 0) reject_unknown(call_, argument, names_);
    }
  }

  Context& context_;
  const Module& module_;
  ir::Builder& builder_;
  graph::Graph& graph_;
  const Call& call_;
  Memory& memory_;
  std::set<SpirvId> mentioned_;

  std::vector<std::string> names_;  // Of the uniforms so far.
  bool has_input_ = false;
  bool has_coordinate_ = false;
  Output output_;
};

}  // namespace

Output bind_globals(Context& context, graph::Graph& graph, const Call& call, Memory& memory) {
  return Binder(context, graph, call, memory).run();
}

}  // namespace gaso::shader
