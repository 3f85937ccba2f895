#include "filters/arguments.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "filters/registry.hpp"

namespace gaso::filters {
namespace {

[[noreturn]] void fail_on_extra(const Filter& filter, const Argument& argument) {
  const std::size_t count = filter.parameters.size();
  if (count == 0) {
    throw PlacedError(argument.name.empty() ? argument.value.place : argument.name_place,
                      fmt::format("{} takes no arguments", filter.name));
  }
  if (argument.name.empty()) {
    throw PlacedError(argument.value.place,
                      fmt::format("too many arguments; the form is {}", signature(filter)));
  }
  std::vector<std::string_view> names;
  names.reserve(count);
  for (const Parameter& parameter : filter.parameters) names.push_back(parameter.name);
  std::string advice = did_you_mean(argument.name, names);
  if (advice.empty()) advice = "; it has " + in_prose(names, "and");
  throw PlacedError(argument.name_place,
                    fmt::format("{} has no parameter '{}'{}", filter.name, argument.name, advice));
}

}  // namespace

Arguments::Arguments(const Filter& filter, std::vector<Argument> given) : filter_(&filter) {
  bool named = false;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (named && given[i].name.empty()) {
      throw PlacedError(
          given[i].value.place,
          fmt::format("an argument after a named one needs a name too; the form is {}",
                      signature(filter)));
    }
    named = !given[i].name.empty();
    bind(std::move(given[i]), i);
  }
  for (const Parameter& missing : filter.parameters) {
    if (has(missing.name)) continue;
    if (missing.required()) {
      throw PlacedError({}, fmt::format("{} needs '{}', which is {}; for example {}", filter.name,
                                        missing.name, accepted_values(missing), filter.example));
    }
    if (const auto value = default_value(missing)) {
      bound_.push_back({.name = std::string(missing.name), .value = *value});
    }
  }
  if (filter.check != nullptr) filter.check(*this);
}

void Arguments::bind(Argument argument, std::size_t position) {
  if (const auto& all = filter_->parameters; argument.name.empty() && !all.empty() &&
                                             position >= all.size() &&
                                             all.back().kind == Kind::chains) {
    check_value(filter_->name, all.back(), argument.value);
    return others_.push_back(std::move(argument));
  }
  if (argument.name.empty()) {
    if (position >= filter_->parameters.size()) fail_on_extra(*filter_, argument);
    argument.name = filter_->parameters[position].name;
  }
  if (has(argument.name)) {
    throw PlacedError(argument.name_place, fmt::format("{}: {} is given twice; keep one of them",
                                                       filter_->name, argument.name));
  }
  if (const Parameter* known = parameter(argument.name)) {
    check_value(filter_->name, *known, argument.value);
    bound_.push_back(std::move(argument));
    return;
  }
  if (filter_->others.empty()) fail_on_extra(*filter_, argument);
  others_.push_back(std::move(argument));
}

const Argument* Arguments::find(std::string_view name) const {
  for (const auto* list : {&bound_, &others_}) {
    const auto found = std::ranges::find(*list, name, &Argument::name);
    if (found != list->end()) return &*found;
  }
  return nullptr;
}

const Parameter* Arguments::parameter(std::string_view name) const {
  const auto found = std::ranges::find(filter_->parameters, name, &Parameter::name);
  return found != filter_->parameters.end() ? &*found : nullptr;
}

void Arguments::name_uniforms(
    const std::function<std::string(const Literal&, bool is_whole)>& name) {
  for (auto* list : {&bound_, &others_}) {
    for (Argument& argument : *list) {
      if (!argument.value.is_uniform()) continue;
      const Parameter* known = parameter(argument.name);
      const bool is_whole =
          known != nullptr && (known->kind == Kind::integer || known->kind == Kind::boolean);
      argument.value.text = name(argument.value, is_whole);
      argument.value.items.clear();
    }
  }
}

std::string_view Arguments::filter_name() const { return filter_->name; }

bool Arguments::has(std::string_view name) const { return find(name) != nullptr; }

const Literal& Arguments::operator[](std::string_view name) const {
  const Argument* argument = find(name);
  if (argument == nullptr) broken_invariant("a filter read an argument that it does not have");
  return argument->value;
}

double Arguments::number(std::string_view name) const {
  const Literal& value = (*this)[name];
  ensure(value.kind == Literal::Kind::number, "a filter read a number where there is none");
  return value.number;
}

std::vector<double> Arguments::numbers(std::string_view name) const {
  return numbers_in((*this)[name]);
}

int Arguments::choice_index(std::string_view name) const {
  const std::string& word = text(name);
  const auto& choices = parameter(name)->choices;
  return static_cast<int>(std::ranges::find(choices, word) - choices.begin());
}

void Arguments::reject(std::string_view name, std::string_view message) const {
  const Argument* argument = find(name);
  throw PlacedError(argument != nullptr ? argument->value.place : Place{},
                    fmt::format("{}: {}", filter_->name, message));
}

std::vector<double> numbers_in(const Literal& literal) {
  if (literal.kind == Literal::Kind::number) return {literal.number};
  ensure(literal.kind == Literal::Kind::list, "a filter read numbers where there are none");
  std::vector<double> numbers;
  for (const Literal& item : literal.items) {
    std::ranges::copy(numbers_in(item), std::back_inserter(numbers));
  }
  return numbers;
}

}  // namespace gaso::filters
