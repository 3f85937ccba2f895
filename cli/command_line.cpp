#include "command_line.hpp"

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/suggest.hpp"

namespace gaso::cli {
namespace {

CLI::App& add_command(CLI::App& app, Request& request, Command command, const char* name,
                      const char* summary) {
  return *app.add_subcommand(name, summary)->callback([&request, command] {
    request.command = command;
  });
}

// Each use of it takes one word, even if they gather in a list.
CLI::Option* add_option(CLI::App& command, const char* name, auto& value, const char* type,
                        const char* help) {
  return command.add_option(name, value, help)->type_name(type)->allow_extra_args(false);
}

void add_switch_off(CLI::App& command, const char* name, bool& value, const char* help) {
  command.add_flag_callback(name, [&value] { value = false; }, help);
}

void add_chain_options(CLI::App& command, Request& request, bool needs_chain) {
  add_option(command, "-f,--filters", request.chain, "CHAIN",
             "The filters, or @FILE to read them from a file")
      ->required(needs_chain);
  add_option(command, "--set", request.settings, "NAME=VALUE",
             "A number or [list] for the chain's $NAME");
  add_option(command, "--seed", request.job.seed, "N",
             "For random filters; the default is a fresh one");
  add_option(command, "--input", request.further_inputs, "NAME=FILE",
             "A picture for the chain's $NAME");
  add_option(command, "--device", request.device, "DEVICE",
             "auto (the default), cpu, cuda, cuda:N or gl");
  add_switch_off(command, "--no-fuse", request.job.fuse, "Write each filter's result to memory");
}

void add_job_options(
    CLI::App& command, Request& request, bool needs_chain,
    const char* input = "A file, folder, quoted glob, f%04d.png, or noise:WxH[xFRAMES]:FORMAT") {
  add_option(command, "INPUT", request.job.input, "", input)->required();
  add_chain_options(command, request, needs_chain);
  add_option(command, "--layout", request.layout, "AXES",
             "Of a .npy input: hwc (the default), chw, nhw, nhwc or nchw");
}

void add_output_options(CLI::App& command, Request& request, const char* output) {
  add_option(command, "OUTPUT", request.job.output, "", output)->required();
  command.add_flag("-y,--yes", request.job.replace, "Replace OUTPUT if it exists");
  add_option(command, "--quality", request.job.quality, "N",
             "Of a lossy picture, 1 to 100; the default is 90");
  command.add_flag("--bilevel", request.job.bilevel,
                   "Write a black-and-white PNG or TIFF with 1 bit a pixel");
}

void add_encoder_options(CLI::App& command, RunOptions& video) {
  add_option(command, "--codec", video.codec, "NAME", "A codec or encoder, such as hevc or ffv1");
  add_option(command, "--crf", video.crf, "N", "The encoder's quality; lower is better");
  add_option(command, "--preset", video.preset, "NAME",
             "The encoder's speed, such as fast or slow");
}

void add_video_options(CLI::App& run, Request& request) {
  RunOptions& video = request.job;
  run.add_option("ENCODER", video.encoder_options,
                 "Options of the encoder or muxer, such as tune=film")
      ->type_name("KEY=VALUE")
      ->each([](const std::string& word) {
        const std::size_t equals = word.find('=');
        if (equals == 0 || equals == std::string::npos) throw CLI::ExtrasError({word});
      });
  run.option_defaults()->group("Video");
  add_encoder_options(run, video);
  add_option(run, "--audio", video.audio, "CODEC",
             "copy, or a codec such as aac; by default, what players take");
  add_option(run, "--start", request.start, "TIME", "Skip to this many seconds, or to [H:]MM:SS");
  add_option(run, "--end", request.end, "TIME", "Stop at this time of the input");
  add_option(run, "--duration", request.duration, "TIME", "Stop this long after the start");
  add_option(run, "--frames", video.frames, "N", "Read no more than this many frames");
  add_option(run, "--rate", request.rate, "FPS",
             "Of a video made from pictures; the default is 25");
  add_option(run, "--pixel-aspect", request.pixel_aspect, "W:H",
             "The shape of the output's pixels");
  add_option(run, "--drop", video.drop, "KIND,...",
             "Leave out audio, subtitles, attachments, chapters, data or further video")
      ->delimiter(',');
  run.add_flag("--upright", video.upright, "Turn frames as a player would, which is the default");
  add_switch_off(run, "--no-upright", video.upright, "Filter frames as they are stored");
  add_switch_off(run, "--no-nvdec", video.nvdec, "Decode on the CPU even when filtering on a GPU");
}

void describe_scene_commands(CLI::App& app, Request& request) {
  SceneRequest& scene = request.scene;
  CLI::App& view = add_command(app, request, Command::view, "view", "Tune a chain in a window");
  add_job_options(view, request, false, "A picture, video, model, folder or quoted glob");
  add_option(view, "--size", scene.size, "WxH", "Of the window; the default is 1280x720");

  CLI::App& render = add_command(app, request, Command::render, "render",
                                 "Draw a 3D model, or a video of it turning");
  add_option(render, "MODEL", request.job.input, "", "A .gltf, .glb, .obj, .fbx or .x file")
      ->required();
  add_output_options(render, request, "A picture, a video or f%04d.png");
  add_chain_options(render, request, false);
  add_option(render, "--size", scene.size, "WxH", "Before the filters; the default is 1280x720");
  add_option(render, "--angle", scene.angle, "DEGREES",
             "Of the camera, around the model; the default is 30");
  add_option(render, "--elevation", scene.elevation, "DEGREES",
             "Of the camera, above it; the default is 20");
  add_option(render, "--background", scene.background, "COLOUR", "RRGGBB in hexadecimal, or none");
  render.option_defaults()->group("Video");
  add_option(render, "--frames", request.job.frames, "N", "In one turn; the default is 100");
  add_option(render, "--rate", request.rate, "FPS", "The default is 25");
  add_encoder_options(render, request.job);
}

void describe_commands(CLI::App& app, Request& request) {
  CLI::App& run = add_command(app, request, Command::run, "run", "Filter pictures or video");
  add_job_options(run, request, false);
  add_output_options(run, request, "A file, folder or f%04d.png");
  add_option(run, "--output", request.further_outputs, "NAME=FILE",
             "A file for the chain's output($NAME)");
  add_option(run, "--ext", request.job.extension, "EXT",
             "The type of the files in an OUTPUT folder, such as png");
  const auto set_policy = [&request](const std::string& name) {
    request.job.metadata = name == "all"    ? MetadataPolicy::all
                           : name == "none" ? MetadataPolicy::none
                                            : MetadataPolicy::safe;
  };
  run.add_option_function<std::string>(
         "--metadata", set_policy, "safe leaves out the place and serial numbers; or all, or none")
      ->type_name("WHICH")
      ->check(CLI::IsMember({"safe", "all", "none"}).description(""));
  run.add_flag("--accept-loss", request.job.accept_loss,
               "Write over INPUT even if part of it is lost");
  run.add_flag("--skip-existing", request.job.skip_existing,
               "Leave outputs that exist as they are");
  add_option(run, "-j,--jobs", request.job.jobs, "N",
             "Pictures at once; the default is one for each core");
  run.add_flag("--stats", request.job.stats, "Say where the time went");
  add_video_options(run, request);
  describe_scene_commands(app, request);

  CLI::App& explain = add_command(app, request, Command::explain, "explain",
                                  "Show the kernels that a chain becomes");
  add_job_options(explain, request, true);
  add_option(explain, "--emit", request.emit, "CODE",
             "Print the generated code: ir, cuda, llvm or glsl");

  CLI::App& bench =
      add_command(app, request, Command::bench, "bench", "Time a chain beside a copy");
  add_job_options(bench, request, true);

  add_command(app, request, Command::filters, "filters", "List the filters, or describe one")
      .add_option("NAME", request.filter, "The filter to describe")
      ->type_name("");

  CLI::App& devices = add_command(app, request, Command::devices, "devices", "List the devices");
  for (CLI::App* command : {&explain, &bench, &devices}) {
    command->add_flag("--json", request.json, "Print JSON");
  }
}

[[noreturn]] void reject_command(CLI::App& app, std::string_view word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  const std::string hint = did_you_mean(word, names);
  fail<UsageError>("unknown command '{}'{}", word, hint.empty() ? "; see 'gaso --help'" : hint);
}

// Several of FFmpeg's options would be taken for a run of short ones, so this looks at the words.
void reject_options_of_ffmpeg(std::span<const char* const> words) {
  constexpr auto equivalents = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"-i", "the input with no option before it"},
      {"-ss", "--start"},
      {"-t", "--duration"},
      {"-to", "--end"},
      {"-vf", "-f"},
      {"-filter:v", "-f"},
      {"-filter_complex", "-f"},
      {"-frames:v", "--frames"},
      {"-vframes", "--frames"},
      {"-r", "-f 'fps(RATE)', or --rate for pictures"},
      {"-framerate", "--rate"},
      {"-s", "-f 'resize(WIDTH, HEIGHT)'"},
      {"-c:v", "--codec"},
      {"-vcodec", "--codec"},
      {"-c:a", "--audio"},
      {"-acodec", "--audio"},
      {"-crf", "--crf"},
      {"-preset", "--preset"},
      {"-an", "--drop audio"},
      {"-sn", "--drop subtitles"},
      {"-b:v", "b=RATE after the output"},
      {"-b:a", "b:a=RATE after the output"},
      {"-tune", "tune=NAME after the output"},
      {"-pix_fmt", "pix_fmt=FORMAT after the output"},
      {"-movflags", "movflags=FLAGS after the output"},
      {"-noautorotate", "--no-upright"},
  });
  for (const std::string_view word : words) {
    if (word == "--") return;
    for (const auto& [theirs, ours] : equivalents) {
      if (word == theirs) fail<UsageError>("{} is FFmpeg's option; gaso takes {}", word, ours);
    }
  }
}

}  // namespace

Request parse_command_line(int count, const char* const* words) {
  Request request;
  CLI::App app("Filters images and video with fused kernels, on CUDA, the CPU or OpenGL.", "gaso");
  app.set_version_flag("--version", "gaso " GASO_VERSION, "Print the version");
  app.require_subcommand(1);
  describe_commands(app, request);
  app.footer("Example:\n  gaso run in.jpg out.png -f 'resize(1280, 720) | gaussian(2)'");
  reject_options_of_ffmpeg(std::span(words, count));
  try {
    app.parse(count, words);
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.text = std::string(version.what()) + '\n'};
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr && is_file(request.job.output)) {
      fail<UsageError>("{}; if the shell expanded a glob, put it in quotes", error.what());
    }
    if (!chosen.empty()) {
      fail<UsageError>("{}; see 'gaso {} --help'", error.what(), chosen.front()->get_name());
    }
    if (count < 2) fail<UsageError>("no command was given; see 'gaso --help'");
    reject_command(app, words[1]);
  }
  return request;
}

}  // namespace gaso::cli
