// cuBLAS and a <<<>>> launch, on this library's buffers and stream.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <memory>

#include "example.hpp"

cudaError_t launch_add(float* values, int count, float amount, cudaStream_t stream);

namespace {

constexpr int n = 1024;
constexpr std::size_t count = std::size_t{n} * n;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

void with_the_runtime() {
  // The runtime works in the current context. The primary one is the one it would choose itself.
  const auto context = cuda::Context::primary();
  const cuda::ScopedContext current(context);
  const cuda::Stream stream(context);

  // Small whole numbers, so that the sums are exact in any order.
  const auto left = example::random_values<float>(count, 7);
  const auto right = example::random_values<float>(count, 10);
  cuda::Buffer<float> a(context, count);
  cuda::Buffer<float> b(context, count);
  cuda::Buffer<float> c(context, count);
  cuda::copy(left, a, stream);
  cuda::copy(right, b, stream);

  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(blas, cublasDestroy);
  check(cublasSetStream(blas, stream.native()));

  const double time = example::milliseconds(stream, [&] {
    const float one = 1;
    const float zero = 0;
    check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.data(), n, b.data(), n,
                      &zero, c.data(), n));
    check(launch_add(c.data(), count, 0.5F, stream.native()));
  });
  std::printf("a %dx%d product, plus 0.5: %.3f ms\n", n, n, time);

  // cuBLAS keeps a matrix column after column.
  std::vector<float> expected(count, 0.5F);
  for (int column = 0; column < n; ++column) {
    for (int k = 0; k < n; ++k) {
      const float factor = right[column * n + k];
      for (int row = 0; row < n; ++row) expected[column * n + row] += left[k * n + row] * factor;
    }
  }
  example::check(example::download(c, stream) == expected, "the product");
}

}  // namespace

int main() { return example::run(with_the_runtime); }
