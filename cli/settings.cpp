#include "settings.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "base/read_number.hpp"
#include "input.hpp"

namespace gaso::cli {
namespace {

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// Empty unless `text` is numbers between commas, in any balanced brackets.
std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  int depth = 0;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    std::string_view item = trimmed(text.substr(start, end - start));
    for (; item.starts_with('['); ++depth) item = trimmed(item.substr(1));
    for (; item.ends_with(']'); --depth) item = trimmed(item.substr(0, item.size() - 1));
    const std::optional<double> number = item == "true"    ? 1
                                         : item == "false" ? 0
                                                           : read_number(item);
    if (!number || !std::isfinite(*number) || depth < 0) return {};
    numbers.push_back(*number);
    start = end + 1;
  }
  return depth == 0 ? numbers : std::vector<double>();
}

std::string_view name_in(std::string_view text) {
  const std::string_view name = trimmed(text.substr(0, text.find('=')));
  return name.starts_with('$') ? name.substr(1) : name;
}

}  // namespace

std::map<std::string, std::string> named_files(const std::vector<std::string>& texts,
                                               std::string_view flag) {
  std::map<std::string, std::string> files;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    const std::string_view name = name_in(text);
    if (name.empty() || equals == std::string::npos) {
      fail<UsageError>("{} takes NAME=FILE for the chain's $NAME, not '{}'", flag, text);
    }
    const std::string file = text.substr(equals + 1);
    check_names_one_file(file);
    if (!files.emplace(name, file).second) fail<UsageError>("{} gives ${} twice", flag, name);
  }
  return files;
}

Settings::Settings(const std::vector<std::string>& texts, const std::vector<std::string>& inputs,
                   Axes axes) {
  for (const std::string_view text : texts) {
    const std::size_t equals = text.find('=');
    const std::string_view name = name_in(text);
    std::vector<double> numbers;
    if (equals != std::string_view::npos) numbers = numbers_in(text.substr(equals + 1));
    if (name.empty() || numbers.empty()) {
      fail<UsageError>("--set takes NAME=NUMBER or NAME=[NUMBER, ...], not '{}'", text);
    }
    values_[std::string(name)] = std::move(numbers);
  }
  for (const auto& [name, file] : named_files(inputs, "--input")) {
    const auto input = std::make_shared<Input>(file, axes);
    images_[name] = {input->samples(), input};
    notes_.insert(notes_.end(), input->notes().begin(), input->notes().end());
  }
}

std::map<std::string, Layout> Settings::input_layouts() const {
  std::map<std::string, Layout> layouts;
  for (const auto& [name, image] : images_) layouts[name] = image.view.layout;
  return layouts;
}

std::vector<Variable> Settings::variables() const {
  std::vector<Variable> variables;
  variables.reserve(values_.size() + images_.size());
  for (const auto& [name, image] : images_) variables.emplace_back(name, image.view);
  for (const auto& [name, numbers] : values_) {
    variables.push_back(numbers.size() == 1 ? Variable(name, numbers[0]) : Variable(name, numbers));
  }
  return variables;
}

}  // namespace gaso::cli
