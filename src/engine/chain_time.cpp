#include "engine/chain_time.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "chain/call.hpp"
#include "engine/build_graph.hpp"
#include "filters/video/playing.hpp"

namespace gaso::engine {
namespace {

filters::TimeUse time_of(const chain::Call& call) {
  return call.filter->time != nullptr ? call.filter->time(call.arguments) : filters::TimeUse{};
}

bool plays_a_video(const chain::Call& call) {
  const auto is_video = [&](const filters::Literal& value) {
    return value.kind == filters::Literal::Kind::string &&
           names_a_video(call.source->folder, value.text);
  };
  return std::ranges::any_of(call.arguments.others(), is_video, &filters::Argument::value) ||
         std::ranges::any_of(call.filter->parameters, [&](const filters::Parameter& parameter) {
           return parameter.kind == filters::Kind::image && call.arguments.has(parameter.name) &&
                  is_video(call.arguments[parameter.name]);
         });
}

bool takes_a_name(const chain::Call& call) {
  return time_of(call).needs_clip &&
         std::ranges::count(call.filter->parameters, "name", &filters::Parameter::name) > 0;
}

void give_name(const std::string& name, std::vector<chain::Call>& calls) {
  for (chain::Call& call : calls) {
    for (auto& chain : call.chains) give_name(name, chain);
    if (!takes_a_name(call)) continue;
    call.written.arguments.push_back(
        {"name", {.kind = filters::Literal::Kind::string, .text = name}});
    call.arguments = {*call.filter, call.written.arguments};
  }
}

bool any_call(const Pipeline& pipeline, bool (*holds)(const chain::Call&)) {
  return std::ranges::any_of(chain::flattened(pipeline.calls().list), holds);
}

bool changes_time(const Pipeline& pipeline) {
  return any_call(pipeline, [](const chain::Call& call) { return time_of(call).cuts_chain(); });
}

}  // namespace

bool needs_clip(const Pipeline& pipeline) {
  return changes_time(pipeline) ||
         any_call(pipeline, [](const chain::Call& call) { return time_of(call).needs_clip; });
}

bool follows_time(const Pipeline& pipeline) {
  return changes_time(pipeline) || any_call(pipeline, [](const chain::Call& call) {
           return time_of(call).has_feed || plays_a_video(call);
         });
}

void check_runs_frame_by_frame(const Pipeline& pipeline, bool is_part) {
  const std::vector<chain::Call> calls = chain::flattened(pipeline.calls().list);
  for (const chain::Call& call : calls) {
    const filters::TimeUse time = time_of(call);
    const auto reject = [&](std::string_view reason) {
      throw UsageError(annotate(*call.source, call.written.place,
                                fmt::format("{} {}", call.filter->name, reason)));
    };
    if (is_part && time.cuts_chain() && &call != &calls.front())
      reject("works on the whole clip, so it cannot be inside another filter");
    if (is_part || !(time.cuts_chain() || time.needs_clip)) continue;
    if (takes_a_name(call))
      reject("has no file here to take {name} from; give it one, as in name=\"intro\"");
    reject(fmt::format("{}, so it runs only on a whole video or in pipeline.stream()",
                       time.retimer        ? "changes the number of frames"
                       : time.cuts_chain() ? "looks ahead"
                                           : "must know the file and the time"));
  }
}

Pipeline with_name_of(const std::filesystem::path& file, const Pipeline& pipeline) {
  const auto calls = std::make_shared<Pipeline::Calls>(pipeline.calls());
  give_name(file.stem(), calls->list);
  return Pipeline(calls);
}

std::vector<ChainPart> parts_of(const Pipeline& pipeline) {
  std::vector<ChainPart> parts(1);
  for (const chain::Call& call : pipeline.calls().list) {
    if (const filters::TimeUse time = time_of(call); time.cuts_chain())
      parts.push_back({.time = time});
    Pipeline& part = parts.back().pipeline;
    part = part | Pipeline(std::make_shared<const Pipeline::Calls>(Pipeline::Calls{{call}}));
  }
  return parts;
}

filters::Timing multiplied(filters::Timing timing, int frames) {
  timing.time_base =
      Rational::of(timing.time_base.num, std::int64_t{timing.time_base.den} * frames);
  timing.frame_rate =
      Rational::of(std::int64_t{timing.frame_rate.num} * frames, timing.frame_rate.den);
  timing.start_time *= frames;
  return timing;
}

filters::Timing timing_after(const Pipeline& pipeline, Layout input,
                             const std::map<std::string, Layout>& further_inputs,
                             filters::Timing timing) {
  for (const ChainPart& part : parts_of(pipeline)) {
    if (part.time.retimer) timing = part.time.retimer(timing)->result();
    input = result_of(part.pipeline, input, further_inputs);
    timing = multiplied(timing, std::exchange(input.frames, 1));
  }
  return timing;
}

}  // namespace gaso::engine
