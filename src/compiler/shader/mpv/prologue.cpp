#include "shader/mpv/prologue.hpp"

#include "base/error.hpp"

namespace gaso::shader::mpv {
namespace {

constexpr std::string_view compute_head = R"(
layout(local_size_x = {}, local_size_y = {}) in;
layout(rgba16f) writeonly uniform image2D out_image;
#define gl_FragCoord vec4(vec2(gl_GlobalInvocationID.xy) + 0.5, 0.0, 1.0)
)";

constexpr std::string_view image_macros = R"(
#define {0}_raw gaso_image_{0}
#define {0}_size vec2(textureSize({0}_raw, 0))
#define {0}_pt (1.0 / {0}_size)
#define {0}_at(point) ((point) / gaso_size{3})
#define {0}_pos {0}_at(gl_FragCoord.xy)
#define {0}_map(id) {0}_at(vec2(id) + 0.5)
#define {0}_off vec2({1:e}, {2:e})
#define {0}_mul 1.0
#define {0}_rot mat2(1.0)
#define {0}_tex(place) textureLod({0}_raw, place, 0.0)
#define {0}_texOff(step) {0}_tex({0}_pos + {0}_pt * vec2(step))
#define {0}_gather(place, channel) textureGather({0}_raw, place, channel)
)";

std::string declaration_of(const BufferBlock::Member& member) {
  const std::string length = member.length > 0 ? fmt::format("[{}]", member.length) : "";
  return fmt::format("{}{} {}", member.type, length, member.name);
}

}  // namespace

Prologue::Prologue(const File& file, const Pass& pass, Size size, int frames)
    : pass_line_(pass.line) {
  call_.output = {size.width, size.height, {}, frames};
  call_.blocks = pass.blocks;
  call_.regroups_sums = !has_word(pass.code, "precise");
  Source& source = call_.source;
  source.name = file.source.name;
  source.text = std::string(pass.code_line - 1, '\n') + pass.code;
  source.dialect = pass.blocks ? Dialect::compute : Dialect::mpv;
  source.prologue = pass.blocks ? fmt::format(compute_head, pass.blocks->threads.width,
                                              pass.blocks->threads.height)
                                : "out vec4 gaso_result;\n";
  source.epilogue = fmt::format("#line {}\nvoid main() {{ {}hook(); }}\n", pass.line,
                                pass.blocks ? "" : "gaso_result = ");
  add_uniform(pass.line, "vec2 gaso_size", [size](ir::Builder& builder) {
    return ir::Values{to_float(builder.extent(0, size.width)),
                      to_float(builder.extent(1, size.height))};
  });
}

void Prologue::add_line(int line, std::string_view text) {
  call_.source.prologue += fmt::format("#line {}\n{}\n", line, text);
}

void Prologue::add_image(int line, const std::string& name, Texture texture, Pair corner,
                         Pair shift) {
  if (!bound_.insert(name).second) return;
  add_line(line, fmt::format("uniform sampler2D gaso_image_{};", name));
  const std::string moved =
      shift == Pair{} ? ""
                      : fmt::format(" + vec2({:.9e}, {:.9e}) * {}_pt", shift[0], shift[1], name);
  call_.source.prologue += fmt::format(image_macros, name, corner[0], corner[1], moved);
  // As Vulkan's robust access gives it, which networks rely on for their padding.
  texture.fetches_zero_outside = true;
  call_.host.textures["gaso_image_" + name] = [texture] { return texture; };
}

void Prologue::add_table(int line, const std::string& name, const Texture& texture,
                         const TexelFormat& format) {
  if (!bound_.insert(name).second) return;
  add_line(line, fmt::format("uniform {2}sampler{0}D {1};\n"
                             "#define {1}_tex(place) textureLod({1}, place, 0.0)",
                             texture.dimensions, name, format.prefix()));
  call_.host.textures[name] = [texture] { return texture; };
}

// The declared format only has to let every operation through.
void Prologue::add_storage(int line, const TextureBlock& block, const TexelFormat& format,
                           std::function<Resource&()> image) {
  if (!bound_.insert(block.name).second) return;
  const std::string_view declared = !format.is_integer ? "r32f"
                                    : format.is_signed ? "r32i"
                                                       : "r32ui";
  add_line(line, fmt::format("layout({}) uniform {}image{}D {};", declared, format.prefix(),
                             block.extents.size(), block.name));
  call_.host.resources[block.name] = std::move(image);
}

// Each variable is a block of its own, so that reading one does not wait for writes to another.
void Prologue::add_storage(int line, const BufferBlock& block,
                           const std::function<Resource&(std::size_t member)>& variable) {
  if (!bound_.insert(block.name).second) return;
  for (std::size_t i = 0; i < block.members.size(); ++i) {
    const BufferBlock::Member& member = block.members[i];
    if (call_.host.resources.contains(member.name)) {
      call_.source.reject(line,
                          fmt::format("two things that are bound have the name '{}'", member.name));
    }
    add_line(line,
             fmt::format("buffer gaso_block_{} {{ {}; }};", member.name, declaration_of(member)));
    call_.host.resources[member.name] = [variable, i]() -> Resource& { return variable(i); };
  }
}

void Prologue::add_buffer(int line, const BufferBlock& block, const std::vector<Numbers>& members) {
  if (!bound_.insert(block.name).second) return;
  for (std::size_t i = 0; i < members.size(); ++i) {
    add_uniform(
        line, declaration_of(block.members[i]), [numbers = members[i]](ir::Builder& builder) {
          ir::Values values;
          for (const std::uint32_t bits : numbers.bits) {
            values.push_back(bitcast(numbers.type, builder.integer(static_cast<int>(bits))));
          }
          return values;
        });
  }
}

void Prologue::add_parameter(const Parameter& parameter, const graph::Number& value) {
  for (int number = 0; const std::string& choice : parameter.choices) {
    add_line(parameter.line, fmt::format("#define {} {}", choice, number++));
  }
  const bool real = parameter.type == "float";
  const std::string declaration = parameter.type + " " + parameter.name;
  if (!parameter.is_constant) {
    return add_uniform(parameter.line, declaration, [real, value](ir::Builder& builder) {
      return ir::Values{graph::value_of(builder, value, real ? ir::Type::f32 : ir::Type::i32)};
    });
  }
  const std::string literal = real ? fmt::format("{:.9e}", value.value)
                                   : fmt::format("{}{}", static_cast<std::int64_t>(value.value),
                                                 parameter.type == "uint" ? "u" : "");
  add_line(parameter.line, parameter.is_define
                               ? fmt::format("#define {} {}", parameter.name, literal)
                               : fmt::format("const {} = {};", declaration, literal));
}

void Prologue::add_uniform(int line, const std::string& declaration,
                           std::function<ir::Values(ir::Builder&)> values) {
  add_line(line, fmt::format("uniform {};", declaration));
  call_.host.numbers[declaration.substr(declaration.find(' ') + 1)] = std::move(values);
}

void Prologue::add_function(const std::string& name,
                            std::function<ir::Values(ir::Values)> function) {
  // Shaders test for the macro, and may overload the name.
  add_line(pass_line_, fmt::format("vec4 gaso_{0}(const vec4 color) {{ return color; }}\n"
                                   "vec4 {0}(vec4 color) {{ return gaso_{0}(color); }}\n"
                                   "#define {0} {0}",
                                   name));
  call_.host.functions["gaso_" + name] = std::move(function);
}

}  // namespace gaso::shader::mpv
