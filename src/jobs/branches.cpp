#include "jobs/branches.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/in_place.hpp"
#include "chain/call.hpp"
#include "jobs/files/file_plan.hpp"
#include "jobs/run.hpp"
#include "jobs/video_job.hpp"

namespace gaso::jobs {
namespace {

Pipeline chain_up_to(const Pipeline& pipeline, std::string_view output) {
  auto calls = std::make_shared<Pipeline::Calls>();
  for (const chain::Call& call : pipeline.calls().list) {
    const std::string_view name = chain::output_of(call);
    if (!name.empty() && name == output) break;
    // A `use` may follow, which refuses to throw away a result that has no name.
    calls->list.push_back(
        name.empty() ? call
                     : chain::parse({.text = fmt::format("keep(output_for_{})", name)}).front());
  }
  return Pipeline(std::move(calls));
}

Branch branch_for(const Request& request, const Job& job, const std::string& name,
                  const std::string& file) {
  Branch branch{request, job};
  branch.request.output = file;
  branch.request.outputs.clear();
  branch.job.pipeline = chain_up_to(job.pipeline, name);
  const auto is_cut_off = [&](const auto& variable) {
    return chain::mentions(job.pipeline.calls().list, variable.first) &&
           !chain::mentions(branch.job.pipeline.calls().list, variable.first);
  };
  std::erase_if(branch.job.values, is_cut_off);
  std::erase_if(branch.job.inputs, is_cut_off);
  return branch;
}

// What is for an encoder is for those outputs that have one, if any has.
void withhold_encoder_options(std::vector<Branch>& branches) {
  const auto has_encoder = [](const Branch& branch) { return writes_video(branch.request); };
  if (std::ranges::none_of(branches, has_encoder)) return;
  for (Branch& branch : branches) {
    if (has_encoder(branch)) continue;
    branch.request.codec.clear();
    branch.request.audio.clear();
    branch.request.crf.reset();
    branch.request.preset.clear();
    branch.request.encoder_options.clear();
  }
}

// Likewise, --ext is for the folders and not for a table beside them.
void withhold_extension(std::vector<Branch>& branches) {
  const auto is_table = [](const Branch& branch) {
    return is_table_job(branch.request, branch.job);
  };
  if (std::ranges::all_of(branches, is_table)) return;
  for (Branch& branch : branches) {
    if (is_table(branch)) branch.request.extension.clear();
  }
}

}  // namespace

void check_further_outputs(const Request& request, const Job& job) {
  const std::vector<chain::Call>& calls = job.pipeline.calls().list;
  for (const auto& [name, file] : request.outputs) {
    if (chain::writes(calls, name)) continue;
    fail<UsageError>("--output names ${0}, but the chain has no output(${0})", name);
  }
  for (const chain::Call& call : calls) {
    const std::string name(chain::output_of(call));
    if (name.empty() || request.outputs.contains(name)) continue;
    fail<UsageError>("output(${0}) has nowhere to go; give it a file with --output {0}=FILE", name);
  }
  std::set<std::filesystem::path> seen;
  for (const auto& [name, file] : request.all_outputs()) {
    if (file.empty()) fail<UsageError>("a file's name is empty");
    if (seen.insert(true_name(file) / "").second) continue;
    fail<UsageError>("'{}' is named for two outputs; give each a file of its own", file);
  }
}

std::vector<Branch> branches_of(const Request& request, const Job& job) {
  std::vector<Branch> branches;
  for (const auto& [name, file] : request.all_outputs())
    branches.push_back(branch_for(request, job, name, file));
  withhold_encoder_options(branches);
  withhold_extension(branches);
  std::ranges::stable_partition(branches, [](const Branch& branch) {
    return !is_in_place(branch.request.input, branch.request.output);
  });
  return branches;
}

void check_can_run_apart(const std::vector<Branch>& branches) {
  for (const auto& [request, job] : branches) {
    if (request.input == "-" || is_stream(request.input)) {
      fail<UsageError>(
          "the input is read once for each output, so it must be a file and not a pipe");
    }
    if (!request.skip_existing && request.output != "-" && !names_a_folder(request.output)) {
      keeps_existing_output(request, request.output);
    }
  }
}

}  // namespace gaso::jobs
