#include "onnx/external_data.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "onnx/model.hpp"

namespace gaso::onnx {
namespace {

namespace fs = std::filesystem;

bool looks_inside(const std::string& location) {
  const fs::path relative(location);
  return relative.is_relative() && std::ranges::count(relative, "..") == 0 &&
         location.find('\0') == std::string::npos;
}

// With no link left in it, or empty if there is no such file.
fs::path resolved(const fs::path& path) {
  std::error_code missing;
  return fs::canonical(path, missing);
}

bool lies_within(const fs::path& folder, const fs::path& file) {
  const fs::path home = resolved(folder / ".");
  return !home.empty() && std::ranges::mismatch(home, file).in1 == home.end();
}

}  // namespace

bool DataFolder::may_hold(const std::string& location) const {
  if (!looks_inside(location)) return false;
  const fs::path file = resolved(path / location);
  std::error_code unknown;
  return file.empty() || (lies_within(path, file) && is_file(file) &&
                          std::cmp_less_equal(fs::file_size(file, unknown) / sizeof(float),
                                              limit_of(Limit::model_weights)));
}

std::string DataFolder::read(const std::string& location, std::int64_t offset,
                             std::int64_t length) const {
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (!holds) fail("its weights are in '{}', which {}", shown(location), otherwise);
  };
  constexpr std::string_view outside =
      "lies outside the model's folder; save the model again with its weights beside it";
  require(looks_inside(location), outside);
  if (const auto found = held.find(path / location); found != held.end()) {
    require(std::ssize(*found->second) - offset >= length, "is cut short");
    return found->second->substr(offset, length);
  }
  const fs::path name = resolved(path / location);
  require(!name.empty(), "cannot be found; put that file beside the model");
  require(lies_within(path, name), outside);
  require(is_file(name), "is not an ordinary file");
  InputFile file(name);
  require(file.size().value_or(0) - offset >= length, "is cut short");
  std::string bytes(length, '\0');
  for (std::int64_t done = 0; done < length;) {
    const std::size_t count = file.read_at(offset + done, std::span(bytes).subspan(done));
    require(count > 0, "is cut short");
    done += static_cast<std::int64_t>(count);
  }
  return bytes;
}

}  // namespace gaso::onnx
