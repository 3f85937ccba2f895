#include "jobs/settings.hpp"

#include "base/error.hpp"
#include "jobs/input.hpp"

namespace gaso::jobs {

Settings::Settings(std::map<std::string, std::vector<double>> values,
                   const std::map<std::string, std::string>& inputs, Axes axes)
    : values_(std::move(values)) {
  for (const auto& [name, numbers] : values_) {
    if (numbers.empty()) fail<UsageError>("${} is given no numbers", name);
  }
  for (const auto& [name, file] : inputs) {
    check_names_one_file(file);
    const auto input = std::make_shared<Input>(file, axes);
    images_[name] = {input->samples(), input};
    notes_.insert(notes_.end(), input->notes().begin(), input->notes().end());
  }
}

void Settings::forget(const std::function<bool(const std::string& name)>& is_unwanted) {
  const auto by_name = [&](const auto& entry) { return is_unwanted(entry.first); };
  std::erase_if(values_, by_name);
  std::erase_if(images_, by_name);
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

}  // namespace gaso::jobs
