#include "mentions.hpp"

#include <algorithm>

#include "chain/call.hpp"

namespace gaso::python {
namespace {

const char* role_of(const chain::Call& call, std::size_t position) {
  const auto& parameters = call.filter->parameters;
  const std::string& name = call.written.arguments[position].name;
  const auto parameter = name.empty()
                             ? parameters.begin() + static_cast<std::ptrdiff_t>(position)
                             : std::ranges::find(parameters, name, &filters::Parameter::name);
  if (parameter == parameters.end()) return "either";
  if (parameter->kind == filters::Kind::output) return "output";
  return parameter->kind == filters::Kind::image ? "image" : "numbers";
}

}  // namespace

Pipeline with_stand_ins(const Pipeline& pipeline, const std::vector<std::string>& stand_ins) {
  auto calls = std::make_shared<Pipeline::Calls>(pipeline.calls());
  std::size_t next = 0;
  for (chain::Call& call : calls->list) {
    std::vector<filters::Argument> arguments = call.written.arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!chain::names_a_file(call, i)) continue;
      for (auto& file : arguments[i].value.entries()) file.text = stand_ins.at(next++);
    }
    call.arguments = filters::Arguments(*call.filter, std::move(arguments));
  }
  return Pipeline(std::move(calls));
}

std::map<std::string, std::string> roles_of(const Pipeline& pipeline) {
  std::map<std::string, std::string> roles;
  for (const chain::Call& call : pipeline.calls().list) {
    for (std::size_t i = 0; i < call.written.arguments.size(); ++i) {
      const filters::Literal& value = call.written.arguments[i].value;
      if (!value.is_variable()) continue;
      std::string& role = roles[value.text];
      if (role.empty() || role == "either") role = role_of(call, i);
    }
  }
  return roles;
}

}  // namespace gaso::python
