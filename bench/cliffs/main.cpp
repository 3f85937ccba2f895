// Looks for changes to a workload that cost more than they should, and prints a Markdown table.
//
//   cliffs DEVICE [--shrink N] [WORD...]
//
// Words keep the rows whose group, chain and format hold all of them. --shrink divides the heights.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "measure.hpp"

namespace {

using namespace gaso;
using namespace gaso::cliffs;

double amount(const Measurement& measurement, Quantity quantity) {
  if (quantity == Quantity::time) return measurement.ms;
  const double total = quantity == Quantity::time_per_byte ? measurement.ms : measurement.memory;
  return total / measurement.bytes;
}

std::string name_of(const Workload& workload) {
  std::string chain;
  for (const char letter : workload.chain) chain += letter == '|' ? "\\|" : std::string{letter};
  return fmt::format("`{}` on {}", chain, workload.layout.format.name());
}

// Returns whether the comparison is within its limit.
bool print_row(const Comparison& pair, const Outcome& outcome) {
  const auto& [base, changed, problem] = outcome;
  fmt::print("| {} | {} | {} | ", pair.group, name_of(pair.base), pair.change);
  if (!problem.empty()) {
    fmt::print("| | | | FAILED: {} |\n", problem.substr(0, problem.find('\n')));
    return false;
  }
  const double ratio = amount(changed, pair.quantity) / amount(base, pair.quantity);
  fmt::print("{:.3f} | {:.3f} | {:.2f} | {:.2f} | {} |\n", base.ms, changed.ms, ratio, pair.limit,
             ratio <= pair.limit ? "ok" : "CLIFF");
  return ratio <= pair.limit;
}

bool compare(std::vector<Comparison> list, Device device) {
  std::ranges::stable_sort(list, {}, &Comparison::group);
  const std::vector<Outcome> outcomes = measure(list, device);

  fmt::print("| Group | Base | Change | Base ms | Changed ms | Ratio | Limit | |\n");
  fmt::print("|---|---|---|--:|--:|--:|--:|---|\n");
  std::size_t within = 0;
  for (std::size_t index = 0; index < list.size(); ++index) {
    within += print_row(list[index], outcomes[index]);
  }
  fmt::print("\n{} of {} are within their limits on {}.\n", within, list.size(), device.name());
  return within == list.size();
}

}  // namespace

int main(int count, char** words) try {
  if (count < 2 || words[1][0] == '-') fail("usage: cliffs DEVICE [--shrink N] [WORD...]");
  const Device device = Device::parse(words[1]);
  const bool shrinks = count > 3 && std::string_view(words[2]) == "--shrink";
  const int shrink = shrinks ? std::stoi(words[3]) : 1;
  if (shrink < 1 || shrink > 64) fail("--shrink must be from 1 to 64");
  const std::vector<std::string> wanted(words + (shrinks ? 4 : 2), words + count);

  engine::backend_for(device);  // A missing device is one error, not one for each row.
  std::vector<Comparison> list = comparisons(device != Device::cpu(), shrink);
  std::erase_if(list, [&](const Comparison& pair) {
    const std::string text = pair.group + ' ' + name_of(pair.base);
    return std::ranges::any_of(
        wanted, [&](const std::string& word) { return text.find(word) == std::string::npos; });
  });
  if (list.empty()) fail("no row holds all of those words");
  return compare(list, device) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
