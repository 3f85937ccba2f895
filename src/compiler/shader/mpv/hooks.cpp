#include "shader/mpv/hooks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "opt/passes.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader::mpv {
namespace {

bool hooks(const Pass& pass, std::string_view point) {
  return std::ranges::count(pass.hooks, point) > 0;
}

bool has_hook(const File& file, std::string_view point) {
  return std::ranges::any_of(file.passes, [&](const Pass& pass) { return hooks(pass, point); });
}

bool can_be_resized(std::string_view point) {
  constexpr std::array<std::string_view, 6> points{"RGB",   "LUMA",   "CHROMA",
                                                   "ALPHA", "NATIVE", "MAIN"};
  return std::ranges::count(points, point) > 0;
}

Size texels_of_a_thread(const Pass& pass) {
  if (!pass.blocks) return {1, 1};
  const auto [block, threads] = *pass.blocks;
  return {std::max(block.width / threads.width, 1), std::max(block.height / threads.height, 1)};
}

Pair pair_of(Size size) { return {1.0 * size.width, 1.0 * size.height}; }

// The block of that name in a pass's own file, or else in the first that has one.
template <class Block>
std::pair<const File*, const Block*> find_block(const std::vector<File>& files, const File& own,
                                                std::vector<Block> File::* list,
                                                const std::string& name) {
  std::pair<const File*, const Block*> found;
  for (const File& file : files) {
    const auto block = std::ranges::find(file.*list, name, &Data::name);
    if (block == (file.*list).end()) continue;
    if (found.first == nullptr || &file == &own) found = {&file, &*block};
  }
  return found;
}

// Checks a `$name` at each call.
graph::Number number_of(graph::Graph& graph, const Parameter& parameter) {
  if (parameter.variable.empty()) return {parameter.value};
  const auto check = [parameter](std::span<const double> given, std::span<double> result) {
    if (!parameter.accepts(given[0])) {
      fail<UsageError>("${} must be {}, not {}", parameter.variable, parameter.accepted_values(),
                       given[0]);
    }
    result[0] = given[0];
  };
  return graph.add_formula({{0, parameter.variable}}, 1, check)[0];
}

// From 0 to 1, and the same for the same frame and pass on every run.
ir::Value random_number(ir::Value frame, int line) {
  ir::Value bits = frame * 0x9E3779B1U + line;
  for (const std::uint32_t factor : {0x85EBCA6BU, 0xC2B2AE35U, 0x27D4EB2FU}) {
    bits = (bits ^ shift_right_unsigned(bits, 15)) * factor;
  }
  return to_float(shift_right_unsigned(bits, 8)) * 0x1p-24;
}

}  // namespace

Hooks::Hooks(graph::Graph& graph, CompileAhead* compiler, const std::vector<File>& files,
             Player player)
    : graph_(graph),
      compiler_(compiler),
      files_(files),
      player_(std::move(player)),
      counter_(graph, player_.frames),
      enlargements_(graph) {
  for (const File& file : files_) {
    for (const Parameter& parameter : file.parameters) {
      parameters_[&parameter] = number_of(graph, parameter);
    }
    for (const Pass& pass : file.passes) {
      const std::string reason =
          pass.hooks.empty() ? "it has no //!HOOK"
                             : fmt::format("this input has no {}", fmt::join(pass.hooks, " or "));
      reports_.push_back({file.source.place(pass.line), pass.description, false, reason});
    }
  }
}

bool Hooks::has_pass_at(std::string_view point) const {
  return std::ranges::any_of(files_, [&](const File& file) { return has_hook(file, point); });
}

bool Hooks::needs_yuv() const {
  return std::ranges::any_of(files_, [](const File& file) {
    return !has_hook(file, "RGB") &&
           (has_hook(file, "LUMA") || has_hook(file, "CHROMA") || has_hook(file, "CHROMA_SCALED"));
  });
}

Plane Hooks::run(const std::string& point, const Plane& plane) {
  offer(point, plane);
  auto report = reports_.begin();
  for (const File& file : files_) {
    for (const Pass& pass : file.passes) {
      if (hooks(pass, point)) run_pass({file, pass, point, *report});
      ++report;
    }
  }
  return planes_.at(point);
}

void Hooks::finish() {
  for (auto& [place, storage] : storages_) storage.keep();
}

void Hooks::Turn::skip(std::string_view reason) const {
  if (!report.ran) report.detail = fmt::format("at {}, {}", point, reason);
}

void Hooks::run_pass(const Turn& turn) {
  const auto& [file, pass, point, report] = turn;
  const std::optional<float> condition = evaluate(turn, pass.when);
  if (condition == 0.0F)
    turn.skip(fmt::format("WHEN {} is false", fmt::join(pass.when.words, " ")));
  if (condition.value_or(0) == 0) return;
  for (const Binding& binding : pass.bindings) {
    if (can_bind(binding.name)) continue;
    return turn.skip(fmt::format("there is no texture {} to bind", binding.name));
  }
  const std::optional<Size> size = size_of_result(turn);
  if (!size) return;

  const Plane hooked = planes_.at(point);
  const std::string name = pass.saved_as == "HOOKED" ? point : pass.saved_as;
  if (name == point && !can_be_resized(point) &&
      (*size != hooked.texture.size || pass.offset != Pair{})) {
    file.source.reject(pass.line, fmt::format("a pass cannot resize or offset {}; hook MAIN, or "
                                              "//!SAVE the result under another name",
                                              point));
  }
  Prologue prologue(file, pass, *size, player_.frames);
  for (const Binding& binding : pass.bindings) bind(turn, binding, prologue);
  add_globals(turn, prologue);
  planes_[name] = {result_of(turn, prologue.call()), area_after(pass, hooked, *size)};

  const std::string made =
      fmt::format("at {}, {}x{} as {}", point, size->width, size->height, name);
  report.detail = report.ran ? report.detail + "; " + made : made;
  report.ran = true;
}

Texture Hooks::result_of(const Turn& turn, const Call& call) {
  const Size size{call.output.width, call.output.height};
  if (compiler_ == nullptr) {
    rehearsed_.push_back(call.source);
    return {size};
  }
  graph::StageId first = graph_.size();
  ir::Builder builder;
  ir::Builder regrouped;
  ir::Values color = color_of(builder, graph_, call, compiler_->compile(call.source));
  if (call.regroups_sums) {
    ir::Function body = builder.finish(color);
    if (graph_.size() == first) {
      body = enlargements_.used_in(std::move(body), size);
      first = graph_.size();
    }
    color = opt::regroup_sums(body, regrouped);
  }
  const graph::StageId before = graph_.size();
  const Texture texture =
      add_half_texture(graph_, turn.file.source.place(turn.pass.line), size, color);
  if (call.regroups_sums && graph_.size() > before)
    loose_passes_.push_back({first, graph_.size() - 1, texels_of_a_thread(turn.pass)});
  return texture;
}

std::optional<float> Hooks::evaluate(const Turn& turn, const Expression& expression) const {
  const std::optional<float> value = mpv::evaluate(
      expression, [&](const std::string& word) { return value_of(turn, word, expression.line); });
  if (value && !std::isfinite(*value)) {
    turn.file.source.reject(expression.line, "the expression does not give a finite number");
  }
  return value;
}

std::optional<float> Hooks::value_of(const Turn& turn, const std::string& word, int line) const {
  for (const Parameter& parameter : turn.file.parameters) {
    const auto choice = std::ranges::find(parameter.choices, word);
    if (choice != parameter.choices.end()) return choice - parameter.choices.begin();
    if (parameter.name != word) continue;
    if (parameter.variable.empty()) return parameter.value;
    throw ArgumentError(word, fmt::format("{}: '{}' decides which passes run, or at what size, so "
                                          "it cannot be a $name",
                                          turn.file.source.place(line), word));
  }
  const std::size_t dot = std::min(word.rfind('.'), word.size());
  const std::string name = canonical_name(word.substr(0, dot));
  const std::string side = word.substr(dot);
  if (side != ".w" && side != ".width" && side != ".h" && side != ".height") {
    turn.file.source.reject(line,
                            fmt::format("'{}' is not a number, a parameter, or a size such as "
                                        "HOOKED.w",
                                        word));
  }
  const int axis = side[1] == 'w' ? 0 : 1;
  if (name == "OUTPUT") return pair_of(player_.output)[axis];
  if (name == "NATIVE_CROPPED") return source_.size[axis];
  const auto plane = planes_.find(name == "HOOKED" ? turn.point : name);
  if (plane != planes_.end()) return pair_of(plane->second.texture.size)[axis];
  turn.skip(fmt::format("there is no texture {} to take the size of", name));
  return std::nullopt;
}

std::optional<Size> Hooks::size_of_result(const Turn& turn) const {
  std::array<int, 2> sides{};
  for (int axis = 0; axis < 2; ++axis) {
    const Expression& expression = turn.pass.size[axis];
    const std::optional<float> side = evaluate(turn, expression);
    if (!side) return std::nullopt;
    if (*side < 0 || *side > max_extent) {
      turn.file.source.reject(expression.line, fmt::format("a texture cannot be {} pixels {}",
                                                           *side, axis == 0 ? "wide" : "high"));
    }
    // A reduced copy of a tiny picture still has a pixel.
    sides[axis] = std::max(static_cast<int>(std::lround(*side)), 1);
  }
  return Size{sides[0], sides[1]};
}

bool Hooks::can_bind(const std::string& name) const {
  return name == "HOOKED" || planes_.contains(name) ||
         find_block(files_, files_[0], &File::textures, name).first != nullptr ||
         find_block(files_, files_[0], &File::buffers, name).first != nullptr;
}

void Hooks::bind(const Turn& turn, const Binding& binding, Prologue& prologue) {
  const auto& [name, line] = binding;
  if (const auto [file, block] = find_block(files_, turn.file, &File::textures, name); block) {
    return bind_texture(line, *file, *block, prologue);
  }
  if (const auto [file, block] = find_block(files_, turn.file, &File::buffers, name); block) {
    return bind_buffer(line, *file, *block, prologue);
  }
  const std::string& actual = name == "HOOKED" ? turn.point : name;
  const Plane& plane = planes_.at(actual);
  Pair shift{};
  for (int axis = 0; axis < 2 && turn.pass.aligns && actual == turn.point; ++axis) {
    shift[axis] =
        plane.area.corner[axis] - plane.area.size[axis] / source_.size[axis] * source_.corner[axis];
  }
  std::vector<std::string> aliases{name, actual};
  if (actual == "MAIN") aliases.emplace_back("MAINPRESUB");
  for (const std::string& alias : aliases) {
    prologue.add_image(line, alias, plane.texture, plane.area.corner, shift);
  }
}

void Hooks::bind_texture(int line, const File& file, const TextureBlock& block,
                         Prologue& prologue) {
  const TexelFormat format = format_of(file.source, block);
  if (block.is_storage) {
    return prologue.add_storage(line, block, format, [this, &file, &block]() -> Resource& {
      const auto made =
          storages_.try_emplace({&file, block.line}, graph_, file.source, block, player_.frames);
      return made.first->second.resource();
    });
  }
  if (!tables_.contains(&block)) tables_[&block] = texture_from(graph_, file.source, block);
  prologue.add_table(line, block.name, tables_[&block], format);
}

void Hooks::bind_buffer(int line, const File& file, const BufferBlock& block, Prologue& prologue) {
  const auto members = std::make_shared<std::vector<Numbers>>(numbers_from(file.source, block));
  if (!block.is_storage) return prologue.add_buffer(line, block, *members);
  prologue.add_storage(line, block, [this, &file, &block, members](std::size_t i) -> Resource& {
    const auto made = storages_.try_emplace({&file, block.members[i].line}, graph_, (*members)[i],
                                            player_.frames);
    return made.first->second.resource();
  });
}

void Hooks::add_globals(const Turn& turn, Prologue& prologue) {
  const int line = turn.pass.line;
  const auto add_pair = [&](const std::string& name, Pair pair) {
    prologue.add_uniform(line, "vec2 " + name, [pair](ir::Builder& builder) {
      return ir::Values{builder.constant(ir::Type::f32, pair[0]),
                        builder.constant(ir::Type::f32, pair[1])};
    });
  };
  add_pair("input_size", source_.size);
  add_pair("target_size", pair_of(player_.output));
  add_pair("tex_offset", source_.corner);
  prologue.add_uniform(line, "int frame", [this](ir::Builder& builder) {
    return ir::Values{counter_.count(builder)};
  });
  prologue.add_uniform(line, "float random", [this, line](ir::Builder& builder) {
    return ir::Values{random_number(counter_.count(builder), line)};
  });
  prologue.add_function("linearize", player_.linearize);
  prologue.add_function("delinearize", player_.delinearize);
  for (const Parameter& parameter : turn.file.parameters) {
    prologue.add_parameter(parameter, parameters_.at(&parameter));
  }
}

Area Hooks::area_after(const Pass& pass, const Plane& hooked, Size size) const {
  Area area;
  for (int axis = 0; axis < 2; ++axis) {
    const double scale = pair_of(size)[axis] / pair_of(hooked.texture.size)[axis];
    area.size[axis] = scale * hooked.area.size[axis];
    const double corner = pass.aligns ? area.size[axis] / source_.size[axis] * source_.corner[axis]
                                      : scale * hooked.area.corner[axis];
    area.corner[axis] = corner + pass.offset[axis];
  }
  return area;
}

}  // namespace gaso::shader::mpv
