#include "jobs/still_source.hpp"

#include "base/naming_file.hpp"
#include "engine/backends.hpp"
#include "pictures/formats.hpp"
#include "pictures/jpeg_decode.hpp"

namespace gaso::jobs {
namespace {

// A smaller picture stays in the processor's caches, or nearly.
constexpr std::size_t least_bytes_in_strips = 16 << 20;
// Every thread may have a picture on the GPU.
constexpr std::size_t most_bytes_on_gpu = 192 << 20;

}  // namespace

StillSource::StillSource(const std::string& name, Axes axes, const Ways& ways)
    : name_(name),
      input_(name, axes, [&](const std::filesystem::path& path, const LoadOptions& options) {
        file_.emplace(path);
        Image image = pictures::load_bytes(file_->view(), path, options,
                                           [&](std::string_view) { return decode(options, ways); });
        if (!rows_) file_.reset();
        return image;
      }) {}

std::optional<pictures::Decoded> StillSource::decode(const LoadOptions& options, const Ways& ways) {
  const FileBytes& file = file_.value();
  const std::string_view bytes = file.view();
  const pictures::Codec& codec = pictures::codec_for_content(bytes);
  pictures::Opened opened;
  if (&codec == &pictures::jpeg_codec) {
    jpeg::Header header = jpeg::read_header(bytes);
    const int factor = ways.shrinking.factor_for(header.size);
    if (factor > 1) {
      shrunk_ = Shrinking::numbers(header, factor);
      header = jpeg::read_header(bytes, true, factor);
    }
    const std::size_t decoded_bytes = packed_size(header.layout());
    suits_gpu_ = header.suits_gpu() && decoded_bytes <= most_bytes_on_gpu;
    if (auto found =
            suits_gpu_ && ways.gpu != nullptr ? ways.gpu->decode(header, bytes) : std::nullopt) {
      is_on_gpu_ = true;
      return found;
    }
    if (decoded_bytes >= least_bytes_in_strips && !ways.is_in_place && header.orientation == 1)
      opened = pictures::open_jpeg(file, factor);
    if (!opened.rows) return pictures::decode_jpeg(bytes, factor, options.upright);
  } else if (codec.open != nullptr) {
    opened = codec.open(file, options, engine::in_parallel);
  }
  if (!opened.rows) return {};
  const Layout layout = opened.decoded.image.layout();
  check_layout(layout);
  if (packed_size(layout) >= least_bytes_in_strips &&
      pictures::orientation_of(opened.decoded) == 1) {
    rows_ = std::move(opened.rows);
  } else {
    opened.decoded.image = Image(layout);
    opened.rows->read(pictures::all_of({layout.width, layout.height}), opened.decoded.image);
    opened.rows->finish();
  }
  return std::move(opened.decoded);
}

void StillSource::read(const pictures::Rectangle& part, const View& to) {
  naming_file("read", name_, [&] { rows_->read(part, to); });
}

ConstView StillSource::samples() {
  if (!rows_) return input_.samples();
  whole_ = naming_file("read", name_, [&] { return Image(layout()); });
  read(pictures::all_of({layout().width, layout().height}), whole_);
  return whole_;
}

std::vector<std::string> StillSource::finish() {
  std::vector<std::string> notes = input_.notes();
  if (!rows_) return notes;
  for (const std::string& note : naming_file("read", name_, [&] { return rows_->finish(); }))
    notes.push_back(fmt::format("'{}' {}", name_, note));
  return notes;
}

}  // namespace gaso::jobs
