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

Pipeline holding(const Pipeline& pipeline, const std::vector<Contents>& contents) {
  auto calls = std::make_shared<Pipeline::Calls>(pipeline.calls());
  if (contents.empty()) return pipeline;
  auto source = std::make_shared<chain::Source>(*calls->list.front().source);
  for (std::size_t index = 0; const std::string& file : chain::files_of(calls->list)) {
    source->folder.held[file] = contents.at(index++).bytes;
  }
  chain::set_source(calls->list, source);
  return Pipeline(std::move(calls));
}

std::map<std::string, std::string> roles_of(const Pipeline& pipeline) {
  std::map<std::string, std::string> roles;
  for (const chain::Call& call : chain::flattened(pipeline.calls().list)) {
    for (std::size_t i = 0; i < call.written.arguments.size(); ++i) {
      const filters::Literal& value = call.written.arguments[i].value;
      if (!value.is_variable() || value.is_uniform()) continue;
      std::string& role = roles[value.text];
      if (role.empty() || role == "either") role = role_of(call, i);
    }
  }
  return roles;
}

}  // namespace gaso::python
