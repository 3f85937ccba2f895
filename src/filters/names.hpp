// The images that a chain can refer to, which make it a graph.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "filters/registry.hpp"
#include "filters/time.hpp"
#include "shader/pass_report.hpp"
#include "shader/setting.hpp"

namespace gaso::filters {

class Names {
 public:
  // Both outlive this.
  Names(graph::Graph& graph, const std::map<std::string, Layout>& further_inputs)
      : graph_(graph), layouts_(further_inputs) {}

  // A later one of the same name replaces it.
  void keep(const std::string& name, const graph::Picture& picture) { kept_[name] = picture; }
  // Whether something other than the next filter can still reach the picture.
  bool reaches(const graph::Picture& picture) const;
  bool is_input(const std::string& variable) const { return layouts_.contains(variable); }

  // What a file name, a kept name or a `$name` stands for. Throws PlacedError.
  graph::Picture picture(const Literal& value, const Folder& folder);

  // Notes that the graph wants the image, and returns it if a ClipRunner supplies it.
  std::optional<graph::Picture> feed(Feed wanted);
  const std::vector<Feed>& feeds() const { return feeds_; }
  // For a filter before which the chain is cut. Kept pictures do not reach the other side.
  void cut(std::string_view filter);
  // The frame that follows such a filter's input at that distance, or the clip's last.
  graph::Picture later(const graph::Picture& present, int distance);

  // The most frames of any kept picture that has been asked for since the last call of this.
  int take_most_frames() { return std::exchange(most_frames_, 0); }

  // What became of the passes of the chain's mpv shaders.
  const std::vector<shader::PassReport>& passes() const { return passes_; }
  void add_passes(const std::vector<shader::PassReport>& more) {
    passes_.insert(passes_.end(), more.begin(), more.end());
  }
  // Shaders add theirs, once for each plane that they run on.
  std::vector<shader::Setting>& settings() { return settings_; }

 private:
  graph::Picture input(const Literal& variable);

  graph::Graph& graph_;
  const std::map<std::string, Layout>& layouts_;
  std::map<std::string, graph::Picture> inputs_;
  std::map<std::string, graph::Picture> kept_;
  std::map<std::string, std::string> cut_off_;  // The filter that each name does not pass.
  std::vector<Feed> feeds_;
  int most_frames_ = 0;
  std::vector<shader::PassReport> passes_;
  std::vector<shader::Setting> settings_;
};

// A filter's second image, which is of a known size.
graph::Picture other_in_any_format(const Context& context, const Literal& value);
// The same, with YUV as RGB.
graph::Picture other_picture(const Context& context, const Literal& value);
graph::Picture as_rgb(const Context& context, const graph::Picture& picture);

// Refuses an array of counts or sums, which can only be named or written out.
void check_is_picture(const graph::Picture& picture);

}  // namespace gaso::filters
