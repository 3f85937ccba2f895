#include "command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>

#include "base/error.hpp"
#include "base/suggest.hpp"

namespace gaso::cli {
namespace {

CLI::App& add_command(CLI::App& app, Request& request, Command command, const char* name,
                      const char* summary) {
  return *app.add_subcommand(name, summary)->callback([&request, command] {
    request.command = command;
  });
}

void add_chain_options(CLI::App& command, Request& request, bool needs_chain) {
  command
      .add_option("-f,--filters", request.chain, "The filters, or @FILE to read them from a file")
      ->type_name("CHAIN")
      ->required(needs_chain);
  command.add_option("--set", request.settings, "A number or [list] for the chain's $NAME")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command.add_option("--input", request.further_inputs, "A picture for the chain's $NAME")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  command.add_option("--device", request.device, "auto (the default), cpu, cuda, cuda:N or gl")
      ->type_name("DEVICE");
  command.add_flag_callback(
      "--no-fuse", [&request] { request.job.fuse = false; },
      "Write each filter's result to memory");
}

void add_job_options(
    CLI::App& command, Request& request, bool needs_chain,
    const char* input = "A file, folder, quoted glob, f%04d.png, or noise:WxH[xFRAMES]:FORMAT") {
  command.add_option("INPUT", request.job.input, input)->type_name("")->required();
  add_chain_options(command, request, needs_chain);
  command
      .add_option("--layout", request.layout,
                  "Of a .npy input: hwc (the default), chw, nhw, nhwc or nchw")
      ->type_name("AXES");
}

void add_output_options(CLI::App& command, Request& request, const char* output) {
  command.add_option("OUTPUT", request.job.output, output)->type_name("")->required();
  command.add_flag("-y,--yes", request.job.replace, "Replace OUTPUT if it exists");
  command
      .add_option("--quality", request.job.quality,
                  "Of a lossy picture, 1 to 100; the default is 90")
      ->type_name("N");
}

void add_encoder_options(CLI::App& command, RunOptions& video) {
  const auto option = [&](const char* name, auto& value, const char* type, const char* help) {
    command.add_option(name, value, help)->type_name(type)->group("Video");
  };
  option("--codec", video.codec, "NAME", "A codec or encoder, such as hevc or ffv1");
  option("--crf", video.crf, "N", "The encoder's quality; lower is better");
  option("--preset", video.preset, "NAME", "The encoder's speed, such as fast or slow");
}

void add_video_options(CLI::App& run, Request& request) {
  RunOptions& video = request.job;
  run.add_option("ENCODER", video.encoder_options,
                 "Options of the video encoder, such as tune=film")
      ->type_name("KEY=VALUE")
      ->each([](const std::string& word) {
        const std::size_t equals = word.find('=');
        if (equals == 0 || equals == std::string::npos) throw CLI::ExtrasError({word});
      });
  const auto option = [&](const char* name, auto& value, const char* type, const char* help) {
    return run.add_option(name, value, help)->type_name(type)->group("Video");
  };
  add_encoder_options(run, video);
  option("--start", request.start, "TIME", "Skip to this many seconds, or to [H:]MM:SS");
  option("--frames", video.frames, "N", "Read no more than this many frames");
  option("--rate", request.rate, "FPS", "Of a video made from pictures; the default is 25");
  option("--pixel-aspect", request.pixel_aspect, "W:H", "The shape of the output's pixels");
  option("--drop", video.drop, "KIND,...",
         "Leave out audio, subtitles, attachments, chapters, data or further video")
      ->delimiter(',')
      ->allow_extra_args(false);
  run.add_flag("--upright", video.upright, "Turn frames as a player would, which is the default")
      ->group("Video");
  run.add_flag_callback(
         "--no-upright", [&video] { video.upright = false; }, "Filter frames as they are stored")
      ->group("Video");
  run.add_flag_callback(
         "--no-nvdec", [&video] { video.nvdec = false; },
         "Decode on the CPU even when filtering on a GPU")
      ->group("Video");
}

void describe_scene_commands(CLI::App& app, Request& request) {
  CLI::App& view = add_command(app, request, Command::view, "view", "Tune a chain in a window");
  add_job_options(view, request, false, "A picture, video, model, folder or quoted glob");
  view.add_option("--size", request.scene.size, "Of the window; the default is 1280x720")
      ->type_name("WxH");

  CLI::App& render = add_command(app, request, Command::render, "render",
                                 "Draw a 3D model, or a video of it turning");
  render.add_option("MODEL", request.job.input, "A .gltf, .glb, .obj, .fbx or .x file")
      ->type_name("")
      ->required();
  add_output_options(render, request, "A picture, a video or f%04d.png");
  add_chain_options(render, request, false);
  const auto option = [&](const char* name, auto& value, const char* type, const char* help) {
    return render.add_option(name, value, help)->type_name(type);
  };
  option("--size", request.scene.size, "WxH", "Before the filters; the default is 1280x720");
  option("--angle", request.scene.angle, "DEGREES",
         "Of the camera, around the model; the default is 30");
  option("--elevation", request.scene.elevation, "DEGREES",
         "Of the camera, above it; the default is 20");
  option("--background", request.scene.background, "COLOUR", "RRGGBB in hexadecimal, or none");
  option("--frames", request.job.frames, "N", "In one turn; the default is 100")->group("Video");
  option("--rate", request.rate, "FPS", "The default is 25")->group("Video");
  add_encoder_options(render, request.job);
}

void describe_commands(CLI::App& app, Request& request) {
  CLI::App& run = add_command(app, request, Command::run, "run", "Filter pictures or video");
  add_job_options(run, request, false);
  add_output_options(run, request, "A file, folder or f%04d.png");
  run.add_option("--output", request.further_outputs, "A file for the chain's output($NAME)")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  run.add_option("--ext", request.job.extension,
                 "The type of the files in an OUTPUT folder, such as png")
      ->type_name("EXT");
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
  run.add_option("-j,--jobs", request.job.jobs,
                 "Pictures at once; the default is one for each core")
      ->type_name("N");
  run.add_flag("--stats", request.job.stats, "Say where the time went");
  add_video_options(run, request);
  describe_scene_commands(app, request);

  CLI::App& explain = add_command(app, request, Command::explain, "explain",
                                  "Show the kernels that a chain becomes");
  add_job_options(explain, request, true);
  explain.add_option("--emit", request.emit, "Print the generated code: ir, cuda, llvm or glsl")
      ->type_name("CODE");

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

}  // namespace

Request parse_command_line(int count, const char* const* words) {
  Request request;
  CLI::App app("Filters images and video with fused kernels, on CUDA, the CPU or OpenGL.", "gaso");
  app.set_version_flag("--version", "gaso " GASO_VERSION, "Print the version");
  app.require_subcommand(1);
  describe_commands(app, request);
  app.footer("Example:\n  gaso run in.jpg out.png -f 'resize(1280, 720) | gaussian(2)'");
  try {
    app.parse(count, words);
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.text = std::string(version.what()) + '\n'};
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (std::error_code unknown; dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr &&
                                 std::filesystem::is_regular_file(request.job.output, unknown)) {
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
