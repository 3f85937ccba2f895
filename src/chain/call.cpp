#include "chain/call.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/error.hpp"
#include "base/naming_file.hpp"
#include "filters/draws.hpp"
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

bool wants_a_chain(const filters::Filter& filter, const filters::Argument& argument,
                   std::size_t position) {
  const auto& parameters = filter.parameters;
  if (parameters.empty()) return false;
  const auto found = argument.name.empty()
                         ? parameters.begin() + std::min(position, parameters.size() - 1)
                         : std::ranges::find(parameters, argument.name, &filters::Parameter::name);
  return found != parameters.end() && found->kind >= filters::Kind::chain;
}

std::vector<Call> calls_of(const std::shared_ptr<const Source>& source,
                           std::vector<WrittenCall> all) {
  std::vector<Call> calls;
  for (WrittenCall& written : all) {
    calls.push_back(with_place(*source, written.place, [&] {
      const filters::Filter& filter = filters::find_filter(written.name);
      for (std::size_t position = 0; filters::Argument & argument : written.arguments) {
        Literal& value = argument.value;
        if (!wants_a_chain(filter, argument, position++) || value.kind != Literal::Kind::word)
          continue;
        written.chains.push_back({{value.text, value.place}});
        value = {.kind = Literal::Kind::chain,
                 .number = written.chains.size() - 1.0,
                 .place = value.place};
      }
      return Call{source, written, &filter, filters::Arguments(filter, written.arguments)};
    }));
    for (const auto& chain : std::exchange(calls.back().written.chains, {}))
      calls.back().chains.push_back(calls_of(source, chain));
  }
  return calls;
}

// An error that has its place already, from a chain within a chain.
struct Placed {
  std::exception_ptr error;
};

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
  return calls_of(shared, with_place(*shared, {}, [&] { return read_calls(shared->text); }));
}

graph::Picture apply(const Call& call, graph::Graph& graph, filters::Names& names,
                     const graph::Picture& input, const DiskCache& cache) {
  const auto through = [&](const Literal& chain, graph::Picture picture) {
    try {
      for (const Call& inner : call.chains.at(static_cast<std::size_t>(chain.number)))
        picture = apply(inner, graph, names, picture, cache);
    } catch (const Error&) {
      throw Placed{std::current_exception()};  // NOLINT(*-exception-baseclass)
    }
    return picture;
  };
  const auto applied = [&] {
    filters::Arguments arguments = call.arguments;
    arguments.name_uniforms(std::bind_front(filters::draw_uniform, std::ref(graph)));
    const filters::Context context{.graph = graph,
                                   .cache = cache,
                                   .folder = call.source->folder,
                                   .names = names,
                                   .place = call.filter->draws ? graph.take_place() : 0,
                                   .through = through};
    graph::Picture result = filters::apply(*call.filter, context, input, arguments);
    // A result that takes in a picture with a frame for each field has as many.
    result.layout.frames = std::max(result.layout.frames, names.take_most_frames());
    graph.end_filter(result);
    return result;
  };
  try {
    return with_place(*call.source, call.written.place, applied);
  } catch (const Placed& inner) {
    std::rethrow_exception(inner.error);
  }
}

std::vector<Call> flattened(const std::vector<Call>& calls) {
  std::vector<Call> all;
  for (const Call& call : calls) {
    all.push_back(call);
    for (const auto& chain : call.chains)
      std::ranges::move(flattened(chain), std::back_inserter(all));
  }
  return all;
}

void set_source(std::vector<Call>& calls, const std::shared_ptr<const Source>& source) {
  for (Call& call : calls) {
    call.source = source;
    for (auto& chain : call.chains) set_source(chain, source);
  }
}

void replace_variable(std::vector<Call>& calls, std::string_view name,
                      const std::filesystem::path& file) {
  for (Call& call : calls) {
    for (filters::Argument& argument : call.written.arguments) {
      if (!argument.value.is_variable() || argument.value.text != name) continue;
      argument.value.kind = Literal::Kind::string;
      argument.value.text = std::filesystem::absolute(file);
    }
    call.arguments = with_place(*call.source, call.written.place, [&] {
      return filters::Arguments(*call.filter, call.written.arguments);
    });
    for (auto& chain : call.chains) replace_variable(chain, name, file);
  }
}

std::vector<std::string> files_of(const std::vector<Call>& calls) {
  std::vector<std::string> files;
  for (const Call& call : calls) {
    for (const auto& chain : call.chains)
      std::ranges::move(files_of(chain), std::back_inserter(files));
    for (std::size_t i = 0; i < call.written.arguments.size(); ++i) {
      if (!names_a_file(call, i)) continue;
      for (const Literal& file : call.written.arguments[i].value.entries()) {
        files.push_back(call.source->folder.path_of(file.text));
      }
    }
    if (const auto further = call.filter->further_files)
      std::ranges::move(further(call.source->folder, call.arguments), std::back_inserter(files));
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
  return !name.empty() && std::ranges::count(flattened(calls), name, output_of) > 0;
}

bool mentions(const std::vector<Call>& calls, std::string_view name) {
  return std::ranges::any_of(flattened(calls), [&](const Call& call) {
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
    if (value.kind == Literal::Kind::chain) {
      for (const char* bar = "";
           const Call& inner : call.chains.at(static_cast<std::size_t>(value.number)))
        list += std::exchange(bar, " | ") + to_text(inner);
      continue;
    }
    for (Literal& part : value.entries()) {
      if (names_a_file(call, i)) part.text = call.source->folder.path_of(part.text);
    }
    list += filters::to_text(value);
  }
  return list.empty() ? call.written.name : fmt::format("{}({})", call.written.name, list);
}

}  // namespace gaso::chain
