// Evaluates a polynomial whose coefficients are in constant memory, in CUDA C++ and in PTX.
#include <array>

#include "example.hpp"

namespace {

// Constant memory is fast when all the threads of a warp read the same address.
constexpr auto source = R"(
__constant__ int coefficients[3];

extern "C" __global__ void polynomial(const int* in, int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = (coefficients[0] * in[i] + coefficients[1]) * in[i] + coefficients[2];
})";

// The same kernel. The driver compiles PTX for whichever GPU it has, with no need of NVRTC.
constexpr auto ptx = R"(
.version 7.0
.target sm_50
.address_size 64

.visible .const .align 4 .s32 coefficients[3];

.visible .entry polynomial(.param .u64 in, .param .u64 out, .param .s32 count) {
  .reg .pred past_end;
  .reg .s32 block, threads, i, n, x, c, sum;
  .reg .u64 address;

  mov.s32 block, %ctaid.x;
  mov.s32 threads, %ntid.x;
  mov.s32 i, %tid.x;
  mad.lo.s32 i, block, threads, i;
  ld.param.s32 n, [count];
  setp.ge.s32 past_end, i, n;
  @past_end ret;

  ld.param.u64 address, [in];
  mad.wide.s32 address, i, 4, address;
  ld.s32 x, [address];
  ld.const.s32 sum, [coefficients];
  ld.const.s32 c, [coefficients + 4];
  mad.lo.s32 sum, sum, x, c;
  ld.const.s32 c, [coefficients + 8];
  mad.lo.s32 sum, sum, x, c;
  ld.param.u64 address, [out];
  mad.wide.s32 address, i, 4, address;
  st.s32 [address], sum;
  ret;
})";

void evaluate(const char* what, const cuda::Module& module) {
  const cuda::Stream stream(module.context());
  constexpr std::array coefficients{3, -5, 7};
  cuda::copy(coefficients, module.symbol<int>("coefficients"), stream);

  constexpr int count = 1 << 24;
  std::vector<int> values = example::random_values<int>(count, 1000);
  cuda::Buffer<int> in(module.context(), count);
  cuda::Buffer<int> out(module.context(), count);
  cuda::copy(values, in, stream);
  cuda::fill_async(out, -1, stream);

  const cuda::Kernel kernel = module.kernel("polynomial");
  const auto launch = [&] { kernel.launch(cuda::cover({count}, {256}), stream, in, out, count); };
  example::report(what, example::milliseconds(stream, launch), 2 * sizeof(int) * count);
  for (int& x : values) x = (coefficients[0] * x + coefficients[1]) * x + coefficients[2];
  example::check(example::download(out, stream) == values, what);
}

void constant_and_ptx() {
  const auto context = cuda::Context::primary();
  evaluate("from CUDA C++", cuda::Module::from_source(context, source));
  evaluate("from PTX", cuda::Module::from_ptx(context, ptx));
}

}  // namespace

int main() { return example::run(constant_and_ptx, source); }
