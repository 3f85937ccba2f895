#include "chain/call.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/naming_file.hpp"
#include "filters/names.hpp"

namespace gaso::chain {
namespace {

using filters::Literal;

// Adds a place to any error of `work`, keeping its kind. `whole` is for those that have none.
template <class Work>
auto with_place(const Source& source, filters::Place whole, Work work) {
  return rewording(work, [&](const Error& error) {
    const auto* placed = dynamic_cast<const filters::PlacedError*>(&error);
    const bool has_place = placed != nullptr && !placed->place().empty();
    return annotate(source, has_place ? placed->place() : whole, error.what());
  });
}

}  // namespace

bool names_a_file(const Call& call, std::size_t position) {
  const filters::Argument& argument = call.written.arguments[position];
  const Literal& first = argument.value.entries()[0];
  if (first.kind != Literal::Kind::string) return false;
  const auto& parameters = call.filter->parameters;
  const auto parameter = argument.name.empty() ? parameters.begin() + position
                                               : std::ranges::find(parameters, argument.name,
                                                                   &filters::Parameter::name);
  return parameter == parameters.end() || parameter->kind == filters::Kind::file ||
         parameter->kind == filters::Kind::image;
}

std::vector<Call> parse(Source source) {
  const auto shared = std::make_shared<const Source>(std::move(source));
  std::vector<Call> calls;
  for (const WrittenCall& written :
       with_place(*shared, {}, [&] { return read_calls(shared->text); })) {
    calls.push_back(with_place(*shared, written.place, [&] {
      const filters::Filter& filter = filters::find_filter(written.name);
      return Call{shared, written, &filter, filters::Arguments(filter, written.arguments)};
    }));
  }
  return calls;
}

graph::Picture apply(const Call& call, graph::Graph& graph, filters::Names& names,
                     const graph::Picture& input, const DiskCache& cache) {
  return with_place(*call.source, call.written.place, [&] {
    graph::Picture result = filters::apply(*call.filter, {graph, cache, call.source->folder, names},
                                           input, call.arguments);
    // A result that takes in a picture with a frame for each field has as many.
    result.layout.frames = std::max(result.layout.frames, names.take_most_frames());
    graph.end_filter(result);
    return result;
  });
}

std::vector<std::string> files_of(const std::vector<Call>& calls) {
  std::vector<std::string> files;
  for (const Call& call : calls) {
    for (std::size_t i = 0; i < call.written.arguments.size(); ++i) {
      if (!names_a_file(call, i)) continue;
      for (const Literal& file : call.written.arguments[i].value.entries()) {
        files.push_back(call.source->folder.path_of(file.text));
      }
    }
  }
  return files;
}

std::string_view output_of(const Call& call) {
  const auto& parameters = call.filter->parameters;
  const auto found =
      std::ranges::find(parameters, filters::Kind::output, &filters::Parameter::kind);
  if (found == parameters.end()) return {};
  return call.arguments.text(found->name);
}

bool writes(const std::vector<Call>& calls, std::string_view name) {
  return !name.empty() && std::ranges::count(calls, name, output_of) > 0;
}

bool mentions(const std::vector<Call>& calls, std::string_view name) {
  return std::ranges::any_of(calls, [&](const Call& call) {
    return std::ranges::any_of(call.written.arguments, [&](const filters::Argument& argument) {
      return argument.value.is_variable() && argument.value.text == name;
    });
  });
}

std::string to_text(const Call& call) {
  std::string list;
  for (std::size_t i = 0; i < call.written.arguments.size(); ++i) {
    const filters::Argument& argument = call.written.arguments[i];
    if (i > 0) list += ", ";
    if (!argument.name.empty()) list += argument.name + "=";
    Literal value = argument.value;
    for (Literal& part : value.entries()) {
      if (names_a_file(call, i)) part.text = call.source->folder.path_of(part.text);
    }
    list += filters::to_text(value);
  }
  return list.empty() ? call.written.name : fmt::format("{}({})", call.written.name, list);
}

}  // namespace gaso::chain
