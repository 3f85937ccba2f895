// The parsers that are gaso's own, as functions of bytes.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gaso::test {

struct FuzzTarget {
  std::string_view name;
  void (*read)(std::string_view bytes);
  std::vector<std::string> (*examples)();  // Each is valid.

  // False if the bytes are refused with a message. Any other failure is thrown.
  bool accepts(std::string_view bytes) const;
};

std::span<const FuzzTarget> fuzz_targets();

extern const FuzzTarget chain_target, shader_target, onnx_target;
extern const FuzzTarget jpeg_target, picture_target, library_target, metadata_target;
extern const FuzzTarget video_target;

using Examples = std::vector<std::string>;

// Says whether `work` ends without a refusal, for a target that tries several things.
bool succeeds(const std::function<void()>& work);
// The file of this name that the `ffmpeg` program writes. Empty if there is no such program.
std::string made_by_ffmpeg(std::string_view name, std::string_view options);

}  // namespace gaso::test
