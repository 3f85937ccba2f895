// A set of mpv shaders, which a player's pipeline runs at each hook point that it passes.
#pragma once

#include <map>

#include "shader/compile_ahead.hpp"
#include "shader/frame_counter.hpp"
#include "shader/mpv/prologue.hpp"
#include "shader/network/enlargements.hpp"
#include "shader/network/recognise.hpp"
#include "shader/pass_report.hpp"

namespace gaso::shader::mpv {

// Where the picture lies in a texture, in texels from its corner.
struct Area {
  Pair corner{};
  Pair size{};
};

struct Plane {
  Texture texture;
  Area area;
};

// What the passes can know of the player.
struct Player {
  Size output;
  int frames = 1;
  std::function<ir::Values(ir::Values)> linearize;  // From RGBA to RGBA, as is the next.
  std::function<ir::Values(ir::Values)> delinearize;
};

class Hooks {
 public:
  // Without a compiler it only rehearses: passes give blank textures, and their sources are kept.
  Hooks(graph::Graph& graph, CompileAhead* compiler, const std::vector<File>& files, Player player);

  bool has_pass_at(std::string_view point) const;
  // Whether some file is written for the planes of YUV, and offers nothing in their place for RGB.
  bool needs_yuv() const;

  // The area that all planes are aligned with.
  void set_source(const Area& area) { source_ = area; }
  // Lets passes bind a plane before its own hook point.
  void offer(const std::string& point, const Plane& plane) { planes_[point] = plane; }
  // Runs the passes that hook `point`, and returns the plane as they leave it.
  Plane run(const std::string& point, const Plane& plane);
  // Comes after the last hook point.
  void finish();

  // For each pass, in the order of the files.
  const std::vector<PassReport>& reports() const { return reports_; }
  const std::vector<Source>& rehearsed() const { return rehearsed_; }
  // Those that ran, and whose sums may take another order.
  const std::vector<PassStages>& loose_passes() const { return loose_passes_; }

 private:
  struct Turn {
    const File& file;
    const Pass& pass;
    const std::string& point;
    PassReport& report;

    void skip(std::string_view reason) const;
  };

  void run_pass(const Turn& turn);
  Texture result_of(const Turn& turn, const Call& call);
  std::optional<float> evaluate(const Turn& turn, const Expression& expression) const;
  std::optional<float> value_of(const Turn& turn, const std::string& word, int line) const;
  std::optional<Size> size_of_result(const Turn& turn) const;
  bool can_bind(const std::string& name) const;
  void bind(const Turn& turn, const Binding& binding, Prologue& prologue);
  void bind_texture(int line, const File& file, const TextureBlock& block, Prologue& prologue);
  void bind_buffer(int line, const File& file, const BufferBlock& block, Prologue& prologue);
  void add_globals(const Turn& turn, Prologue& prologue);
  Area area_after(const Pass& pass, const Plane& hooked, Size size) const;

  graph::Graph& graph_;
  CompileAhead* compiler_;
  const std::vector<File>& files_;
  Player player_;
  FrameCounter counter_;
  Enlargements enlargements_;
  Area source_;
  std::map<std::string, Plane> planes_;  // Of hook points, and those that passes have saved.
  std::map<const TextureBlock*, Texture> tables_;
  std::map<std::pair<const File*, int>, Storage> storages_;  // By the line, to keep their order.
  std::map<const Parameter*, graph::Number> parameters_;
  std::vector<PassReport> reports_;
  std::vector<Source> rehearsed_;
  std::vector<PassStages> loose_passes_;
};

}  // namespace gaso::shader::mpv
