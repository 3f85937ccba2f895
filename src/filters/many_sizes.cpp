#include "filters/many_sizes.hpp"

#include <algorithm>
#include <vector>

namespace gaso::filters {
namespace {

// No chain can spell it.
constexpr std::string_view mark = "#many_sizes";

}  // namespace

const Filter* version_for_many_sizes(const Filter& filter) {
  static const std::vector<Filter> versions = [] {
    std::vector<Filter> list{find_filter("flip"), find_filter("center_crop"),
                             find_filter("letterbox")};
    for (Filter& version : list) {
      version.parameters.push_back({.name = mark, .kind = Kind::boolean, .fallback = "true"});
    }
    return list;
  }();
  const auto found = std::ranges::find(versions, filter.name, &Filter::name);
  return found == versions.end() ? nullptr : &*found;
}

ir::Value column_of(ir::Builder& builder, const Arguments& arguments, int column) {
  if (column > 0 && arguments.has(mark)) return builder.extent(0, column);
  return builder.constant(ir::Type::i32, column);
}

}  // namespace gaso::filters
