#include "shader/compute/invocations.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "ir/rewrite.hpp"
#include "opt/linear_form.hpp"
#include "opt/passes.hpp"

namespace gaso::shader {
namespace {

using ir::Value;

constexpr std::size_t most_channels = 32;

bool follows(const std::vector<opt::LinearForm>& forms, Value place, Value pixel, int extent) {
  constexpr double slack = 1.0 / 256;
  while (place.op() == ir::Op::to_int || place.op() == ir::Op::floor) place = place.arg(0);
  const auto& [terms, constant] = forms[place.id];
  if (terms.empty()) return extent == 1 && constant >= 0 && constant < 1;
  return terms.size() == 1 && terms[0].atom == pixel.id &&
         std::abs(terms[0].factor - 1) * extent < slack && constant > -1e-6 && constant < 1 - slack;
}

// Constants and repeats take no channel.
std::size_t values_in_a_stage(std::span<const Value> values) {
  std::set<ir::Id> channels;
  for (std::size_t count = 0; count < values.size(); ++count) {
    if (!values[count].constant()) channels.insert(values[count].id);
    if (channels.size() > most_channels) return count;
  }
  return values.size();
}

}  // namespace

Value PerThread::of_thread(Value x, Value y) const {
  return channel ? x.builder->load(*channel, x, y, ir::Border::clamp) : x.builder->make(constant);
}

Invocations::Invocations(Context& context, graph::Graph& graph, const Call& call)
    : context_(context),
      graph_(graph),
      size_{call.output.width, call.output.height},
      frames_(call.output.frames),
      regroups_sums_(call.regroups_sums) {
  if (!call.blocks) return;
  const Dispatch dispatch{*call.blocks, size_};
  const std::int64_t width = std::int64_t{dispatch.groups().width} * dispatch.threads.width;
  const std::int64_t height = std::int64_t{dispatch.groups().height} * dispatch.threads.height;
  if (std::max(width, height) > max_extent) context.source.reject(0, "a pass has too many threads");
  size_ = {static_cast<int>(width), static_cast<int>(height)};
  threads_.emplace(context.builder, dispatch);
}

ir::Function Invocations::code_for(std::span<const Value> values) const {
  ir::Function function = context_.builder.finish(values);
  context_.check_body(function);
  ir::Builder regrouped;
  return regroups_sums_ ? regrouped.finish(opt::regroup_sums(function, regrouped)) : function;
}

std::vector<PerThread> Invocations::per_thread(const ir::Values& values) const {
  return in_stages(values, size_, threads_ ? threads_->dispatch().threads : Size{});
}

std::vector<PerThread> Invocations::per_pixel(const ir::Values& values) const {
  return in_stages(values, threads_->dispatch().image, threads_->dispatch().block);
}

std::vector<PerThread> Invocations::in_stages(const ir::Values& values, Size size,
                                              Size threads) const {
  std::vector<PerThread> all;
  for (std::size_t first = 0, count = 0; first < values.size(); first += count) {
    count = values_in_a_stage(std::span(values).subspan(first));
    const ir::Function function = code_for(std::span(values).subspan(first, count));
    ir::Builder stage;
    const ir::Values computed =
        threads_ ? threads_->for_thread(function, {stage.x(), stage.y()}, threads)
                 : ir::replay(function, stage, {});
    const auto channels = add_channels(graph_, "threads", size, computed);
    for (std::size_t i = 0; i < count; ++i) all.push_back({channels[i], computed[i].node()});
  }
  return all;
}

bool Invocations::is_own_pixel(Value x, Value y) const {
  if (threads_) return false;
  const Value own_x = context_.builder.x();
  const Value own_y = context_.builder.y();
  const std::vector<opt::LinearForm> forms = opt::linear_forms(context_.builder.function());
  return follows(forms, x, own_x, size_.width) && follows(forms, y, own_y, size_.height);
}

bool Invocations::has_threads_on(const Path& path) {
  if (!threads_) return true;
  std::vector<Decision> known = path.decisions;
  std::erase_if(known, [&](const Decision& one) { return !threads_->is_known(one.test); });
  return std::ranges::any_of(threads_->census({all_hold(context_.builder, known)}).values,
                             [](const auto& bits) { return std::ranges::max(bits) != 0; });
}

}  // namespace gaso::shader
