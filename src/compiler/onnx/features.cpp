#include "onnx/features.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/error.hpp"

namespace gaso::onnx {
namespace {

[[noreturn]] void reject_arrangement(const Shape& shape) {
  fail(
      "its input of shape {} is not one picture; gaso reshapes and transposes only to shuffle "
      "pixels or channels",
      shape);
}

}  // namespace

Features::Features(Planes planes, const Order& order)
    : planes_(std::move(planes)), shape_(4), order_(order) {
  const std::array lengths{planes_.size.width, planes_.size.height, planes_.channels(), 1};
  for (int axis = 0; axis < 4; ++axis) {
    const auto role = static_cast<Role>(std::ranges::find(order, axis) - order.begin());
    shape_[axis] = lengths.at(role);
    if (shape_[axis] > 1) digits_.push_back({role, 1, shape_[axis]});
  }
}

std::optional<std::vector<Features::Digits>> Features::digits_by_axis() const {
  std::vector<Digits> axes;
  Digits digits = digits_;
  auto next = digits.begin();
  for (std::int64_t left : shape_) {
    Digits& axis = axes.emplace_back();
    while (left > 1) {
      if (std::max(left, next->length) % std::min(left, next->length) != 0) return {};
      const std::int64_t length = std::min(left, next->length);
      next->length /= length;
      axis.push_back({next->role, next->step * next->length, length});
      left /= length;
      if (next->length == 1) ++next;
    }
  }
  return axes;
}

Order Features::likely_order() const {
  const auto axes = digits_by_axis();
  if (!axes || axes->size() != 4) return order_;
  const auto fits = [&](const Order& order) {
    const auto has = [&](Role axis, Role role) {
      return std::ranges::count((*axes)[order[axis]], role, &Digit::role) > 0;
    };
    return (has(rows, rows) || has(columns, columns)) && !has(rows, columns) && !has(columns, rows);
  };
  if (fits(order_)) return order_;
  return fits(channels_first) ? channels_first : fits(channels_last) ? channels_last : order_;
}

Features Features::reshaped(Shape shape) const {
  Features result = *this;
  result.shape_ = std::move(shape);
  result.order_ = result.likely_order();
  return result;
}

Features Features::transposed(const Shape& axes) const {
  const auto digits = digits_by_axis();
  if (!digits) reject_arrangement(shape_);
  Features result = *this;
  result.digits_.clear();
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    result.shape_[axis] = shape_[axes[axis]];
    for (const Digit& digit : (*digits)[axes[axis]]) {
      Digit* last = result.digits_.empty() ? nullptr : &result.digits_.back();
      if (last != nullptr && last->role == digit.role && last->step == digit.step * digit.length) {
        *last = {digit.role, digit.step, last->length * digit.length};
      } else {
        result.digits_.push_back(digit);
      }
    }
  }
  if (axes.size() == 4) {
    for (int& axis : result.order_)
      axis = static_cast<int>(std::ranges::find(axes, axis) - axes.begin());
  }
  return result;
}

Features Features::tiled(const Shape& times) const {
  const auto digits = digits_by_axis();
  if (!digits) reject_arrangement(shape_);
  Features result = *this;
  result.digits_.clear();
  for (std::size_t axis = 0; axis < times.size(); ++axis) {
    result.shape_[axis] *= within(times[axis], 1, network::most_channels, "a number of copies");
    count_of(result.shape_);
    if (times[axis] > 1) result.digits_.push_back({channels, 0, times[axis]});
    std::ranges::copy((*digits)[axis], std::back_inserter(result.digits_));
  }
  return result;
}

Planes& Features::planes(Steps& steps, const Order& order) {
  auto axes = digits_by_axis();
  if (!axes || axes->size() != 4 || shape_[order[batch]] != 1) reject_arrangement(shape_);
  const Size size = checked_size(shape_[order[columns]], shape_[order[rows]]);
  const int count =
      within(shape_[order[channels]], 1, network::most_channels, "a number of channels");

  // An axis's first digit counts the periods of a move, and the others its phase.
  network::Move move;
  for (const Role role : {columns, rows}) {
    Digits& digits = (*axes)[order[role]];
    if (std::ranges::count(digits, role == rows ? columns : rows, &Digit::role) > 0)
      reject_arrangement(shape_);
    move.period[role] = size[role];
    if (digits.empty() || digits[0].role != role) continue;
    move.period[role] /= static_cast<int>(digits[0].length);
    move.stride[role] = static_cast<int>(digits[0].step);
    digits.erase(digits.begin());
  }
  const auto pick = [&](Pair phase, int channel) {
    std::array<int, 3> place{};
    for (auto [role, index] :
         {std::pair{columns, phase[0]}, std::pair{rows, phase[1]}, std::pair{channels, channel}}) {
      for (const Digit& digit : std::views::reverse((*axes)[order[role]])) {
        place.at(digit.role) += static_cast<int>(index % digit.length * digit.step);
        index /= static_cast<int>(digit.length);
      }
    }
    return std::pair{place[channels], Pair{place[columns], place[rows]}};
  };

  Planes result = planes_;
  if (size != planes_.size || move.period != Pair{1, 1}) {
    result = steps.move(planes_, size, count, move, pick);
  } else if ((*axes)[order[channels]].size() > 1 || count != planes_.channels()) {
    result = {size, std::vector<Plane>(count)};
    for (int channel = 0; channel < count; ++channel)
      result.list[channel] = planes_.list[pick({}, channel).first];
  }
  *this = Features(std::move(result), order);
  return planes_;
}

}  // namespace gaso::onnx
