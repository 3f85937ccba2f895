// Training batches, straight from files.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <algorithm>

#include "bindings.hpp"
#include "gate.hpp"
#include "jobs/batches/feeder.hpp"

namespace gaso::python {
namespace {

using jobs::BatchRequest;
using jobs::Item;
using Numbers = std::optional<std::vector<double>>;

struct SharedBatchPrograms {
  std::shared_ptr<jobs::BatchPrograms> programs;
};

// The package keeps the bytes and the arrays alive until the batch is made.
void add_item(BatchRequest& request, nb::handle source, std::uint32_t index) {
  Item& item = request.items.emplace_back(Item{.index = index});
  if (nb::isinstance<nb::bytes>(source)) {
    const auto bytes = nb::borrow<nb::bytes>(source);
    item.source = std::string_view(bytes.c_str(), bytes.size());
  } else if (nb::isinstance<Samples>(source)) {
    item.source = ConstView(nb::cast<const Samples&>(source).to_read());
  } else {
    item.source = nb::cast<std::filesystem::path>(source);
  }
}

void annotate(BatchRequest& request, std::size_t place, const Samples* mask, const Numbers& boxes,
              const Numbers& keypoints) {
  Item& item = request.items.at(place);
  if (mask != nullptr) item.mask = mask->to_read();
  const std::vector<double> none;
  if (boxes || keypoints) item.annotations = {boxes.value_or(none), {}, keypoints.value_or(none)};
}

// For each item: why it was skipped, or an empty string.
nb::list damage_of(const BatchRequest& request) {
  nb::list reasons;
  for (const Item& item : request.items)
    reasons.append(item.damage.empty() ? nb::str("") : as_message(item.damage));
  return reasons;
}

}  // namespace

void bind_batches(nb::module_& module) {
  using Unlocked = nb::call_guard<Working>;
  nb::class_<SharedBatchPrograms>(module, "BatchPrograms")
      .def("__init__",
           [](SharedBatchPrograms* self, const Pipeline& pipeline, const Format& format, int device,
              int capacity) {
             const Working working;
             new (self) SharedBatchPrograms{std::make_shared<jobs::BatchPrograms>(
                 pipeline, format, device_numbered(device), capacity)};
           })
      .def_prop_ro(
          "output",
          [](const SharedBatchPrograms& self) { return self.programs->images().output_layout(); })
      .def(
          "size_of_masks",
          [](const SharedBatchPrograms& self) { return self.programs->moves()->output().layout; },
          Unlocked())
      .def(
          "feeder",
          [](const SharedBatchPrograms& self) {
            return jobs::Feeder::make(self.programs).release();
          },
          Unlocked(), nb::rv_policy::take_ownership);

  nb::class_<jobs::Feeder>(module, "Feeder").def("run", &jobs::Feeder::run, Unlocked());

  nb::class_<BatchRequest>(module, "BatchRequest")
      .def(nb::init<>())
      .def_rw("seed", &BatchRequest::seed)
      .def_rw("epoch", &BatchRequest::epoch)
      .def_rw("values", &BatchRequest::values)
      .def_rw("least_visible", &BatchRequest::least_visible)
      .def_rw("skips_damaged", &BatchRequest::skips_damaged)
      .def_rw("uses_all_threads", &BatchRequest::uses_all_threads)
      .def("add_items",
           [](BatchRequest& self, const nb::list& sources,
              const std::vector<std::uint32_t>& indices) {
             for (std::size_t place = 0; const nb::handle source : sources)
               add_item(self, source, indices.at(place++));
           })
      .def("annotate", annotate, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("write_images_to",
           [](BatchRequest& self, const Samples& target, const Layout& wanted) {
             self.images = packed_like(target.to_write(), wanted);
           })
      .def("write_masks_to",
           [](BatchRequest& self, const Samples& target, const std::vector<double>& fill) {
             self.masks = target.to_write();
             self.mask_fill = fill;
           })
      .def("come_after",
           [](BatchRequest& self, int device, std::uintptr_t stream) {
             const cuda::Context context = cuda::Context::primary(cuda::Device(device));
             self.after.emplace(context, cuda::EventOptions{.timing = false})
                 .record({context, reinterpret_cast<CUstream_st*>(stream)});
           })
      .def("damage", damage_of)
      .def("dropped_alpha",
           [](const BatchRequest& self) {
             return std::ranges::any_of(self.items, &Item::lost_alpha);
           })
      .def("annotations", [](const BatchRequest& self, std::size_t place) {
        const jobs::Annotations& found = self.items.at(place).annotations.value();
        return nb::make_tuple(found.boxes, found.kept, found.keypoints);
      });
}

}  // namespace gaso::python
