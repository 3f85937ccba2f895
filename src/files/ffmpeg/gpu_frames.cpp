#include "gpu_frames.hpp"

// All that hwcontext_cuda.h needs from cuda.h, which it includes unless that has been seen.
#define CUDA_VERSION 11000
using CUcontext = CUctx_st*;
using CUstream = CUstream_st*;

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include "pixels.hpp"

namespace gaso::ffmpeg {

Owned<AVBufferRef> cuda_device_for(const video::GpuQueue& gpu) {
  Owned<AVBufferRef> device(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
  if (!device) return nullptr;
  // FFmpeg would refuse to share the primary context itself, since it wants other flags on it.
  auto* cuda =
      static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(device->data)->hwctx);
  cuda->cuda_ctx = gpu.context;
  cuda->stream = gpu.stream;
  return av_hwdevice_ctx_init(device.get()) < 0 ? nullptr : std::move(device);
}

Owned<AVBufferRef> gpu_frames_for(const video::GpuQueue& gpu, AVPixelFormat pixels, Size size) {
  // FFmpeg's copies round the size of chroma down.
  if (size.width % 2 != 0 || size.height % 2 != 0) return nullptr;
  const Owned<AVBufferRef> device = cuda_device_for(gpu);
  if (!device) return nullptr;
  Owned<AVBufferRef> pool = owned(av_hwframe_ctx_alloc(device.get()));
  auto& frames = *reinterpret_cast<AVHWFramesContext*>(pool->data);
  frames.format = AV_PIX_FMT_CUDA;
  frames.sw_format = pixels;
  frames.width = size.width;
  frames.height = size.height;
  return av_hwframe_ctx_init(pool.get()) < 0 ? nullptr : std::move(pool);
}

Owned<AVFrame> gpu_frame_of(const ConstView& view, AVBufferRef& pool) {
  const Owned<AVFrame> given = owned(av_frame_alloc());
  borrow_samples(*given, view);
  given->format = AV_PIX_FMT_CUDA;
  given->hw_frames_ctx = allocated(av_buffer_ref(&pool));
  Owned<AVFrame> frame = owned(av_frame_alloc());
  check(av_hwframe_get_buffer(&pool, frame.get(), 0));
  check(av_hwframe_transfer_data(frame.get(), given.get(), 0));
  return frame;
}

}  // namespace gaso::ffmpeg
