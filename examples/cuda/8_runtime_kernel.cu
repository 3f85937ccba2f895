// The part of the last example that nvcc compiles.

__global__ void add(float* values, int count, float amount) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] += amount;
}

cudaError_t launch_add(float* values, int count, float amount, cudaStream_t stream) {
  add<<<(count + 255) / 256, 256, 0, stream>>>(values, count, amount);
  return cudaGetLastError();
}
