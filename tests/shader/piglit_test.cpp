// Piglit's tests of GLSL's operators and built-in functions. Each file has a fragment shader, and
// a list of values for its uniforms with the colour that each set must give.
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <random>
#include <sstream>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "harness.hpp"
#include "image/samples.hpp"

namespace gaso::test {
namespace {

namespace fs = std::filesystem;
using Uniforms = std::map<std::string, std::vector<double>>;

struct Probe {
  Uniforms uniforms;
  std::vector<double> colour;
};

struct PiglitFile {
  std::string shader;
  std::vector<Probe> probes;
};

std::vector<double> numbers_in(std::istream& words) {
  return {std::istream_iterator<double>(words), {}};
}

// Rectangles are probed in the order in which they were drawn.
PiglitFile read_piglit(const fs::path& path) {
  PiglitFile file;
  Uniforms uniforms;
  std::size_t probed = 0;
  std::string section;
  std::istringstream lines(read_file(path));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string command, type, name;
    words >> command >> type >> name;
    if (line.starts_with('[')) {
      section = line;
    } else if (section == "[fragment shader]") {
      file.shader += line + '\n';
    } else if (section == "[require]" && command == "GLSL") {
      file.shader = fmt::format("#version {}\n", std::lround(100 * std::stod(name)));
    } else if (section == "[test]" && command == "uniform") {
      uniforms[name] = numbers_in(words);
    } else if (section == "[test]" && command == "draw") {
      file.probes.push_back({uniforms});
    } else if (section == "[test]" && command == "probe") {
      std::ranges::replace(line, ',', ' ');
      std::istringstream colour(line.substr(line.rfind('(') + 1));
      file.probes.at(probed++).colour = numbers_in(colour);
    }
  }
  return file;
}

// The uniforms are variables, so that the device computes each result and the compiler does not.
void check(const PiglitFile& piglit, Device device) {
  ASSERT_FALSE(piglit.probes.empty());
  std::vector<std::string> arguments;
  for (const auto& [name, values] : piglit.probes[0].uniforms) {
    arguments.push_back(fmt::format("{0}=${0}", name));
  }
  const Image input = noise_image(layout_of(16, 1, "rgba32f"));
  const Program program = ShaderFile(piglit.shader)
                              .pipeline(fmt::format("{}", fmt::join(arguments, ", ")))
                              .compile(input.layout(), device);
  for (const Probe& probe : piglit.probes) {
    std::vector<Variable> variables;
    for (const auto& [name, values] : probe.uniforms) variables.emplace_back(name, values);
    ASSERT_EQ(probe.colour.size(), 4);
    ASSERT_TRUE(
        matches(program(input, variables), [&](int, int, int c) { return probe.colour[c]; }))
        << "probe " << &probe - piglit.probes.data();
  }
}

std::vector<fs::path> sample_of(const fs::path& folder) {
  constexpr std::size_t usual = 40;
  std::vector<fs::path> files;
  for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
    if (path.extension() == ".shader_test") files.push_back(path);
  }
  std::ranges::sort(files);
  std::ranges::shuffle(files, std::mt19937(1));
  const char* effort = std::getenv("GASO_TEST_EFFORT");
  files.resize(std::min(files.size(), effort != nullptr ? usual * std::stoi(effort) : usual));
  return files;
}

using Piglit = OnEveryDevice;
GASO_ON_EVERY_BACK_END(Piglit);

TEST_P(Piglit, BuiltInFunctions) {
  const char* folder = std::getenv("GASO_TEST_PIGLIT");
  if (folder == nullptr || !fs::exists(folder)) GTEST_SKIP() << "GASO_TEST_PIGLIT names no folder";
  const std::vector<fs::path> files = sample_of(folder);
  ASSERT_FALSE(files.empty());
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t index = 0; (index = next++) < files.size();) {
      SCOPED_TRACE(files[index].string());
      EXPECT_NO_THROW(check(read_piglit(files[index]), device()));
    }
  };
  std::vector<std::jthread> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (std::jthread& thread : threads) thread = std::jthread(take_turns);
  threads.clear();
  fmt::print("{} files were run\n", files.size());
}

}  // namespace
}  // namespace gaso::test
