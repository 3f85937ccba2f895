// What the manual's C++ examples take for granted. test_manual.py puts them in the last function.
#include <gaso/cuda.hpp>
#include <gaso/gaso.hpp>
#include <gaso/scene.hpp>
#include <string>
#include <vector>

namespace cuda = gaso::cuda;

const gaso::Device device = gaso::Device::cpu();
const gaso::Image photo = gaso::load("in.png"), layer = gaso::load("in.png");
const gaso::ConstView input = photo;
const gaso::Layout layout = photo.layout();
const gaso::Pipeline pipeline = gaso::gaussian(1);
gaso::Runner runner = gaso::Pipeline::parse("gamma($gain)").compile(layout, device).runner();
gaso::Image output(layout), small({320, 240, layout.format}), batch({224, 224, layout.format});
const std::vector<gaso::ConstView> images{photo};
const std::vector<double> x{1}, y{2}, w{30}, h{20}, flip{1};
const std::byte *bytes = nullptr, *luma = nullptr, *chroma = nullptr;
void *device_input = nullptr, *device_output = nullptr;
const std::string source = R"(extern "C" __global__ void twice(float* p) { *p *= 2; })";

// These are for examples that are only compiled.
const cuda::Context* no_context = nullptr;
const cuda::Kernel* no_kernel = nullptr;
const cuda::Context& context = *no_context;
const cuda::Kernel& wave = *no_kernel;
const unsigned vertex_buffer = 0, blocks = 0;
struct {
  operator CUstream_st*() const { return nullptr; }
  operator cuda::StreamRef() const { return context; }
} stream;

int main(int, char** words) {
  const std::string name = words[1];
  EXAMPLES
}
