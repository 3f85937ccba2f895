// Subtitles and text. libass draws a layer on the host, and `overlay` lays it over the picture.
#include "video/lettering.hpp"

#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "filters/names.hpp"
#include "image/samples.hpp"

namespace gaso::filters {
namespace {

using gaso::video::Lettering;
using gaso::video::Script;
using ClipSource = gaso::video::Source;
using graph::Picture;

Picture with_layer(const Context& context, const Picture& input, const Picture& layer, int x,
                   const Literal& y) {
  const std::string name = "@layer";
  context.names.keep(name, layer);
  return apply("overlay", context, input,
               {{"other", {.kind = Literal::Kind::word, .text = name}},
                {"x", {.number = 1.0 * x}},
                {"y", y}});
}

// Empty unless the graph is a clip's.
std::optional<Picture> with_changing_layer(const Context& context, const Picture& input,
                                           decltype(Feed::open) open) {
  const std::optional<Picture> layer =
      context.names.feed({Lettering::layer_for(input.layout), std::move(open), true});
  if (!layer) return std::nullopt;
  const Literal row{.kind = Literal::Kind::variable,
                    .text = context.names.feeds().back().row_variable()};
  return with_layer(context, input, *layer, 0,
                    layer->layout.height < input.layout.height ? row : Literal{});
}

std::optional<Feed::Painted> drawn_by(Lettering& lettering, std::int64_t milliseconds) {
  if (!lettering.draw(milliseconds)) return std::nullopt;
  return Feed::Painted{lettering.layer(), lettering.drawn().top, lettering.drawn().bottom};
}

// However a text was saved, FFmpeg gets it as plain UTF-8.
ClipSource with_text_decoded(ClipSource source, const Folder& folder, const std::string& name) {
  const bool is_pipe = !source.bytes && !is_file(source.name);
  const std::string start = is_pipe ? "" : folder.read_bytes(name, 512);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
      start.find('\0') == std::string::npos)
    source.bytes = std::make_shared<const std::string>(folder.read_text(name));
  return source;
}

Picture subtitles(const Context& context, const Picture& input, const Arguments& arguments) {
  context.graph.pin(input.stage());
  const std::string file = arguments.has("file") ? arguments.text("file") : "";
  const auto open = [file, folder = context.folder, stream = arguments.integer("stream"),
                     picture = input.layout](const ClipSource& video) -> Feed::Painter {
    if (file.empty() && !video.bytes && !is_file(video.name)) {
      fail<UsageError>(
          "subtitles needs a file here, as in subtitles(\"film.srt\"), since the input is not one");
    }
    const ClipSource source =
        file.empty() ? video : with_text_decoded(folder.source_of(file), folder, file);
    return [lettering = std::make_shared<Lettering>(read_subtitles(source, stream), picture)](
               const Moment& moment) {
      return drawn_by(*lettering, std::llround(moment.file_seconds * 1000));
    };
  };
  return with_changing_layer(context, input, open).value_or(input);
}

// In the order of a numeric keypad, which is how a script numbers them.
constexpr std::array<std::string_view, 9> text_anchors{"bottom_left", "bottom", "bottom_right",
                                                       "left",        "center", "right",
                                                       "top_left",    "top",    "top_right"};

std::string header_for_text(const Layout& picture, const Arguments& arguments) {
  const double size =
      arguments.has("size") ? arguments.number("size") : std::max(picture.height / 20.0, 8.0);
  const std::int64_t margin =
      std::llround(arguments.has("margin") ? arguments.number("margin") : size / 2);
  const std::vector<double> levels = arguments.numbers("color");
  const auto code = [&](std::size_t channel) {
    return std::lround(255 * levels[channel % levels.size()]);
  };
  const bool is_dark = 2 * code(0) + 5 * code(1) + code(2) < 8L * 48;
  const Size shown = shown_size(picture);
  return fmt::format(
      "[Script Info]\nScriptType: v4.00+\nPlayResX: {0}\nPlayResY: {1}\nScaledBorderAndShadow: "
      "yes\nKerning: yes\n"
      "[V4+ Styles]\nFormat: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, ScaleX, "
      "ScaleY, "
      "BorderStyle, Outline, Alignment, MarginL, MarginR, MarginV, Encoding\n"
      "Style: Default,{2},{3},&H{4:08X},&H{5:08X},100,100,1,{6},{7},{8},{8},{8},-1\n"
      "[Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n",
      shown.width, shown.height, arguments.has("font") ? arguments.text("font") : "sans-serif",
      size, code(2) << 16 | code(1) << 8 | code(0), is_dark ? 0xFFFFFF : 0,
      arguments.has("outline") ? arguments.number("outline") : size / 16,
      arguments.choice<int>("anchor") + 1, margin);
}

std::string clock_time(double seconds) {
  const std::int64_t total = std::llround(std::max(seconds, 0.0) * 1000);
  return fmt::format("{:02}:{:02}:{:02}.{:03}", total / 3600000, total / 60000 % 60,
                     total / 1000 % 60, total % 1000);
}

// Doubled braces keep a field's name as it is.
std::string filled_in(std::string_view words, const Moment& moment, const std::string& name) {
  const std::array<std::pair<std::string_view, std::string>, 6> fields{
      {{"{{time}}", "{time}"},
       {"{{frame}}", "{frame}"},
       {"{{name}}", "{name}"},
       {"{time}", clock_time(moment.file_seconds)},
       {"{frame}", std::to_string(moment.frame)},
       {"{name}", name}}};
  std::string filled;
  while (!words.empty()) {
    const auto* field = std::ranges::find_if(
        fields, [&](const auto& each) { return words.starts_with(each.first); });
    filled += field == fields.end() ? words.substr(0, 1) : field->second;
    words.remove_prefix(field == fields.end() ? 1 : field->first.size());
  }
  return filled;
}

// Nothing in the words is taken for a script's commands.
Script::Event event_of(std::string_view words) {
  std::string line = "0,0,Default,,0,0,0,,";
  for (const char letter : words) {
    if (letter == '{' || letter == '}') line += '\\';
    if (letter != '\r') line += letter == '\n' ? std::string("\\N") : std::string(1, letter);
    if (letter == '\\') line += "\u2060";  // A joiner, which shows nothing.
  }
  return {line, 0, 1000};
}

TimeUse time_of_text(const Arguments& arguments) {
  const std::string& words = arguments.text("words");
  const std::string first = filled_in(words, {}, "");
  return {.has_feed = first != filled_in(words, {1, 1, 1}, "a"),
          .needs_clip = !arguments.has("name") && first != filled_in(words, {}, "a")};
}

Picture with_fixed_text(const Context& context, const Picture& input, const Script& script) {
  Lettering lettering(script, input.layout);
  lettering.draw(0);
  const auto [left, top, right, bottom] = lettering.drawn();
  if (right == 0) return input;
  // The layer keeps a transparent rim, as a whole one has.
  constexpr int rim = 4;
  const int x = std::max(left - rim, 0) / 2 * 2, y = std::max(top - rim, 0) / 2 * 2;
  ConstView part = lettering.layer().view;
  part.planes[0].data = part.planes[0].row(y) + 4L * x;
  part.layout.width = std::min(right + rim, part.layout.width) - x;
  part.layout.height = std::min(bottom + rim, part.layout.height) - y;
  const auto image = std::make_shared<Image>(part.layout);
  copy_on_host(part, *image);
  return with_layer(context, input, context.graph.add_constant(image), x, {.number = 1.0 * y});
}

Picture draw_text(const Context& context, const Picture& input, const Arguments& arguments) {
  context.graph.pin(input.stage());
  const std::string header = header_for_text(input.layout, arguments);
  const std::string& words = arguments.text("words");
  const std::optional<std::string> given_name =
      arguments.has("name") ? std::optional(arguments.text("name")) : std::nullopt;
  const auto open = [=, picture = input.layout](const ClipSource& video) -> Feed::Painter {
    return [=, lettering = std::make_shared<Lettering>(Script{header}, picture),
            name = given_name.value_or(video.name.stem().string()),
            shown = std::optional<std::string>()](const Moment& moment) mutable {
      const std::string filled = filled_in(words, moment, name);
      if (std::exchange(shown, filled) != filled) lettering->replace_events(event_of(filled));
      return drawn_by(*lettering, 0);
    };
  };
  if (time_of_text(arguments).has_feed) {
    if (const auto result = with_changing_layer(context, input, open)) return *result;
  }
  return with_fixed_text(context, input,
                         {header, {event_of(filled_in(words, {}, given_name.value_or("")))}});
}

void check_text(const Arguments& arguments) {
  if (!is_utf8(arguments.text("words"))) arguments.reject("words", "the text is not UTF-8");
  if (const std::size_t count = arguments.numbers("color").size(); count != 1 && count != 3)
    arguments.reject("color", "give one level, or three for red, green and blue");
  if (arguments.has("font") && arguments.text("font").find_first_of(",\r\n") != std::string::npos)
    arguments.reject("font", "give the name of one family, such as \"DejaVu Serif\"");
}

}  // namespace

std::vector<Filter> lettering_filters() {
  return {
      {.name = "subtitles",
       .summary = "Burns subtitles into a video, with their styles and any fonts that are attached "
                  "to their file.",
       .parameters = {{.name = "file",
                       .kind = Kind::file,
                       .help = "Subtitles such as SRT, ASS or WebVTT, or a video that has some.",
                       .otherwise = "the input"},
                      {.name = "stream",
                       .kind = Kind::integer,
                       .help = "Which of the file's streams of subtitles, counting from 0.",
                       .fallback = "0",
                       .low = 0,
                       .high = 1000}},
       .example = "subtitles(stream=0)",
       .apply = subtitles,
       .takes_yuv = true,
       .reads_colour_tags = true,
       .time = [](const Arguments&) { return TimeUse{.has_feed = true, .needs_clip = true}; }},
      {.name = "text",
       .summary = "Writes on the picture.",
       .parameters = {{.name = "words",
                       .kind = Kind::text,
                       .help = "What to write. {time}, {frame} and {name} are filled in."},
                      {.name = "anchor",
                       .kind = Kind::choice,
                       .help = "Where it goes.",
                       .fallback = "top_left",
                       .choices = {text_anchors.begin(), text_anchors.end()}},
                      {.name = "size",
                       .help = "The height of a line, in pixels.",
                       .otherwise = "a twentieth of the picture's height",
                       .low = 1,
                       .high = 4000},
                      {.name = "color",
                       .kind = Kind::numbers,
                       .help = "One level of sRGB, or three.",
                       .fallback = "1",
                       .low = 0,
                       .high = 1},
                      {.name = "font",
                       .kind = Kind::text,
                       .help = "A family that is installed.",
                       .otherwise = "the system's sans serif"},
                      {.name = "margin",
                       .help = "Its distance from the edges, in pixels.",
                       .otherwise = "half the size",
                       .low = 0,
                       .high = 100000},
                      {.name = "outline",
                       .help = "The width of its dark or light edge, in pixels.",
                       .otherwise = "a sixteenth of the size",
                       .low = 0,
                       .high = 250},
                      {.name = "name",
                       .kind = Kind::text,
                       .help = "What {name} stands for.",
                       .otherwise = "the name of the input's file, without its extension"}},
       .example = "text(\"Take 2\", anchor=bottom_right)",
       .apply = draw_text,
       .check = check_text,
       .takes_yuv = true,
       .reads_colour_tags = true,
       .time = time_of_text},
  };
}

}  // namespace gaso::filters
