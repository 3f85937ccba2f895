#include "shader/compute/workgroup.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace gaso::shader {
namespace {

using ir::Value;
using ir::Values;

constexpr std::size_t most_element_scalars = 64;
constexpr std::size_t most_pending_stores = 1024;

// A stage holds no booleans.
Value as_stored(Value value) { return value.type() == ir::Type::boolean ? to_int(value) : value; }
Value as_read(Value value, Scalar scalar) {
  return scalar == Scalar::boolean ? !equal(value, 0) : value;
}

// The components that an index into an element may mean, if they hold this kind of scalar.
std::vector<int> options_of(Value component, std::span<const Scalar> scalars, Scalar wanted) {
  std::vector<int> options;
  for (int i = 0; i < std::ssize(scalars); ++i) {
    const ir::Interval bounds = component.bounds();
    if (i >= bounds.low && i <= bounds.high && scalars[i] == wanted) options.push_back(i);
  }
  return options;
}

// Ranges of elements that do not overlap, each with all that some of the code's stores can reach.
std::vector<std::pair<int, int>> ranges_of(std::span<const Store> stores) {
  std::map<const Instruction*, std::pair<int, int>> by_site;
  for (const Store& store : stores) {
    const auto low = static_cast<int>(store.place[0].bounds().low);
    const auto high = static_cast<int>(store.place[0].bounds().high);
    auto& range = by_site.try_emplace(store.site, low, high).first->second;
    range = {std::min(range.first, low), std::max(range.second, high)};
  }
  std::set<std::pair<int, int>> sorted;
  for (const auto& [site, range] : by_site) sorted.insert(range);
  std::vector<std::pair<int, int>> ranges;
  for (const auto& range : sorted) {
    if (ranges.empty() || range.first > ranges.back().second) ranges.push_back(range);
    ranges.back().second = std::max(ranges.back().second, range.second);
  }
  return ranges;
}

}  // namespace

Workgroup::Workgroup(Context& context, graph::Graph& graph, const Dispatch& dispatch)
    : context_(context),
      builder_(context.builder),
      graph_(graph),
      threads_(builder_, dispatch),
      scatter_(context, graph, threads_) {
  for (const Global& global : context.module.globals) {
    if (global.name == "out_image") image_ = global.id;
    if (global.storage != spv::StorageClassWorkgroup) continue;
    const Type* type = &context.module.type(global.type);
    if (!type->unsupported.empty()) context.unsupported(0, type->unsupported);
    while (type->kind == spv::OpTypeArray) type = &context.module.type(type->element);
    if (type->scalars.size() > most_element_scalars) {
      context.unsupported(0,
                          fmt::format("a shared struct of over {} numbers", most_element_scalars));
    }
    shared_[global.id].scalars = type->scalars;
    places_[global.id] = {global.id, builder_.integer(0)};
  }
}

Values Workgroup::input(std::string_view name) const {
  const Value zero = builder_.integer(0);
  const Size threads = threads_.dispatch().threads;
  if (name == "gl_WorkGroupID") return {threads_.group(0), threads_.group(1), zero};
  if (name == "gl_LocalInvocationID") return {threads_.local(0), threads_.local(1), zero};
  if (name == "gl_LocalInvocationIndex") {
    return {threads_.local(1) * threads.width + threads_.local(0)};
  }
  if (name == "gl_GlobalInvocationID") {
    return {threads_.group(0) * threads.width + threads_.local(0),
            threads_.group(1) * threads.height + threads_.local(1), zero};
  }
  if (name != "gl_NumWorkGroups") return {};
  const Size groups = threads_.dispatch().groups();
  return {builder_.extent(0, groups.width), builder_.extent(1, groups.height), builder_.integer(1)};
}

bool Workgroup::run(const Instruction& instruction, const Path& path) {
  switch (instruction.op) {
    case spv::OpControlBarrier:
    case spv::OpMemoryBarrier:
      return true;
    case spv::OpAccessChain:
      if (!is_shared(instruction.operands[0])) return false;
      places_[instruction.result] = access(instruction);
      return true;
    case spv::OpLoad:
      if (instruction.operands[0] == image_) return true;
      if (!is_shared(instruction.operands[0])) return false;
      context_.values[instruction.result] = load(instruction);
      return true;
    case spv::OpStore:
      if (!is_shared(instruction.operands[0])) return false;
      store(instruction, path);
      return true;
    // Loading any other image variable has already been refused.
    case spv::OpImageWrite:
      store_pixel(instruction, path);
      return true;
    case spv::OpImageQuerySize: {
      const Size image = threads_.dispatch().image;
      context_.values[instruction.result] = {builder_.extent(0, image.width),
                                             builder_.extent(1, image.height)};
      return true;
    }
    case spv::OpExtInst:
      if (std::ranges::none_of(instruction.operands.subspan(2),
                               [&](SpirvId id) { return is_shared(id); })) {
        return false;
      }
      context_.unsupported(instruction.line, "a shared variable as a function's `out` argument");
    default:
      return false;
  }
}

bool Workgroup::shares_any(const std::set<SpirvId>& variables) const {
  return std::ranges::any_of(variables, [&](SpirvId id) { return id == image_ || is_shared(id); });
}

bool Workgroup::has_threads_on(const Path& path) {
  std::vector<Decision> known = path.decisions;
  std::erase_if(known, [&](const Decision& decision) { return !threads_.is_known(decision.test); });
  return std::ranges::any_of(threads_.census({all_hold(builder_, known)}).values,
                             [](const auto& bits) { return std::ranges::max(bits) != 0; });
}

Workgroup::Place Workgroup::access(const Instruction& instruction) const {
  const Module& module = context_.module;
  Place place = places_.at(instruction.operands[0]);
  const auto scalars = static_cast<int>(shared_.at(place.variable).scalars.size());
  SpirvId type = module.type_of(instruction.operands[0]).element;
  for (const SpirvId id : instruction.operands.subspan(1)) {
    const Type& whole = module.type(type);
    const Value index = context_.values[id][0];
    if (whole.kind == spv::OpTypeStruct) {
      const Part part = module.part(type, static_cast<int>(*index.constant()));
      place.component = place.component.value_or(builder_.integer(0)) + part.offset;
      type = part.type;
      continue;
    }
    type = whole.element;
    const Value inside = clamp(index, 0, whole.length - 1);
    const int stride = module.type(type).size();
    if (whole.kind == spv::OpTypeArray && !place.component) {
      const int elements = stride / scalars;
      place.element = place.element + inside * elements;
    } else {
      place.component = place.component.value_or(builder_.integer(0)) + inside * stride;
    }
  }
  return place;
}

Values Workgroup::element_of(const Shared& shared, Value element, Value group_x, Value group_y) {
  ir::Builder& builder = *element.builder;
  Values values;
  for (const Scalar scalar : shared.scalars) {
    values.push_back(scalar == Scalar::real ? builder.real(0) : builder.integer(0));
  }
  for (const auto& [first, last, channels] : shared.layers) {
    const Value from_first = element >= first;
    const Value inside = from_first & (element <= last);
    if (inside.constant() == 0.0) continue;
    const Value x = group_x * (last - first + 1) + element - first;
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] =
          select(inside, builder.load(channels[i], x, group_y, ir::Border::clamp), values[i]);
    }
  }
  return values;
}

Values Workgroup::load(const Instruction& instruction) {
  const Place& place = places_.at(instruction.operands[0]);
  Shared& shared = shared_.at(place.variable);
  settle(shared);
  const std::vector<Scalar>& wanted = context_.module.type(instruction.type).scalars;
  context_.spend(wanted.size() * (1 + shared.layers.size()), instruction.line);
  Values values;
  for (int step = 0; values.size() < wanted.size(); ++step) {
    const Values element =
        element_of(shared, place.element + step, threads_.group(0), threads_.group(1));
    for (int i = 0; i < std::ssize(element) && values.size() < wanted.size(); ++i) {
      const Value component = place.component.value_or(builder_.integer(0)) + i;
      const std::vector<int> options = options_of(component, shared.scalars, wanted[i]);
      Value value = element[options.at(0)];
      for (const int option : options) {
        value = select(equal(component, option), element[option], value);
      }
      values.push_back(as_read(value, wanted[i]));
    }
  }
  return values;
}

Store Workgroup::store_on(const Path& path, const Instruction& instruction, Value x, Value y) {
  if (!threads_.is_known(x) || !threads_.is_known(y)) {
    context_.unsupported(instruction.line,
                         "a store to a place that depends on pixels, a $name or a long loop");
  }
  Store store{&instruction, {x, y}, builder_.boolean(true), builder_.boolean(true)};
  for (const auto& [test, taken] : path.decisions) {
    Value& part = threads_.is_known(test) ? store.reached : store.wanted;
    part = part & (taken ? test : !test);
  }
  return store;
}

void Workgroup::store(const Instruction& instruction, const Path& path) {
  const Place& place = places_.at(instruction.operands[0]);
  Shared& shared = shared_.at(place.variable);
  Values values = context_.operand(instruction, 1);
  std::ranges::transform(values, values.begin(), as_stored);
  const Value zero = builder_.integer(0);
  if (place.component) {
    const Scalar first = context_.module.type_of(instruction.operands[1]).scalars.at(0);
    for (const int option : options_of(*place.component, shared.scalars, first)) {
      Path chosen{path.decisions};
      chosen.decisions.push_back({equal(*place.component, option)});
      Store& store =
          shared.pending.emplace_back(store_on(chosen, instruction, place.element, zero));
      store.first_component = option;
      store.values = values;
    }
  } else {
    const auto scalars = std::ssize(shared.scalars);
    for (int step = 0; step < std::ssize(values) / scalars; ++step) {
      shared.pending.push_back(store_on(path, instruction, place.element + step, zero));
      shared.pending.back().values.assign(values.begin() + step * scalars,
                                          values.begin() + (step + 1) * scalars);
    }
  }
  if (shared.pending.size() > most_pending_stores) {
    context_.unsupported(
        instruction.line,
        fmt::format("a thread that makes over {} stores in a row", most_pending_stores));
  }
}

void Workgroup::store_pixel(const Instruction& instruction, const Path& path) {
  const Values& place = context_.operand(instruction, 1);
  Store store = store_on(path, instruction, place[0], place[1]);
  for (int axis = 0; axis < 2; ++axis) store.place[axis] = threads_.within_block(place[axis], axis);
  store.values = context_.operand(instruction, 2);
  pixels_.push_back(std::move(store));
  if (pixels_.size() > most_pending_stores) {
    context_.unsupported(instruction.line,
                         fmt::format("a thread that writes over {} pixels", most_pending_stores));
  }
}

void Workgroup::settle(Shared& shared) {
  const std::vector<Store> pending = std::exchange(shared.pending, {});
  const Size groups = threads_.dispatch().groups();
  for (const auto& [first, last] : ranges_of(pending)) {
    std::vector<Store> stores;
    for (const Store& store : pending) {
      if (store.place[0].bounds().within(first, last)) stores.push_back(store);
    }
    const int count = last - first + 1;
    if (std::int64_t{groups.width} * count > max_extent) {
      context_.unsupported(stores[0].site->line, "so much shared memory for so wide an image");
    }
    graph::StageBuilder stage(graph_, "shared", {groups.width * count, groups.height});
    const Value x = stage.x();
    const Value element = floor_mod(x, count) + first;
    const Value group_x = floor_div(x, count);
    const Values before = element_of(shared, element, group_x, stage.y());
    const graph::StageId id =
        stage.finish(scatter_.after(stores, {first, {count, 1}}, stage, before));
    shared.layers.push_back({first, last, graph_[id].channels});
  }
}

Values Workgroup::result() {
  if (pixels_.empty()) {
    context_.source.reject(0, "a compute pass writes no pixel; call imageStore(out_image, ...)");
  }
  return scatter_.after(pixels_, {0, threads_.dispatch().block}, builder_,
                        Values(4, builder_.real(0)));
}

}  // namespace gaso::shader
