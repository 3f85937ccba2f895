// From chain text to calls of filters, and from those to stages or back to text.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "chain/source.hpp"
#include "chain/syntax.hpp"
#include "filters/registry.hpp"
#include "gaso/pipeline.hpp"

namespace gaso::chain {

struct Call {
  std::shared_ptr<const Source> source;
  WrittenCall written;
  const filters::Filter* filter = nullptr;
  filters::Arguments arguments;
  std::vector<std::vector<Call>> chains;  // Those among the arguments.
};

// The errors of these two show their place in the text.
std::vector<Call> parse(Source source);
graph::Picture apply(const Call& call, graph::Graph& graph, filters::Names& names,
                     const graph::Picture& input, const DiskCache& cache);

// With the calls of the chains among their arguments, each after its owner.
std::vector<Call> flattened(const std::vector<Call>& calls);
void set_source(std::vector<Call>& calls, const std::shared_ptr<const Source>& source);

// Puts the file in place of each `$name`.
void replace_variable(std::vector<Call>& calls, std::string_view name,
                      const std::filesystem::path& file);

// Whether the argument written at `position` is the name of a file.
bool names_a_file(const Call& call, std::size_t position);
// One for each mention.
std::vector<std::string> files_of(const std::vector<Call>& calls);
// The name in `output($name)`; empty for any other filter.
std::string_view output_of(const Call& call);
// Whether `$name` is an argument of one of the calls.
bool mentions(const std::vector<Call>& calls, std::string_view name);
// Whether one of the calls is `output($name)`.
bool writes(const std::vector<Call>& calls, std::string_view name);

// On one line, with file names that need no folder.
std::string to_text(const Call& call);

}  // namespace gaso::chain

struct gaso::Pipeline::Calls {
  std::vector<chain::Call> list;
};
