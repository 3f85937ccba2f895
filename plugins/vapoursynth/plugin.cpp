// core.gaso.Filter(clip, chain, device="auto", seed=0)
#include <Python.h>
#include <VapourSynth4.h>

#include <array>
#include <climits>
#include <map>
#include <stdexcept>

#include "formats.hpp"
#include "jobs/frames/frame_server.hpp"
#include "properties.hpp"

namespace gaso::vapoursynth {
namespace {

using HeldFrame = std::unique_ptr<const VSFrame, void (*)(const VSFrame*)>;
using HeldNode = std::unique_ptr<VSNode, void (*)(VSNode*)>;

// Every script is Python, so its interpreter is there to find the package, wherever that lies.
auto* find_gaso() {
  const PyGILState_STATE state = PyGILState_Ensure();
  void* entry = PyCapsule_Import(jobs::frame_server_capsule, 0);
  PyErr_Clear();
  PyGILState_Release(state);
  if (entry == nullptr)
    throw std::runtime_error(
        "it needs the Python package gaso, of the same version as this plug-in");
  return reinterpret_cast<decltype(&jobs::serve_frames)>(entry);
}

class Filter {
 public:
  Filter(const VSMap* arguments, VSCore* core, const VSAPI& api)
      : api_(api),
        clip_(api.mapGetNode(arguments, "clip", 0, nullptr), api.freeNode),
        info_(*api.getVideoInfo(clip_.get())) {
    if (info_.format.colorFamily == cfUndefined || info_.width == 0)
      throw std::runtime_error("the clip must have one size and one format");
    layout_ = {info_.width, info_.height, format_from(info_.format, api)};
    if (info_.fpsNum > 0 && info_.fpsNum <= INT_MAX && info_.fpsDen <= INT_MAX)
      rate_ = {static_cast<int>(info_.fpsNum), static_cast<int>(info_.fpsDen)};
    int missing = 0;
    const char* device = api.mapGetData(arguments, "device", 0, &missing);
    server_ = find_gaso()(
        api.mapGetData(arguments, "chain", 0, nullptr), {first_layout(), rate_, info_.numFrames},
        device != nullptr ? device : "auto", api.mapGetInt(arguments, "seed", 0, &missing));
    const jobs::ServedClip& result = server_->result();
    if (result.frames > INT_MAX) throw std::runtime_error("the result would have too many frames");
    info_.format = format_for(result.layout, core, api);
    info_.width = result.layout.width;
    info_.height = result.layout.height;
    info_.numFrames = static_cast<int>(result.frames);
    if (result.rate != rate_)
      std::tie(info_.fpsNum, info_.fpsDen) = std::pair(result.rate.num, result.rate.den);
  }

  VSNode* clip() const { return clip_.get(); }
  const VSVideoInfo& info() const { return info_; }
  bool treats_frames_apart() const { return server_->treats_frames_apart(); }

  void request(int number, VSFrameContext* context) const {
    const jobs::FrameServer::Sources sources = server_->sources_of(number);
    for (std::int64_t source = sources.first; source <= sources.last; ++source)
      api_.requestFrameFilter(static_cast<int>(source), clip(), context);
  }

  const VSFrame* make(int number, VSFrameContext* context, VSCore* core) const {
    std::map<std::int64_t, HeldFrame> held;
    const auto fetch = [&](std::int64_t source) {
      auto found = held.find(source);
      if (found == held.end())
        found = held.emplace(source, input_frame(static_cast<int>(source), context, core)).first;
      return view_to_read(found->second.get(), layout_of(found->second.get()), api_);
    };
    const Layout input = fetch(server_->sources_of(number).own).layout;
    // It gets the properties of that frame.
    VSFrame* made = api_.newVideoFrame(&info_.format, info_.width, info_.height,
                                       held.begin()->second.get(), core);
    HeldFrame owner(made, api_.freeFrame);
    Layout result = server_->result().layout;
    result.tags = server_->make(number, fetch, view_to_write(made, result, api_));
    if (is_float_yuv(result.format)) codes_to_levels(made, result.tags.range, api_);
    VSMap* properties = api_.getFramePropertiesRW(made);
    write_tags(input, result, properties, api_);
    if (server_->result().rate != rate_) {
      api_.mapSetInt(properties, "_DurationNum", info_.fpsDen, maReplace);
      api_.mapSetInt(properties, "_DurationDen", info_.fpsNum, maReplace);
      api_.mapDeleteKey(properties, "_AbsoluteTime");
    }
    return owner.release();
  }

 private:
  Layout layout_of(const VSFrame* frame) const {
    Layout layout = layout_;
    layout.tags = tags_from(api_.getFramePropertiesRO(frame), layout.format, api_);
    return layout;
  }

  // A chain's result can depend on tags, which only frames have.
  Layout first_layout() const {
    std::array<char, 1024> error{};
    const HeldFrame first(api_.getFrame(0, clip(), error.data(), error.size()), api_.freeFrame);
    if (!first) throw std::runtime_error(error.data());
    return layout_of(first.get());
  }

  HeldFrame input_frame(int number, VSFrameContext* context, VSCore* core) const {
    HeldFrame frame(api_.getFrameFilter(number, clip(), context), api_.freeFrame);
    if (!is_float_yuv(layout_.format)) return frame;
    VSFrame* copy = api_.copyFrame(frame.get(), core);
    levels_to_codes(copy, api_);
    return {copy, api_.freeFrame};
  }

  const VSAPI& api_;
  HeldNode clip_;
  VSVideoInfo info_;
  Layout layout_;
  Rational rate_;
  std::unique_ptr<jobs::FrameServer> server_;
};

std::string message_of(const std::exception& error) {
  return std::string("gaso.Filter: ") + error.what();
}

const VSFrame* get_frame(int number, int reason, void* instance, void** /*frame_data*/,
                         VSFrameContext* context, VSCore* core, const VSAPI* api) try {
  const auto& filter = *static_cast<const Filter*>(instance);
  if (reason == arInitial) filter.request(number, context);
  return reason == arAllFramesReady ? filter.make(number, context, core) : nullptr;
} catch (const std::exception& error) {
  api->setFilterError(message_of(error).c_str(), context);
  return nullptr;
}

void free_filter(void* instance, VSCore* /*core*/, const VSAPI* /*api*/) {
  delete static_cast<Filter*>(instance);
}

void create_filter(const VSMap* arguments, VSMap* result, void* /*user*/, VSCore* core,
                   const VSAPI* api) try {
  auto filter = std::make_unique<Filter>(arguments, core, *api);
  const bool is_apart = filter->treats_frames_apart();
  const VSFilterDependency input{filter->clip(), is_apart ? rpStrictSpatial : rpGeneral};
  const VSVideoInfo info = filter->info();
  api->createVideoFilter(result, "Filter", &info, get_frame, free_filter,
                         is_apart ? fmParallel : fmParallelRequests, &input, 1, filter.release(),
                         core);
} catch (const std::exception& error) {
  api->mapSetError(result, message_of(error).c_str());
}

}  // namespace
}  // namespace gaso::vapoursynth

// NOLINTNEXTLINE(readability-identifier-naming)
VS_EXTERNAL_API(void) VapourSynthPluginInit2(VSPlugin* plugin, const VSPLUGINAPI* api) {
  api->configPlugin("org.gaso.filter", "gaso", "Fused filters and shaders for CUDA and the CPU",
                    VS_MAKE_VERSION(0, 1), VAPOURSYNTH_API_VERSION, 0, plugin);
  api->registerFunction("Filter", "clip:vnode;chain:data;device:data:opt;seed:int:opt;",
                        "clip:vnode;", gaso::vapoursynth::create_filter, nullptr, plugin);
}
