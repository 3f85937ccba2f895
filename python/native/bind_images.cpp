// Formats, layouts, views of arrays, and files.
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "bindings.hpp"
#include "gaso/io.hpp"
#include "gaso/program.hpp"
#include "gate.hpp"
#include "graph/graph.hpp"
#include "image/layout.hpp"
#include "image/samples.hpp"
#include "jobs/shrinking.hpp"
#include "pictures/load.hpp"

namespace gaso::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct Dtype {
  SampleType type;
  Code code;
  const char* name;
};

constexpr std::array dtypes{
    Dtype{SampleType::u8, Code::UInt, "uint8"},
    Dtype{SampleType::u16, Code::UInt, "uint16"},
    Dtype{SampleType::f16, Code::Float, "float16"},
    Dtype{SampleType::f32, Code::Float, "float32"},
    Dtype{SampleType::u64, Code::UInt, "uint64"},
    Dtype{SampleType::f64, Code::Float, "float64"},
    Dtype{SampleType::bf16, Code::Bfloat, "bfloat16"},
};

SampleType type_of(nb::dlpack::dtype given, bool is_result) {
  for (const Dtype& dtype : dtypes) {
    if (is_measurement(dtype.type) && !is_result) continue;
    if (Code{given.code} == dtype.code && given.bits == 8 * sample_bytes(dtype.type) &&
        given.lanes == 1) {
      return dtype.type;
    }
  }
  throw nb::type_error("unknown type of sample");
}

Device device_of(int kind, int index) {
  using namespace nb::device;
  if (kind == cpu::value || kind == cuda_host::value) return Device::cpu();
  if (kind == nb::device::cuda::value || kind == cuda_managed::value) return Device::cuda(index);
  fail<UsageError>("expected an array in host or CUDA memory, but its DLPack device is {}", kind);
}

template <class Imported>
Samples import_array(nb::handle source, std::string_view axes,
                     const std::optional<Format>& format) {
  const auto array = std::make_shared<Imported>();
  if (!nb::try_cast(source, *array, false)) throw nb::type_error("not a DLPack array");
  const Array described{const_cast<void*>(static_cast<const void*>(array->data())),
                        {array->shape_ptr(), array->ndim()},
                        {array->stride_ptr(), array->ndim()},
                        type_of(array->dtype(), !Imported::ReadOnly),
                        device_of(array->device_type(), array->device_id())};
  return {view_of(described, axes, format), array, !Imported::ReadOnly};
}

int device_number(const Samples& samples) {
  const Device device = samples.view.device;
  return device == Device::cpu() ? -1 : device.index;
}

// All but the size that decides which program serves an array. Without tags, it is one number.
nb::object kind_of(const Samples& samples) {
  const Layout& layout = samples.view.layout;
  std::uint64_t kind = 0;
  const auto add = [&](auto part) { kind = kind << 5 | static_cast<std::uint64_t>(part) % 32; };
  add(layout.format.channels);
  add(layout.format.type);
  add(layout.format.packing);
  add(layout.format.depth);
  for (const char axis : samples.axes) add(axis);
  add(samples.axes.size());
  if (layout.tags == Tags{}) return nb::int_(kind);
  return nb::make_tuple(kind, key_of(layout.tags));
}

nb::tuple view_key(const Samples& samples) {
  const Layout& layout = samples.view.layout;
  return nb::make_tuple(kind_of(samples), layout.width, layout.height, layout.frames);
}

Samples some_frames(Samples samples, int first, int count) {
  View& view = samples.view;
  if (first < 0 || count < 1 || count > view.layout.frames - first) throw nb::index_error();
  view = frames_of(view, first, count);
  return samples;
}

void bind_layouts(nb::module_& module) {
  nb::class_<Format>(module, "Format")
      .def_static("parse", &Format::parse)
      .def_prop_ro("name", &Format::name)
      .def_prop_ro("channels", &Format::channel_count)
      .def_prop_ro("is_yuv", &Format::is_yuv)
      .def_prop_ro("is_planar", [](const Format& self) { return self.packing == Packing::planar; })
      .def_prop_ro("dtype",
                   [](const Format& self) {
                     return std::ranges::find(dtypes, self.type, &Dtype::type)->name;
                   })
      .def("packed_as", [](Format self, bool planar) {
        self.packing = planar ? Packing::planar : Packing::interleaved;
        return self;
      });
  nb::class_<Layout>(module, "Layout")
      .def("__init__", [](Layout* self, int width, int height, const Format& format,
                          int frames) { new (self) Layout{width, height, format, frames}; })
      .def_ro("width", &Layout::width)
      .def_ro("height", &Layout::height)
      .def_ro("frames", &Layout::frames)
      .def_prop_ro("format", [](const Layout& self) { return self.format; })
      .def_prop_ro("bytes", &packed_size)
      .def("of_any_size",
           [](const Layout& self, int frames) {
             return Layout{any_size, any_size, self.format, frames, self.tags};
           })
      .def("__eq__", [](const Layout& self, const Layout& other) { return self == other; })
      .def("__str__", [](const Layout& self) { return describe(self); });
}

// The array has the image's own memory.
nb::tuple load_file(const std::filesystem::path& path, const std::optional<nb::bytes>& bytes,
                    bool upright, bool palette_indices, jobs::ThumbnailLoader* thumbnails) {
  std::vector<std::string> notes;
  auto image = std::make_unique<Image>();
  const std::string_view contents = bytes ? std::string_view(bytes->c_str(), bytes->size()) : "";
  {
    const Working working;
    const LoadOptions options{
        .notes = &notes, .upright = upright, .palette_indices = palette_indices};
    if (thumbnails != nullptr) {
      const std::string read = bytes ? "" : read_file(path);
      const std::string_view file = bytes ? contents : read;
      std::optional<Image> small = thumbnails->load(file, path, options);
      *image = small ? std::move(*small) : pictures::load_bytes(file, path, options);
    } else {
      *image = bytes ? pictures::load_bytes(contents, path, options) : load(path, options);
    }
  }
  const View view = image->view();
  const nb::capsule owner(image.release(),
                          [](void* held) noexcept { delete static_cast<Image*>(held); });
  const nb::ndarray<nb::numpy, std::uint8_t> memory(view.planes[0].data, {packed_size(view.layout)},
                                                    owner);
  return nb::make_tuple(memory, view.layout,
                        Traits{view.layout.format, view.layout.tags, view.metadata},
                        as_messages(notes));
}

// Without `to_bytes`, the bytes are empty.
nb::tuple save_file(const Samples& samples, const std::filesystem::path& path, bool to_bytes,
                    std::optional<int> quality, bool replace, std::optional<int> policy,
                    bool accept_loss, bool bilevel) {
  SaveOptions options{
      .quality = quality, .replace = replace, .accept_loss = accept_loss, .bilevel = bilevel};
  if (policy) options.policy = static_cast<MetadataPolicy>(*policy);
  std::vector<std::string> notes;
  std::string bytes;
  {
    const Working working;
    if (to_bytes)
      bytes = encode(samples.to_read(), path.string(), options, &notes);
    else
      notes = save(samples.to_read(), path, options);
  }
  return nb::make_tuple(nb::bytes(bytes.data(), bytes.size()), as_messages(notes));
}

}  // namespace

nb::list as_messages(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(as_message(text));
  return list;
}

const View& Samples::to_read() const {
  if (!direct) fail<UsageError>("the array's strides are not those of an image; copy it first");
  return view;
}

const View& Samples::to_write() const {
  if (!writable) fail<UsageError>("the array is read-only");
  return to_read();
}

void bind_images(nb::module_& module) {
  bind_layouts(module);
  nb::class_<Samples>(module, "View")
      .def_prop_ro("layout", [](const Samples& self) { return self.view.layout; })
      .def_prop_ro("axes", [](const Samples& self) { return self.axes; })
      .def_prop_ro("direct", [](const Samples& self) { return self.direct; })
      .def_prop_ro("device", device_number)
      .def_prop_ro("key", view_key)
      .def_prop_ro("kind", kind_of)
      .def_prop_ro(
          "is_planar",
          [](const Samples& self) { return self.view.layout.format.packing == Packing::planar; })
      .def("frames", some_frames)
      .def("copy_to", [](const Samples& self, const Samples& target) {
        const Working working;
        copy(self.to_read(), packed_like(target.to_write(), self.view.layout));
      });
  module.def("read", import_array<nb::ndarray<nb::ro>>, nb::arg(), nb::arg(), nb::arg().none());
  module.def("write", import_array<nb::ndarray<>>, nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<jobs::ThumbnailLoader>(module, "ThumbnailLoader")
      .def(nb::init<const Pipeline&>())
      .def_prop_ro("is_possible", &jobs::ThumbnailLoader::is_possible);
  module.def("load", load_file, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg().none());
  module.def("save", save_file, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace gaso::python
