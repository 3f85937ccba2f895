#include "shader/compute/workgroup.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "ir/bounds.hpp"
#include "shader/compute/words.hpp"
#include "shader/operations/scalars.hpp"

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

// Values of which nothing is known but that they follow the element.
Values placeholders(std::span<const Scalar> scalars, Value element) {
  Values values;
  for (int index = 0; const Scalar scalar : scalars) {
    const ir::Type type = scalar == Scalar::real ? ir::Type::f32 : ir::Type::i32;
    values.push_back(
        element.builder->load({-1, index++, type}, element, element, ir::Border::clamp));
  }
  return values;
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

Workgroup::Workgroup(Context& context)
    : context_(context),
      builder_(context.builder),
      graph_(context.invocations->graph()),
      threads_(*context.invocations->threads()) {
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
    shared_.emplace(global.id, Shared{type->scalars, context.module.type(global.type).size()});
    places_[global.id] = {global.id, builder_.integer(0)};
  }
}

Values Workgroup::input(std::string_view name) const {
  const Value zero = builder_.integer(0);
  const Size threads = threads_.dispatch().declared_threads;
  const Value index = threads_.local(1) * threads_.dispatch().threads.width + threads_.local(0);
  const Value x = threads.height == 1 ? index : threads_.local(0);
  const Value y = threads.height == 1 ? zero : threads_.local(1);
  if (name == "gl_WorkGroupID") return {threads_.group(0), threads_.group(1), zero};
  if (name == "gl_LocalInvocationID") return {x, y, zero};
  if (name == "gl_LocalInvocationIndex") return {index};
  if (name == "gl_GlobalInvocationID")
    return {threads_.group(0) * threads.width + x, threads_.group(1) * threads.height + y, zero};
  if (name != "gl_NumWorkGroups") return {};
  const Size groups = threads_.dispatch().groups();
  return {builder_.extent(0, groups.width), builder_.extent(1, groups.height), builder_.integer(1)};
}

bool Workgroup::run(const Instruction& instruction, const Path& path) {
  switch (instruction.op) {
    case spv::OpControlBarrier:
      return true;
    case spv::OpAccessChain:
      if (!is_shared(instruction.operands[0])) return false;
      places_[instruction.result] = access(instruction);
      return true;
    case spv::OpLoad:
      if (instruction.operands[0] == image_) return true;
      break;
    case spv::OpStore:
      break;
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
      if (!is_atomic(instruction.op)) return false;
  }
  if (!is_shared(instruction.operands[0])) return false;
  run_on_shared(instruction, path);
  return true;
}

void Workgroup::run_on_shared(const Instruction& instruction, const Path& path) {
  const Place& place = places_.at(instruction.operands[0]);
  Shared& shared = shared_.at(place.variable);
  if (!shared.cells) {
    if (instruction.op == spv::OpLoad) {
      context_.values[instruction.result] = load(instruction, path);
      return;
    }
    if (instruction.op == spv::OpStore && is_foreseeable(instruction, path)) {
      return store(instruction, path);
    }
    move_to_cells(shared, instruction.line);
  }
  const Value group = threads_.group(1) * threads_.dispatch().groups().width + threads_.group(0);
  const Value within = place.element * static_cast<int>(shared.scalars.size()) +
                       place.component.value_or(builder_.integer(0));
  run_on_words(context_, instruction, path, *shared.cells, group * shared.words + within);
}

// Whether it can be worked out beforehand which one thread may write to each place.
bool Workgroup::is_foreseeable(const Instruction& store, const Path& path) {
  const Place& place = places_.at(store.operands[0]);
  if (!threads_.is_known(place.element)) return false;
  if (place.component && !threads_.is_known(*place.component)) return false;
  const Store first = store_on(path, store, place.element, builder_.integer(0));
  return first.wanted.constant() || has_one_writer(first);
}

bool Workgroup::has_one_writer(const Store& store) const {
  const Census census = threads_.census({store.reached, store.place[0]});
  return std::ranges::all_of(census.values, [](const std::vector<std::uint32_t>& bits) {
    std::set<std::uint32_t> taken;
    for (std::size_t i = 0; i < bits.size(); i += 2) {
      if (bits[i] != 0 && !taken.insert(bits[i + 1]).second) return false;
    }
    return true;
  });
}

void Workgroup::move_to_cells(Shared& shared, int line) {
  settle(shared);
  const Size groups = threads_.dispatch().groups();
  const std::int64_t count = std::int64_t{groups.width} * groups.height * shared.words;
  if (count > 1 << 30) context_.unsupported(line, "so much shared memory for so large an image");
  const auto scalars = static_cast<int>(shared.scalars.size());
  shared.cells.emplace(cells_of_words(graph_, static_cast<int>(count), [&](Value index) {
    const Value group = floor_div(index, shared.words);
    const Value within = floor_mod(index, shared.words);
    const Value column = floor_mod(group, groups.width);
    const Value row = floor_div(group, groups.width);
    Values words = element_of(shared, {floor_div(within, scalars)}, column, row);
    for (Value& word : words) word = bitcast(ir::Type::i32, word);
    return pick(words, floor_mod(within, scalars));
  }));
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

Values Workgroup::element_of(const Shared& shared, Index index, Value group_x, Value group_y) {
  const auto [element, reach] = index;
  ir::Builder& builder = *element.builder;
  Values values;
  for (const Scalar scalar : shared.scalars) {
    values.push_back(scalar == Scalar::real ? builder.real(0) : builder.integer(0));
  }
  for (const auto& [first, last, follows_group, channels] : shared.layers) {
    const Value from_first = element >= first;
    const Value inside =
        reach.within(first, last) ? builder.boolean(true) : from_first & (element <= last);
    if (inside.constant() == 0.0) continue;
    const Value x = (follows_group ? group_x * (last - first + 1) + element : element) - first;
    const Value y = follows_group ? group_y : builder.integer(0);
    const ir::Border border = inside.constant() ? ir::Border::inside : ir::Border::clamp;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = select(inside, builder.load(channels[i], x, y, border), values[i]);
  }
  return values;
}

Values Workgroup::load_element(Shared& shared, Value element, const Instruction& instruction,
                               const Path& path) {
  if (!shared.pending.empty() && shared.pending.back().place[0].same_as(element)) {
    const Store& last = shared.pending.back();
    const Store here = store_on(path, instruction, element, last.place[1]);
    const bool is_own = last.reached.same_as(here.reached) && last.wanted.same_as(here.wanted);
    if (is_own && last.values.size() == shared.scalars.size() && has_one_writer(last))
      return last.values;
  }
  // A loop's trial round is thrown away, and once the loop is unrolled the element may be known.
  if (context_.trials > 0) {
    ++context_.tile_reads_in_trials;
    return placeholders(shared.scalars, element);
  }
  if (shared.layers.empty()) {
    if (!shared.reads) shared.reads.emplace(threads_, shared.pending, shared.scalars.size());
    if (std::optional<Values> values = shared.reads->at(element)) return std::move(*values);
  }
  settle(shared);
  const Value reached =
      store_on(path, instruction, builder_.integer(0), builder_.integer(0)).reached;
  return element_of(shared, narrowed(element, reached), threads_.group(0), threads_.group(1));
}

// The same for the threads that have `reached` it. An index that is known to stay within its array
// needs no limits, so a window's loads share one address. Other threads' are limited together.
Workgroup::Index Workgroup::narrowed(Value element, Value reached) {
  const auto by_constant = [](Value value, ir::Op op) {
    return value.op() == op && value.arg(1).constant();
  };
  const ir::Interval limits = element.bounds();
  if (element.op() == ir::Op::add) {
    const auto [first, one] = narrowed(element.arg(0), reached);
    const auto [second, other] = narrowed(element.arg(1), reached);
    const ir::Interval sum{one.low + other.low, one.high + other.high};
    if (sum.within(limits.low, limits.high)) return {first + second, sum};
  }
  if (by_constant(element, ir::Op::mul) && element.arg(1).constant() > 0) {
    const double factor = *element.arg(1).constant();
    const auto [index, reach] = narrowed(element.arg(0), reached);
    const ir::Interval product{reach.low * factor, reach.high * factor};
    if (product.within(limits.low, limits.high)) return {index * factor, product};
  }
  Value base = element;
  for (const ir::Op limit : {ir::Op::min, ir::Op::max}) {
    if (by_constant(base, limit)) base = base.arg(0);
  }
  const double offset = by_constant(base, ir::Op::add) ? *base.arg(1).constant() : 0;
  if (offset != 0) base = base.arg(0);
  const auto [low, high] = threads_.reach_of(base, reached);
  const ir::Interval reach{low + offset, high + offset};
  if (!reach.within(limits.low, limits.high)) return {element, limits};
  return {(reached.constant() == 1.0 ? base : clamp(base, low, high)) + offset, reach};
}

Values Workgroup::load(const Instruction& instruction, const Path& path) {
  const Place& place = places_.at(instruction.operands[0]);
  Shared& shared = shared_.at(place.variable);
  const std::vector<Scalar>& wanted = context_.module.type(instruction.type).scalars;
  context_.spend(wanted.size() * (1 + shared.layers.size()), instruction.line);
  Values values;
  for (int step = 0; values.size() < wanted.size(); ++step) {
    const Values element = load_element(shared, place.element + step, instruction, path);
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
    context_.unsupported(
        instruction.line,
        "a store to a place in out_image that depends on pixels, a $name or a long loop");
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
  shared.reads.reset();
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
  for (const auto& [first, last] : ranges_of(pending)) {
    std::vector<Store> stores;
    for (const Store& store : pending) {
      if (store.place[0].bounds().within(first, last)) stores.push_back(store);
    }
    add_layer(shared, stores);
  }
}

void Workgroup::add_layer(Shared& shared, std::span<const Store> stores) {
  threads_.agree_with_census();
  ir::Interval range = threads_.reach_of(stores[0].place[0], stores[0].reached);
  Values all;
  for (const Store& store : stores) {
    range = hull(range, threads_.reach_of(store.place[0], store.reached));
    all =
        concatenate(concatenate(all, store.values), {store.place[0], store.reached, store.wanted});
  }
  const bool follows_group = std::ranges::any_of(shared.layers, &Layer::follows_group) ||
                             threads_.may_differ_by_group(all);
  const auto first = static_cast<int>(range.low);
  const int count = static_cast<int>(range.high) - first + 1;
  const Size groups = follows_group ? threads_.dispatch().groups() : Size{1, 1};
  if (std::int64_t{groups.width} * count > max_extent)
    context_.unsupported(stores[0].site->line, "so much shared memory for so wide an image");
  graph::StageBuilder stage(graph_, "shared", {groups.width * count, groups.height});
  const Value x = stage.x();
  const Value element = floor_mod(x, count) + first;
  const Values before = element_of(shared, {element}, floor_div(x, count), stage.y());
  const Region region{first, {count, 1}};
  std::optional<Values> after = after_alike_stores(context_, stores, region, stage, before);
  if (!after) after = after_stores(context_, stores, region, stage, before);
  shared.layers.push_back(
      {first, first + count - 1, follows_group, graph_[stage.finish(*after)].channels});
}

Values Workgroup::result() {
  if (pixels_.empty() && context_.writes > 0) return Values(4, builder_.real(0));
  if (pixels_.empty()) {
    context_.source.reject(0, "a compute pass writes no pixel; call imageStore(out_image, ...)");
  }
  if (auto pixel = after_repeated_stores(context_, pixels_, builder_)) return std::move(*pixel);
  return after_stores(context_, pixels_, {0, threads_.dispatch().block}, builder_,
                      Values(4, builder_.real(0)));
}

}  // namespace gaso::shader
