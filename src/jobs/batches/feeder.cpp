#include "jobs/batches/feeder.hpp"

#include "base/naming_file.hpp"
#include "engine/staging.hpp"
#include "filters/masks.hpp"
#include "image/samples.hpp"
#include "lower/regions.hpp"

namespace gaso::jobs {
std::unique_ptr<Feeder> Feeder::make(const std::shared_ptr<BatchPrograms>& programs) {
  return programs->decoder() ? make_cuda_feeder(programs) : make_cpu_feeder(programs);
}

int Feeder::run(BatchRequest& request) {
  const std::map<std::string, int> counts = programs_->images().variables();
  for (const auto& [name, numbers] : request.values) {
    const std::size_t count = counts.contains(name) ? counts.at(name) : numbers.size();
    if (numbers.size() == count || numbers.size() == count * request.items.size()) continue;
    fail<UsageError>("${} needs {} numbers for all images or {} in all, but has {}", name, count,
                     count * request.items.size(), numbers.size());
  }
  return fill(request);
}

bool Feeder::survives(const BatchRequest& request, Item& item, const std::function<void()>& step) {
  try {
    if (item.damage.empty()) step();
  } catch (const Error& error) {
    if (!request.skips_damaged) throw;
    item.damage = error.what();
  }
  return item.damage.empty();
}

Feeder::Lane::Lane(BatchPrograms& programs, CUstream_st* stream)
    : programs_(programs),
      stream_(stream),
      runner_(programs.images().runner(stream)),
      numbers_(programs.images().state().compiled->plan.signature) {}

Values Feeder::Lane::values_for(const BatchRequest& request, std::span<const int> items) const {
  Values values = request.values;
  for (const auto& [name, count] : programs_.images().state().compiled->plan.signature.numbers) {
    const auto given = request.values.find(name);
    if (given == request.values.end() || std::ssize(given->second) == count) continue;
    std::vector<double>& own = values[name] = {};
    for (const int item : items)
      std::ranges::copy(std::span(given->second).subspan(std::size_t{1} * item * count, count),
                        std::back_inserter(own));
  }
  std::vector<double>& chances = values[std::string(Chance::variable)];
  for (const int item : items)
    std::ranges::copy(Chance(request.seed, request.epoch, request.items[item].index).numbers(),
                      std::back_inserter(chances));
  return values;
}

jpeg::Rectangle Feeder::Lane::part_read(const BatchRequest& request, int item, Size size) {
  const Item& given = request.items[item];
  if (const auto& mask = given.mask;
      mask && Size{mask->layout.width, mask->layout.height} != size) {
    fail<UsageError>("'{}' is {}x{}, but its mask is {}x{}", given.name(), size.width, size.height,
                     mask->layout.width, mask->layout.height);
  }
  const Values values = values_for(request, {&item, 1});
  const std::vector<Variable> variables = variables_of(values);
  numbers_.read(variables, 1);
  if (!naming_file("filter", given.name(), [&] { return numbers_.compute(0, size); }))
    return pictures::all_of(size);
  const auto [columns, rows] =
      lower::input_required(programs_.images().state().compiled->plan, numbers_.slots());
  return {columns.begin, rows.begin, columns.size(), rows.size()};
}

void Feeder::Lane::move_masks(const BatchRequest& request, std::span<const int> items,
                              Values values, int first) {
  const Format& format = request.masks->layout.format;
  if (!masks_ || masks_->first.input_layout().format != format) {
    const Program program = programs_.masks(format);
    masks_.emplace(program, program.runner(stream_));
  }
  const auto& wanted = masks_->first.state().compiled->plan.signature.numbers;
  if (std::ranges::count(wanted, filters::mask_fill_variable, &graph::Signature::Numbers::name) > 0)
    values[std::string(filters::mask_fill_variable)] = request.mask_fill;
  std::vector<ConstView> masks;
  for (const int item : items) masks.push_back(request.items[item].mask.value());
  engine::Staging(masks_->first, variables_of(values))
      .run(masks_->second, masks, frames_of(*request.masks, first, static_cast<int>(items.size())));
}

void Feeder::Lane::start(BatchRequest& request, std::span<const int> items,
                         std::span<const ConstView> pixels, int first) {
  const Values values = values_for(request, items);
  engine::Staging(programs_.images(), variables_of(values))
      .run(runner_, pixels, frames_of(request.images, first, static_cast<int>(items.size())));
  if (request.masks) move_masks(request, items, values, first);
  for (std::size_t place = 0; place < items.size(); ++place) {
    std::optional<Annotations>& annotations = request.items[items[place]].annotations;
    if (!annotations) continue;
    if (!follower_) follower_.emplace(programs_);
    follower_->follow({pixels[place].layout.width, pixels[place].layout.height},
                      values_for(request, items.subspan(place, 1)), request.least_visible,
                      *annotations);
  }
}

}  // namespace gaso::jobs
