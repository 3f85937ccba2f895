#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

namespace gaso::gpu {

// The statements of a routine, as they are written.
class Lines {
 public:
  template <class... Args>
  void add(fmt::format_string<Args...> pattern, Args&&... args) {
    text_.append(2 + 2 * scopes_.size(), ' ');
    text_ += fmt::format(pattern, std::forward<Args>(args)...) + '\n';
  }

  // A variable that holds the expression, declared now unless an open scope has it already.
  std::string shared(std::string_view type, const std::string& expression) {
    for (const auto& scope : scopes_) {
      if (const auto known = scope.find(expression); known != scope.end()) return known->second;
    }
    const std::string variable = fmt::format("s{}", count_++);
    add("{} const {} = {};", type, variable, expression);
    return scopes_.back()[expression] = variable;
  }

  void open_scope() { scopes_.emplace_back(); }
  void close_scope() {
    scopes_.pop_back();
    add("}}");
  }

  std::string text() && { return std::move(text_); }

 private:
  std::string text_;
  std::vector<std::map<std::string, std::string>> scopes_{1};
  int count_ = 0;
};

}  // namespace gaso::gpu
