// Runs the real program, as a user's shell would.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "engine/build_graph.hpp"
#include "gaso/io.hpp"
#include "graph/evaluate.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/shaders.hpp"

namespace gaso::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class Cli : public testing::Test {
 protected:
  Cli() {
    save(input, work / "in.png");
    work.write("sharpen.glsl", sharpen_glsl);
  }

  // In `work`, with a cache of its own. The program is found beside this one, wherever that is.
  Outcome shell(std::string_view script) const {
    const std::string line = fmt::format(
        "cd '{0}'; export PATH='{1}':\"$PATH\" GASO_CACHE_DIR='{2}/cache'; ({3}) >'{2}/out' "
        "2>'{2}/err'",
        work.path().string(), std::filesystem::canonical("/proc/self/exe").parent_path().string(),
        scratch.path().string(), script);
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), read_file(scratch / "out"), read_file(scratch / "err")};
  }

  // Expects success in silence, and returns standard output.
  std::string output_of(std::string_view script) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.status, 0) << script;
    EXPECT_EQ(outcome.err, "") << script;
    return outcome.out;
  }

  // Expects one message, and no file made or changed.
  void expect_error(std::string_view script, int status, const std::string& part) const {
    const auto before = files();
    const Outcome outcome = shell(script);
    SCOPED_TRACE(script);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    EXPECT_THAT(
        outcome.err,
        testing::AllOf(testing::StartsWith("error: "), testing::HasSubstr(part),
                       testing::Not(testing::HasSubstr("\nerror: ")), testing::EndsWith("\n")));
    EXPECT_EQ(outcome.out, "");
    EXPECT_TRUE(files() == before);
  }

  bool has_device(const std::string& name) const {
    const std::string list = "\n" + output_of("gaso devices");
    return !testing::Value(list, testing::ContainsRegex("\n" + name + "[:0]* +unavailable")) &&
           testing::Value(list, testing::HasSubstr("\n" + name));
  }

  testing::AssertionResult holds(std::string_view name, std::string_view chain,
                                 Variables variables = {}) const {
    const Pipeline pipeline = Pipeline::parse(chain, work.path());
    return identical(
        load(work / name),
        graph::evaluate(engine::build_graph(pipeline, input.layout(), {}), input, variables));
  }

  const Image input = noise_image(layout_of(60, 40, "rgb8"), 7);
  TemporaryFolder work;
  TemporaryFolder scratch;

 private:
  std::set<std::pair<std::filesystem::path, std::string>> files() const {
    std::set<std::pair<std::filesystem::path, std::string>> all;
    for (const auto& file : std::filesystem::recursive_directory_iterator(work.path())) {
      all.emplace(file.path(), file.is_regular_file() ? read_file(file) : "");
    }
    return all;
  }
};

// Instantiate it with "cpu" and "cuda".
class CliOnDevice : public Cli, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!has_device(GetParam())) GTEST_SKIP() << "there is no " << GetParam() << " device";
  }
  static std::string run(std::string_view arguments) {
    return fmt::format("gaso run --device {} {}", GetParam(), arguments);
  }
};

}  // namespace gaso::test
