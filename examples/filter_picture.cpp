// Filters pixels that the program owns, where they lie: filter_picture OUTPUT.png
#include <cstdint>
#include <cstdio>
#include <vector>

#include "gaso/gaso.hpp"

namespace {

constexpr int width = 640;
constexpr int height = 480;

std::vector<std::uint8_t> paint_squares() {
  std::vector<std::uint8_t> pixels;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) pixels.push_back((x / 40 + y / 40) % 2 == 0 ? 40 : 220);
  }
  return pixels;
}

void filter_to(const char* path) {
  const gaso::Layout layout{
      .width = width, .height = height, .format = gaso::Format::parse("gray8")};
  const auto pipeline = gaso::Pipeline::parse("resize(320, 240) | gaussian(2)");

  // Compile once for a layout and a device; then run as often as there are frames.
  const gaso::Program program = pipeline.compile(layout, gaso::Device::cpu());
  gaso::Runner runner = program.runner();

  const std::vector<std::uint8_t> pixels = paint_squares();
  std::vector<std::uint8_t> result(gaso::packed_size(program.output_layout()));
  const gaso::View output = gaso::packed_view(result.data(), program.output_layout());
  runner.run(gaso::packed_view(pixels.data(), layout), output);
  runner.wait();

  for (const std::string& note : gaso::save(output, path)) std::printf("note: %s\n", note.c_str());
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) {
    std::fputs("usage: filter_picture OUTPUT.png\n", stderr);
    return 2;
  }
  try {
    filter_to(words[1]);
  } catch (const gaso::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
  return 0;
}
