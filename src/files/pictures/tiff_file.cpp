#include "pictures/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>

#include "base/text.hpp"
#include "pictures/bytes.hpp"
#include "pictures/codec.hpp"

namespace gaso::pictures {
namespace {

TiffFile& file_of(thandle_t handle) { return *static_cast<TiffFile*>(handle); }

}  // namespace

TiffFile::TiffFile(const FileBytes& input, Use use) : input_(&input) {
  open(use == Use::first_look ? "rmc" : use == Use::blocks ? "rmC" : "rMC");
}

TiffFile::TiffFile(std::string& output, bool big) : output_(&output) { open(big ? "wl8" : "wl"); }

void TiffFile::open(const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  if (output_ == nullptr) {
    // Its tables may be several times as large in memory as in the file, and codecs need some more.
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 16 * std::ssize(content()) + (64 << 20));
  }
  tiff_.reset(TIFFClientOpenExt(
      "TIFF", mode, this, read, write, seek, [](thandle_t) { return 0; },
      [](thandle_t handle) -> toff_t { return file_of(handle).content().size(); },
      output_ == nullptr ? map : nullptr, [](thandle_t, void*, toff_t) {}, options.get()));
  check(tiff_ != nullptr);
}

void TiffFile::check(bool succeeded) const {
  if (cut_off_) fail_cut_off();
  if (succeeded) return;
  const std::string cause = problem_.empty() ? "" : fmt::format(" ({})", problem_);
  if (output_ != nullptr) fail("the TIFF encoder failed{}", cause);
  fail("the TIFF data is cut off, damaged or of an unsupported kind{}", cause);
}

std::string_view TiffFile::bytes_field(std::uint32_t tag) const {
  std::uint32_t size = 0;
  const void* data = nullptr;
  return TIFFGetField(get(), tag, &size, &data) != 0 ? as_text(data, size) : "";
}

tmsize_t TiffFile::read(thandle_t handle, void* data, tmsize_t size) {
  TiffFile& file = file_of(handle);
  const auto count = static_cast<tmsize_t>(
      file.input_ != nullptr ? file.input_->read_at(file.position_, data, size)
                             : FileBytes(file.content()).read_at(file.position_, data, size));
  file.position_ += count;
  if (count < size && file.output_ == nullptr) file.cut_off_ = true;
  return count;
}

tmsize_t TiffFile::write(thandle_t handle, void* data, tmsize_t size) {
  TiffFile& file = file_of(handle);
  if (file.position_ > file.output_->size()) file.output_->resize(file.position_);
  file.output_->replace(file.position_, size, as_text(data, size));
  file.position_ += size;
  return size;
}

toff_t TiffFile::seek(thandle_t handle, toff_t offset, int origin) {
  TiffFile& file = file_of(handle);
  if (origin != SEEK_CUR) file.position_ = origin == SEEK_END ? file.content().size() : 0;
  return file.position_ += offset;
}

int TiffFile::map(thandle_t handle, void** data, toff_t* size) {
  const std::string_view content = file_of(handle).content();
  *data = const_cast<char*>(content.data());  // libtiff only reads it.
  *size = content.size();
  return 1;
}

int TiffFile::on_error(TIFF* /*tiff*/, void* handle, const char* /*place*/, const char* format,
                       va_list values) {
  std::array<char, 256> message{};
  std::vsnprintf(message.data(), message.size(), format, values);
  if (file_of(handle).problem_.empty()) file_of(handle).problem_ = message.data();
  return 1;
}

int TiffFile::on_warning(TIFF* tiff, void* handle, const char* place, const char* format,
                         va_list values) {
  // These warnings leave the samples right.
  const bool harmless = has_any_part(format, {"Old-style LZW", "old-style JPEG", "progressive mode",
                                              "strip size exceeds", "Subsampling"});
  return file_of(handle).decoding_ && !harmless ? on_error(tiff, handle, place, format, values) : 1;
}

}  // namespace gaso::pictures
