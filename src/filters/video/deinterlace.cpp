// Fills in the rows that a field lacks: from the fields beside it where nothing moves, and from the
// field's own rows where something does. Unless it is asked to, it reads no later frame.
#include <array>
#include <functional>

#include "base/arithmetic.hpp"
#include "filters/call_numbers.hpp"
#include "filters/names.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/video/planes.hpp"
#include "graph/frame_variables.hpp"
#include "graph/history.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Border;
using ir::Value;
using ir::Values;

// Fitted for the least squared error on progressive clips that were interlaced.
constexpr double sharpening = 1. / 12;      // Of the rows three away, against those beside.
constexpr double change_share = 3. / 16;    // Of the change in the rows beside, added to a weave.
constexpr double detail_share = 0.3;        // Motion below this much of the detail counts little.
constexpr double least_detail = 0.9 / 255;  // As a level.

struct Fields {
  bool bottom_first = false;
  bool both = false;  // Whether the second field of each frame makes a frame too.
  bool passes_film = false;
};

class Deinterlacer {
 public:
  Deinterlacer(graph::Graph& graph, const video::Plane& plane, Fields fields,
               std::optional<StageId> next)
      : graph_(graph),
        plane_(plane),
        fields_(fields),
        looks_ahead_(next.has_value()),
        size_(size_of(plane.picture)),
        field_size_{size_.width, ceil_div(size_.height, 2)} {
    const graph::History history(graph, plane.picture.layout, 1);
    history.keep(plane.picture.stage());
    frames_ = {plane.picture.stage(), history.earlier(1).stage(), next.value_or(0)};
  }

  StageId result() {
    const Sources sources{own_rows(0), missing_rows(1, 0), own_rows(1),
                          missing_rows(0, looks_ahead_ ? next_frame : 1)};
    StageBuilder measuring(graph_, "deinterlace.measures", field_size_);
    const StageId measured = measuring.finish(measures(measuring, sources, 0));
    StageBuilder stage(graph_, "deinterlace.filled", field_size_);
    const StageId missing = stage.finish(filled(stage, sources, [&](int right) {
      return stage.pixel(measured, stage.x() + right, stage.y(), Border::clamp);
    }));
    // A GPU's thread has loaded nearly all that the measures need anyway.
    StageBuilder on_gpu(graph_, "deinterlace.filled", field_size_);
    on_gpu.finish_for_gpu(missing, filled(on_gpu, sources, [&](int right) {
                            return measures(on_gpu, sources, right);
                          }));
    return interleaved(missing);
  }

 private:
  static constexpr int next_frame = 2;  // In place of an age.

  // Row y of `other` and `other_again` is a missing row. Rows y and y + 1 of the rest lie above
  // and below it.
  struct Sources {
    StageId own;
    StageId other;        // The field before.
    StageId own_before;   // A frame before `own`.
    StageId other_again;  // A frame after `other` if there is one yet, and else a frame before it.
  };

  Value fields_before(StageBuilder& stage) const {
    const int frames = plane_.picture.layout.frames;
    return fields_.both ? graph::frames_before(stage, graph_, 2 * frames)
                        : 2 * graph::frames_before(stage, graph_, frames);
  }

  Value is_second(StageBuilder& stage) const {
    return fields_.both ? equal(fields_before(stage) & 1, 1) : stage.boolean(false);
  }

  // Row 2y + `offset` of the frame `age` frames ago.
  struct Row {
    int age = 0;
    int offset = 0;
  };

  StageId field(const char* name, int height, Row if_first, Row if_second) const {
    StageBuilder stage(graph_, name, {size_.width, height});
    const auto read = [&](Row row) {
      // Reflection keeps to the rows of one field.
      return stage.pixel(frames_[row.age], stage.x(), 2 * stage.y() + row.offset,
                         Border::reflect101);
    };
    Values pixel = read(if_first);
    const Values second = read(if_second);
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      pixel[c] = select(is_second(stage), second[c], pixel[c]);
    }
    return stage.finish(pixel);
  }

  int first_missing_row() const { return fields_.bottom_first ? 0 : 1; }

  StageId own_rows(int age) const {
    return field("deinterlace.own", field_size_.height + 1, {age, first_missing_row() - 1},
                 {age, -first_missing_row()});
  }

  StageId missing_rows(int age_if_first, int age_if_second) const {
    return field("deinterlace.other", field_size_.height, {age_if_first, first_missing_row()},
                 {age_if_second, 1 - first_missing_row()});
  }

  static Values row_of(StageBuilder& stage, StageId from, int down, int right = 0) {
    return stage.pixel(from, stage.x() + right, stage.y() + down, Border::clamp);
  }

  // For each channel the motion, and then for each the vertical detail. Integers stay narrow.
  static Values measures(StageBuilder& stage, const Sources& from, int right) {
    const auto row = [&](StageId id, int down) { return row_of(stage, id, down, right); };
    const Values above = row(from.own, 0), below = row(from.own, 1), other = row(from.other, 0);
    Values motion;
    Values detail;
    for (std::size_t c = 0; c < other.size(); ++c) {
      const Value beside =
          abs(above[c] - row(from.own_before, 0)[c]) + abs(below[c] - row(from.own_before, 1)[c]);
      const Value here = abs(other[c] - row(from.other_again, 0)[c]);
      motion.push_back(beside + here);
      const Value curvature = 2 * other[c] - row(from.other, -1)[c] - row(from.other, 1)[c];
      detail.push_back(abs(above[c] - below[c]) + abs(curvature));
    }
    motion.insert(motion.end(), detail.begin(), detail.end());
    return motion;
  }

  Values filled(StageBuilder& stage, const Sources& from,
                const std::function<Values(int right)>& measured) const {
    const auto row = [&](StageId id, int down) { return row_of(stage, id, down); };
    const std::array around{measured(-1), measured(0), measured(1)};
    const auto of_three = [&](std::size_t c) {
      return to_float(around[0][c] + around[1][c] + around[2][c]);
    };
    Values pixel = row(from.other, 0);
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      const Value beside = row(from.own, 0)[c] + row(from.own, 1)[c];
      const Value further = row(from.own, -1)[c] + row(from.own, 2)[c];
      const Value spatial = fma(to_float(beside - further), sharpening, 0.5 * to_float(beside));
      const Value change = beside - (row(from.own_before, 0)[c] + row(from.own_before, 1)[c]);
      const Value towards_next = to_float(row(from.other_again, 0)[c] - pixel[c]);
      const Value woven =
          to_float(pixel[c]) + select(looks_ahead_ ? stage.boolean(false) : is_second(stage),
                                      to_float(change) * change_share, towards_next * 0.5);
      const Value motion = of_three(c);
      const Value detail =
          fma(of_three(pixel.size() + c), detail_share, 3 * least_detail * plane_.span);
      const Value moving = motion * motion * (1 / fma(detail, detail, motion * motion));
      // The comparison fails for NaN too, which then does not outlast its frame.
      const Value can_weave = (fields_before(stage) >= 2) & (moving < 1);
      pixel[c] = graph::quantize(select(can_weave, fma(spatial - woven, moving, woven), spatial),
                                 plane_.type());
    }
    return pixel;
  }

  StageId interleaved(StageId missing) const {
    StageBuilder stage(graph_, "deinterlace", size_);
    Values pixel = stage.pixel(frames_[0]);
    const Values made = stage.pixel(missing, stage.x(), floor_div(stage.y(), 2), Border::inside);
    Value is_missing = equal(stage.y() & 1, first_missing_row()) ^ is_second(stage);
    if (fields_.passes_film) {
      const graph::Number film{0, std::string(graph::film_variable), 0, 1};
      is_missing = is_missing & equal(value_of(stage, film, ir::Type::i32, {0, 1}), 0);
    }
    for (std::size_t c = 0; c < pixel.size(); ++c) pixel[c] = select(is_missing, made[c], pixel[c]);
    return stage.finish(pixel);
  }

  graph::Graph& graph_;
  const video::Plane& plane_;
  Fields fields_;
  bool looks_ahead_;
  Size size_;
  Size field_size_;
  std::array<StageId, 3> frames_{};  // The present one, the one before it, and the next.
};

Picture deinterlace(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::string& parity = arguments.text("parity");
  const Fields fields{
      .bottom_first = parity == "auto" ? input.layout.tags.field_order == FieldOrder::bottom_first
                                       : parity == "bff",
      .both = arguments.text("rate") == "field",
      .passes_film = parity == "auto"};
  if (fields.both && input.layout.frames != context.graph.input().layout.frames) {
    arguments.reject("rate", "each field is a frame already; use rate=field only once");
  }
  std::vector<StageId> next_planes;
  if (arguments.boolean("ahead")) {
    context.names.cut("deinterlace(ahead=true)");
    video::map_planes(context.graph, context.names.later(input, 1), [&](const video::Plane& plane) {
      return next_planes.emplace_back(plane.picture.stage());
    });
  }
  std::size_t place = 0;
  Picture result = video::map_planes(context.graph, input, [&](const video::Plane& plane) {
    const auto next = next_planes.empty() ? std::nullopt : std::optional(next_planes[place++]);
    return Deinterlacer(context.graph, plane, fields, next).result();
  });
  result.layout.tags.field_order = FieldOrder::progressive;
  if (fields.both) result.layout.frames *= 2;
  return result;
}

}  // namespace

std::vector<Filter> deinterlace_filters() {
  return {
      {.name = "deinterlace",
       .summary = "Makes whole frames of interlaced video, and keeps all detail where it is still.",
       .parameters =
           {{.name = "rate",
             .kind = Kind::choice,
             .help = "Whether each frame makes a frame, or each field does.",
             .fallback = "frame",
             .choices = {"frame", "field"}},
            {.name = "parity",
             .kind = Kind::choice,
             .help = "Whether the top field is first or the bottom one; auto asks the tags.",
             .fallback = "auto",
             .choices = {"auto", "tff", "bff"}},
            {.name = "ahead",
             .kind = Kind::boolean,
             .help =
                 "Whether a second field is filled in from the next frame too, with rate=field.",
             .fallback = "false"}},
       .example = "deinterlace",
       .apply = deinterlace,
       .takes_yuv = true,
       .time =
           [](const Arguments& arguments) {
             return TimeUse{.frames_ahead = arguments.boolean("ahead") ? 1 : 0};
           }},
  };
}

}  // namespace gaso::filters
