// For 8-bit images:
//   gaso run in.png out.png --device cuda -f 'cuda_kernel("posterize.cu", "posterize", levels=4)'
__global__ void posterize(gaso::Input in, gaso::Output out, gaso::Values values) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= out.width || y >= out.height) return;
  const float step = 255 / (values.levels - 1);
  for (int c = 0; c < out.channels; ++c) out(x, y, c) = rintf(in(x, y, c) / step) * step + 0.5f;
}
