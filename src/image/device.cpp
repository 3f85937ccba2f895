#include "gaso/device.hpp"

#include "base/error.hpp"
#include "base/read_number.hpp"

namespace gaso {

Device Device::parse(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  if (name == "gl") return gl();
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    if (const auto index = read_digits(name.substr(prefix.size()))) return cuda(*index);
  }
  fail<UsageError>("unknown device '{}'; use cpu, cuda, cuda:N or gl", name);
}

std::string Device::name() const {
  if (kind == Kind::cpu) return "cpu";
  if (kind == Kind::gl) return "gl";
  return index == 0 ? "cuda" : fmt::format("cuda:{}", index);
}

}  // namespace gaso
