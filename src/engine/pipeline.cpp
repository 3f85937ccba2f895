#include "gaso/pipeline.hpp"

#include "base/files.hpp"
#include "chain/call.hpp"
#include "engine/program_cache.hpp"

namespace gaso {
namespace {

Pipeline pipeline_of(std::vector<chain::Call> calls) {
  return Pipeline(std::make_shared<const Pipeline::Calls>(Pipeline::Calls{std::move(calls)}));
}

}  // namespace

Pipeline::Pipeline() : Pipeline(std::make_shared<const Calls>()) {}

Pipeline::Pipeline(std::shared_ptr<const Calls> calls)
    : calls_(std::move(calls)), caches_(std::make_shared<Caches>()) {}

Pipeline Pipeline::parse(std::string_view chain, const std::filesystem::path& folder) {
  check_limit(Limit::chain_bytes, std::ssize(chain), "the chain");
  return pipeline_of(chain::parse({.text = std::string(chain), .folder = {folder}}));
}

Pipeline Pipeline::from_file(const std::filesystem::path& file) {
  return pipeline_of(chain::parse({.text = read_text_file(file, Limit::chain_bytes),
                                   .folder = {file.parent_path()},
                                   .file = file.string()}));
}

std::string Pipeline::text() const {
  std::string text;
  for (const chain::Call& call : calls_->list) {
    text += (text.empty() ? "" : " | ") + chain::to_text(call);
  }
  return text;
}

Pipeline operator|(const Pipeline& first, const Pipeline& second) {
  std::vector<chain::Call> calls = first.calls().list;
  calls.insert(calls.end(), second.calls().list.begin(), second.calls().list.end());
  return pipeline_of(std::move(calls));
}

}  // namespace gaso
