#include "engine/many_sizes.hpp"

#include <memory>
#include <utility>

#include "chain/call.hpp"
#include "filters/many_sizes.hpp"

namespace gaso::engine {

Pipeline for_many_sizes(const Pipeline& pipeline) {
  auto calls = std::make_shared<Pipeline::Calls>(pipeline.calls());
  for (chain::Call& call : calls->list) {
    if (const filters::Filter* version = filters::version_for_many_sizes(*call.filter)) {
      call.filter = version;
      call.arguments = filters::Arguments(*version, call.written.arguments);
    }
  }
  return Pipeline(std::move(calls));
}

}  // namespace gaso::engine
