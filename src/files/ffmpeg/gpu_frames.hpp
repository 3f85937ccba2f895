// FFmpeg's frames on a GPU, in gaso's context and on its stream.
#pragma once

#include "library.hpp"

namespace gaso::ffmpeg {

// Null if this FFmpeg has no CUDA.
Owned<AVBufferRef> cuda_device_for(const video::GpuQueue& gpu);
// A pool of such frames. Null if they cannot have this format and size.
Owned<AVBufferRef> gpu_frames_for(const video::GpuQueue& gpu, AVPixelFormat pixels, Size size);
// A frame of the pool with the view's samples, which are on that GPU. The copy is only queued.
Owned<AVFrame> gpu_frame_of(const ConstView& view, AVBufferRef& pool);

}  // namespace gaso::ffmpeg
