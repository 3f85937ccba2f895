#include "transcode/pixel_aspect.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "chain/call.hpp"
#include "filters/names.hpp"

namespace gaso::transcode {
namespace {

using video::Rational;

// A resize that works out a side for itself means to keep the shape, whatever it has to round.
bool stretches(const chain::Call& call) {
  const filters::Arguments& arguments = call.arguments;
  return call.filter->name == "resize" && arguments.has("width") && arguments.has("height") &&
         arguments["width"].number > 0 && arguments["height"].number > 0;
}

bool swaps_axes(const chain::Call& call) {
  if (call.filter->name != "rotate") return call.filter->name == "transpose";
  const filters::Literal& degrees = call.arguments["degrees"];
  return degrees.kind == filters::Literal::Kind::number &&
         std::abs(std::fmod(degrees.number, 180)) == 90;
}

Rational stretched(Rational aspect, const Layout& from, const Layout& to) {
  const Rational before = aspect.num > 0 ? aspect : Rational{1, 1};
  const Rational stretch =
      Rational::of(std::int64_t{from.width} * to.height, std::int64_t{from.height} * to.width);
  const Rational after =
      Rational::of(std::int64_t{before.num} * stretch.num, std::int64_t{before.den} * stretch.den);
  // Sizes such as 854x480 are only as near to a shape as whole pixels come.
  constexpr double unnoticed = 0.01;
  if (std::abs(stretch.value() - 1) < unnoticed) return aspect;
  return std::abs(after.value() - 1) < unnoticed ? Rational{1, 1} : after;
}

}  // namespace

Rational pixel_aspect_after(const Pipeline& pipeline, const Layout& input, Rational aspect,
                            const std::map<std::string, Layout>& further_inputs) {
  const std::vector<chain::Call>& calls = pipeline.calls().list;
  if (std::ranges::none_of(calls, stretches) && std::ranges::none_of(calls, swaps_axes)) {
    return aspect;
  }
  const DiskCache cache = DiskCache::from_environment();
  graph::Graph graph(input);
  filters::Names names(graph, further_inputs);
  graph::Picture picture = graph.input();
  // A chain can go back to a picture that it kept.
  std::map<graph::StageId, Rational> known{{picture.stages.front(), aspect}};
  for (const chain::Call& call : calls) {
    const Layout before = picture.layout;
    picture = chain::apply(call, graph, names, picture, cache);
    if (stretches(call)) aspect = stretched(aspect, before, picture.layout);
    if (swaps_axes(call)) aspect = Rational::of(aspect.den, aspect.num);
    aspect = known.try_emplace(picture.stages.front(), aspect).first->second;
  }
  return aspect;
}

}  // namespace gaso::transcode
