#include <array>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/bytes.hpp"
#include "image/layout.hpp"
#include "pictures/bytes.hpp"
#include "pictures/codec.hpp"
#include "pictures/formats.hpp"
#include "pictures/npy_header.hpp"

namespace gaso::pictures {
namespace {

using Shape = std::vector<std::int64_t>;

constexpr std::array<std::string_view, 1> npy_extensions{".npy"};
// In the order of Axes.
constexpr std::array<std::string_view, 5> axis_letters{"hwc", "chw", "nhw", "nhwc", "nchw"};

[[noreturn]] void fail_shape(const Shape& shape, std::string_view letters) {
  if (shape.size() < 2 || shape.size() > 4) {
    fail("an array of shape {} is no image; it needs 2 to 4 axes", shape_text(shape));
  }
  const std::string_view choices = shape.size() == 2   ? "hwc"
                                   : shape.size() == 3 ? "hwc, chw or nhw"
                                                       : "nhwc or nchw";
  fail<UsageError>(
      "an array of shape {} is not {} with 1 to 4 channels; name its axes with --layout {}",
      shape_text(shape), letters, choices);
}

Layout layout_of(const NpyHeader& header, Axes axes) {
  const Shape& shape = header.shape;
  std::string_view letters = axis_letters.at(static_cast<std::size_t>(axes));
  if (axes == Axes::hwc && shape.size() == 2) letters = "hw";
  if (shape.size() != letters.size()) fail_shape(shape, letters);
  const auto extent = [&](char axis) {
    const std::size_t index = letters.find(axis);
    if (index == std::string_view::npos) return 1;
    if (shape[index] == 0) fail("an array of shape {} has no pixels", shape_text(shape));
    if (shape[index] > max_extent) {
      fail("an array of shape {} is too large; no axis may exceed {}", shape_text(shape),
           max_extent);
    }
    return static_cast<int>(shape[index]);
  };
  const int channels = extent('c');
  if (channels > 4) fail_shape(shape, letters);
  const bool planar = letters.ends_with("chw");
  return {.width = extent('w'),
          .height = extent('h'),
          .format = {channels_by_count.at(channels - 1), header.type,
                     planar ? Packing::planar : Packing::interleaved},
          .frames = extent('n')};
}

void copy_from_fortran_order(std::string_view from, Shape shape, std::int64_t size, std::byte* to) {
  shape.resize(4, 1);
  std::array<std::int64_t, 4> strides{size};
  for (std::size_t axis = 1; axis < 4; ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    for (std::int64_t j = 0; j < shape[1]; ++j) {
      for (std::int64_t k = 0; k < shape[2]; ++k) {
        for (std::int64_t l = 0; l < shape[3]; ++l, to += size) {
          std::memcpy(to, &from[i * strides[0] + j * strides[1] + k * strides[2] + l * strides[3]],
                      size);
        }
      }
    }
  }
}

class NpyRows final : public RowReader {
 public:
  NpyRows(const FileBytes& file, Axes axes) : file_(file), samples_(file.view()) {
    if (samples_.size() < npy_signature.size()) fail_cut_off();
    header_ = take_npy_header(samples_);
    layout_ = layout_of(header_, axes);
    for (const std::int64_t extent : header_.shape) count_ = checked_multiply(count_, extent);
    if (checked_multiply(count_, size()) > std::ssize(samples_))
      fail_too_short_for(layout_.width, layout_.height);
  }

  const Layout& layout() const { return layout_; }
  bool lies_in_rows() const {
    return !header_.fortran_order && layout_.frames == 1 && layout_.format.plane_count() == 1;
  }

  void read(const Rectangle& part, const View& to) override {
    const std::int64_t row_bytes = plane_row_bytes(layout_, 0);
    const std::int64_t pixel_bytes = row_bytes / layout_.width;
    const std::int64_t first =
        std::ssize(file_.view()) - std::ssize(samples_) + part.x * pixel_bytes;
    const bool is_packed = part.width == layout_.width && to.planes[0].row_stride == row_bytes;
    const int at_once = is_packed ? part.height : 1;
    const std::size_t bytes = part.width * pixel_bytes * at_once;
    for (int y = 0; y < part.height; y += at_once) {
      std::byte* out = to.planes[0].row(y) + part.x * pixel_bytes;
      if (file_.read_at(first + (part.y + y) * row_bytes, out, bytes) < bytes) fail_cut_off();
      if (header_.swapped) swap_bytes(out, bytes, size());
    }
  }

  // Under every choice of axes, an array in C's order is a packed image.
  Image read_all() const {
    Image image(layout_);
    std::byte* out = image.view().planes[0].data;
    if (header_.fortran_order) {
      copy_from_fortran_order(samples_, header_.shape, size(), out);
    } else {
      std::memcpy(out, samples_.data(), count_ * size());
    }
    if (header_.swapped) swap_bytes(out, count_ * size(), size());
    return image;
  }

  Decoded with_notes(Image image) const {
    Decoded decoded{std::move(image)};
    if (const std::int64_t more = std::ssize(samples_) - count_ * size(); more > 0) {
      decoded.left_out.push_back(fmt::format(
          "has {} more bytes after its first array, which are not read; save each array "
          "in a file of its own",
          more));
    }
    return decoded;
  }

 private:
  std::int64_t size() const { return sample_bytes(header_.type); }

  const FileBytes& file_;
  std::string_view samples_;
  NpyHeader header_;
  Layout layout_;
  std::int64_t count_ = 1;
};

Decoded decode_npy(std::string_view bytes, const LoadOptions& options) {
  const FileBytes file(bytes);
  const NpyRows rows(file, options.axes);
  return rows.with_notes(rows.read_all());
}

Opened open_npy(const FileBytes& file, const LoadOptions& options, InParallel /*in_parallel*/) {
  auto rows = std::make_unique<NpyRows>(file, options.axes);
  if (!rows->lies_in_rows()) return {};
  Decoded decoded = rows->with_notes(without_samples(rows->layout()));
  return {std::move(decoded), std::move(rows)};
}

// Whether the planes differ in size or content, so that only a stack of rows can hold them.
bool is_stacked(const Format& format) {
  return format.is_yuv() &&
         (format.channels != Channels::yuv444 || format.packing == Packing::semiplanar);
}

Shape frame_shape(const Layout& layout) {
  const int channels = layout.format.channel_count();
  if (is_stacked(layout.format)) {
    const Size chroma = channel_size(layout, 1);
    const std::int64_t chroma_samples = std::int64_t{2} * chroma.width * chroma.height;
    if (chroma_samples % layout.width != 0) {
      fail<UsageError>("the planes of {} make no rectangle; end the chain with convert(rgb8)",
                       describe(layout));
    }
    return {layout.height + chroma_samples / layout.width, layout.width};
  }
  if (layout.format.packing == Packing::planar) return {channels, layout.height, layout.width};
  if (channels == 1) return {layout.height, layout.width};
  return {layout.height, layout.width, channels};
}

Shape shape_of(const Layout& layout) {
  Shape shape = frame_shape(layout);
  if (layout.frames > 1) shape.insert(shape.begin(), layout.frames);
  return shape;
}

Storage npy_storage(const Layout& layout) {
  const Medium medium{.format = layout.format, .is_viewed = false};
  if (!layout.format.is_yuv()) return {medium};
  return {medium,
          {fmt::format("the planes of {} are written one after another as an array of shape {}, "
                       "without their colour tags; convert(rgb8) gives RGB instead",
                       layout.format.name(), shape_text(shape_of(layout)))}};
}

class NpyWriter final : public RowWriter {
 public:
  NpyWriter(const Layout& layout, OutputFile& file, const Encoding& /*encoding*/) : file_(file) {
    file.write(npy_header_bytes(layout.format.type, shape_of(layout)));
  }

  void write(const ConstView& rows) override {
    const Layout& layout = rows.layout;
    for (int frame = 0; frame < layout.frames; ++frame) {
      for (int plane = 0; plane < layout.format.plane_count(); ++plane) {
        for (int y = 0; y < plane_rows(layout, plane); ++y) {
          file_.write(as_text(rows.planes[plane].row(y, frame), plane_row_bytes(layout, plane)));
        }
      }
    }
  }

 private:
  OutputFile& file_;
};

}  // namespace

Axes axes_named(std::string_view name) {
  const std::string letters = lower_case(name);
  const auto* found = std::ranges::find(axis_letters, letters == "hw" ? "hwc" : letters);
  if (found != axis_letters.end()) return static_cast<Axes>(found - axis_letters.begin());
  fail<UsageError>("unknown layout '{}'; use hwc, chw, nhw, nhwc or nchw", name);
}

constinit const Codec npy_codec{
    .name = "a .npy file",
    .extensions = npy_extensions,
    .recognises = [](std::string_view start) { return has_signature(start, npy_signature); },
    .decode = decode_npy,
    .open = open_npy,
    .storage_for = npy_storage,
    .encode = encode_with<NpyWriter>,
    .start = start_with<NpyWriter>};

}  // namespace gaso::pictures
