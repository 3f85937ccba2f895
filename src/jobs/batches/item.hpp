// One picture of a batch, on its way from a file to pixels.
#pragma once

#include <filesystem>
#include <variant>

#include "jobs/batches/annotations.hpp"
#include "jpeg/header.hpp"
#include "lower/host_backend.hpp"

namespace gaso::jobs {

struct Item {
  std::variant<std::filesystem::path, std::string_view, ConstView>
      source;               // A file, its bytes, or samples.
  std::uint32_t index = 0;  // In the data set. Its draws depend on this.
  std::optional<ConstView> mask;
  std::optional<Annotations> annotations;  // They are changed in place.
  std::string damage;                      // Afterwards, why it was skipped, if it was.
  bool lost_alpha = false;  // Afterwards, whether it had alpha that the format has not.

  // For errors.
  std::string name() const;
};

// It keeps its memory for the next item.
class OpenItem {
 public:
  // A JPEG that can go straight to the programs' format is only read; anything else is decoded.
  void open(Item& item, const BatchPrograms& programs);
  void close() { pixels_ = {}; }

  Size size() const { return size_; }
  std::string_view bytes() const { return bytes_; }
  // If there is none, `pixels` are ready.
  const std::optional<jpeg::Header>& header() const { return header_; }
  const ConstView& pixels() const { return view_; }
  // For a file with a header. Pixels beyond `wanted` are not defined.
  void decode_on_host(const Item& item, const jpeg::Rectangle& wanted, const Format& format);

 private:
  std::string file_;
  std::string_view bytes_;
  std::optional<jpeg::Header> header_;
  Size size_;
  Image pixels_;
  lower::HostScratch room_;
  ConstView view_;
};

}  // namespace gaso::jobs
