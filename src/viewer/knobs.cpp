#include "viewer/knobs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/read_number.hpp"
#include "chain/call.hpp"

namespace gaso::viewer {
namespace {

using filters::Literal;
using Kind = shader::Setting::Kind;

constexpr std::size_t most_numbers = 4;

double with_digits(double value, int digits) {
  return *read_number(fmt::format("{:.{}g}", value, digits));
}

std::optional<shader::Setting> setting_of(const filters::Parameter& parameter,
                                          const Literal& value) {
  shader::Setting setting{.name = std::string(parameter.name),
                          .low = parameter.low,
                          .high = parameter.high,
                          .may_vary = parameter.variable};
  const auto is_number = [](const Literal& item) { return item.kind == Literal::Kind::number; };
  if (is_number(value) || (!value.items.empty() && std::ranges::all_of(value.items, is_number))) {
    setting.kind = parameter.kind == filters::Kind::integer ? Kind::whole : Kind::real;
    setting.values = filters::numbers_in(value);
  } else if (value.is_text() && parameter.kind == filters::Kind::boolean) {
    setting.kind = Kind::boolean;
    setting.values = {value.text == "true" ? 1.0 : 0.0};
  } else if (value.is_text() && parameter.kind == filters::Kind::choice) {
    setting.kind = Kind::choice;
    setting.choices.assign(parameter.choices.begin(), parameter.choices.end());
    const auto place = std::ranges::find(setting.choices, value.text);
    if (place == setting.choices.end()) return std::nullopt;
    setting.values = {static_cast<double>(place - setting.choices.begin())};
  } else {
    return std::nullopt;
  }
  return setting;
}

std::string group_of(const chain::Call& call) {
  // A file that has values of its own gives them its name.
  const bool runs_a_file = !call.filter->others.empty() && call.arguments.has("file");
  if (!runs_a_file || !call.arguments["file"].is_text()) return std::string(call.filter->name);
  return std::filesystem::path(call.arguments.text("file")).filename();
}

Literal literal_of(const Knob& knob) {
  Literal list{.kind = Literal::Kind::list};
  for (const double value : knob.values) {
    list.items.push_back(knob.kind == Kind::choice
                             ? Literal{Literal::Kind::word, 0, knob.choices.at(value)}
                         : knob.kind == Kind::boolean
                             ? Literal{Literal::Kind::word, 0, value != 0 ? "true" : "false"}
                             : Literal{.number = value});
  }
  return list.items.size() == 1 ? list.items[0] : list;
}

void write_argument(chain::Call& call, const std::string& name, Literal value) {
  std::vector<filters::Argument>& arguments = call.written.arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].name.empty() ? call.filter->parameters[i].name == name
                                  : arguments[i].name == name) {
      arguments[i].value = std::move(value);
      return;
    }
  }
  arguments.push_back({name, std::move(value)});
}

std::string tuned_text(const Pipeline& pipeline, std::span<const Knob> knobs, const Knob* moving) {
  std::vector<chain::Call> calls = pipeline.calls().list;
  for (const Knob& knob : knobs) {
    if (knob.call < 0 || (&knob != moving && !knob.is_turned())) continue;
    write_argument(calls.at(knob.call), knob.name,
                   &knob == moving
                       ? Literal{Literal::Kind::variable, 0, std::string(moving_variable)}
                       : literal_of(knob));
  }
  std::string text;
  for (const chain::Call& call : calls) text += (text.empty() ? "" : " | ") + chain::to_text(call);
  return text;
}

}  // namespace

void Knob::set(std::size_t component, double value) {
  if (!std::isfinite(value)) return;
  const bool rises = value > values[component];
  value = std::clamp(kind == Kind::real ? with_digits(value, 6) : std::round(value), low, high);
  if (kind == Kind::whole && parameter != nullptr && parameter->check != nullptr) {
    try {
      parameter->check({.number = value});
    } catch (const UsageError&) {
      value = std::clamp(value + (rises ? -1 : 1), low, high);  // Many sizes must be odd.
    }
  }
  values[component] = value;
}

std::vector<Knob> find_knobs(const Pipeline& pipeline, const engine::ShaderReports& reports,
                             Variables variables) {
  std::vector<Knob> knobs;
  const auto add = [&](const shader::Setting& setting, int call, const std::string& group,
                       const filters::Parameter* parameter = nullptr) {
    const auto is_same = [&](const Knob& knob) {
      return knob.call == call && knob.name == setting.name;
    };
    if (setting.values.size() > most_numbers || std::ranges::any_of(knobs, is_same)) return;
    knobs.push_back({setting, call, group, setting.values, parameter});
  };
  for (const Variable& variable : variables) {
    if (variable.image || variable.name == Chance::variable) continue;
    const std::span<const double> numbers = variable.numbers();
    add({.name = std::string(variable.name), .values = {numbers.begin(), numbers.end()}}, -1,
        "variables");
  }
  std::map<std::string, int> uses;
  for (int index = 0; const chain::Call& call : pipeline.calls().list) {
    std::string group = group_of(call);
    if (const int use = ++uses[group]; use > 1) group += fmt::format(" {}", use);
    for (const filters::Parameter& parameter : call.filter->parameters) {
      if (!call.arguments.has(parameter.name) || parameter.name == "fast") continue;
      if (const auto setting = setting_of(parameter, call.arguments[parameter.name]))
        add(*setting, index, group, &parameter);
    }
    for (shader::Setting setting : reports.settings.at(index)) {
      // A shader holds 0.1 as a float, which a double would print with many more digits.
      for (double& value : setting.values) {
        if (setting.kind == Kind::real && std::isfinite(value))
          value = *read_number(fmt::format("{}", static_cast<float>(value)));
      }
      add(setting, index, group);
    }
    ++index;
  }
  return knobs;
}

void carry_over(std::span<const Knob> from, std::span<Knob> to) {
  for (Knob& knob : to) {
    const auto old = std::ranges::find_if(from, [&](const Knob& other) {
      return other.group == knob.group && other.name == knob.name && other.kind == knob.kind &&
             other.choices == knob.choices && other.initial == knob.initial;
    });
    knob.values = old != from.end() ? old->values : knob.initial;
  }
}

Pipeline tuned(const Pipeline& pipeline, std::span<const Knob> knobs, const Knob* moving) {
  // As it is, its errors point into the user's own text.
  if (moving == nullptr && std::ranges::none_of(knobs, &Knob::is_turned)) return pipeline;
  return Pipeline::parse(tuned_text(pipeline, knobs, moving));
}

std::string as_typed(const Pipeline& pipeline, std::span<const Knob> knobs) {
  std::vector<std::string> options;
  for (const Knob& knob : knobs) {
    if (knob.call < 0)
      options.push_back(
          fmt::format("--set '{}={}'", knob.name, filters::to_text(literal_of(knob))));
  }
  return fmt::format("{}{}{}", tuned_text(pipeline, knobs, nullptr), options.empty() ? "" : "\n",
                     fmt::join(options, " "));
}

}  // namespace gaso::viewer
