#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "filters/parameter.hpp"
#include "gaso/format.hpp"

namespace gaso::filters {

struct Filter;

// The arguments of one call, matched to a filter's parameters and checked.
class Arguments {
 public:
  // Throws PlacedError.
  Arguments(const Filter& filter, std::vector<Argument> given);

  // Makes each `uniform(a, b)` an ordinary variable.
  void name_uniforms(const std::function<std::string(const Literal&, bool is_whole)>& name);

  std::string_view filter_name() const;
  // Whether it was given or has a fallback. The readers below need that.
  bool has(std::string_view name) const;
  const Literal& operator[](std::string_view name) const;

  double number(std::string_view name) const;
  int integer(std::string_view name) const { return static_cast<int>(number(name)); }
  bool boolean(std::string_view name) const { return text(name) == "true"; }
  // Of a choice, a text or a file.
  const std::string& text(std::string_view name) const { return (*this)[name].text; }
  Format format(std::string_view name) const { return Format::parse(text(name)); }
  // Of a list, or of a matrix row by row.
  std::vector<double> numbers(std::string_view name) const;
  // The place of the word among the parameter's choices, as the enumerator with that number.
  template <class Enum>
  Enum choice(std::string_view name) const {
    return static_cast<Enum>(choice_index(name));
  }

  // Those that match no parameter, unchecked and in the order written; see Filter::others.
  std::span<const Argument> others() const { return others_; }

  // Throws an error that marks this argument, or the filter's name if it was not written.
  // The filter's name is put before `message`.
  [[noreturn]] void reject(std::string_view name, std::string_view message) const;

 private:
  void bind(Argument argument, std::size_t position);
  const Argument* find(std::string_view name) const;
  const Parameter* parameter(std::string_view name) const;
  int choice_index(std::string_view name) const;

  const Filter* filter_;
  std::vector<Argument> bound_;
  std::vector<Argument> others_;
};

// The numbers of a literal, with nested lists flattened in order.
std::vector<double> numbers_in(const Literal& literal);

}  // namespace gaso::filters
