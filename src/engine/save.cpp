// Saving lies above the filters, since a picture may need some to look the same in its file.
#include "base/error.hpp"
#include "base/naming_file.hpp"
#include "chain/call.hpp"
#include "colour/space.hpp"
#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/fit.hpp"
#include "gaso/io.hpp"
#include "pictures/metadata.hpp"
#include "pictures/write.hpp"

namespace gaso {
namespace {

using Path = std::filesystem::path;

struct FittedSave {
  engine::Fit fit;
  pictures::WritePlan plan;
};

FittedSave plan_save(const Layout& layout, const Path& path, const SaveOptions& options) {
  Medium medium = pictures::medium_for(layout, path);
  Layout shown = layout;
  if (const Metadata::Content* metadata = options.metadata.content()) {
    const pictures::Source& source = metadata->source;
    if (source.is_picture) shown = engine::as_made_from(layout, source.layout.format);
    // A band such as infrared hides nothing, so it is dropped and not flattened.
    if (source.has_bands && layout.tags.alpha == Alpha::independent) medium.format = layout.format;
  }
  engine::Fit fit = engine::fit_to(medium, shown);
  const Layout fitted =
      fit.steps.calls().list.empty() ? layout : engine::result_of(fit.steps, layout);
  pictures::WritePlan plan = pictures::plan_write(fitted, path, options, fit.losses);
  plan.notes.insert(plan.notes.begin(), fit.notes.begin(), fit.notes.end());
  return {std::move(fit), std::move(plan)};
}

// `write` is given the fitted image and the plan. Returns the notes.
template <class Write>
std::vector<std::string> fit_and(const ConstView& image, const Path& path,
                                 const SaveOptions& options, Write write) {
  naming_file("write", path, [&] {
    check_view(image, "the image");
    if (image.device.kind != Device::Kind::cpu) {
      fail<UsageError>("the image is on {}; fetch it with copy_to(Device::cpu(), image)",
                       image.device.name());
    }
  });
  ConstView view = image;
  SaveOptions settled = options;
  if (options.metadata.content() == nullptr) {
    settled.metadata = image.metadata;
  } else if (image.metadata.content() == nullptr &&
             colour::says_the_same_of_colours(image.layout.tags, {})) {
    // A result in the caller's own memory has only the metadata to say what its colours are.
    view.layout.tags =
        colour::with_colours_of(view.layout.tags, options.metadata.content()->source.layout.tags);
  }
  FittedSave planned = plan_save(view.layout, path, settled);
  Image fitted;
  if (const Pipeline& steps = planned.fit.steps; !steps.calls().list.empty()) {
    const Device device = engine::cpu_width().threads > 0 ? Device::cpu() : Device::cuda();
    fitted = steps.compile(view.layout, device)(view);
    view = fitted;
  }
  write(view, planned.plan);
  return std::move(planned.plan.notes);
}

}  // namespace

std::vector<std::string> check_save(const Layout& layout, const Path& path,
                                    const SaveOptions& options) {
  FittedSave planned = plan_save(layout, path, options);
  check_output(path, {.replace = options.replace});
  return std::move(planned.plan.notes);
}

std::vector<std::string> save(const ConstView& image, const Path& path,
                              const SaveOptions& options) {
  return fit_and(image, path, options, [&](const ConstView& view, const auto& plan) {
    pictures::write(view, path, plan);
  });
}

std::string encode(const ConstView& image, std::string_view extension, const SaveOptions& options,
                   std::vector<std::string>* notes) {
  std::string bytes;
  const Path name =
      "the bytes." + std::string(extension.substr(extension.starts_with('.') ? 1 : 0));
  std::vector said = fit_and(image, name, options, [&](const ConstView& view, const auto& plan) {
    bytes = pictures::encode(view, plan);
  });
  if (notes != nullptr) *notes = std::move(said);
  return bytes;
}

}  // namespace gaso
