#include "backend/cuda/statements.hpp"

#include <algorithm>
#include <map>

#include "backend/cuda/expressions.hpp"
#include "base/error.hpp"
#include "ir/ops.hpp"

namespace gaso::gpu {
namespace {

using ir::Id;
using ir::Op;
using lower::Buffer;

std::string_view memory_type(int bytes) {
  if (bytes <= 2) return bytes == 1 ? "byte" : "u16";
  if (bytes == 4) return "u32";
  return bytes == 8 ? "uint2" : "uint4";
}

class RoutineWriter {
 public:
  RoutineWriter(const lower::Kernel& kernel, const Buffer& result, const lower::Routine& routine,
                int group_width)
      : kernel_(kernel),
        result_(result),
        routine_(routine),
        code_(routine.code),
        group_width_(group_width) {}

  std::string write() && {
    // A row is stored as soon as it is whole, which frees its registers, and its pieces together,
    // so that they meet in the cache.
    std::map<std::pair<int, int>, Id> row_ends;
    for (const lower::Store& store : routine_.stores) {
      const auto first = code_.results.begin() + store.first_result;
      Id& end = row_ends[{store.plane, store.row}];
      end = std::max(end, *std::max_element(first, first + words_in(store)));
    }
    std::multimap<Id, const lower::Store*> stores;
    for (const lower::Store& store : routine_.stores)
      stores.emplace(row_ends[{store.plane, store.row}], &store);
    for (Id id = 0; id < code_.size(); ++id) {
      write_node(id);
      while (pointers_.size() == 1 && !stores.empty() && stores.begin()->first <= id) {
        write_store(*stores.extract(stores.begin()).mapped());
      }
    }
    return std::move(text_);
  }

 private:
  static int words_in(const lower::Store& store) { return std::max(1, store.bytes / 4); }

  template <class... Args>
  void line(fmt::format_string<Args...> pattern, Args&&... args) {
    text_.append(2 + 2 * pointers_.size(), ' ');
    text_ += fmt::format(pattern, std::forward<Args>(args)...) + '\n';
  }

  std::string name(Id id) const { return name_of(code_, id); }

  std::string_view variable_type(const ir::Node& node) const {
    return node.op == Op::read_bytes ? memory_type(node.channel) : type_name(node.type);
  }

  void define(Id id, const std::string& value) {
    if (pointers_.size() > 1) return line("v{} = {};", id, value);
    line("const {} v{} = {};", variable_type(code_[id]), id, value);
  }

  void write_node(Id id) {
    const ir::Node& node = code_[id];
    switch (node.op) {
      case Op::constant:
      case Op::carried:
        return;
      case Op::x:
      case Op::y:
      case Op::frame:
        return define(id, std::string(ir::name_of(node.op)));
      case Op::uniform:
        return define(id, as(node.type, fmt::format("a.uniforms[{}]", node.immediate)));
      case Op::table:
        return define(id, fmt::format("__ldg((const {}*)a.tables[{}] + {})", type_name(node.type),
                                      node.immediate, name(node.args[0])));
      case Op::read:
        return define(id, read_sample(node));
      case Op::read_bytes:
        return define(
            id, load(buffer_of_plane(node.immediate), node.immediate, node, 1, 0, node.channel));
      case Op::word:
        if (code_[node.args[0]].channel == 4) return define(id, name(node.args[0]));
        return define(id, fmt::format("{}.{}", name(node.args[0]), "xyzw"[node.immediate]));
      case Op::loop:
        return begin_loop(id);
      case Op::carry:
        return define(id, name(node.args[1]));
      case Op::end_loop:
        return end_loop(node);
      default:
        return define(id, expression_for(code_, id));
    }
  }

  static std::string as(ir::Type type, const std::string& bits) {
    return type == ir::Type::f32 ? fmt::format("__int_as_float({})", bits) : bits;
  }

  int buffer_of_plane(int plane) const {
    const auto after = std::ranges::upper_bound(kernel_.buffers, plane, {}, &Buffer::first_plane);
    return static_cast<int>(after - kernel_.buffers.begin()) - 1;
  }

  // Accesses that differ by a constant share one pointer, and the constant goes in the instruction.
  std::string pointer(const Buffer& buffer, int plane, const std::string& column,
                      const std::string& row) {
    const std::string address =
        buffer.home == Buffer::Home::tile
            ? fmt::format("tiles + (p{0} + {1} + {2} * a.planes[{3}].row_stride)", plane, column,
                          row, buffer.first_plane)
            : fmt::format("p{0} + {1} + (long long){2} * a.planes[{0}].row_stride", plane, column,
                          row);
    for (const auto& scope : pointers_) {
      if (const auto known = scope.find(address); known != scope.end()) return known->second;
    }
    const std::string variable = fmt::format("at{}", pointer_count_++);
    line("byte* const {} = {};", variable, address);
    return pointers_.back()[address] = variable;
  }

  std::string load(int buffer_index, int plane, const ir::Node& read, int scale, int offset,
                   int bytes) {
    const Buffer& buffer = kernel_.buffers[buffer_index];
    Id column = read.args[0];
    if (const ir::Node& sum = code_[column]; sum.op == Op::add &&
                                             code_[sum.args[1]].op == Op::constant &&
                                             std::abs(code_[sum.args[1]].immediate) <= 4096) {
      offset += code_[sum.args[1]].immediate * scale;
      column = sum.args[0];
    }
    const std::string at = pointer(
        buffer, plane, scale == 1 ? name(column) : fmt::format("{} * {}", name(column), scale),
        fmt::format("clamp({}, rows{})", name(read.args[1]), buffer_index));
    return fmt::format("{}((const {}*)({} + {}))",
                       buffer.home == Buffer::Home::tile ? "*" : "__ldg", memory_type(bytes), at,
                       offset);
  }

  std::string read_sample(const ir::Node& read) {
    const Buffer& buffer = kernel_.buffers[read.immediate];
    const ChannelPlace place = buffer.places[read.channel];
    const int bytes = bytes_of(buffer.storage);
    const std::string bits = load(read.immediate, buffer.first_plane + place.plane, read,
                                  buffer.pixel_bytes(), place.offset * bytes, bytes);
    if (buffer.storage == lower::Storage::f16) return fmt::format("half_to_float({})", bits);
    return as(read.type, bits);
  }

  void write_store(const lower::Store& store) {
    std::string words;
    for (int index = 0; index < words_in(store); ++index) {
      words += fmt::format("{}u32({})", index == 0 ? "" : ", ",
                           name(code_.results[store.first_result + index]));
    }
    const std::string at = pointer(result_, result_.first_plane + store.plane,
                                   fmt::format("x * {}", group_width_ * result_.pixel_bytes()),
                                   fmt::format("(top + {})", store.row));
    const std::string_view type = memory_type(store.bytes);
    const std::string value =
        fmt::format(fmt::runtime(store.bytes > 4 ? "{}{{{}}}" : "{}({})"), type, words);
    // A tile has room for a group's surplus rows.
    if (result_.home == Buffer::Home::tile)
      return line("*({}*)({} + {}) = {};", type, at, store.offset, value);
    line("store_if({}, {} + {}, {});",
         store.row == 0 ? "true" : fmt::format("top + {} < rows.end", store.row), at, store.offset,
         value);
  }

  void begin_loop(Id loop) {
    const ir::LoopParts parts = ir::parts_of(code_, loop);
    // What does not change in a loop may be used after it, so its variables are declared outside.
    for (Id id = loop; pointers_.size() == 1 && id < parts.end; ++id) {
      const ir::Node& node = code_[id];
      if (node.op != Op::constant && node.op != Op::end_loop)
        line("{} v{};", variable_type(node), id);
    }
    for (const Id carried : parts.carried) line("v{} = {};", carried, name(code_[carried].args[0]));
    const bool short_and_counted =
        parts.end - loop < 64 && code_[code_[parts.end].args[1]].op == Op::constant;
    line("#pragma unroll {}", short_and_counted ? 4 : 1);
    line("for (v{0} = 0;; v{0} = u32(v{0}) + 1) {{", loop);
    pointers_.emplace_back();
  }

  void end_loop(const ir::Node& end) {
    const Id loop = end.args[0];
    line("if (!{}) break;", name(end.args[1]));
    if (code_[loop].immediate != 0) line("if (v{} == {}) break;", loop, code_[loop].immediate - 1);
    for (const Id carry : ir::parts_of(code_, loop).carries)
      line("v{} = v{};", code_[carry].args[0], carry);
    pointers_.pop_back();
    line("}}");
  }

  const lower::Kernel& kernel_;
  const Buffer& result_;
  const lower::Routine& routine_;
  const ir::Function& code_;
  int group_width_;
  std::string text_;
  std::vector<std::map<std::string, std::string>> pointers_{1};  // For each open scope.
  int pointer_count_ = 0;
};

}  // namespace

std::string emit_routine(const lower::Kernel& kernel, const lower::Phase& phase,
                         const lower::Routine& routine, int group_width) {
  return RoutineWriter(kernel, kernel.buffers[phase.buffer], routine, group_width).write();
}

}  // namespace gaso::gpu
