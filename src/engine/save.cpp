// Saving lies above the filters, since a picture may need some to look the same in its file.
#include "base/error.hpp"
#include "base/naming_file.hpp"
#include "chain/call.hpp"
#include "colour/space.hpp"
#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/fit.hpp"
#include "engine/saving.hpp"
#include "gaso/io.hpp"
#include "image/samples.hpp"
#include "pictures/metadata.hpp"
#include "pictures/write.hpp"

namespace gaso {
namespace {

using Path = std::filesystem::path;

struct FittedSave {
  engine::Fit fit;
  Layout layout;  // Once it is fitted.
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
  plan.encoding.in_parallel = engine::in_parallel;
  return {std::move(fit), fitted, std::move(plan)};
}

Device device_for_fitting() {
  return engine::cpu_width().threads > 0 ? Device::cpu() : Device::cuda();
}

// Checks the image, and gives it and the options each what only the other knows.
std::pair<ConstView, SaveOptions> settled_for(const ConstView& image, const Path& path,
                                              const SaveOptions& options) {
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
  return {view, settled};
}

}  // namespace

engine::Saving::Saving(const Layout& layout, const Path& path, const SaveOptions& options,
                       bool saves_memory) {
  FittedSave planned = plan_save(layout, path, options);
  notes_ = planned.plan.notes;
  planned.plan.encoding.saves_memory = saves_memory;
  if (!planned.fit.steps.calls().list.empty())
    fit_.emplace(planned.fit.steps,
                 ProgramCache::Options{.device = device_for_fitting(), .specialises = false});
  if (!planned.fit.is_pointwise) gathered_.emplace(pictures::without_samples(layout));
  file_ = std::make_unique<pictures::PictureFile>(planned.layout, path, std::move(planned.plan));
}

engine::Saving::~Saving() = default;

void engine::Saving::write(const ConstView& rows) {
  const bool gathers = gathered_ && rows.layout.height < gathered_->layout().height;
  if (gathers) {
    if (next_row_ == 0) gathered_ = Image(Layout(gathered_->layout()));
    copy_on_host(rows, rows_of(gathered_->view(), next_row_, rows.layout.height));
    next_row_ += rows.layout.height;
    if (next_row_ < gathered_->layout().height) return;
  }
  const ConstView ready = gathers ? *gathered_ : rows;
  fit_ ? file_->write(fit_->get(ready.layout)(ready)) : file_->write(ready);
}

std::vector<std::string> engine::Saving::commit() {
  file_->commit();
  return notes_;
}

std::vector<std::string> check_save(const Layout& layout, const Path& path,
                                    const SaveOptions& options) {
  FittedSave planned = plan_save(layout, path, options);
  check_output(path, {.replace = options.replace});
  return std::move(planned.plan.notes);
}

std::vector<std::string> save(const ConstView& image, const Path& path,
                              const SaveOptions& options) {
  const auto [view, settled] = settled_for(image, path, options);
  engine::Saving saving(view.layout, path, settled);
  saving.write(view);
  return saving.commit();
}

std::string encode(const ConstView& image, std::string_view extension, const SaveOptions& options,
                   std::vector<std::string>* notes) {
  const Path name =
      "the bytes." + std::string(extension.substr(extension.starts_with('.') ? 1 : 0));
  const auto [view, settled] = settled_for(image, name, options);
  const FittedSave planned = plan_save(view.layout, name, settled);
  if (notes != nullptr) *notes = planned.plan.notes;
  const Pipeline& steps = planned.fit.steps;
  if (steps.calls().list.empty()) return pictures::encode(view, planned.plan);
  return pictures::encode(steps.compile(view.layout, device_for_fitting())(view), planned.plan);
}

}  // namespace gaso
