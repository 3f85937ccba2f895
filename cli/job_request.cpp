#include "job_request.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/read_number.hpp"
#include "base/text.hpp"
#include "console.hpp"
#include "pictures/formats.hpp"

namespace gaso::cli {
namespace {

// Empty unless `text` is numbers between commas, in any balanced brackets.
std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  int depth = 0;
  for (std::string_view item : split(text, ",")) {
    item = trimmed(item);
    for (; item.starts_with('['); ++depth) item = trimmed(item.substr(1));
    for (; item.ends_with(']'); --depth) item = trimmed(item.substr(0, item.size() - 1));
    const std::optional<double> number = item == "true"    ? 1
                                         : item == "false" ? 0
                                                           : read_number(item);
    if (!number || !std::isfinite(*number) || depth < 0) return {};
    numbers.push_back(*number);
  }
  return depth == 0 ? numbers : std::vector<double>();
}

std::string_view name_in(std::string_view text) {
  const std::string_view name = trimmed(text.substr(0, text.find('=')));
  return name.starts_with('$') ? name.substr(1) : name;
}

std::map<std::string, std::string> named_files(const std::vector<std::string>& texts,
                                               std::string_view flag) {
  std::map<std::string, std::string> files;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    const std::string_view name = name_in(text);
    if (name.empty() || equals == std::string::npos) {
      fail<UsageError>("{} takes NAME=FILE for the chain's $NAME, not '{}'", flag, text);
    }
    const std::string file = text.substr(equals + 1);
    if (!files.emplace(name, file).second) fail<UsageError>("{} gives ${} twice", flag, name);
  }
  return files;
}

// A list of lists is flattened, and the last value of a name counts.
std::map<std::string, std::vector<double>> named_values(const std::vector<std::string>& texts) {
  std::map<std::string, std::vector<double>> values;
  for (const std::string_view text : texts) {
    const std::size_t equals = text.find('=');
    const std::string_view name = name_in(text);
    std::vector<double> numbers;
    if (equals != std::string_view::npos) numbers = numbers_in(text.substr(equals + 1));
    if (name.empty() || numbers.empty()) {
      fail<UsageError>("--set takes NAME=NUMBER or NAME=[NUMBER, ...], not '{}'", text);
    }
    values[std::string(name)] = std::move(numbers);
  }
  return values;
}

// Empty unless `text` is numbers from 0 up, between any of the separators.
std::vector<double> numbers_between(std::string_view text, std::string_view separators) {
  std::vector<double> numbers;
  for (const std::string_view part : split(text, separators)) {
    numbers.push_back(read_number(part).value_or(-1));
    if (!(numbers.back() >= 0 && numbers.back() < 1e9)) return {};
  }
  return numbers;
}

double seconds_in(const std::string& text, std::string_view option) {
  const std::vector<double> parts = numbers_between(text, ":");
  const auto overflows = [](double part) { return part >= 60; };
  if (parts.empty() || parts.size() > 3 || std::any_of(parts.begin() + 1, parts.end(), overflows)) {
    fail<UsageError>("{} takes seconds or [HOURS:]MINUTES:SECONDS, such as 90.5, not '{}'", option,
                     text);
  }
  double seconds = 0;
  for (const double part : parts) seconds = 60 * seconds + part;
  return seconds;
}

Rational ratio_in(const std::string& text, std::string_view option, std::string_view example) {
  std::vector<double> parts = numbers_between(text, ":/");
  if (parts.size() == 1) parts.push_back(1);
  const auto whole = [](double part) { return std::llround(part * 1e6); };
  const Rational ratio =
      parts.size() == 2 ? Rational::of(whole(parts[0]), whole(parts[1])) : Rational{};
  if (ratio.num == 0) {
    fail<UsageError>("{} takes a number above 0 or a ratio such as {}, not '{}'", option, example,
                     text);
  }
  return ratio;
}

Rational frame_rate_in(const std::string& text) {
  // Television's rates are known by their roundings.
  if (text == "23.976" || text == "23.98") return {24000, 1001};
  if (text == "29.97") return {30000, 1001};
  if (text == "59.94") return {60000, 1001};
  return ratio_in(text, "--rate", "30000/1001");
}

}  // namespace

Pipeline read_chain(const Request& request) {
  if (!request.chain) return {};
  const std::string& chain = *request.chain;
  if (chain == "@") fail<UsageError>("-f @FILE needs the file's name straight after the '@'");
  if (chain.starts_with('@')) return Pipeline::from_file(chain.substr(1));
  try {
    return Pipeline::parse(chain);
  } catch (const UsageError&) {
    if (!is_file(chain)) throw;
    fail<UsageError>(
        "'{0}' is a file, not a chain; read a chain from it with -f @{0}, or run a shader with "
        "-f 'shader(\"{0}\")'",
        chain);
  }
}

jobs::Request job_request(const Request& request) {
  jobs::Request job = request.job;
  job.has_chain = request.chain.has_value();
  job.defers_signals = true;
  if (request.device != "auto") job.device = Device::parse(request.device);
  job.axes = pictures::axes_named(request.layout);
  job.values = named_values(request.settings);
  job.inputs = named_files(request.further_inputs, "--input");
  job.outputs = named_files(request.further_outputs, "--output");
  if (!request.start.empty()) job.start = seconds_in(request.start, "--start");
  if (!request.end.empty()) job.end = seconds_in(request.end, "--end");
  if (!request.duration.empty()) job.duration = seconds_in(request.duration, "--duration");
  if (!request.rate.empty()) job.rate = frame_rate_in(request.rate);
  if (!request.pixel_aspect.empty())
    job.pixel_aspect = ratio_in(request.pixel_aspect, "--pixel-aspect", "32:27");
  const auto console = std::make_shared<Console>();
  job.on_message = [console](MessageKind kind, const std::string& text) {
    console->print(kind, text);
  };
  job.on_progress = [console](const RunProgress& progress) { console->show(progress); };
  return job;
}

}  // namespace gaso::cli
