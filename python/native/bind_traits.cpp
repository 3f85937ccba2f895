// Tags and metadata, which travel beside an array.
#include <nanobind/stl/tuple.h>

#include "base/error.hpp"
#include "bindings.hpp"
#include "colour/profiles.hpp"

namespace gaso::python {
namespace {

// Pickles hold these, so a change needs a new version in _tagged.py.
using TraitsState =
    std::tuple<int, int, int, int, int, int, int, int, float, int, int, int, nb::bytes>;

template <class Enum>
Enum enumerator(int number, Enum last) {
  if (number < 0 || number > static_cast<int>(last))
    fail<UsageError>("a pickled array has an unknown tag");
  return static_cast<Enum>(number);
}

nb::bytes as_python_bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

IccProfile profile_in(const nb::bytes& icc) {
  const std::string_view bytes(icc.c_str(), icc.size());
  const bool is_usable =
      colour::is_profile_for(bytes, true) || colour::is_profile_for(bytes, false);
  return is_usable ? IccProfile(std::string(bytes)) : IccProfile();
}

TraitsState state_of(const Traits& traits) {
  const Tags& tags = traits.tags;
  return {int(traits.format.channels),
          int(tags.alpha),
          int(tags.matrix),
          int(tags.range),
          int(tags.siting),
          int(tags.transfer),
          int(tags.former_transfer),
          int(tags.primaries),
          tags.peak,
          int(tags.field_order),
          tags.pixel_aspect.num,
          tags.pixel_aspect.den,
          as_python_bytes(tags.profile.bytes())};
}

Traits from_state(const TraitsState& state) {
  const auto& [channels, alpha, matrix, range, siting, transfer, former, primaries, peak, order,
               across, down, icc] = state;
  return {{enumerator(channels, Channels::yuv420)},
          {.alpha = enumerator(alpha, Alpha::straight),
           .matrix = enumerator(matrix, Matrix::bt2020),
           .range = enumerator(range, Range::full),
           .siting = enumerator(siting, Siting::bottom),
           .transfer = enumerator(transfer, Transfer::hlg),
           .primaries = enumerator(primaries, Primaries::display_p3),
           .peak = peak,
           .field_order = enumerator(order, FieldOrder::bottom_first),
           .former_transfer = enumerator(former, Transfer::hlg),
           .profile = profile_in(icc),
           .pixel_aspect = Rational::of(across, down)}};
}

// A slice may have left channels out since the traits were taken.
Samples described(const Traits& traits, Samples samples) {
  Layout& layout = samples.view.layout;
  if (layout.format.is_yuv() != traits.format.is_yuv()) return samples;
  layout.tags = traits.tags;
  if (layout.format.channel_count() != traits.format.channel_count())
    layout.tags.alpha = Alpha::independent;
  samples.view.metadata = traits.metadata;
  return samples;
}

}  // namespace

nb::bytes key_of(const Tags& tags) {
  return as_python_bytes(
      fmt::format("{} {} {} {} {} {} {} {} {} {}:{} {}", int(tags.alpha), int(tags.matrix),
                  int(tags.range), int(tags.siting), int(tags.transfer), int(tags.former_transfer),
                  int(tags.primaries), tags.peak, int(tags.field_order), tags.pixel_aspect.num,
                  tags.pixel_aspect.den, tags.profile.bytes()));
}

void bind_traits(nb::module_& module) {
  nb::class_<Traits>(module, "Traits")
      .def_static("of_view",
                  [](const Samples& samples) {
                    return Traits{samples.view.layout.format, samples.view.layout.tags,
                                  samples.view.metadata};
                  })
      .def_static("of_pillow",
                  [](const Format& format, const nb::bytes& icc) {
                    return Traits{
                        format,
                        {.alpha = format.has_alpha() ? Alpha::straight : Alpha::independent,
                         .profile = profile_in(icc)}};
                  })
      .def_static("from_state", from_state)
      .def("state", state_of)
      .def("describe", described)
      .def("for_result",
           [](const Traits& self, const Layout& result) {
             return Traits{result.format, result.tags, self.metadata};
           })
      .def("alpha_alone",
           [](const Traits& self) { return Traits{self.format, {.alpha = self.tags.alpha}}; })
      .def_prop_ro("has_tags", [](const Traits& self) { return self.tags != Tags{}; })
      .def_prop_ro("profile", [](const Traits& self) {
        return as_python_bytes(
            colour::profile_for(self.tags, self.format.channel_count() < 3).bytes());
      });
}

}  // namespace gaso::python
