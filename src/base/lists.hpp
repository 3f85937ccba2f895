#pragma once

#include <algorithm>
#include <vector>

namespace gaso {

// The index of `item`, which is appended if it is not there.
template <class Item>
int find_or_add(std::vector<Item>& items, const Item& item) {
  const auto index = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (index == items.size()) items.push_back(item);
  return static_cast<int>(index);
}

}  // namespace gaso
