#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "gaso/program.hpp"
#include "gaso/stream.hpp"

namespace gaso {

// A chain of filters, not yet tied to a size, a format or a device. Cheap to copy.
class Pipeline {
 public:
  struct Calls;

  // Copies its input.
  Pipeline();
  explicit Pipeline(std::shared_ptr<const Calls> calls);

  // Files that the chain names are looked for in `folder`.
  static Pipeline parse(std::string_view chain, const std::filesystem::path& folder = {});
  // Reads a chain file. Files that it names are looked for beside it.
  static Pipeline from_file(const std::filesystem::path& file);

  // Chain text that parses to the same filters.
  std::string text() const;
  const Calls& calls() const { return *calls_; }

  Program compile(const Layout& input, Device device, const CompileOptions& options = {}) const;
  // Runs on the device that holds `input`, and waits. The pipeline and its copies keep what was
  // compiled, which serves other sizes too; unless the chain names files, which are read each time.
  Image operator()(const ConstView& input, Variables variables = {}) const;
  // Likewise for images of one format and any sizes, which the chain brings to one size.
  Image operator()(std::span<const ConstView> images, Variables variables = {}) const;
  // Runs any chain, and is the way to run one that looks ahead or changes the number of frames.
  FrameStream stream(const StreamOptions& options = {}) const;

 private:
  struct Caches;

  Program program_for(const Layout& input, Device device, Variables variables) const;

  std::shared_ptr<const Calls> calls_;
  std::shared_ptr<Caches> caches_;
};

Pipeline operator|(const Pipeline& first, const Pipeline& second);

}  // namespace gaso
