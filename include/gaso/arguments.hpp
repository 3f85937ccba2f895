// What the functions of gaso/filters.hpp take where a chain would have a name.
#pragma once

#include <concepts>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace gaso {

// A chain's `$name`: the numbers or the image are given at each call.
struct VariableName {
  std::string name;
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

  std::variant<Value, VariableName> value;
};

template <class Item>
struct Tunable<std::vector<Item>> {
  Tunable() = default;
  Tunable(std::vector<Item> given) : value(std::move(given)) {}
  Tunable(std::initializer_list<Item> items) : value(std::vector<Item>(items)) {}
  Tunable(VariableName variable) : value(std::move(variable)) {}

  std::variant<std::vector<Item>, VariableName> value;
};

// A file, a kept result or a further input.
struct ImageArgument {
  template <std::convertible_to<std::filesystem::path> Path>
  ImageArgument(const Path& file) : value(std::filesystem::path(file).string()) {}
  ImageArgument(KeptName kept) : value(std::move(kept)) {}
  ImageArgument(VariableName variable) : value(std::move(variable)) {}

  std::variant<std::string, KeptName, VariableName> value;
};

}  // namespace gaso
