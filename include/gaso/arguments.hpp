// What the functions of gaso/filters.hpp take where a chain would have a name, and how they write
// it.
#pragma once

#include <concepts>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "gaso/pipeline.hpp"

namespace gaso {

// A chain's `$name`: the numbers or the image are given at each call.
struct VariableName {
  std::string name;
};

// Stands wherever a `$name` may, for a number that is drawn for each image.
struct Uniform {
  double low = 0;
  double high = 1;
};

// A result that `keep` has named earlier in the pipeline.
struct KeptName {
  std::string name;
};

// A value, or the name of one.
template <class Value>
struct Tunable {
  Tunable() = default;
  Tunable(Value given) : value(std::move(given)) {}
  Tunable(VariableName variable) : value(std::move(variable)) {}
  Tunable(Uniform range) : value(range) {}

  std::variant<Value, VariableName, Uniform> value;
};

template <class Item>
struct Tunable<std::vector<Item>> {
  Tunable() = default;
  Tunable(std::vector<Item> given) : value(std::move(given)) {}
  Tunable(std::initializer_list<Item> items) : value(std::vector<Item>(items)) {}
  Tunable(VariableName variable) : value(std::move(variable)) {}
  Tunable(Uniform range) : value(range) {}

  std::variant<std::vector<Item>, VariableName, Uniform> value;
};

// A file, a kept result or a further input.
struct ImageArgument {
  template <std::convertible_to<std::filesystem::path> Path>
  ImageArgument(const Path& file) : value(std::filesystem::path(file).string()) {}
  ImageArgument(KeptName kept) : value(std::move(kept)) {}
  ImageArgument(VariableName variable) : value(std::move(variable)) {}

  std::variant<std::string, KeptName, VariableName> value;
};

// A uniform's value or a sampler's image; or the result's "width", "height" or "format". For
// example shader("grain.glsl", {{"gain", 2}, {"tint", {1, 0.9, 0.8}}, {"noise", "n.png"}}).
struct ShaderArgument {
  using Value = std::variant<double, std::vector<double>, std::string, VariableName, KeptName>;

  ShaderArgument(std::string key, Value given) : name(std::move(key)), value(std::move(given)) {}
  ShaderArgument(std::string key, double number) : name(std::move(key)), value(number) {}
  ShaderArgument(std::string key, std::initializer_list<double> numbers)
      : name(std::move(key)), value(std::vector(numbers)) {}

  std::string name;
  Value value;
};

namespace detail {

struct Word {
  std::string_view text;
};

Word word_at(std::size_t index, std::initializer_list<std::string_view> words);

// A value as a chain would have it. It is empty if the value is absent.
struct Written {
  Written(double number);
  Written(int number) : Written(static_cast<double>(number)) {}
  Written(bool value) : text(value ? "true" : "false") {}
  Written(Word word) : text(word.text) {}
  Written(std::string_view string);
  Written(const std::string& string) : Written(std::string_view(string)) {}
  Written(const std::filesystem::path& file) : Written(file.string()) {}
  Written(const Format& format) : text(format.name()) {}
  Written(const VariableName& variable);
  Written(const KeptName& kept);
  Written(const Uniform& range);
  Written(const Pipeline& chain) : text(chain.text()) {}
  Written(const std::vector<Pipeline>& chains);
  Written(const ImageArgument& image) : Written(image.value) {}

  template <class Item>
  Written(const std::vector<Item>& items) {
    for (const Item& item : items) text += (text.empty() ? "" : ", ") + Written(item).text;
    text = '[' + text + ']';
  }
  template <class... Values>
  Written(const std::variant<Values...>& given)
      : text(std::visit([](const auto& value) { return Written(value).text; }, given)) {}
  template <class Value>
  Written(const Tunable<Value>& given) : Written(given.value) {}
  template <class Value>
  Written(const std::optional<Value>& given) : text(given ? Written(*given).text : "") {}

  std::string text;
};

struct Given {
  std::string_view parameter;
  Written value;
};

Pipeline call(std::string_view filter, std::initializer_list<Given> given,
              const std::vector<ShaderArgument>& others = {});

}  // namespace detail
}  // namespace gaso
