#include "shader/compute/resources.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "shader/compute/words.hpp"

namespace gaso::shader {

using ir::Value;
using ir::Values;

Resources::Resources(Context& context, const Host& host) : context_(context) {
  for (const Global& global : context.module.globals) {
    // A block goes by the name of its one member.
    const std::vector<std::string>& members = context.module.type(global.type).member_names;
    const auto found = host.resources.find(members.size() == 1 ? members[0] : global.name);
    const bool is_uniform = global.storage == spv::StorageClassUniform ||
                            global.storage == spv::StorageClassUniformConstant;
    if (is_uniform && found != host.resources.end()) {
      by_variable_[context.pointers[global.id].variable] = found->second;
    }
  }
}

bool Resources::run(const Instruction& instruction, const Path& path) {
  const spv::Op op = instruction.op;
  if (op == spv::OpMemoryBarrier) return true;
  const auto is_place = [&](SpirvId id) { return places_.contains(id); };
  if (op == spv::OpExtInst && std::ranges::any_of(instruction.operands.subspan(2), is_place)) {
    context_.unsupported(instruction.line, "a buffer's variable as a function's `out` argument");
  }
  constexpr std::array others{spv::OpAccessChain,       spv::OpLoad,      spv::OpStore,
                              spv::OpImageTexelPointer, spv::OpImageRead, spv::OpImageWrite,
                              spv::OpImageQuerySize};
  if (by_variable_.empty() || (!is_atomic(op) && std::ranges::count(others, op) == 0)) return false;
  const std::optional<Place> place = place_of(instruction.operands[0]);
  if (!place) return false;

  Resource& resource = *place->resource;
  if (op == spv::OpAccessChain) {
    places_[instruction.result] = step_into(*place, instruction);
  } else if (resource.extents.empty()) {
    run_on_words(context_, instruction, path, resource.cells, place->x);
  } else if (op == spv::OpLoad) {
    places_[instruction.result] = *place;
  } else if (op == spv::OpImageQuerySize) {
    Values& sizes = context_.values[instruction.result] = {};
    for (const int extent : resource.extents) sizes.push_back(context_.builder.integer(extent));
  } else if (is_atomic(op)) {
    if (!resource.takes_atomics) {
      context_.source.reject(instruction.line, "an atomic operation needs the format r32u or r32i");
    }
    run_atomic(context_, instruction, path, resource.cells, place->x, place->y);
  } else if (const Place texel = texel_of(*place, context_.operand(instruction, 1));
             op == spv::OpImageRead) {
    context_.values[instruction.result] = read_texel(texel);
  } else if (op == spv::OpImageWrite) {
    write_texel(texel, instruction, path);
  } else {
    places_[instruction.result] = texel;
  }
  return true;
}

void Resources::settle() const {
  for (Resource* resource : used_) resource->cells.settled();
}

std::optional<Resources::Place> Resources::place_of(SpirvId id) {
  if (const auto known = places_.find(id); known != places_.end()) return known->second;
  const auto named = by_variable_.find(context_.pointers[id].variable);
  if (named == by_variable_.end()) return std::nullopt;
  Resource* resource = &named->second();
  find_or_add(used_, resource);
  return Place{resource, context_.builder.integer(0)};
}

Resources::Place Resources::step_into(Place place, const Instruction& chain) const {
  const Module& module = context_.module;
  SpirvId type = module.type_of(chain.operands[0]).element;
  for (const SpirvId id : chain.operands.subspan(1)) {
    const Type& whole = module.type(type);
    type = whole.kind == spv::OpTypeStruct ? whole.members.at(0) : whole.element;
    if (whole.kind == spv::OpTypeStruct) continue;
    if (!whole.unsupported.empty()) context_.unsupported(chain.line, whole.unsupported);
    place.x =
        place.x + clamp(context_.values[id][0], 0, whole.length - 1) * module.type(type).size();
  }
  return place;
}

Resources::Place Resources::texel_of(Place image, const Values& coordinates) const {
  const std::vector<int>& extents = image.resource->extents;
  image.x = coordinates[0];
  image.y = extents.size() == 1 ? context_.builder.integer(0) : coordinates[1];
  if (extents.size() < 3) return image;
  const Value slice = clamp(coordinates[2], -1, extents[2]);
  const Value in_rows = equal(clamp(image.y, 0, extents[1] - 1), image.y);
  image.y = select(in_rows, slice * extents[1] + image.y, -1);
  return image;
}

Values Resources::read_texel(const Place& texel) const {
  Values rgba = texel.resource->cells.read(texel.x, texel.y);
  while (rgba.size() < 4) {
    rgba.push_back(context_.builder.constant(rgba[0].type(), rgba.size() == 3 ? 1 : 0));
  }
  return rgba;
}

void Resources::write_texel(const Place& texel, const Instruction& instruction,
                            const Path& path) const {
  Resource& image = *texel.resource;
  Values values = context_.operand(instruction, 2);
  values.resize(image.cells.channels());
  std::ranges::transform(values, values.begin(), image.rounded);
  context_.count_write(instruction.line);
  image.cells.write(*context_.invocations,
                    {Write::Rule::store, all_hold(context_.builder, path.decisions), texel.x,
                     texel.y, std::move(values)});
}

}  // namespace gaso::shader
