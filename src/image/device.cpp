#include "gaso/device.hpp"

#include <charconv>

#include "base/error.hpp"

namespace gaso {

Device Device::parse(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  if (name == "gl") return gl();
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    int index = 0;
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, index);
    if (error == std::errc{} && stop == end && index >= 0) return cuda(index);
  }
  fail<UsageError>("unknown device '{}'; use cpu, cuda, cuda:N or gl", name);
}

std::string Device::name() const {
  if (kind == Kind::cpu) return "cpu";
  if (kind == Kind::gl) return "gl";
  return index == 0 ? "cuda" : fmt::format("cuda:{}", index);
}

}  // namespace gaso
